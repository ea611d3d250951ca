"""Show what lessons set aside from earlier runs, and remove it when told to."""

import os
import shutil
import stat
import sys
from collections.abc import Callable
from pathlib import Path

from dlt_course.copy.files import find_copy
from helpers.work_folder import EARLIER_RUNS, MARK


def earlier_runs(folder: Path | None) -> list[Path]:
    """In the copy, and where `dlt-course run` works. Only folders that the course made count."""
    places = [find_copy(folder) / "notebooks", folder or Path(), (folder or Path()) / "notebooks"]
    name = Path(os.environ.get("COURSE_HOME") or "course_work").expanduser()
    homes = {(place / name).resolve() for place in places}
    found = [run for home in homes for run in home.glob(f"{EARLIER_RUNS}/*")]
    return sorted(run for run in found if (run / MARK).exists() and not run.is_symlink())


def megabytes(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6


def retry_writable(remove: Callable[[str], object], path: str, _error: object) -> None:
    Path(path).chmod(stat.S_IRWXU)  # Windows will not delete a read-only file
    remove(path)


def main(folder: Path | None, yes: bool) -> None:
    sizes = {run: megabytes(run) for run in earlier_runs(folder)}
    if not sizes:
        print("No earlier runs are set aside.")
        return
    for run, size in sizes.items():
        print(f"{size:9.1f} MB  {run}")
    print(f"{sum(sizes.values()):9.1f} MB  in all, with any files that you saved during those runs")
    if not yes and not (sys.stdin.isatty() and input("Remove them? [y/N] ") in ("y", "Y", "yes")):
        print("Nothing was removed. To remove them, add --yes.")
        return
    for run in sizes:
        shutil.rmtree(run, onerror=retry_writable)
    print("Removed.")
