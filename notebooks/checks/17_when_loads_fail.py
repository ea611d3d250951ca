"""The checks of lesson 17. Each is named after the answer that it judges."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import dlt
from dlt.extract import DltResource
from dlt.pipeline.exceptions import PipelineStepFailed

from helpers import trial_pipeline
from sql_answers import result_of


def failed_stage(answer: Callable[[dlt.Pipeline], object]) -> None:
    """The first step with an exception is the cause; "run" only passes the error on."""
    trial = trial_pipeline()

    def expect(stage: str | None, rows: object) -> None:
        with suppress(PipelineStepFailed):
            trial.run(rows, table_name="numbers", primary_key="n")
        got = answer(trial)
        assert got != "run", '"run" is the call around the stages. Look at the steps before it.'
        assert stage or got is None, f"That run succeeded, so return None, not {got!r}."
        assert got == stage, f"A run failed in {stage}, but you said {got!r}. See step_exception."
        trial.abort_packages()

    expect("extract", (1 // n for n in [0]))
    expect(None, [{"n": 1}])
    expect("normalize", [{"n": None}])
    with trial.sql_client() as client:
        client.execute_sql("DROP TABLE numbers")
    expect("load", [{"n": 2}])


def readings(answer: Callable[[list[dict[str, Any]]], DltResource]) -> None:
    """Sensor, day and hour identify a reading, so merging it twice changes nothing."""
    trial, slots = trial_pipeline(), [("roof", 9), ("roof", 10), ("yard", 9)]

    def day(number: int, celsius: int) -> list[dict[str, Any]]:
        return [{"sensor": s, "day": number, "hour": h, "celsius": celsius} for s, h in slots]

    trial.run(answer(day(1, celsius=14) * 2))  # what a repeated load job leaves in staging
    assert "readings" in trial.default_schema.data_table_names(), "Keep the table name readings."
    how = trial.default_schema.tables["readings"]["write_disposition"]
    assert how != "append", "A repeated load job doubles the rows of append, even with a key."
    assert how != "replace", "Replace keeps only the last day, and every day must be kept."
    got = result_of("FROM readings", trial)
    assert len(got) <= 3, "Readings are still doubled. A plain merge on a primary key prevents it."
    trial.run(answer(day(1, celsius=15) + day(2, celsius=15)))
    got = result_of("FROM readings", trial)
    distinct = len(got.drop_duplicates(["sensor", "day", "hour"]))
    assert distinct == 6, f"{distinct} of 6 readings are left. Which columns identify a reading?"
    assert list(got["celsius"]) == [15] * 6, (
        "A corrected reading did not take the old one's place. Keep the temperature out of the key."
    )


def unblock(answer: Callable[[dlt.Pipeline, DltResource], object]) -> None:
    """Aborting winds the cursor back, so the rows are fetched again and history is untouched."""

    @dlt.resource(primary_key="id", write_disposition="merge", columns={"fee": {"nullable": False}})
    def fines(
        fees: dict[int, int | None], cursor: Any = dlt.sources.incremental("id")
    ) -> Iterator[object]:
        yield [{"id": n, "fee": fee} for n, fee in fees.items()]

    trial = trial_pipeline()
    trial.run(fines({1: 5}))
    trial.extract(fines({2: None, 3: 5}))
    try:
        answer(trial, fines({2: 5, 3: 5, 4: 5}))
    except PipelineStepFailed as error:
        assert error.step != "normalize", "The old package still holds the broken row. Discard it."
        raise
    ids = sorted(result_of("FROM fines", trial)["id"])
    assert 1 in ids, "Old rows are gone, and the source no longer has them. Do not refresh."
    assert 4 in ids, "No new row arrived. Once the package has gone, run the source."
    assert ids == [1, 2, 3, 4], f"Only {ids} arrived: the cursor stayed ahead of the table."
