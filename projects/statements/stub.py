"""What to load: the invented bank statements of BRIEF.md. This is the file to edit.

pipeline.py needs NAME and source(start, end). It relies on two things: the source can send
any row again, and loading a row twice does no harm, as with a merge on a primary key.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import dlt
from dlt.extract import DltResource

Row = dict[str, Any]

NAME = "statements"  # the pipeline's name; its tables go in the dataset statements_data


@dlt.source(name=NAME, section="bank", schema_contract={"data_type": "freeze"})
def source(
    start: datetime | None = None, end: datetime | None = None, folder: str = dlt.config.value
) -> DltResource:
    """The folder's statements. `start` and `end` are for a backfill, which no trial asks."""
    return transactions(folder)


@dlt.resource
def transactions(folder: str) -> Iterator[Row]:
    raise NotImplementedError("Read BRIEF.md, then write transactions() in source.py")
    yield
