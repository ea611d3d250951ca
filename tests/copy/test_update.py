import random
from itertools import count
from pathlib import Path

import pytest
from copies import L00, L03, answer, contents, editing, small_course, sources, update
from nbformat.v4 import new_code_cell, new_markdown_cell

from dlt_course.copy.settings import carry_settings, statement_prints
from dlt_course.copy.text_merge import merged
from dlt_course.notebooks import read, tagged
from dlt_course.stored import verdict
from helpers.errors import CourseError

MODEL = "notebooks/lesson_files/model.sql"


@pytest.fixture
def course(tmp_path):
    small_course(tmp_path / "course").joinpath(MODEL).write_text("a\nb\nc\nd\ne\n")
    return tmp_path / "course"


@pytest.fixture
def copy(course, tmp_path):
    update(course, tmp_path / "copy")
    return tmp_path / "copy"


def revise(course):
    with editing(course / L03) as lesson:
        lesson.cells[0].source += "\n\nA new opening."
        lesson.cells.insert(4, new_markdown_cell("A new cell."))
        tagged(lesson, "parameters")[0].source += "\nPAGES = 3"


def test_a_new_copy_is_blank_and_a_second_start_changes_nothing(course, copy):
    code = [cell for cell in read(copy / L03).cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    assert sources(copy / L03) == sources(course / L03)
    with editing(copy / L03) as lesson:
        answer(lesson, 0, "mine")
    before = contents(copy)
    assert update(course, copy).endswith("is up to date.") and contents(copy) == before


def test_an_untouched_lesson_is_replaced_and_a_missing_one_comes_back(course, copy):
    revise(course)
    (copy / L00).rename(copy / "notebooks" / "mine.ipynb")
    assert "added 1 and replaced 1" in update(course, copy)
    assert sources(copy / L03) == sources(course / L03) and (copy / L00).exists()
    assert (copy / "notebooks" / "mine.ipynb").exists() and not list(copy.rglob("*before*"))


def test_answers_settings_and_own_cells_arrive_in_the_new_lesson(course, copy):
    with editing(copy / L03) as lesson:
        answer(lesson, 1, "first_authors = 'mine'", "Correct. Well done.")
        tagged(lesson, "parameters")[0].source = 'QUERY = "moomin"\nLIVE = False'
        lesson.cells[0].source += "\n\nMy note, in a cell that will change."
        lesson.cells[5].source += "  # my remark"
        lesson.cells.insert(6, new_code_cell("my_own = 1", metadata={"tags": ["exercise"]}))
    worked_in = (copy / L03).read_bytes()
    revise(course)
    with editing(course / L03) as lesson:  # the first exercise moves to the end
        first = lesson.cells.index(tagged(lesson, "exercise")[0])
        lesson.cells += [lesson.cells.pop(first) for _ in range(3)]

    assert "with your work in it" in update(course, copy)

    lesson, cells = read(copy / L03), sources(copy / L03)
    assert cells[0].endswith("A new opening.") and "A new cell." in cells
    assert cells[1].startswith("*Your version") and cells[1].endswith("that will change.")
    assert tagged(lesson, "parameters")[0].source == 'QUERY = "moomin"\nLIVE = False\nPAGES = 3'
    assert cells[cells.index("my_own = 1") - 1].endswith("# my remark")
    assert tagged(lesson, "exercise")[0].source == "first_authors = 'mine'"
    assert verdict(tagged(lesson, "check")[0]) == "Correct. Well done."
    assert len(tagged(lesson, "exercise")) == 3
    (kept,) = copy.glob("notebooks/*.before-*.ipynb")
    assert kept.read_bytes() == worked_in

    with editing(course / L03) as lesson:  # and all of it survives the next update too
        lesson.cells[-1].source += " More."
    update(course, copy)
    assert sources(copy / L03)[:-1] == cells[:-1] and kept.read_bytes() == worked_in


def test_the_answer_to_a_withdrawn_exercise_stays_as_a_cell(course, copy):
    with editing(copy / L03) as lesson:
        answer(lesson, 2, "def nightly(): 'mine'", "Correct.")
    with editing(course / L03) as lesson:
        tagged(lesson, "check")[2].source = 'lesson.check("weekly")'
    update(course, copy)
    lesson = read(copy / L03)
    assert lesson.cells[-1].source == "def nightly(): 'mine'"
    assert "mine" not in tagged(lesson, "exercise")[2].source
    assert not tagged(lesson, "check")[2].outputs


def test_a_lesson_saved_without_cell_ids_keeps_its_answer_and_settings(course, copy):
    with editing(copy / L03) as lesson:
        answer(lesson, 0, "expected_rows = {}")
        tagged(lesson, "parameters")[0].source = 'QUERY = "moomin"'
        lesson.nbformat_minor = 0
        del lesson.metadata["dlt_course"]
        for cell in lesson.cells:
            del cell["id"]
    update(course, copy)
    assert tagged(read(copy / L03), "exercise")[0].source == "expected_rows = {}"
    assert sources(copy / L03)[2] == 'QUERY = "moomin"\nLIVE = False'
    assert len(sources(copy / L03)) == len(sources(course / L03))


@pytest.mark.parametrize("content", ["", "[]", '{"cells": [1]}', "<<<<<<< HEAD\n{}"])
def test_an_unreadable_lesson_is_kept_beside_a_fresh_one(course, copy, content):
    (copy / L03).write_text(content)
    assert "was not a readable notebook" in update(course, copy)
    assert sources(copy / L03) == sources(course / L03)
    assert [path.read_text() for path in copy.rglob("*before*")] == [content]


@pytest.mark.parametrize(
    "theirs, ours, result, is_kept",
    [
        ("a\nb\nc\nd\ne\n", "A\nb\nc\nd\ne\n", "A\nb\nc\nd\ne\n", False),
        ("mine\n", "a\nb\nc\nd\ne\n", "mine\n", False),
        ("a\nb\nc\nd\nmine\n", "A\nb\nc\nd\ne\n", "A\nb\nc\nd\nmine\n", True),
        ("mine\nb\nc\nd\ne\n", "A\nb\nc\nd\ne\n", "A\nb\nc\nd\ne\n", True),
        ("a\nb\nc\nd\ne\n", None, None, False),
        ("mine\n", None, None, True),
    ],
)
def test_a_lessons_file(course, copy, theirs, ours, result, is_kept):
    (copy / MODEL).write_text(theirs)
    (course / MODEL).write_text(ours) if ours else (course / MODEL).unlink()
    for _ in range(2):
        update(course, copy)
        assert ((copy / MODEL).read_text() if (copy / MODEL).exists() else None) == result
        assert [path.read_text() for path in copy.rglob("model.sql.before-*")] == [theirs] * is_kept


def test_a_kill_before_any_write_loses_nothing(course, tmp_path, monkeypatch):
    copies = [tmp_path / f"copy {n}" for n in range(7)]
    for copy in copies:
        update(course, copy)
        (copy / MODEL).write_text("a\nb\nc\nd\nmine\n")
        with editing(copy / L03) as lesson:
            answer(lesson, 0, "mine")
    revise(course)
    (course / MODEL).write_text("A\nb\nc\nd\ne\n")
    replace, finished = Path.replace, []
    for allowed, copy in enumerate(copies):

        def dying(draft, target, writes=count(), allowed=allowed):  # noqa: B008
            if next(writes) == allowed:
                raise SystemExit
            return replace(draft, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", dying)
            try:
                finished.append(update(course, copy))
            except SystemExit:
                assert "mine" in sources(copy / L03) and "mine" in (copy / MODEL).read_text()
        update(course, copy)
        assert {"mine", "A new cell."} <= set(sources(copy / L03))
        assert (copy / MODEL).read_text() == "A\nb\nc\nd\nmine\n"
    assert 0 < len(finished) < 3, "the kills did not cover every write"


def test_the_originals_are_never_the_copy(course, tmp_path):
    (tmp_path / "another checkout" / "notebooks" / "checks").mkdir(parents=True)
    for folder in (course, tmp_path / "another checkout"):
        with pytest.raises(CourseError, match="holds the course's originals"):
            update(course, folder)


def test_settings_keep_their_comments_and_the_learners_code():
    old = 'A = 1\nB = "é"\nC = 3'
    theirs = 'A = 1\nB = "Zoë"\nimport os\nC = os.sep'
    new = 'A = 2\nB = "é"  # a name\nC = 3'
    carried = carry_settings(theirs, statement_prints(old), new)
    assert carried == 'A = 2\nB = "Zoë"  # a name\nC = 3\nimport os\nC = os.sep'


@pytest.mark.parametrize("seed", range(20))
def test_a_merge_has_every_edit_of_both_sides_or_is_refused(seed):
    dice, base = random.Random(seed), [b"%d\n" % n for n in range(12)]
    theirs, ours, both = base.copy(), base.copy(), base.copy()
    places = [dice.randrange(12), dice.randrange(12)]
    for side, place, line in zip((theirs, ours), places, (b"theirs\n", b"ours\n"), strict=True):
        side[place] = both[place] = dice.choice([line, line + base[place]])
    result = merged(*(b"".join(lines) for lines in (base, theirs, ours)))
    assert result == b"".join(both) if abs(places[0] - places[1]) > 1 else True
    assert result is None or (b"theirs" in result and b"ours" in result)
