"""What to load: the invented helpdesk of BRIEF.md. This is the file to edit.

pipeline.py needs NAME and source(start, end). It relies on two things: the source can send
any row again, and loading a row twice does no harm, as with a merge on a primary key.
"""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

import dlt
from dlt.extract import DltResource

Row = dict[str, Any]

NAME = "helpdesk"  # the pipeline's name; its tables go in the dataset helpdesk_data


@dlt.source(name=NAME, section="api", schema_contract={"data_type": "freeze"})
def source(
    start: datetime | None = None,
    end: datetime | None = None,
    base_url: str = dlt.config.value,
    token: str = dlt.secrets.value,
) -> DltResource:
    """Everything since the last run. `start` and `end` are for a backfill, which no trial asks."""
    return tickets(base_url, token)  # only a start: split it into as many resources as you like


@dlt.resource
def tickets(base_url: str, token: str) -> Iterator[Row]:
    raise NotImplementedError("Read BRIEF.md, then write tickets() in source.py")
    yield
