"""Picking out of a learner's notebook the code that makes one answer, and no other.

That is the answer's cell, and the statements elsewhere that define what it uses.
"""

import ast
import dis
import re
from collections.abc import Collection
from dataclasses import dataclass

from IPython.core.inputtransformer2 import TransformerManager

from dlt_course.grading.lessons import Lesson
from dlt_course.stored import Json, answer_name, has_tag
from helpers.cells import globals_read

# Checks and set-up are the course's to run, and a magic may be a `%pip install`.
NEVER_RUN = re.compile(r"(@check|lesson\.check|(\w+ = )?(start_lesson|get_ipython))\(")
EVERYTHING = "*"  # what `from module import *` binds


@dataclass(frozen=True, eq=False)
class Statement:
    cell: int
    source: str
    binds: frozenset[str] = frozenset()
    reads: frozenset[str] = frozenset()
    alters: str = ""  # as in `name[key] = value` or `name.method()`
    is_import: bool = False


@dataclass(frozen=True)
class Answer:
    needs: list[str]
    own: str  # as one cell, since a check may read the cell that a function comes from


class Submission:
    def __init__(self, cells: list[Json], lesson: Lesson, set_up_names: Collection[str]) -> None:
        self.cells, self.lesson = cells, lesson
        top = next((n for n, cell in enumerate(cells) if "start_lesson(" in cell["source"]), -1)
        self.statements = [
            each
            for place, cell in enumerate(cells)
            for each in _statements(place, cell["source"])
            if place > top or each.is_import or not each.binds & set(set_up_names)
        ]

    def answer(self, name: str) -> Answer | None:
        """None if the notebook has no such exercise."""
        checks = [n for n, cell in enumerate(self.cells) if answer_name(cell) == name]
        tagged = [n for n in checks if has_tag(self.cells[n], "check")]
        check = (tagged or checks or [len(self.cells)])[-1]
        if (place := self._cell_of(name, check)) is None:
            return None
        own = [
            each
            for each in self.statements
            if each.cell == place or (place < each.cell <= check and each.alters == name)
        ]
        needs = self._needed_by(own, max(place, check))
        return Answer([each.source for each in needs], "\n".join(each.source for each in own))

    def _cell_of(self, name: str, check: int) -> int | None:
        """The learner's last word before the check, or else their first after it."""
        stub = self.lesson.stubs[name]
        examples = {cell["id"] for cell in self.lesson.code[3:] if cell["id"] != stub}
        binding = {each.cell for each in self.statements if name in each.binds}
        stubs = [
            n
            for n, cell in enumerate(self.cells)
            if cell["id"] == stub or (has_tag(cell, "exercise") and n + 1 == check)
        ]
        theirs = [
            n
            for n, cell in enumerate(self.cells)
            if n in binding
            and (cell["id"] not in examples or n == check)
            and not self.lesson.is_unchanged(cell)
        ]
        before = [n for n in theirs if n <= check]
        return next(iter([*reversed(before), *theirs, *stubs]), None)

    def _needed_by(self, own: list[Statement], end: int) -> list[Statement]:
        """For each name, what makes it before the check; failing that, what makes it after."""
        waiting, bound = {EVERYTHING}, set[str]()
        for each in own:
            waiting |= each.reads - bound
            bound |= each.binds
        others = [each for each in self.statements if each not in own]
        needed: set[Statement] = set()
        seen: set[str] = set()
        while waiting := waiting - seen:
            seen.add(name := waiting.pop())
            makers = [each for each in others if name in each.binds]
            if not all(each.is_import for each in makers):
                makers += [each for each in others if each.alters == name]
            makers = [each for each in makers if each.cell <= end] or makers
            needed.update(makers)
            waiting = waiting.union(*(each.reads for each in makers))
        return [each for each in others if each in needed]


def _statements(place: int, source: str) -> list[Statement]:
    source = re.sub(r"\A\s*%%(time|capture)\b.*", "", source)
    try:
        tree = ast.parse(TransformerManager().transform_cell(source))
        found = [_statement(place, node) for node in tree.body]
    except (SyntaxError, ValueError, RecursionError):
        return [Statement(place, source)]  # running it gives the error
    return [each for each in found if not NEVER_RUN.match(each.source)]


def _statement(place: int, node: ast.stmt) -> Statement:
    source = ast.unparse(node)
    code = compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    binds = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_NAME"}
    if isinstance(node, ast.ImportFrom) and node.names[0].name == EVERYTHING:
        binds = {EVERYTHING}
    altered = re.search(r"^\s*(?:del )?(\w+)[.\[]", source, re.MULTILINE)
    is_definition = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
    alters = altered[1] if altered and not is_definition else ""
    is_import = isinstance(node, ast.Import | ast.ImportFrom)
    return Statement(
        place, source, frozenset(binds), frozenset(globals_read(code)), alters, is_import
    )
