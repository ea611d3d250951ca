"""What every lesson has in common, read from the shipped files."""

import ast
import re
import subprocess
import sys

import nbformat
import pytest

from dlt_course.notebooks import lesson_paths, read, solved, tagged
from dlt_course.stored import has_tag, verdict
from helpers.cells import read_cells
from helpers.paths import COURSE
from lesson_steps import code_cells
from scripts.first_cell import first_cell_for
from support import output_text

LESSONS = lesson_paths()
pytestmark = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def taught(path):
    return [cell for cell in read_cells(path)[3:] if not cell.tags & {"exercise", "check"}]


def test_opens_with_the_shared_first_cell_and_parameters(path):
    first, parameters, *rest = code_cells(path)
    assert first.source == first_cell_for(read(path), code_cells(LESSONS[0])[0].source)
    assert first.metadata.cellView == "form" and first.source.startswith("# @title")
    assert has_tag(parameters, "parameters")
    assert re.search(rf'start_lesson\(\s*"{path.stem}"', rest[0].source)


def test_an_exercise_is_a_stub_a_check_and_a_solution(path):
    cells = read(path).cells
    starts = [number for number, cell in enumerate(cells) if has_tag(cell, "exercise")]
    assert len(starts) >= (1 if path.stem.startswith("00") else 3)
    for start in starts:
        check, solution = cells[start + 1 : start + 3]
        assert has_tag(check, "check") and verdict(check).startswith("Not attempted yet.")
        assert re.fullmatch(r'lesson\.check\("\w+"\)', check.source)
        assert has_tag(solution, "solution") and solution.source.startswith("<details>")


def test_a_prediction_is_not_given_away(path):
    cells = read(path).cells
    for number, question in enumerate(cells):
        if question.cell_type == "markdown" and "**Predict" in question.source:
            later = cells[number + 1 :]
            explanation = next(cell for cell in later if cell.cell_type == "markdown")
            proof = "\n".join(cell.source for cell in later[: later.index(explanation)])
            assert proof and not re.search(r"^\s*assert ", proof, re.MULTILINE), question.source
            assert explanation.source.startswith("<details>\n<summary>What happened</summary>\n\n")


def test_taught_cells_use_public_names_and_no_bare_assert(path):
    for cell in taught(path):
        assert not re.search(r"CourseError|OutOfOrder", cell.source), cell.source
        for node in ast.walk(ast.parse(cell.source)):
            assert not isinstance(node, ast.Assert) or node.msg, cell.source
            assert not isinstance(node, ast.Attribute) or not re.match("_[a-z]", node.attr)


def test_each_experiment_starts_afresh(path):
    cells = read_cells(path)
    for cell in cells[3:]:
        assert "lesson.afresh(" not in cell.source or "afresh" in cell.tags, cell.source
        for name, number in cell.needs.items():
            source, where = cells[number], f"{name} in:\n{cell.source}"
            assert "exercise" not in source.tags, f"an exercise binds {where}"
            if number > 2 and "exercise" in cell.tags:
                pytest.fail(f"an exercise needs more than the set-up: {where}")
            if number > 2 and "anytime" not in source.tags:
                is_inside = source.start == cell.start and "anytime" not in cell.tags
                assert is_inside, f"an experiment's own {where}"


def test_a_cell_can_be_told_from_the_others(path):
    cells = read_cells(path)
    assert len({cell.source for cell in cells}) == len(cells)
    named = [(c.heading, c.source.splitlines()[0][:60]) for c in cells if "looks" not in c.tags]
    assert not [each for each in named if named.count(each) > 1]


def test_a_recipe_is_a_whole_script_under_its_heading(path):
    recipes = [cell for cell in read_cells(path) if "recipe" in cell.tags]
    assert len(recipes) <= 1
    for cell in recipes:
        assert cell.heading == "Take it with you" and "import dlt" in cell.source
        assert not re.search(r"from helpers|\blesson\.", cell.source)


def test_outputs_come_from_one_calm_run(path):
    cells = code_cells(path)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for cell in cells:
        assert not [
            o for o in cell.outputs if o.output_type == "error" or o.get("name") == "stderr"
        ]
        assert not re.search(r"/(root|home|work|tmp|Users)/", output_text(cell))
        assert not re.search(r"\[\d+ rows x \d+ columns\]", output_text(cell)), "rows are hidden"


def test_no_cell_escapes_the_tests_or_needs_a_shell(path):
    for cell in code_cells(path):
        assert not re.search(r"^\s*[!%]|NBVAL_|shell=True|os\.fork", cell.source, re.MULTILINE)
        assert not any("nbval" in tag or "raises" in tag for tag in cell.metadata.get("tags", []))


def test_pictures_travel_with_the_notebook(path):
    for cell in read(path).cells:
        if cell.cell_type == "markdown":
            assert not re.search(r"!\[[^\]]*\]\((?!https://colab)|<img", cell.source)
        for output in cell.get("outputs", []):
            assert "<script" not in output.get("data", {}).get("text/html", "")
            if "image/png" in output.get("data", {}):
                assert "alt" in output.metadata.get("image/png", {}) or "mystnb" in cell.metadata


def test_solutions_pass_ruff(path, tmp_path):
    notebook = solved(read(path))
    assert all(stub.source for stub in tagged(notebook, "exercise"))
    nbformat.write(notebook, tmp_path / path.name)
    ruff = [sys.executable, "-m", "ruff", "check", "--config", COURSE / "pyproject.toml"]
    # An import that only the stub uses is not a fault of the solution.
    options = ["--no-cache", "--ignore", "ANN,B018,E402,F401,F811", tmp_path / path.name]
    result = subprocess.run([*ruff, *options], capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout
