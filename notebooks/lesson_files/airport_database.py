"""Lesson 12's source database: a SQLite file, or a schema of its own on a PostgreSQL server."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import dlt
import pandas as pd
import sqlalchemy as sa

from helpers import real_data
from helpers.errors import CourseError

SOURCE = "dlt_course_source"
COPIES = ("dlt_course_copy", "dlt_course_copy_staging")
COPIED_TABLES = ("airlines", "flights", "_dlt_loads", "_dlt_pipeline_state", "_dlt_version")
LABEL = "Made by lesson 12 of dlt-course"

TABLES = sa.MetaData()
AIRLINES = sa.Table(
    "airlines", TABLES, sa.Column("carrier", sa.Text, primary_key=True), sa.Column("name", sa.Text)
)
FLIGHTS = sa.Table(
    "flights",
    TABLES,
    sa.Column("flight_id", sa.Integer, primary_key=True),
    sa.Column("carrier", sa.Text),
    sa.Column("origin", sa.Text),
    sa.Column("dest", sa.Text),
    sa.Column("dep_delay", sa.Integer),
    sa.Column("updated_at", sa.DateTime, nullable=False, index=True),
)


class Airport:
    """Plays the owner of the source. On PostgreSQL it touches only the schemas that it made."""

    def __init__(self, postgres_url: str = "") -> None:
        self.server = server_at(postgres_url) if postgres_url else None
        url = sa.make_url("sqlite:///airport.sqlite")
        if self.server:
            options = f"-csearch_path={SOURCE} -ctimezone=UTC"
            url = self.server.url.update_query_dict({"options": options})
            _claim_schemas(self.server)
        self.url = url.render_as_string(hide_password=False)
        self.engine = sa.create_engine(url, poolclass=sa.NullPool)
        if self.server:
            _require_own_schema(self.engine)

    def reset(self) -> None:
        """Go back to the first 13 days of January, before any copy was made."""
        TABLES.drop_all(self.engine)
        TABLES.create_all(self.engine)
        self._insert(AIRLINES, pd.read_csv(real_data("airlines.csv")))
        self._insert(FLIGHTS, _flights_on(range(1, 14)))
        if self.server:
            names = [f"{schema}.{table}" for schema in COPIES for table in COPIED_TABLES]
            self.change(f"DROP TABLE IF EXISTS {', '.join(names)}")

    def add_day(self, day: int) -> int:
        """Insert the flights of one day of January, and return their number."""
        flights = _flights_on([day])
        self._insert(FLIGHTS, flights)
        return len(flights)

    def change(self, sql: str) -> None:
        """Run one statement in the source, and commit it."""
        with self.engine.begin() as connection:
            connection.execute(sa.text(sql))

    def destination(self) -> Any:
        """DuckDB, or the PostgreSQL server. On either, a `replace` that fails keeps the rows."""
        safely: Any = {"replace_strategy": "insert-from-staging", "supports_transactions": True}
        if not self.server:
            return dlt.destinations.duckdb(**safely)
        url = self.server.url.set(drivername="postgresql", password=self.server.url.password or "")
        return dlt.destinations.postgres(url.render_as_string(hide_password=False), **safely)

    def _insert(self, table: sa.Table, rows: pd.DataFrame) -> None:
        if not rows.empty:
            with self.engine.begin() as connection:
                connection.execute(table.insert(), rows.to_dict("records"))


@cache
def _january() -> pd.DataFrame:
    flights = pd.read_csv(real_data("flights.csv.zip"), nrows=27_004, dtype={"dep_delay": "Int64"})
    flights["flight_id"] = flights.index + 1
    flights["updated_at"] = pd.to_datetime(flights["time_hour"]).dt.tz_localize(None)
    return flights


def _flights_on(days: Iterable[int]) -> pd.DataFrame:
    return _january().loc[_january()["day"].isin(days), FLIGHTS.columns.keys()]


def server_at(address: str) -> sa.Engine:
    """Try the address, and report a problem without showing the password."""
    if not re.fullmatch(r"postgres[\w+]*://[^@]+@(\[.+\]|[^@:/]*)(:\d+)?([/?][^@]*)?", address):
        raise CourseError(
            "POSTGRES_URL should be postgresql://user:password@host:5432/database, "
            "with %40 for an @ in the password."
        )
    url = sa.make_url(address).set(drivername="postgresql+psycopg2")
    engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args={"connect_timeout": 10})
    try:
        engine.connect().close()
    except sa.exc.OperationalError as error:
        raise CourseError(f"Cannot connect to PostgreSQL: {error.orig}") from None
    return engine


def _claim_schemas(server: sa.Engine) -> None:
    """Make and label the lesson's schemas, unless one of the names is somebody else's."""
    sql = "SELECT nspname, obj_description(oid, 'pg_namespace') FROM pg_namespace"
    with server.begin() as connection:
        labels = {name: label for name, label in connection.execute(sa.text(sql))}
        for name in (SOURCE, *COPIES):
            if name not in labels:
                connection.execute(sa.schema.CreateSchema(name))
                connection.execute(sa.text(f"COMMENT ON SCHEMA {name} IS '{LABEL}'"))
            elif labels[name] != LABEL:
                raise CourseError(f"The schema {name} is not this lesson's. Use another database.")


def _require_own_schema(engine: sa.Engine) -> None:
    """A connection pooler may ignore the search path, and `flights` would be another table."""
    with engine.connect() as connection:
        if connection.scalar(sa.text("SELECT current_schema()")) != SOURCE:
            raise CourseError(
                f"The server did not switch to the schema {SOURCE}. "
                "Set POSTGRES_URL to its direct address, not that of a connection pooler."
            )
