"""One run at a time. Both locks end with the process, so a killed run leaves none behind."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dlt.destinations.sql_client import SqlClientBase
from filelock import FileLock, Timeout


class AlreadyRunning(Exception):
    pass


@contextmanager
def lock_folder(folder: Path) -> Iterator[None]:
    """Keep out other runs on this machine."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / "run.lock").acquire(blocking=False)
    except Timeout:
        raise AlreadyRunning("Another run is under way on this machine") from None
    with held:
        yield


def lock_database(database: SqlClientBase[Any]) -> None:
    """Keep out runs on other machines until this connection closes. DuckDB locks its own file."""
    if database.capabilities.sqlglot_dialect == "postgres":
        key = zlib.crc32(database.dataset_name.encode())
        if database.execute_sql("SELECT pg_try_advisory_lock(%s)", key) != [(True,)]:
            raise AlreadyRunning("Another run is loading this dataset")
