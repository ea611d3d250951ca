"""Starting a lesson."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from inspect import getdoc
from pathlib import Path

from IPython import get_ipython

from helpers import order, work_folder
from helpers.dlt_settings import STATE, forget_active_pipeline, point_dlt_at
from helpers.errors import CourseError
from helpers.exercises import judge
from helpers.extras import require
from helpers.output import calm_output
from helpers.paths import NOTEBOOKS, opened_in, users_path


@dataclass(frozen=True)
class Lesson:
    folder: Path  # the work folder
    files: Path  # what the course ships for lessons to open

    def afresh(self, *names: str) -> None:
        """Set aside the pipelines, DuckDB files, other files and folders that have these names."""
        forget_active_pipeline()
        places = ("{}", "{}.duckdb", "{}.duckdb.wal", f"{STATE}/pipelines/{{}}")
        entries = [self.folder / place.format(name) for name in names for place in places]
        work_folder.set_aside(self.folder, entries)

    def check(self, name: str) -> None:
        """Judge the answer of this name by the installed course's check of the same name."""
        asserts = getattr(import_module(self.folder.name), name)
        answer = get_ipython().user_ns.get(name, ...)
        judge([answer], lambda: asserts(answer), getdoc(asserts))


def start_lesson(name: str, extras: Sequence[str] = (), inputs: Sequence[str] = ()) -> Lesson:
    """Move into the lesson's work folder, set its last run aside, and keep dlt's state there.

    `inputs` are the learner's own files that the lesson will read; blank ones are ignored.
    """
    if not re.fullmatch(r"\w+", name):
        raise CourseError(f"{name!r} is not a lesson's name, such as '01_generators'.")
    order.follow(name)
    for extra in extras:
        require(extra)
    folder = work_folder.course_home() / name
    for path in filter(None, [*inputs, os.environ.get("COURSE_BOOKS_FILE"), str(opened_in())]):
        if users_path(path).is_relative_to(folder):
            raise CourseError(
                f"{path} is inside the work folder {folder}, whose files this lesson sets aside "
                "when it starts. Move it beside the notebook first."
            )
    try:
        _start_clean(folder)
    except OSError as error:
        raise CourseError(
            f"Cannot prepare the work folder {folder}: {error}. "
            "Close any program that is using it, or set COURSE_HOME to another folder."
        ) from None
    calm_output()
    beside = opened_in() / "lesson_files"
    files = beside if beside.is_dir() else NOTEBOOKS / "lesson_files"
    sys.path += {str(files), str(NOTEBOOKS / "checks")} - set(sys.path)  # equipment and checks
    return Lesson(folder, files)


def _start_clean(folder: Path) -> None:
    work_folder.claim(folder)
    os.chdir(folder)
    # No lesson writes a notebook, and the learner may have this one open.
    left = [p for p in folder.iterdir() if p.suffix != ".ipynb" and p.name != work_folder.MARK]
    if {p.name for p in left} - {".dlt"} and (aside := work_folder.set_aside(folder, left)):
        print(f"The last run's files are now in {aside.relative_to(folder.parents[1]).as_posix()}")
    point_dlt_at(folder)
