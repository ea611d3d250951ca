"""The checks of lesson 07. Each is named after the answer that it judges."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import dlt
import pandas as pd
from dlt.extract import DltResource
from dlt.pipeline.exceptions import PipelineStepFailed

from helpers import trial_pipeline

Row = dict[str, Any]


def kept(answer: object) -> None:
    """The run starts at 50 - 10 = 40, and loads everything from there on, seen before or not."""
    assert isinstance(answer, set | frozenset | list | tuple), "Give a set of ids."
    ids = set(answer)
    assert ids <= set("abcdef"), "Give the ids, which are the letters from a to f."
    assert not ids & {"a", "d"}, "One of those lies before the start: the saved cursor minus lag."
    assert {"b", "c"} <= ids, "Rows inside the lag load again, even if they were seen before."
    assert "f" in ids, "A row beyond the saved cursor is new, so it loads."
    assert "e" in ids, "The start is fixed when the run begins, and is itself included."


def orders(answer: Callable[..., Any]) -> None:
    """A real datetime, a lag of three hours, merge, and a start that reaches the API."""
    trial, starts = trial_pipeline(), []
    book = {
        0: ("2024-01-01T00:00:00+00:00", 5),
        1: ("2024-03-01T10:00:00+00:00", 5),
        2: ("2024-03-01T12:00:00+00:00", 5),
    }

    def api(since: object) -> list[Row]:
        assert isinstance(since, datetime), "api() takes a datetime. Make initial_value one."
        assert since.tzinfo, "api() needs a time zone. Give initial_value tzinfo=UTC."
        starts.append(since)
        return [
            {"id": number, "placed": placed, "total": total}
            for number, (placed, total) in book.items()
            if datetime.fromisoformat(placed) >= since
        ]

    try:
        trial.run(answer(api))
    except PipelineStepFailed as error:
        assert "'datetime.datetime' and 'str'" not in str(error), (
            "The cursor is a datetime, but placed is still text. Convert it before you yield."
        )
        raise
    book |= {
        1: (book[1][0], 9),
        3: ("2024-03-01T09:00:00+00:00", 5),
        4: ("2024-03-01T05:00:00-08:00", 5),
    }
    trial.run(answer(api))
    assert "orders" in trial.dataset().tables, "No rows reached the table orders."
    got: Any = trial.dataset().table("orders").df()
    ids, placed = set(got["id"]), pd.to_datetime(got["placed"], utc=True)
    assert 4 in ids, "An order from another time zone was lost. Convert placed, with its offset."
    replaces = trial.default_schema.tables["orders"].get("write_disposition") == "replace"
    assert not replaces, "replace removes the orders that a run does not fetch. Use merge."
    assert 0 in ids, "The first order is missing. Start from the beginning of 2024."
    assert 3 in ids, "A late order was lost. The lag must cover three hours, in seconds."
    assert got["id"].is_unique, "The overlap was loaded twice. Lag needs merge, on id."
    assert got["total"].sum() == 29, "An order is missing, or has kept its old total."
    assert placed.max() == datetime(2024, 3, 1, 13, tzinfo=UTC), (
        "An order has the wrong time. Keep its offset: replace(tzinfo=...) overwrites it."
    )
    assert starts[-1] > datetime(2024, 2, 1, tzinfo=UTC), (
        "The second run asked for old history again. Pass the cursor's start, with a short lag."
    )


def mend(answer: Callable[..., object]) -> None:
    """A backfill reloads one range of one resource, and leaves the cursors alone."""
    trial, millimetres = trial_pipeline(), 0

    @dlt.resource(table_name="rain", primary_key=["gauge", "day"], write_disposition="merge")
    def rain(name: str, cursor: Any = dlt.sources.incremental("day", 1)) -> Iterator[list[Row]]:
        yield [{"gauge": name, "day": day, "mm": millimetres} for day in range(1, 10)]

    def gauge(name: str, *args: Any, **kwargs: Any) -> DltResource:
        return rain(name, *args, **kwargs).with_name(name)

    def cursors() -> dict[str, int]:
        (source,) = trial.state["sources"].values()
        return {
            name: notes["incremental"]["day"]["last_value"]
            for name, notes in source["resources"].items()
            if "incremental" in notes
        }

    trial.run([gauge("hill"), gauge("vale")])
    saved = cursors()
    for name, first, last in [("hill", 3, 5), ("vale", 7, 8)]:
        millimetres += 1
        answer(trial, gauge, name, first, last)
        got: Any = trial.dataset().table("rain").df()
        mended, wanted = got[got["mm"] == millimetres], list(range(first, last + 1))
        days = sorted(mended["day"])
        assert len(got) >= 18, "Rows were lost: a refresh drops the table that the gauges share."
        assert len(got) == 18, "Rows were added. Keep the gauge's name and its merge."
        assert days, "Nothing was loaded. Without an end_value, the saved cursor sets the start."
        assert set(mended["gauge"]) == {name}, f"Only {name} was to be mended. Use the name given."
        assert days != wanted[:-1], "The last day is missing: end_value itself is excluded."
        assert days == wanted, f"Days {first} to {last} were wanted, but {days} were loaded."
        assert cursors() == saved, "The saved cursors changed. A backfill leaves them alone."
