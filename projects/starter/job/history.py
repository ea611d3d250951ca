"""A row for each run, in the table <dataset>_history.runs.

It has a schema of its own, so that it outlives a reload of the data. It is written with SQL,
so that a package that cannot load does not hold back the record of that failure.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

from dlt.destinations.sql_client import SqlClientBase

from job.redaction import describe

COLUMNS = """run_id TEXT PRIMARY KEY, status TEXT, started_at TIMESTAMPTZ, finished_at TIMESTAMPTZ,
    backfill_start TIMESTAMPTZ, backfill_end TIMESTAMPTZ, row_counts JSON, error TEXT"""


@contextmanager
def recorded(
    database: SqlClientBase[Any], start: datetime | None, end: datetime | None
) -> Iterator[dict[str, int]]:
    """Record the block as a run, with the row counts that it puts in the dictionary."""
    with database.with_alternative_dataset_name(f"{database.dataset_name}_history"):
        if not database.has_dataset():
            database.create_dataset()
        runs = database.make_qualified_table_name("runs")
    database.execute_sql(f"CREATE TABLE IF NOT EXISTS {runs} ({COLUMNS})")
    # We hold the lock, so a run that never wrote its end is dead.
    database.execute_sql(f"UPDATE {runs} SET status = 'killed' WHERE status = 'running'")
    run_id = uuid4().hex
    row_counts: dict[str, int] = {}
    insert = f"""INSERT INTO {runs} (run_id, status, started_at, backfill_start, backfill_end)
        VALUES (%s, 'running', %s, %s, %s)"""
    database.execute_sql(insert, run_id, datetime.now(UTC), start, end)

    def finish(status: str, counts: str | None, error: str | None) -> None:
        update = f"""UPDATE {runs} SET status = %s, finished_at = %s, row_counts = %s, error = %s
            WHERE run_id = %s"""
        database.execute_sql(update, status, datetime.now(UTC), counts, error, run_id)

    try:
        yield row_counts
    except BaseException as error:
        with suppress(Exception):  # the database may be what failed: report the first error
            finish("failed", None, describe(error))
        raise
    finish("succeeded", json.dumps(row_counts), None)
