"""Reading lessons: finding them by number, and the parts of their exercises."""

import re
from copy import deepcopy
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from dlt_course.stored import LESSON_NAME, NO_SOLUTIONS, has_tag, parse
from helpers.errors import CourseError
from helpers.paths import NOTEBOOKS

QUIET_KERNEL = ["--log-level=CRITICAL"]


def lesson_paths() -> list[Path]:
    notebooks = sorted(NOTEBOOKS.glob("*.ipynb"))
    return [path for path in notebooks if re.fullmatch(LESSON_NAME, path.stem)]


def find_lessons(names: list[str]) -> list[Path]:
    """Lessons by number, name or path; with no names, all but the appendix."""
    lessons = lesson_paths()
    if not names:
        return [path for path in lessons if not path.stem.startswith("appendix")]
    known = {alias: path for path in lessons for alias in (path.stem, path.stem.split("_")[0])}
    found = []
    for name in names:
        if name.endswith(".ipynb") and Path(name).is_file():
            found.append(Path(name).resolve())
        elif path := known.get(name.removesuffix(".ipynb").zfill(2)):
            found.append(path)
        else:
            choices = ", ".join(path.stem.split("_")[0] for path in lessons)
            raise CourseError(f"There is no lesson {name!r}. Choose from {choices}.")
    return found


def read(path: Path) -> NotebookNode:
    if not parse(path.read_bytes()):
        raise CourseError(f"{path} is not a readable notebook: it holds no list of cells.")
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise CourseError(f"{path} is not a readable notebook: {error}") from None


def tagged(notebook: NotebookNode, tag: str) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if has_tag(cell, tag)]


def solution_code(solution: NotebookNode) -> str:
    return "\n".join(re.findall(r"```python\n(.*?)```", solution.source, re.DOTALL)).rstrip()


def solved(notebook: NotebookNode) -> NotebookNode:
    """A copy in which each exercise's stub is replaced by its solution."""
    copy = deepcopy(notebook)
    stubs, solutions = tagged(copy, "exercise"), tagged(copy, "solution")
    if len(stubs) != len(solutions):
        raise CourseError(f"The lesson has {len(stubs)} exercises but {len(solutions)} solutions.")
    if any(NO_SOLUTIONS in solution.source for solution in solutions):
        raise CourseError(f"{NO_SOLUTIONS} Leave out --solutions.")
    for stub, solution in zip(stubs, solutions, strict=True):
        stub.source = solution_code(solution)
    return copy
