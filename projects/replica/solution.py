"""What to load: the invented shop of BRIEF.md.

pipeline.py needs NAME and source(start, end). It relies on two things: the source can send
any row again, and loading a row twice does no harm, as with a merge on a primary key.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import dlt
import sqlalchemy as sa
from dlt.destinations.exceptions import DatabaseUndefinedRelation
from dlt.extract import DltResource
from dlt.sources.sql_database import sql_table

NAME = "replica"  # the pipeline's name; its tables go in the dataset replica_data

LAG_SECONDS = 2 * 3600  # a till's slowest commit, and an hour to spare
BELIEVABLE = "updated_at <= CURRENT_TIMESTAMP"
DOUBTFUL = "updated_at > CURRENT_TIMESTAMP OR updated_at IS NULL"
# Every resource of a table needs this hint, or the one that lacks it can take it away.
DELETED: Any = {"_deleted": {"data_type": "bool", "hard_delete": True}}


@dlt.source(name=NAME, section="shop", schema_contract={"data_type": "freeze"})
def source(
    start: datetime | None = None, end: datetime | None = None, file: str = dlt.config.value
) -> list[DltResource]:
    """Everything since the last run; or, for a backfill, the orders from `start` up to `end`."""
    uri, read_only = Path(file).resolve(strict=True).as_uri(), {"uri": "true", "mode": "ro"}
    engine = sa.create_engine(sa.URL.create("sqlite", database=uri, query=read_only))
    start, end = (time and time.astimezone(UTC).replace(tzinfo=None) for time in (start, end))
    cursor = dlt.sources.incremental("updated_at", start, end_value=end, lag=LAG_SECONDS)
    return [
        rows(engine, "customers", "TRUE"),
        # Only a believable stamp may move the cursor. The few others are read every night.
        rows(engine, "orders", BELIEVABLE, cursor),
        rows(engine, "orders", DOUBTFUL).with_name("doubtful_orders"),
        deletions(engine, "customers"),
        deletions(engine, "orders"),
    ]


def rows(engine: sa.Engine, name: str, condition: str, cursor: Any = None) -> DltResource:
    def choose(query: Any, table: sa.Table) -> Any:
        if cursor is None and columns_changed(table):
            return query  # every row: a new column's default arrives with no new stamp
        return query.where(sa.text(condition))

    resource = sql_table(
        engine,
        name,
        write_disposition="merge",
        incremental=cursor,
        table_adapter_callback=make_room,
        query_adapter_callback=choose,
    )
    return resource.apply_hints(table_name=name, columns=DELETED)


def make_room(table: sa.Table) -> Any:
    """dlt never alters a column, so declare from the first load what each will have to hold."""
    for column in table.columns:
        column.nullable = not column.primary_key  # a deletion has only its id
        if column.name == "quantity":
            column.type = sa.Numeric(10, 3)
    return sa.select(table, sa.false().label("_deleted")).subquery()


def columns_changed(table: sa.Table) -> bool:
    """dlt saves the state with the rows, so the answer stays yes until a load has succeeded."""
    state, now = dlt.current.resource_state(), table.columns.keys()
    before, state["columns"] = state.get("columns", now), now
    return now != before


def deletions(engine: sa.Engine, name: str) -> DltResource:
    """No query finds a deleted row, so look for the ids that only the copy has."""

    @dlt.resource(
        name=f"deleted_{name}",
        table_name=name,
        primary_key="id",
        write_disposition="merge",
        columns=DELETED,
    )
    def tombstones() -> Iterator[list[dict[str, Any]]]:
        with engine.connect() as shop:
            present = set(shop.scalars(sa.text(f"SELECT id FROM {name}")))
        if not present:
            raise ValueError(f"The shop has no {name}, which must be a mistake. The copy is kept")
        yield [{"id": id, "_deleted": True} for id in copied_ids(name) - present]

    return tombstones


def copied_ids(name: str) -> set[int]:
    with dlt.current.pipeline().sql_client() as copy:
        try:
            found = copy.execute_sql(f"SELECT id FROM {copy.make_qualified_table_name(name)}")
        except DatabaseUndefinedRelation:  # before the first load
            return set()
    return {row[0] for row in found or []}
