"""Which of a notebook's code is run for an answer."""

import ast

import pytest
from rooms import L03, ROWS, add_cell, answered

from dlt_course import notebooks
from dlt_course.grading.answers import Submission
from dlt_course.grading.lessons import course_lessons
from support import lesson


def picked(notebook, name, of=L03):
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return Submission(cells, course_lessons()[of], {"lesson", "QUERY", "dlt"}).answer(name)


def after(notebook, tag):
    return notebook.cells.index(notebooks.tagged(notebook, tag)[0]) + 1


def test_every_solution_is_found_whole():
    for name, course in course_lessons().items():
        notebook = notebooks.solved(lesson(name))
        for answer, stub in zip(course.stubs, notebooks.tagged(notebook, "exercise"), strict=True):
            found = picked(notebook, answer, name).own
            assert ast.dump(ast.parse(found)) == ast.dump(ast.parse(stub.source)), (name, answer)


def test_only_what_the_answer_uses_is_taken_from_other_cells():
    notebook = answered("expected_rows = counts(TABLES)")
    add_cell(notebook, "%pip install x\nimport math\nTABLES = []\nTABLES.append('a')\ninput()", 8)
    add_cell(notebook, "%%time\ndef counts(names):\n    return math.pi\nprint(counts([]))", 999)
    assert picked(notebook, "expected_rows").needs == [
        "import math",
        "TABLES = []",
        "TABLES.append('a')",
        "def counts(names):\n    return math.pi",
    ]


def test_an_import_added_to_the_set_up_counts_but_a_changed_setting_does_not():
    notebook = answered("!pip install x\nexpected_rows = json.loads(QUERY), lesson")
    notebooks.tagged(notebook, "parameters")[0].source = "QUERY = 'mine'"
    notebook.cells[after(notebook, "parameters")].source += "\nimport json"
    answer = picked(notebook, "expected_rows")
    assert answer.needs == ["import json"] and "pip" not in answer.own


def test_an_answer_may_use_the_lessons_own_example():
    (needed,) = picked(answered("expected_rows = tides"), "expected_rows").needs
    assert needed.startswith("tides = ")


@pytest.mark.parametrize("tag", ["exercise", "solution", "recipe"])
def test_an_answer_in_a_cell_of_its_own_counts(tag):
    notebook = lesson("03")
    add_cell(notebook, "expected_rows = 1", after(notebook, tag))
    assert picked(notebook, "expected_rows").own == "expected_rows = 1"


def test_the_answer_is_what_the_check_would_have_seen():
    notebook = answered(ROWS)
    add_cell(notebook, "expected_rows['films'] = 2", after(notebook, "exercise"))
    add_cell(notebook, "expected_rows = 'a later experiment'", 999)
    for cell in notebook.cells:  # as after a tool that keeps neither ids nor tags
        cell.update(id="None", metadata={})
    first, second = picked(notebook, "expected_rows").own.splitlines()
    assert "films__cast" in first and second == "expected_rows['films'] = 2"
