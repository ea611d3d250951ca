"""What each cell of a lesson needs to have run before it. See docs/writing-a-lesson.md."""

import ast
import dis
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType

STATELESS = {"anytime", "exercise", "check"}


@dataclass
class Cell:
    id: str
    source: str
    tags: set[str]
    heading: str
    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)  # at once, or inside its functions
    needs: dict[str, int] = field(default_factory=dict)  # name: the cell that must have bound it
    start: int = 0  # the first cell of its experiment
    after: int = 0  # the last cell before it that changes something

    @property
    def changes(self) -> bool:
        return not self.tags & (STATELESS | {"looks"})


def globals_read(code: CodeType) -> Iterator[str]:
    """The global names that this code reads, at once or inside its functions."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from globals_read(step.argval)


def read_cells(path: Path) -> list[Cell]:
    """A lesson's code cells. The first three are the install, settings and set-up cells."""
    cells: list[Cell] = []
    heading, start, after = "", 0, 0
    bound_by: dict[str, int] = {}
    in_functions: list[set[str]] = []
    for stored in json.loads(path.read_bytes())["cells"]:
        source = "".join(stored["source"]).strip()
        if stored["cell_type"] != "code":
            heading = [heading, *re.findall(r"^##+ (.+)", source, re.MULTILINE)][-1]
            continue
        cell = Cell(stored["id"], source, set(stored["metadata"].get("tags", [])), heading)
        code = compile(source, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        importing = False
        for step in dis.get_instructions(code):
            if step.opname == "LOAD_NAME" and step.argval not in cell.binds:
                cell.reads.add(step.argval)
            elif step.opname == "STORE_NAME" and not (importing and step.argval in bound_by):
                cell.binds.add(step.argval)
            importing = step.opname.startswith("IMPORT_")
        functions = [each for each in code.co_consts if isinstance(each, CodeType)]
        in_functions.append({name for each in functions for name in globals_read(each)})
        waiting = cell.reads | (in_functions[-1] - cell.binds)
        while waiting := (waiting & bound_by.keys()) - cell.needs.keys():
            cell.needs |= {name: bound_by[name] for name in waiting}
            waiting = set().union(*(in_functions[bound_by[n]] for n in waiting)) - cell.binds
        if len(cells) == 2 or "afresh" in cell.tags:
            start = len(cells)
        cell.start, cell.after = start, after
        after = len(cells) if cell.changes else after
        bound_by |= dict.fromkeys(cell.binds, len(cells))
        cells.append(cell)
    return cells
