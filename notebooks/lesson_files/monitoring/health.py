"""Reads the job's history, and says what is wrong. It belongs beside a project's pipeline.py."""

import json
import os
import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import dlt
from dlt.common.runtime.run_context import switch_context
from dlt.destinations.exceptions import DestinationConnectionError
from dlt.destinations.sql_client import SqlClientBase

# These suit a nightly job. Change them to suit yours.
LONGEST_SILENCE = timedelta(hours=26)  # the time between two runs, and a margin
LONGEST_RUN = timedelta(hours=2)
LOW_SHARE = 0.25  # of a table's usual number of rows

PROJECT = Path(__file__).resolve().parent
HOUR = timedelta(hours=1)


class Busy(Exception):
    """A DuckDB file is open in another program, most likely the job."""


@dataclass(frozen=True)
class Run:
    status: str
    started_at: datetime
    seconds: float | None
    rows: dict[str, int]
    error: str | None


def problems(runs: list[Run], now: datetime) -> dict[str, str]:
    """A sentence for each kind of problem. The runs come oldest first."""
    if not runs:
        return {"silent": "No run is on record."}
    found = {}
    silence = now - runs[-1].started_at
    if silence > LONGEST_SILENCE:
        found["silent"] = f"No run has started for {silence / HOUR:.0f} hours."

    # A run that is under way is judged later, unless it has had long enough.
    over = [run for run in runs if run.status != "running" or now - run.started_at > LONGEST_RUN]
    if over and over[-1].status != "succeeded":
        found["failed"] = f"The last run failed. {over[-1].error or 'It was killed, or is stuck.'}"

    loads = [run.rows for run in runs if run.status == "succeeded"]
    earlier = loads[-29:-1]  # up to 28, without the latest
    if len(earlier) >= 3:
        for table in sorted({table for rows in earlier for table in rows}):
            usual = median(rows.get(table, 0) for rows in earlier)
            latest = loads[-1].get(table, 0)
            if usual >= 10 and latest < usual * LOW_SHARE:
                found[f"few {table}"] = f"Only {latest} rows for {table}; {usual:.0f} is usual."
    return found


def enter_project() -> str:
    """Use the project's settings, wherever this was started. Returns the environment's name."""
    os.chdir(PROJECT)
    switch_context(str(PROJECT))
    return dlt.config["job.environment"]


def read() -> tuple[list[Run], set[str]]:
    """The latest runs, without backfills; and the data's columns, each as table.column."""
    dataset = dlt.config.get("job.dataset", str) or f"{import_module('source').NAME}_data"
    environment = dlt.config["job.environment"]
    if not dlt.config.get(f"destination.{environment}.destination_type"):
        raise ValueError(f"There is no environment called {environment}.")
    with TemporaryDirectory() as scratch:  # never the job's own working directory
        reader = dlt.pipeline("reader", scratch, destination=environment, dataset_name=dataset)
        database = reader.sql_client()
        try:
            with database:
                return _runs(database), _columns(database)
        except DestinationConnectionError as error:
            if re.search("set lock on file|File is already open|another process", str(error)):
                file = Path(database.credentials.database)
                changed_at = datetime.fromtimestamp(file.stat().st_mtime, UTC)
                if datetime.now(UTC) - changed_at < LONGEST_SILENCE:
                    raise Busy(f"{file.name} is open in another program. Look later.") from None
            raise


def _columns(database: SqlClientBase[Any]) -> set[str]:
    sql = "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = %s"
    rows = database.execute_sql(sql, database.dataset_name) or []
    return {f"{table}.{column}" for table, column in rows if not table.startswith("_dlt")}


def _runs(database: SqlClientBase[Any]) -> list[Run]:
    with database.with_alternative_dataset_name(f"{database.dataset_name}_history"):
        if "runs.status" not in _columns(database):  # the first run makes the table
            return []
        rows = database.execute_sql(f"""
            SELECT status, started_at, finished_at, CAST(row_counts AS TEXT), error
            FROM {database.make_qualified_table_name("runs")}
            WHERE backfill_start IS NULL ORDER BY started_at DESC LIMIT 500""")
    return [
        Run(
            status,
            started.astimezone(UTC),
            (finished - started).total_seconds() if finished else None,
            json.loads(counts or "{}"),
            error,
        )
        for status, started, finished, counts, error in reversed(rows or [])
    ]
