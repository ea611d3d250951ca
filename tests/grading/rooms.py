"""Learners' hands, and the instructor's."""

import csv
import signal
from unittest import mock

import nbformat

from dlt_course import notebooks
from dlt_course.commands import grade
from support import lesson

L03 = "03_extract_normalize_load"
ROWS = 'expected_rows = {"films": 2, "films__genres": 3, "films__cast": 2}'


def answered(*answers, number="03"):
    """The lesson with these answers in turn; None stands for the solution."""
    notebook = notebooks.solved(lesson(number))
    for stub, answer in zip(notebooks.tagged(notebook, "exercise"), answers, strict=False):
        stub.source = stub.source if answer is None else answer
    return notebook


def add_cell(notebook, source, place):
    notebook.cells.insert(place, nbformat.v4.new_code_cell(source))


def hand_in(path, work):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(work if isinstance(work, str) else nbformat.writes(work), encoding="utf-8")


def rows_of(file):
    with file.open(encoding="utf-8-sig", newline="") as opened:
        return list(csv.DictReader(opened))


def graded(room, seconds=60, megabytes=2000):
    """Each learner's last row."""
    with mock.patch.object(signal, "signal"):
        grade.main(room, room.with_suffix(".csv"), seconds, megabytes)
    return {row["learner"]: row for row in rows_of(room.with_suffix(".csv"))}


def score(row):
    return f"{row['correct']}/{row['total']}"
