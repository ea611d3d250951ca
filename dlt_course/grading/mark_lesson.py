"""Marking one notebook."""

import re
from pathlib import Path

from dlt_course.copy.files import fingerprint
from dlt_course.copy.lessons import RECORD
from dlt_course.grading.exam import Limits, run_exam
from dlt_course.grading.lesson_examiner import SET_UP, examine_lesson
from dlt_course.grading.lessons import Lesson
from dlt_course.grading.model import Marks
from dlt_course.grading.submissions import read_notebook
from dlt_course.stored import Json
from helpers.errors import CourseError
from helpers.exercises import NOT_ATTEMPTED

OTHER_EDITION = "From an older or another edition of the course, and marked by this one's checks."


def mark_lesson(path: Path, lesson: Lesson, limits: Limits) -> Marks:
    marks = Marks(dict.fromkeys(lesson.stubs, NOT_ATTEMPTED), is_attempted=False)
    try:
        notebook = read_notebook(path)
    except CourseError as error:
        marks.notes.append(str(error))
        return marks
    if _is_other_edition(notebook, lesson):
        marks.notes.append(OTHER_EDITION)
    cells = [cell | {"outputs": []} for cell in notebook["cells"] if cell["cell_type"] == "code"]
    if not all(map(lesson.is_unchanged, cells)):
        _examine(cells, lesson, limits, marks)
    marks.is_attempted = set(marks.hints.values()) != {NOT_ATTEMPTED}
    if marks.is_attempted:
        numbered = enumerate(marks.hints.items(), 1)
        marks.notes += [f"Exercise {n} ({name}): {hint}" for n, (name, hint) in numbered if hint]
    elif marks.is_graded:
        marks.notes.append("No exercise was attempted.")
    return marks


def _examine(cells: list[Json], lesson: Lesson, limits: Limits, marks: Marks) -> None:
    """An answer that ends its process is noted, and a new process takes the rest."""
    settings = re.findall(r"\w+", lesson.set_up[1])  # as POSTGRES_URL, read from the environment
    waiting = list(lesson.stubs)
    while waiting:
        task = {"lesson": lesson.name, "cells": cells, "exercises": waiting}
        outcome = run_exam(examine_lesson, task, limits, unset=settings)
        if problem := outcome.results.pop(SET_UP, outcome.stopped):
            marks.notes.append(f"Not graded: the lesson's set-up fails on this machine. {problem}")
            marks.is_graded = False
            return
        marks.hints |= outcome.results
        waiting = [name for name in waiting if name not in outcome.results]
        # An earlier answer may be to blame for memory or output, so the next gets a fresh start.
        if waiting and (outcome.is_late or not outcome.results):
            marks.hints[waiting.pop(0)] = f"Stopped. {outcome.stopped}"


def _is_other_edition(notebook: Json, lesson: Lesson) -> bool:
    match notebook["metadata"].get(RECORD):
        case {"cells": dict(given)}:
            return any(given.get(c["id"]) != fingerprint(c["source"]) for c in lesson.code)
    return any(cell["id"].startswith("cell-0") for cell in notebook["cells"])  # the first edition
