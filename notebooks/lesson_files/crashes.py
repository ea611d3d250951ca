"""Trouble on demand for lesson 17: a job killed at an exact point, and a locked database.

It wraps dlt's internals, which is fine for a crash test and wrong for a real pipeline.
"""

import os
import pkgutil
import runpy
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

READY = "ready to be killed"
DUCKDB_JOB = "dlt.destinations.impl.duckdb.duck:DuckDbCopyJob"
# The class and method to freeze in, and whether the method does its work first.
POINTS = {
    "extract": ("dlt.extract.extractors:Extractor", "write_items", True),
    "normalize": ("dlt.normalize.items_normalizers:JsonLItemsNormalizer", "__call__", True),
    "before-insert": (DUCKDB_JOB, "run", False),
    "after-insert": (DUCKDB_JOB, "run", True),
    "after-merge": ("dlt.destinations.job_client_impl:SqlLoadJob", "run", True),
}
VIEWER = f"""
import duckdb, sys
database = duckdb.connect(sys.argv[1], read_only=True)
print({READY!r}, flush=True)
sys.stdin.read()
"""


def kill_at(point: str, script: str | Path, tables: int = 1) -> None:
    """Run a pipeline script, and kill it at a point: in load, once `tables` have reached it."""
    with _killed_afterwards(__file__, point, str(script), str(tables)):
        pass


@contextmanager
def open_in_a_viewer(database: str | Path) -> Iterator[None]:
    """Have another process hold a DuckDB file open, only for reading."""
    with _killed_afterwards("-c", VIEWER, str(database)):
        yield


@contextmanager
def expect_connection_error() -> Iterator[None]:
    """Print dlt's error without its ending, which differs between systems."""
    from dlt.destinations.exceptions import DestinationConnectionError

    from helpers.errors import CourseError, causes

    try:
        yield
    except Exception as error:
        found = [cause for cause in causes(error) if isinstance(cause, DestinationConnectionError)]
        if not found:
            raise
        print(str(found[-1]).partition(" The actual reason")[0])
    else:
        raise CourseError("This code was expected to fail, but it ran without an error.")


@contextmanager
def _killed_afterwards(*arguments: str) -> Iterator[None]:
    """Start Python, wait until it says that it is ready, and kill it however the block ends."""
    from helpers.errors import CourseError

    command, pipe = [sys.executable, *arguments], subprocess.PIPE
    plain = os.environ | {"PYTHON_COLORS": "0"}
    with subprocess.Popen(
        command, env=plain, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT
    ) as process:
        try:
            last_words = "The process ended without a word."
            for line in process.stdout or []:
                if line.strip() == READY.encode():
                    break
                last_words = line.decode(errors="replace").strip() or last_words
            else:
                raise CourseError(last_words)
            yield
        finally:
            process.kill()
            process.wait()


def _wait_for_state_job(job_file: str) -> None:
    """dlt loads its state in another thread. Let that finish, so that every kill is the same."""
    package = Path(job_file).parent.parent
    while any(package.glob("*_jobs/_dlt*")) and not any(package.glob("completed_jobs/_dlt*")):
        time.sleep(0.01)


def _run_and_freeze(point: str, script: str, tables: str) -> None:
    if point not in POINTS:
        sys.exit(f"There is no point {point!r}. Choose from {', '.join(POINTS)}.")
    class_name, method_name, work_first = POINTS[point]
    owner = pkgutil.resolve_name(class_name)
    method, all_there = getattr(owner, method_name), threading.Barrier(int(tables), timeout=60)

    def frozen(self: Any, *args: Any, **kwargs: Any) -> None:
        if work_first:
            method(self, *args, **kwargs)
        if hasattr(self, "_file_path"):
            _wait_for_state_job(self._file_path)
        if all_there.wait() == 0:
            print(READY, flush=True)
        sys.stdin.read()  # returns only if the parent has gone
        os._exit(1)

    setattr(owner, method_name, frozen)
    runpy.run_path(script, run_name="__main__")
    sys.exit(f"{script} finished without reaching {point!r}: it had nothing new to load.")


if __name__ == "__main__":
    _run_and_freeze(*sys.argv[1:])
