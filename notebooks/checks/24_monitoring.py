"""The checks of lesson 24. Each is named after the answer that it judges."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import dlt
import pandas as pd
from dlt.pipeline.exceptions import PipelineStepFailed

from helpers import trial_pipeline
from sql_answers import result_of

Row = dict[str, Any]


def recorded_run(answer: Callable[[dlt.Pipeline, object, list[Row]], object]) -> None:
    """Every night leaves one true line, and the scheduler still hears of a failure."""
    trial, history = trial_pipeline(), list[Row]()

    @dlt.resource(name="loans", primary_key="id", write_disposition="merge")
    def loans(rows: list[Row] | None, cursor: Any = dlt.sources.incremental("id")) -> Iterator[Row]:
        if rows is None:
            raise ConnectionError("The source is down")
        yield from rows

    rows: list[Row] = [{"id": 1, "fees": [5, 6, 7]}, {"id": 2}]
    answer(trial, loans(rows), history)
    assert len(history) == 1, "A good night should add exactly one entry to the history."
    assert trial.default_schema_name and not trial.has_pending_data, "The data must be loaded."
    assert history[0] == {"status": "succeeded", "rows": 5}, (
        f"Two loans with three fees are 5 rows, but the entry is {history[0]}. "
        "Count the child table, and leave out dlt's own."
    )
    answer(trial, loans(rows), history)
    assert history[1:] == [{"status": "succeeded", "rows": 0}], (
        f"A night with nothing new is a success with 0 rows, not {history[1:]}."
    )
    try:
        answer(trial, loans(None), history)
    except (PipelineStepFailed, ConnectionError):
        assert history[2:] == [{"status": "failed", "rows": 0}], (
            f"A failed night should leave one failed entry with 0 rows, not {history[2:]}."
        )
    else:
        raise AssertionError("The error was swallowed, so the scheduler sees a success. Raise it.")


def freshness(answer: object) -> None:
    """Only an ordinary run that succeeded makes the data fresh."""
    trial = trial_pipeline("billing_data_history")
    statuses = ["succeeded", "failed", "succeeded", "failed", "killed"]
    statuses += ["succeeded", "failed", "failed", "running"]
    backfills = (6, 7)

    def day(number: int) -> datetime:
        return datetime(2026, 3, number, tzinfo=UTC)

    runs = [
        {
            "status": status,
            "started_at": day(n),
            "backfill_start": day(1) if n in backfills else None,
        }
        for n, status in enumerate(statuses, start=1)
    ]
    trial.run(runs, table_name="runs")
    got = result_of(answer, trial)
    assert {"fresh_as_of", "failures"} <= set(got), "Name the columns fresh_as_of and failures."
    assert len(got) == 1, f"Give one row, not {len(got)}."
    fresh, failures = pd.to_datetime(got["fresh_as_of"][0], utc=True), got["failures"][0]
    assert fresh != day(6), "A backfill loads the past, so it does not make the data fresh."
    assert fresh == day(3), "fresh_as_of is the start of the latest ordinary run that succeeded."
    assert failures >= 3, "Too few failures. A killed run is one too."
    assert failures == 3, (
        "Too many failures. Leave out earlier ones, backfills, and the run that is under way."
    )


def remind(answer: Callable[[str | None, int, Row, Callable[[str], None]], object]) -> None:
    """One alert, one reminder a day, and nothing counts as sent until it is."""
    saved = "{}"

    def look(problem: str | None, hour: int, is_down: bool = False) -> list[str]:
        nonlocal saved
        memory, sent = json.loads(saved), []

        def send(text: str) -> None:
            if is_down:
                raise ConnectionError("The webhook is down")
            sent.append(text)

        with suppress(ConnectionError):
            answer(problem, hour, memory, send)
        saved = json.dumps(memory)
        return sent

    assert not look(None, 0), "Nothing is wrong, so nothing should be sent."
    assert look("Late", 0) == ["Late"], "A new problem should be sent at once, and once."
    assert saved != "{}", "Keep what you know in `memory`. Nothing else outlives a run."
    assert not look("Late", 1) + look("Late", 23), "It was sent again within 24 hours."
    assert look("Late", 24), "After 24 hours, a problem that lasts needs a reminder."
    assert not look("Late", 25), "After a reminder, wait another 24 hours."
    assert not look(None, 26), "Nothing is wrong, so nothing should be sent."
    assert look("Late", 27), "A problem that ended and came back is news. Forget it when it ends."
    look("Late", 51, is_down=True)
    assert look("Late", 52), "An alert that was not delivered was counted as sent. Send first."
