"""The checks of lesson 07. Each is named after the answer that it judges."""

from datetime import UTC, datetime
from typing import Any

import dlt

from helpers import trial_pipeline


def kept(answer: Any) -> None:
    """The run starts at 50 - 10 = 40, and loads everything from there on, seen before or not."""
    start = max(first_run.values()) - 10
    actual = {key for key, minute in second_run.items() if passes(start, minute)}
    assert not set(answer) - actual, (
        "One of those lies before the start: the saved cursor minus lag."
    )
    assert {"b", "c"} <= set(answer), (
        "Rows inside the lag load again, even if they were seen before."
    )
    assert set(answer) == actual, "The start is fixed when the run begins, and is itself included."


def orders(answer: Any) -> None:
    """A real datetime, a lag of three hours, merge, and a start that reaches the API."""
    book, starts, trial = {1: ("10:00:00+00:00", 5), 2: ("12:00:00+00:00", 5)}, [], trial_pipeline()

    def api(since):
        assert isinstance(since, datetime), "api() takes a datetime. Make initial_value one."
        starts.append(since)
        rows = [{"id": n, "placed": f"2024-03-01T{t}", "total": x} for n, (t, x) in book.items()]
        return [row for row in rows if datetime.fromisoformat(row["placed"]) >= since]

    trial.run(answer(api))
    book |= {1: ("10:00:00+00:00", 9), 3: ("09:30:00+00:00", 5), 4: ("05:00:00-08:00", 5)}
    trial.run(answer(api))
    got = trial.dataset().table("orders").df()
    assert 4 in set(got["id"]), "An order from another time zone was lost. Convert placed first."
    assert 3 in set(got["id"]), "A late order was lost. Add a lag of three hours, in seconds."
    assert got["id"].is_unique, "The overlap was loaded twice. Lag needs merge."
    assert got["total"].sum() == 24, "An order is missing, or has kept its old total."
    assert starts[-1] > datetime(2024, 2, 1, tzinfo=UTC), (
        "The second run asked for all of history. Pass the cursor's start."
    )


def mend(answer: Any) -> None:
    """A backfill reloads one range of one resource, and leaves the cursors alone."""
    trial, source = trial_pipeline(), {"mm": 0}

    @dlt.resource(table_name="rain", primary_key=["gauge", "day"], write_disposition="merge")
    def rain(name, cursor=dlt.sources.incremental("day", initial_value=1)):
        yield [{"gauge": name, "day": day, **source} for day in range(1, 10)]

    def gauge(name, *args, **kwargs):
        return rain(name, *args, **kwargs).with_name(name)

    answer(trial, gauge, "vale", 1, 2)  # on an empty pipeline, too
    trial.run([gauge("vale"), gauge("hill")])
    saved, source["mm"] = cursors(trial), 1
    answer(trial, gauge, "hill", 3, 5)
    got = trial.dataset().table("rain").df()
    days = sorted(got[got["mm"] == 1]["day"])
    assert len(got) == 18, "Rows were lost: a refresh drops the table that the gauges share."
    assert days, "Nothing was loaded. Without an end_value, the saved cursor sets the start."
    assert days != [3, 4], "The last day is missing: end_value itself is excluded."
    assert days == [3, 4, 5], f"Days 3 to 5 were wanted, but {days} were loaded."
    assert cursors(trial) == saved, "The saved cursors changed. A backfill leaves them alone."
