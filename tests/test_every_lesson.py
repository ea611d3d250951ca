"""Each lesson as a learner may use it, far from UTC and without a UTF-8 locale."""

import os
import random
import re

import pytest

from dlt_course.notebooks import find_lessons
from helpers.cells import read_cells
from lesson_steps import ELSEWHERE, answers, code_cells, each_cell_twice, runs, shows_the_output_of
from support import error_of, kernel

JUMPS = 30
JUMPS_THAT_TAKE_THE_ADVICE = 3
SEED = os.environ.get("JUMP_SEED", "1")

pytestmark = pytest.mark.parametrize("path", find_lessons([]), ids=lambda path: path.stem)


@pytest.fixture
def run(tmp_path):
    with kernel(tmp_path / "work folder", ELSEWHERE) as run:
        yield run


def test_answers_are_judged_after_the_set_up_alone(path, run):
    misjudged = []
    for source, expectation in answers(path):
        try:
            expectation(run(source))
        except AssertionError as error:
            misjudged.append(str(error))
    assert not misjudged, "\n\n".join(misjudged)


def named_in(advice, cells, before):
    """The cell that a refusal says to start from."""
    if "Start from the set-up cell" in advice:
        return 2
    begins, heading = re.fullmatch(r'OutOfOrder: .* `(.*)`, under "(.*)"\.', advice).groups()
    (number,) = [
        number
        for number, cell in enumerate(cells[:before])
        if cell.heading == heading and cell.source.splitlines()[0][:60] == begins
    ]
    return number


@pytest.mark.slow
def test_any_order_gives_the_stored_output_or_says_where_to_start(path, run):
    stored, cells, dice = code_cells(path), read_cells(path), random.Random(path.stem + SEED)

    def check(number, cell):
        (shows_the_output_of(stored[number]) if number > 2 else runs)(cell)

    def jump(times, advice_to_take):
        for _ in range(times):
            number = dice.randrange(3, len(stored))
            print("jump to", number, cells[number].source.splitlines()[0])
            cell = run(stored[number].source)
            if not error_of(cell).startswith("OutOfOrder"):
                check(number, cell)
            elif advice_to_take:
                advice_to_take -= 1
                for each in range(named_in(error_of(cell), cells, number), number + 1):
                    check(each, run(stored[each].source))

    for source, expectation in each_cell_twice(path):
        expectation(run(source))
    jump(JUMPS, JUMPS_THAT_TAKE_THE_ADVICE)

    for setting in sorted(cells[1].binds):
        run(f"{setting} = 'changed'")
        assert f"{setting} has changed" in error_of(run(dice.choice(stored[3:]).source))
        run(stored[1].source)

    runs(run(stored[2].source))  # as after a restart
    jump(JUMPS // 2, 0)
