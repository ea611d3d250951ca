"""A lesson's work folder. Nothing here deletes: what an earlier run left is set aside."""

import gc
import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp

from filelock import BaseFileLock, FileLock, Timeout

from helpers.dlt_settings import STATE
from helpers.errors import CourseError
from helpers.paths import users_path

EARLIER_RUNS = "earlier_runs"
MARK = ".in-use"  # in each folder that the course made, and locked while a lesson runs there
_ELSEWHERE = "set COURSE_HOME to another folder."
_held_locks: dict[Path, BaseFileLock] = {}


def course_home() -> Path:
    home = users_path(os.environ.get("COURSE_HOME") or "course_work")
    if set("'%") & set(str(home)):
        raise CourseError(
            f"dlt cannot load from a path with an apostrophe or a % sign, as in {home}. "
            f"Rename that folder, or {_ELSEWHERE}"
        )
    return home


def claim(folder: Path) -> None:
    """Make the folder or take it over from an earlier run, and hold it until this kernel ends."""
    folder.mkdir(parents=True, exist_ok=True)
    names = {entry.name for entry in folder.iterdir() if entry.suffix != ".ipynb"}
    # Windows removes a lock's file, which may leave only the course's empty settings.
    is_blank = names <= {".dlt"} and not any(p.stat().st_size for p in folder.glob(".dlt/*"))
    is_ours = is_blank or names & {MARK, STATE}
    if folder.is_symlink() or not is_ours:
        raise CourseError(
            f"The course did not make {folder}, so it will not work there. "
            f"Rename that folder, or {_ELSEWHERE}"
        )
    if folder not in _held_locks:
        lock = FileLock(folder / MARK, thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            raise CourseError(
                f"The work folder {folder} is in use: this lesson is running somewhere else. "
                f"Shut down that kernel, or {_ELSEWHERE}"
            ) from None
        _held_locks[folder] = lock


def set_aside(folder: Path, entries: Iterable[Path]) -> Path | None:
    """Move entries of a work folder to a new folder of earlier runs, and return that."""
    if not (entries := [entry for entry in entries if os.path.lexists(entry)]):
        return None
    _close_databases(entries)
    (folder.parent / EARLIER_RUNS).mkdir(exist_ok=True)
    prefix = f"{folder.name}_{time.strftime('%Y-%m-%d_%H%M')}_"
    aside = Path(mkdtemp(prefix=prefix, dir=folder.parent / EARLIER_RUNS))
    (aside / MARK).touch()
    for entry in entries:
        target = aside / entry.relative_to(folder)
        target.parent.mkdir(parents=True, exist_ok=True)
        entry.rename(target)
    return aside


def _close_databases(entries: list[Path]) -> None:
    """While a connection is open, DuckDB goes on using a moved file under its old name.

    A learner may leave one open, and an interrupt leaves dlt's where only a traceback holds it.
    """
    if duckdb := sys.modules.get("duckdb"):
        for each in gc.get_referents(*gc.get_objects()):
            if type(each) is duckdb.DuckDBPyConnection:
                with suppress(duckdb.Error):  # closed already
                    files = each.cursor().execute("SELECT path FROM duckdb_databases()").fetchall()
                    paths = [Path(file).resolve() for (file,) in files if file]
                    if any(path.is_relative_to(entry) for path in paths for entry in entries):
                        each.close()
