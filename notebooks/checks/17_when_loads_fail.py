"""The checks of lesson 17. Each is named after the answer that it judges."""

from typing import Any

import dlt
from dlt.pipeline.exceptions import PipelineStepFailed

from helpers import trial_pipeline


def failed_stage(answer: Any) -> None:
    """The first step with an exception is the cause; "run" only passes the error on."""
    from contextlib import suppress

    trial, columns = trial_pipeline(), {"n": {"data_type": "bigint", "nullable": False}}
    runs = {"extract": (1 // n for n in [0]), None: [{"n": 1}], "normalize": [{"n": None}]}
    for stage, rows in runs.items():
        with suppress(PipelineStepFailed):
            trial.run(rows, table_name="numbers", columns=columns)
        got = answer(trial)
        assert got != "run", '"run" is the call around the stages. Look at the steps before it.'
        assert stage or got is None, f"That run succeeded, so return None, not {got!r}."
        assert got == stage, f"A run failed in {stage}, but you said {got!r}. See step_exception."


def readings(answer: Any) -> None:
    """Sensor, day and hour identify a reading, so merging it twice changes nothing."""
    trial, slots = trial_pipeline(), [("roof", 9), ("roof", 10), ("yard", 9)]
    for day in (1, 2):
        rows = [{"sensor": name, "day": day, "hour": hour, "celsius": 14} for name, hour in slots]
        trial.run(answer(rows * day))  # the second day's rows arrive twice
    got = trial.dataset().table("readings").df()
    distinct = len(got.drop_duplicates(["sensor", "day", "hour"]))
    disposition = trial.default_schema.tables["readings"]["write_disposition"]
    assert disposition == "merge", f"A repeated job doubles the rows of {disposition}."
    assert len(got) == distinct, "Readings are still doubled. Only a primary key prevents that."
    assert distinct == 6, f"{distinct} of 6 answer are left. Which columns identify a reading?"


def unblock(answer: Any) -> None:
    """Aborting winds the cursor back, so the rows are fetched again and history is untouched."""

    @dlt.resource(primary_key="id", write_disposition="merge", columns={"fee": {"nullable": False}})
    def fines(fees, cursor=dlt.sources.incremental("id")):
        yield [{"id": n, "fee": fee} for n, fee in fees.items()]

    trial = trial_pipeline()
    answer(trial, fines({1: 5}))
    trial.extract(fines({2: None, 3: 5}))
    try:
        answer(trial, fines({2: 5, 3: 5, 4: 5}))
    except PipelineStepFailed:
        raise AssertionError("The old package still holds the broken row. Discard it.") from None
    ids = sorted(trial.dataset().table("fines").df()["id"])
    assert 1 in ids, "Old rows are gone, and the source no longer has them. Do not refresh."
    assert ids == [1, 2, 3, 4], f"Only {ids} arrived: the cursor stayed ahead of the table."
