"""The cases of a cell out of order that seeded jumps through unedited lessons do not reach."""

import pytest
from filelock import FileLock

from helpers.paths import NOTEBOOKS
from lesson_steps import code_cells
from support import error_of, kernel, output_text

CELLS = [cell.source for cell in code_cells(NOTEBOOKS / "00_start_here.ipynb")]
TOP, (ORDERS, FIRST_LOAD, QUERY, SECOND_LOAD, CHART) = CELLS[:3], CELLS[3:8]


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with kernel(tmp_path_factory.mktemp("home")) as run:
        yield run


@pytest.fixture
def run(live):
    assert not any(error_of(live(source)) for source in [*TOP, ORDERS, FIRST_LOAD, QUERY])
    return live


def test_going_back_is_refused_in_one_line_that_names_the_start(run):
    run(SECOND_LOAD)
    (line,) = run(QUERY).outputs[0].traceback
    assert line.startswith('OutOfOrder: Start from the cell `lesson.afresh("cafe")')
    assert line.endswith('under "Your first pipeline".')


def test_the_learners_own_and_edited_cells_always_run(run):
    run(SECOND_LOAD)
    assert output_text(run("len(orders)")) == "4\n"
    assert "coffee" in output_text(run(QUERY.replace("DESC", "ASC")))


def test_an_edit_counts_as_its_cell_and_outdates_what_follows(run):
    run(SECOND_LOAD)
    run(ORDERS.replace("380", "9900"))
    assert "Start from the cell `lesson.afresh" in error_of(run(CHART))
    run(FIRST_LOAD)
    assert "99.0" in output_text(run(QUERY))


def test_a_cell_that_failed_half_way_ends_its_experiment(run):
    assert error_of(run(SECOND_LOAD + "\n1 / 0")).startswith("ZeroDivisionError")
    assert "Start from the cell `lesson.afresh" in error_of(run(SECOND_LOAD))


def test_a_notebook_with_another_set_up_is_left_alone(run):
    run(TOP[2] + "\nmine = 1")
    assert not error_of(run(ORDERS)) and not error_of(run(FIRST_LOAD))
    assert not error_of(run(SECOND_LOAD)) and not error_of(run(QUERY))


def test_nothing_is_written_after_a_set_up_that_failed(tmp_path):
    (folder := tmp_path / "00_start_here").mkdir()
    before = set(NOTEBOOKS.iterdir())
    with FileLock(folder / ".in-use"), kernel(tmp_path) as run:
        assert "is in use" in [error_of(run(source)) for source in TOP][-1]
        assert all("its set-up has not run" in error_of(run(source)) for source in CELLS[3:])
    assert set(NOTEBOOKS.iterdir()) == before and not list(folder.glob("[!.]*"))
