"""The checks of lesson 18. Each is named after the answer that it judges."""

import threading
import time
from collections.abc import Callable, Iterator

import dlt
import numpy as np
from dlt.extract import DltResource

from helpers import trial_pipeline
from sql_answers import result_of


def overall_gain(answer: Callable[[dict[str, int], str, int], float]) -> None:
    """That is Amdahl's law: the stages that you leave alone set the limit."""
    stages = {"extract": 2, "normalize": 6, "load": 12}
    gain = answer(dict(stages), "load", 6)
    assert gain != 6, "Only one stage gets faster. The others take as long as before."
    assert not np.isclose(gain, 0.5), "Divide the old total by the new one, not the reverse."
    assert np.isclose(gain, 2), "Of 20 seconds, 12 become 2. What is the new total?"
    gain = answer(dict(stages), "extract", 4)
    assert np.isclose(gain, 20 / 18.5), "It must work for any stage and any factor."


def readings(answer: Callable[[Iterator[object]], DltResource]) -> None:
    """It streams, it travels as Parquet, and the field in the last record arrives."""
    records = [*({"id": n} for n in range(2_499)), {"id": 2_499, "alarm": "frost"}]
    unread = iter(records)
    next(iter(answer(unread)))
    assert len(list(unread)) >= 1_499, "Yield before reading on: islice takes a page at a time."
    trial = trial_pipeline()
    jobs = trial.run(answer(iter(records))).load_packages[0].jobs["completed_jobs"]
    got = result_of("FROM readings", trial)
    assert sorted(got["id"]) == list(range(2_500)), "Each record must arrive once. The last page?"
    assert "alarm" in got, "A late field is lost. from_pylist looks only at a page's first record."
    formats = {j.job_file_info.file_format for j in jobs if j.job_file_info.table_name[0] != "_"}
    assert formats == {"parquet"}, 'Dicts travel as SQL text, unless file_format="parquet".'


def load_details(
    answer: Callable[[dlt.Pipeline, list[int], Callable[[int], object]], object],
) -> None:
    """The requests overlap, and never more than four are under way."""
    trial, too_many = trial_pipeline(), threading.Event()
    under_way: set[int] = set()
    crowds: list[int] = []
    deadline: list[float] = []

    def fetch(one: int) -> object:
        under_way.add(one)
        crowds.append(len(under_way))
        deadline.append(time.monotonic() + 1.5)
        if len(under_way) > 4:
            too_many.set()
        too_many.wait(deadline[0] - time.monotonic())  # gives the others time to arrive
        under_way.discard(one)
        return {"id": one}

    answer(trial, list(range(12)), fetch)
    assert max(crowds, default=0) > 1, "Still one at a time. Give each id a call of its own."
    assert max(crowds) <= 4, "More than four at once. dlt uses five threads unless told otherwise."
    assert not trial.has_pending_data, "The rows were extracted, but not normalized and loaded."
    assert "details" in trial.default_schema.tables, "Keep the table name details."
    assert sorted(result_of("FROM details", trial)["id"]) == list(range(12)), "Load each id."
