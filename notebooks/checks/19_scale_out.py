"""The checks of lesson 19. Each is named after the answer that it judges."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import dlt
import fsspec
import pandas as pd
from dlt.extract import DltResource

from helpers import trial_pipeline
from sql_answers import result_of


def _ids_in(trial: dlt.Pipeline, table: str) -> list[int]:
    has_table = trial.schema_names and table in trial.default_schema.data_table_names(True)
    return sorted(result_of(f"FROM {table}", trial)["id"]) if has_table else []


def load_range(answer: Callable[[dlt.Pipeline, DltResource, int, int], object]) -> None:
    """A range with both ends given needs no state, so ranges can run in any order."""

    @dlt.resource(primary_key="id", write_disposition="merge")
    def orders(cursor: Any = dlt.sources.incremental("id")) -> Iterator[object]:
        yield [{"id": n} for n in range(1, 10)]

    trial = trial_pipeline()
    answer(trial, orders, 4, 7)
    ids = _ids_in(trial, "orders")
    assert ids, "Nothing reached the table orders. Run the resource."
    assert min(ids) >= 4, "Ids before start were loaded. Give the cursor an initial_value."
    assert max(ids) <= 7, "Ids after stop were loaded. Give the cursor an end_value."
    assert ids == [4, 5, 6], f"From 4 to 7 gave {ids}. The start is included, and stop is not."
    answer(trial, orders, 2, 4)
    assert _ids_in(trial, "orders") == [2, 3, 4, 5, 6], (
        "An earlier range must add its rows. Use an end_value, so that no cursor is remembered."
    )
    assert "last_value" not in str(trial.state), "The nightly cursor moved. Use an end_value."


def superseded(answer: Callable[[list[dict[str, object]]], Iterable[str]]) -> None:
    """An attempt is superseded once a later attempt at the same week has finished."""
    rows = [("c", 1, 30, True), ("a", 1, 10, True), ("b", 1, 20, False), ("d", 1, 40, False)]
    rows += [("e", 2, 5, True), ("f", 3, 7, False)]
    fields = ("name", "week", "began", "finished")
    given = list(answer([dict(zip(fields, row, strict=True)) for row in rows]))
    assert all(isinstance(name, str) for name in given), "Return only the names."
    names = set(given)
    assert "c" not in names, "You would delete the attempt that readers use: the latest finished."
    assert "e" not in names, "Compare attempts only within one week."
    assert not names & {"d", "f"}, "An attempt with no finished one after it may still be running."
    assert names == {"a", "b"}, "All that began before the latest finished attempt can go."


def publish(answer: Callable[[dlt.Pipeline, fsspec.AbstractFileSystem, str], object]) -> None:
    """Only finished attempts are read, and a corrected week takes the place of the old one."""
    trial = trial_pipeline()
    folder = Path(f"{trial.working_dir}_bucket")

    def land(week: int, load_id: int, ids: list[int], finished: bool = True) -> None:
        attempt = folder / f"week_{week}" / f"try_{load_id}"
        for name in ("flights", "_dlt_loads"):
            (attempt / name).mkdir(parents=True)
        pd.DataFrame({"id": ids, "week": week}).to_parquet(attempt / "flights" / "rows.parquet")
        if finished:
            (attempt / "_dlt_loads" / f"land__{load_id}.jsonl").touch()

    def published() -> list[int]:
        answer(trial, fsspec.filesystem("file"), folder.as_posix())
        return _ids_in(trial, "flights")

    land(1, 1, [1, 2])
    land(2, 2, [3])
    land(2, 3, [99], finished=False)
    assert published() == [1, 2, 3], "Read each week's latest finished attempt, and no other."
    land(1, 4, [1])
    ids = published()
    assert len(ids) == len(set(ids)), "A second run repeats the rows. Appending is not enough."
    assert ids == [1, 3], "A flight that left the corrected week is still there. Merge by week."
    trial.extract(pd.DataFrame({"id": [3], "week": 2}), table_name="flights")
    land(3, 5, [4])
    assert published() == [1, 3, 4], "A pending package was loaded in place of the files. Abort it."
