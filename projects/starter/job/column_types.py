"""dlt never alters a column: hint an integer column as decimal, and 10.5 is silently rounded."""

import dlt
from dlt.extract import DltSource


def refuse_changed_hints(pipeline: dlt.Pipeline, data: DltSource) -> None:
    if data.name not in pipeline.schema_names:
        return
    loaded = pipeline.schemas[data.name].tables
    for table in data.discover_schema().data_tables():
        for name, hint in table["columns"].items():
            old = loaded.get(table["name"] or "", {}).get("columns", {}).get(name, {})
            was, now = old.get("data_type"), hint.get("data_type")
            if was and now and was != now:
                raise TypeError(
                    f"{table['name']}.{name} was loaded as {was}, but is now hinted as {now}. "
                    f"Drop the schema {pipeline.dataset_name} to load it all again."
                )
