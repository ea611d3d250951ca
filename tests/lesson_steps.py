"""Ways through a lesson, as pairs of code and what to expect of the cell that ran it."""

import re
import tomllib
from pathlib import Path

from nbval.plugin import get_sanitize_patterns

from dlt_course.notebooks import read, solution_code
from dlt_course.stored import answer_name, has_tag
from support import error_of, output_text

TESTS = Path(__file__).parent
PATTERNS = get_sanitize_patterns((TESTS / "sanitize.cfg").read_text(encoding="utf-8"))
ELSEWHERE = {"TZ": "Asia/Kathmandu", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def code_cells(path):
    return [cell for cell in read(path).cells if cell.cell_type == "code"]


def sanitized(cell):
    text = output_text(cell)
    for pattern, replacement in PATTERNS:
        text = re.sub(pattern, replacement, text)
    return text


def runs(cell):
    assert not error_of(cell), f"in the cell:\n{cell.source}"


def shows_the_output_of(stored):
    def expectation(cell):
        runs(cell)
        assert sanitized(cell) == sanitized(stored), f"in the cell:\n{stored.source}"

    return expectation


def says(start, answer, hint=""):
    def expectation(cell):
        said = error_of(cell) or cell.outputs[-1].get("data", {}).get("text/plain", "")
        assert said.startswith(start) and hint in said, (
            f"expected '{start} ... {hint}' but got '{said}' for:\n{answer}"
        )

    return expectation


def set_up(path):
    return [(cell.source, runs) for cell in code_cells(path)[:3]]


def answers(path):
    """After the set-up alone, each exercise's wrong answers, right answers and solution."""
    tried = tomllib.loads((TESTS / "answers" / f"{path.stem}.toml").read_text(encoding="utf-8"))
    cells = read(path).cells
    yield from set_up(path)
    for position in reversed([n for n, cell in enumerate(cells) if has_tag(cell, "exercise")]):
        stub, check, solution = cells[position : position + 3]
        wrong, right = (
            [each for each in tried.get(kind, []) if each["exercise"] == answer_name(check)]
            for kind in ("wrong", "right")
        )
        assert wrong and right, f"tests/answers needs both kinds for {answer_name(check)}"
        for code, verdict, hint in [
            (stub.source, "Not attempted yet.", ""),
            (solution_code(solution), "Correct.", ""),
            *((each["code"], "Not yet.", each["hint"]) for each in wrong),
            *((each["code"], "Correct.", "") for each in right),
        ]:
            yield code, runs
            yield check.source, says(verdict, code, hint)


def each_cell_twice(path):
    """From top to bottom. A second run shows the same, or is refused if the cell says so."""

    def is_refused(cell):
        assert error_of(cell).startswith("OutOfOrder: Start from"), cell.source

    yield from set_up(path)
    for cell in code_cells(path)[3:]:
        same = shows_the_output_of(cell)
        yield cell.source, same
        yield cell.source, is_refused if has_tag(cell, "run-once") else same
