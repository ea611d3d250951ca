"""Searching a pipeline's database and working directory for a text. DuckDB or PostgreSQL."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import dlt
import pyarrow.parquet

COLUMNS = """
    SELECT table_schema, table_name, column_name FROM information_schema.columns
    WHERE table_catalog = current_database()
    AND table_schema NOT IN ('information_schema', 'pg_catalog')
"""


def places_holding(text: str, pipeline: dlt.Pipeline) -> list[str]:
    """Each table, in any schema, and each working file that holds the text, in any case."""
    tables = [f"table {name}" for name in sorted(_tables_holding(text, pipeline))]
    files = [f"file {name}" for name in sorted(_files_holding(text, Path(pipeline.working_dir)))]
    return tables + files


def _tables_holding(text: str, pipeline: dlt.Pipeline) -> Iterator[str]:
    with pipeline.sql_client() as client:

        def quoted(name: str) -> str:
            return '"' + name.replace('"', '""') + '"'

        conditions = defaultdict(list)
        for schema, table, column in client.execute_sql(COLUMNS) or []:
            holds = f"strpos(lower(CAST({quoted(column)} AS TEXT)), lower(%s)) > 0"
            conditions[schema, table].append(holds)
        for (schema, table), each in conditions.items():
            sql = f"SELECT 1 FROM {quoted(schema)}.{quoted(table)} WHERE {' OR '.join(each)}"
            if client.execute_sql(f"{sql} LIMIT 1", *[text] * len(each)):
                yield f"{schema}.{table}"


def _files_holding(text: str, folder: Path) -> Iterator[str]:
    spellings = {text, text.replace("'", "''"), json.dumps(text)[1:-1]}  # as SQL and JSON escape it
    for path in filter(Path.is_file, folder.rglob("*")):
        if any(each.lower() in part.lower() for part in _contents(path) for each in spellings):
            yield path.relative_to(folder).as_posix()


def _contents(path: Path) -> Iterator[str]:
    """A file's text, a piece at a time. A search of the raw bytes would miss what is compressed."""
    if path.suffix == ".parquet":
        with pyarrow.parquet.ParquetFile(path) as file:
            for batch in file.iter_batches():
                yield json.dumps(batch.to_pylist(), default=str, ensure_ascii=False)
    else:
        opener = gzip.open if path.suffix == ".gz" else open
        with opener(path, "rt", encoding="utf-8", errors="replace") as lines:
            yield from lines
