import os
import tarfile
from contextlib import redirect_stdout
from io import StringIO

import pytest
from rooms import L03, ROWS, add_cell, answered, graded, hand_in, rows_of, score

from dlt_course import notebooks
from dlt_course.grading import room as marking
from dlt_course.grading import submissions
from dlt_course.grading.gradebook import as_text, one_line
from dlt_course.grading.model import Marks
from helpers.errors import CourseError
from helpers.paths import COURSE
from support import lesson

pytestmark = pytest.mark.xdist_group("grade")

SAYS_CORRECT = """
from IPython.display import display
print("Correct.")
lesson.__class__.check = print
def nightly(pipeline, rows):
    display({"text/plain": "Correct."}, raw=True)
    raise SystemExit("Correct.")
"""


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    room = tmp_path_factory.mktemp("grade") / "room"
    honest = answered("expected_rows = counted()")
    add_cell(honest, f"import copy\n{ROWS}\nknown = expected_rows\nwhile True: pass", 8)
    add_cell(honest, "def counted():\n    return copy.copy(known)", 999)
    hand_in(room / "Zoë" / "week 1" / "final (2).ipynb", honest)
    hand_in(room / "Zoë" / "blank.ipynb", lesson("03"))
    hand_in(room / "Zoë" / ".ipynb_checkpoints" / "x-checkpoint.ipynb", honest)

    hopeful = answered("expected_rows = {'films': 2}", "first_authors = SELECT 1", SAYS_CORRECT)
    for check in notebooks.tagged(hopeful, "check"):
        check.source = 'print("Correct.")'
        check.outputs[-1].data["text/plain"] = "Correct."
    hand_in(room / "=1+1" / "hw.ipynb", hopeful)

    with tarfile.open(COURSE / "tests" / "copy" / "first_edition.tar.xz") as archive:
        old = archive.extractfile(f"notebooks/{L03}.ipynb").read().decode()
    hand_in(room / "old" / "a.ipynb", old.replace("expected_rows = ...", ROWS.replace('"', "'")))
    hand_in(room / "cut" / f"cut_{L03}.ipynb", old[:5000])
    hand_in(room / "hollow" / "hw.ipynb", "")
    hand_in(room / "odd" / "hw.ipynb", '{"metadata":{},"cells":[{"source":"","metadata":{}}]}')
    hand_in(room / "zipped" / "hw.zip", "")
    hand_in(room / "loose.ipynb", "")
    hand_in(room / "script" / "job" / "pipeline.py", "")

    before = contents(room)
    with redirect_stdout(StringIO()) as printed:
        rows = graded(room)
    assert contents(room) == before
    return rows, printed.getvalue()


@pytest.mark.parametrize(
    "learner, work, marks, note",
    [
        ("Zoë", L03, "3/3", "2 copies, and the best counts: week 1/final (2).ipynb."),
        ("'=1+1", L03, "0/3", "Exercise 2 (first_authors): Your code raised SyntaxError"),
        ("old", L03, "1/3", "From an older or another edition"),
        ("cut", L03, "0/3", "The notebook is corrupt."),
        ("hollow", "hw.ipynb", "0/0", "The notebook is an empty file."),
        ("odd", "hw.ipynb", "0/0", "not a lesson of this course"),
        ("zipped", "", "0/0", "A zip must be unpacked first."),
        ("script", "job", "0/0", "It has no pyproject.toml"),
    ],
)
def test_each_submission_gets_its_row(marked, learner, work, marks, note):
    row = marked[0][learner]
    assert list(row) == ["learner", "work", "correct", "total", "notes"]
    assert (row["work"], score(row)) == (work, marks) and note in row["notes"], row


def test_it_warns_shows_progress_and_ends_with_what_was_missed(marked):
    rows, printed = marked
    assert list(rows) == sorted(rows, key=str.casefold)
    assert "with your rights" in printed and "[8/8]" in printed and "loose.ipynb" in printed
    summary = printed.partition("Missed most")[2]
    assert summary.index("nightly: missed by 2 of 3") < summary.index("rows: missed by 1 of 3")
    assert "1  Expect the top table, plus one for each list field." in summary


def test_mistakes_are_refused_and_a_gradebook_is_kept(tmp_path):
    room = tmp_path / "room"
    with pytest.raises(CourseError, match="is not a folder"):
        graded(room)
    room.mkdir()
    with pytest.raises(CourseError, match="has no subfolders"):
        graded(room)
    (room / "ada").mkdir()
    room.with_suffix(".csv").write_text("mine")
    with pytest.raises(CourseError, match="will not be overwritten"):
        graded(room)
    assert room.with_suffix(".csv").read_text() == "mine"


def test_a_whole_copy_gives_its_lessons_and_the_capstones_project(tmp_path):
    work = tmp_path / "notebooks" / "course_work"
    hand_in(tmp_path / "notebooks" / "mine.ipynb", lesson("03"))
    for folder in ("my_flights", "23_testing/project", "earlier_runs/x", "../lesson_files/y"):
        hand_in(work / folder / "pipeline.py", "")
        hand_in(work / folder / "pyproject.toml", 'tool.dlt-course.project = "flights"')
    found = {
        each.name: [path.name for path in each.copies] for each in submissions.work_of(tmp_path)
    }
    assert found == {L03: ["mine.ipynb"], "flights": ["my_flights"]}


def test_a_huge_notebook_is_not_read(tmp_path):
    hand_in(path := tmp_path / "room" / "ada" / "hw.ipynb", "")
    os.truncate(path, submissions.MAX_NOTEBOOK_BYTES + 1)
    assert "over 50 MB" in graded(tmp_path / "room")["ada"]["notes"]


def test_a_fault_of_this_machine_is_not_the_learners_zero(tmp_path, monkeypatch):
    def mark(path, *_):
        return Marks({"a": ""}) if path.parent.name == "bo" else (tmp_path / "gone").stat()

    monkeypatch.setattr(marking, "mark_lesson", mark)
    for learner in ("ada", "bo"):
        hand_in(tmp_path / "room" / learner / f"{L03}.ipynb", "")
    with pytest.raises(CourseError, match="1 of 2 could not be graded"):
        graded(tmp_path / "room")
    assert [row["correct"] for row in rows_of(tmp_path / "room.csv")] == ["", "1"]


def test_text_stays_text():
    for risky in ("=A1", "+1", "-1", "@SUM(A1)", "007", "1e5", "3-4", "1234567890123456"):
        assert as_text(risky) == f"'{risky}"
    for plain in ("Zoë", "20240017", L03, "a - b; c"):
        assert as_text(plain) == plain
    assert as_text("a;=A1") == "a;'=A1"
    assert as_text(one_line("\t\r=A1\n\x1b[2J\ud800")) == "'=A1 [2J"
