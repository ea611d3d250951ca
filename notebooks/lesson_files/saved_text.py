"""Searching everything that a pipeline has saved."""

import gzip
from collections.abc import Iterator
from pathlib import Path

import dlt
import pandas as pd


def was_saved(text: str, pipeline: dlt.Pipeline) -> bool:
    """Whether the text is in a table or a working file of the pipeline, in any letter case."""
    return any(text.lower() in each.lower() for each in _contents(pipeline))


def _contents(pipeline: dlt.Pipeline) -> Iterator[str]:
    for table in pipeline.default_schema.data_table_names(seen_data_only=True):
        yield str(pipeline.dataset().table(table).fetchall())
    for path in filter(Path.is_file, Path(pipeline.working_dir).rglob("*")):
        if path.suffix == ".parquet":
            yield pd.read_parquet(path).to_csv()
        else:
            raw = path.read_bytes()
            yield (gzip.decompress(raw) if path.suffix == ".gz" else raw).decode(errors="replace")
