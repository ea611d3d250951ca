"""Stops a lesson's cell that would mislead if it ran now, and says which cell to start from."""

import ast
import os
from copy import deepcopy
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.core.error import InputRejected

from helpers.cells import STATELESS, Cell, read_cells
from helpers.paths import NOTEBOOKS

SETTINGS, SET_UP = 1, 2


class OutOfOrder(InputRejected):
    def _render_traceback_(self) -> list[str]:
        return [f"OutOfOrder: {self}"]


@dataclass
class History:
    """What has run since the set-up cell."""

    bound_by: dict[str, int] = field(default_factory=dict)
    reached: dict[int, int] = field(default_factory=dict)  # each experiment's last change
    last_change: int | None = None

    def allows(self, number: int, cell: Cell) -> bool:
        if any(self.bound_by.get(name) != source for name, source in cell.needs.items()):
            return False
        if cell.tags & {"afresh", *STATELESS}:
            return True
        if not cell.changes:
            return self.reached.get(cell.start) == cell.after
        is_repeat = self.last_change == number and "run-once" not in cell.tags
        return is_repeat or self.last_change == cell.after

    def add(self, number: int, cell: Cell) -> None:
        self.bound_by |= dict.fromkeys(cell.binds, number)
        if cell.changes:
            self.reached[cell.start] = self.last_change = number

    def forget_from(self, number: int) -> None:
        self.bound_by = {name: n for name, n in self.bound_by.items() if n < number}
        self.reached = {start: n for start, n in self.reached.items() if n < number}
        self.last_change = self.last_change if self.last_change in self.reached.values() else None


class Follower:
    """Follows a kernel through a lesson. It never stops a cell that the learner wrote or edited."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.cells: list[Cell] = []
        self.history: History | None = None
        self.settings: dict[str, str] = {}
        self.last_run: dict[int, str] = {}
        self.starting = self.in_order = False
        self.refusal = ""
        shell.events.register("pre_run_cell", self.before)
        shell.events.register("post_run_cell", self.after)
        shell.ast_transformers.append(self)

    def recognise(self, info: Any, likeness: float = 0.8) -> int | None:
        """A cell's number, by its id where the front end sends one, or else by its text."""
        ids, sources = [cell.id for cell in self.cells], [cell.source for cell in self.cells]
        if (sent := getattr(info, "cell_id", None)) in ids:
            return ids.index(sent)
        if (text := info.raw_cell.strip()) in sources:
            return sources.index(text)
        alike = get_close_matches(text, sources, 1, likeness)
        return sources.index(alike[0]) if alike else None

    def before(self, info: Any) -> None:
        number, self.refusal = self.recognise(info), ""
        if number is not None and number > SET_UP:
            advice = self.advice(number)
            self.in_order = not advice
            if info.raw_cell.strip() == self.cells[number].source or not self.history:
                self.refusal = advice

    def visit(self, tree: ast.AST) -> ast.AST:
        refusal, self.refusal = self.refusal, ""  # a front end's silent requests come here too
        if refusal:
            raise OutOfOrder(refusal)
        return tree

    def after(self, result: Any) -> None:
        if result is None or result.error_before_exec:
            return
        if self.starting:
            self.starting = False
            if self.recognise(result.info, likeness=1) != SET_UP:
                self.cells = []  # another edition, or a notebook of the learner's own
            elif result.success:
                self.history, self.settings, self.last_run = History(), self.read_settings(), {}
                for top in range(SET_UP + 1):
                    self.history.add(top, self.cells[top])
        elif self.history and (number := self.recognise(result.info) or 0) > SET_UP:
            self.record(self.history, number, result.info.raw_cell.strip(), result.success)

    def record(self, history: History, number: int, text: str, success: bool) -> None:
        cell = self.cells[number]
        if text != self.last_run.get(number, cell.source) and "exercise" not in cell.tags:
            history.forget_from(number + 1)  # what follows an edit is out of date
        self.last_run[number] = text
        if (success and self.in_order) or "exercise" in cell.tags:
            history.add(number, cell)
        else:
            history.bound_by |= dict.fromkeys(cell.binds, -1)
            if cell.changes:
                history.reached[cell.start] = history.last_change = -1

    def read_settings(self) -> dict[str, str]:
        return {name: repr(self.shell.user_ns.get(name)) for name in self.cells[SETTINGS].binds}

    def advice(self, number: int) -> str:
        """Where to start from, or nothing if this cell can run now."""
        if not self.history:
            return "Start from the top of the lesson: its set-up has not run to the end."
        changed = [name for name, now in self.read_settings().items() if now != self.settings[name]]
        for first in [] if changed else range(number, SET_UP, -1):
            if self.would_pass(deepcopy(self.history), first, number):
                cell = self.cells[first]
                begins = cell.source.splitlines()[0][:60]
                start = f'Start from the cell `{begins}`, under "{cell.heading}".'
                return start if first < number else ""
        reason = f"{min(changed)} has changed. " if changed else ""
        return f"{reason}Start from the set-up cell, which calls `start_lesson`."

    def would_pass(self, history: History, first: int, last: int) -> bool:
        for number in range(first, last + 1):
            if not history.allows(number, self.cells[number]):
                return False
            history.add(number, self.cells[number])
        return True


def follow(lesson: str, starting: bool = True) -> None:
    if shell := get_ipython():
        known = [each for each in shell.ast_transformers if isinstance(each, Follower)]
        follower = known[0] if known else Follower(shell)
        try:
            follower.cells = read_cells(NOTEBOOKS / f"{lesson}.ipynb")
        except (OSError, ValueError, SyntaxError):  # not a lesson, or one that is being edited
            follower.cells = []
        follower.history, follower.starting = None, starting


def load_ipython_extension(_shell: Any) -> None:
    """`dlt-course lab` loads this in each kernel, so that it speaks up after a restart too."""
    follow(Path(os.environ.get("JPY_SESSION_NAME", "")).stem, starting=False)
