"""What to load: the invented shop of BRIEF.md. This is the file to edit.

pipeline.py needs NAME and source(start, end). It relies on two things: the source can send
any row again, and loading a row twice does no harm, as with a merge on a primary key.
"""

from datetime import datetime
from pathlib import Path

import dlt
import sqlalchemy as sa
from dlt.extract import DltResource

NAME = "replica"  # the pipeline's name; its tables go in the dataset replica_data


@dlt.source(name=NAME, section="shop", schema_contract={"data_type": "freeze"})
def source(
    start: datetime | None = None, end: datetime | None = None, file: str = dlt.config.value
) -> list[DltResource]:
    """Everything since the last run. `start` and `end` are for a backfill, which no trial asks."""
    uri, read_only = Path(file).resolve(strict=True).as_uri(), {"uri": "true", "mode": "ro"}
    return tables(sa.create_engine(sa.URL.create("sqlite", database=uri, query=read_only)))


def tables(engine: sa.Engine) -> list[DltResource]:
    raise NotImplementedError("Read BRIEF.md, then write tables() in source.py")
