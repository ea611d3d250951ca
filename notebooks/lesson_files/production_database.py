"""Lesson 21's production database: a DuckDB file, or schemas of its own on a PostgreSQL server."""

import sqlalchemy as sa

from airport_database import server_at
from helpers.errors import CourseError

DATASET = "dlt_course_prod"
SCHEMAS = (DATASET, f"{DATASET}_staging", f"{DATASET}_history")
TABLES = ("invoices", "invoices__lines", "orders", "runs")
DLT_TABLES = ("_dlt_loads", "_dlt_pipeline_state", "_dlt_version")
LABEL = "Made by lesson 21 of dlt-course"


class Production:
    """On PostgreSQL it touches only the lesson's tables, in the schemas that it made."""

    def __init__(self, postgres_url: str = "") -> None:
        self.server = server_at(postgres_url) if postgres_url else None
        self.kind, self.address = "duckdb", "prod.duckdb"
        if self.server:
            url = self.server.url.set(drivername="postgresql")
            url = url.set(password=url.password or "")
            self.kind, self.address = "postgres", url.render_as_string(hide_password=False)
            with self.server.begin() as connection:
                _claim_schemas(connection)

    def reset(self) -> None:
        """Go back to before the first load. A DuckDB file is set aside with its project."""
        if not self.server:
            return
        names = [f"{schema}.{table}" for schema in SCHEMAS for table in TABLES + DLT_TABLES]
        with self.server.begin() as connection:
            _claim_schemas(connection)
            try:  # without CASCADE, so that nothing built on these tables goes with them
                connection.execute(sa.text(f"DROP TABLE IF EXISTS {', '.join(names)}"))
            except sa.exc.InternalError as error:
                cause = str(error.orig).partition("HINT")[0].strip()
                raise CourseError(f"The lesson cannot make its tables anew: {cause}") from None


def _claim_schemas(connection: sa.Connection) -> None:
    """Make and label the lesson's schemas, unless one of the names is somebody else's."""
    sql = "SELECT nspname, obj_description(oid, 'pg_namespace') FROM pg_namespace"
    labels = {name: label for name, label in connection.execute(sa.text(sql))}
    for name in SCHEMAS:
        if name not in labels:
            connection.execute(sa.schema.CreateSchema(name))
            connection.execute(sa.text(f"COMMENT ON SCHEMA {name} IS '{LABEL}'"))
        elif labels[name] != LABEL:
            raise CourseError(f"The schema {name} is not this lesson's. Use another database.")
