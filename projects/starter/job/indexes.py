"""dlt indexes no merge key on PostgreSQL, so each night's merge would read the whole table."""

import dlt
from dlt.common.schema.utils import get_columns_names_with_prop as names_with

POSTGRES = "dlt.destinations.postgres"


def index_merge_keys(pipeline: dlt.Pipeline) -> None:
    if not pipeline.default_schema_name or pipeline.destination.destination_type != POSTGRES:
        return
    with pipeline.sql_client() as database:
        for table in pipeline.default_schema.data_tables(seen_data_only=True):
            name = table["name"] or ""
            if keys := names_with(table, "primary_key") or names_with(table, "root_key"):
                index = database.escape_column_name(f"by_key_{name}")
                columns = ", ".join(map(database.escape_column_name, keys))
                target = database.make_qualified_table_name(name)
                database.execute_sql(f"CREATE INDEX IF NOT EXISTS {index} ON {target} ({columns})")
