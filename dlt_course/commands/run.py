"""Run lessons with papermill."""

import ast
import sys
import time
from pathlib import Path

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

from dlt_course import notebooks
from dlt_course.stored import verdict
from helpers.errors import CourseError
from helpers.exercises import CORRECT, NOT_ATTEMPTED

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def defaults(notebook: NotebookNode) -> dict[str, object]:
    """A lesson's parameters. One that is read from the environment counts as text."""
    source = "\n".join(cell.source for cell in notebooks.tagged(notebook, "parameters"))
    try:
        lines = ast.parse(source).body
    except SyntaxError as error:
        raise CourseError(f"The parameters cell is not plain Python: {error}") from None
    return {
        ast.unparse(line.targets[0]): line.value.value
        if isinstance(line.value, ast.Constant)
        else ""
        for line in lines
        if isinstance(line, ast.Assign)
    }


def typed_like(default: object, name: str, text: str) -> object:
    """The default decides the type, so that `-p QUERY 1984` stays text."""
    try:
        if isinstance(default, bool):
            return _BOOLEANS[text.lower()]
        return type(default)(text) if isinstance(default, int | float) else text
    except (KeyError, ValueError):
        kind = "True or False" if isinstance(default, bool) else f"a number like {default}"
        raise CourseError(f"The parameter {name} must be {kind}, not {text!r}.") from None


def parameters_for(lessons: list[NotebookNode], given: dict[str, str]) -> list[dict[str, object]]:
    offered = [defaults(lesson) for lesson in lessons]
    known = sorted({name for each in offered for name in each})
    if unknown := [name for name in given if name not in known]:
        choices = f"Choose from {', '.join(known)}." if known else "This lesson has none."
        raise CourseError(f"There is no parameter {unknown[0]!r}. {choices}")
    return [
        {name: typed_like(each[name], name, text) for name, text in given.items() if name in each}
        for each in offered
    ]


def execute(notebook: NotebookNode, parameters: dict[str, object], solutions: bool) -> NotebookNode:
    try:
        executed = papermill.execute_notebook(
            notebook,
            None,
            parameters,
            kernel_name=notebook.metadata.get("kernelspec", {}).get("name", "python3"),
            language="python",
            progress_bar=sys.stderr.isatty() and {"leave": False, "unit": "cell"},
            extra_arguments=notebooks.QUIET_KERNEL.copy(),
        )
    except papermill.PapermillExecutionError as error:
        # dlt puts the cause after a paragraph about the stage that failed.
        message = " ".join(error.evalue.split())
        raise CourseError(f"cell {error.exec_count}: {error.ename}: {message[:900]}") from None
    except DeadKernelError:
        raise CourseError("the kernel died, perhaps for lack of memory") from None
    for number, check in enumerate(notebooks.tagged(executed, "check"), start=1):
        if solutions and not verdict(check).startswith(CORRECT):
            raise CourseError(f"exercise {number}: {verdict(check)}")
    return executed


def outcome(executed: NotebookNode, seconds: float) -> str:
    """A lesson runs to its end whatever its checks say, so this says what they said."""
    verdicts = [verdict(check) for check in notebooks.tagged(executed, "check")]
    wrong = [
        f"\n    exercise {number}: {said or 'Its check gave no verdict.'}"
        for number, said in enumerate(verdicts, start=1)
        if not said.startswith((CORRECT, NOT_ATTEMPTED))
    ]
    if wrong:
        return f"ran in {seconds:.1f} s, but not every answer is correct:{''.join(wrong)}"
    left = sum(said.startswith(NOT_ATTEMPTED) for said in verdicts)
    remark = f"; exercises not attempted: {left} of {len(verdicts)}" if left else ""
    return f"passed in {seconds:.1f} s{remark}"


def save(notebook: NotebookNode, path: Path) -> None:
    for part in (notebook, *notebook.cells):
        part.metadata.pop("papermill", None)
    with path.open("x", encoding="utf-8") as file:
        nbformat.write(notebook, file)


def main(
    lessons: list[str], parameters: list[list[str]], solutions: bool, output: Path | None
) -> None:
    paths = list(dict.fromkeys(notebooks.find_lessons(lessons)))
    contents = [notebooks.read(path) for path in paths]
    if solutions:
        contents = [notebooks.solved(notebook) for notebook in contents]
    settings = parameters_for(contents, {name: text for name, text in parameters})
    if output:
        names = [path.name for path in paths]
        if twice := [name for name in names if names.count(name) > 1]:
            raise CourseError(f"Two notebooks are named {twice[0]}, so {output} cannot hold both.")
        if taken := [output / path.name for path in paths if (output / path.name).exists()]:
            raise CourseError(
                f"{taken[0]} exists and will not be overwritten. Name another folder."
            )
        output.mkdir(parents=True, exist_ok=True)

    failed = []
    for number, (path, notebook) in enumerate(zip(paths, contents, strict=True)):
        label, started = f"[{number + 1}/{len(paths)}] {path.stem}", time.perf_counter()
        print(f"{label} ...")
        try:
            executed = execute(notebook, settings[number], solutions)
        except CourseError as error:
            failed.append(path.stem)
            print(f"{label} FAILED after {time.perf_counter() - started:.1f} s, at {error}")
            continue
        print(f"{label} {outcome(executed, time.perf_counter() - started)}")
        if output:
            save(executed, output / path.name)
    if failed:
        raise CourseError(f"{len(failed)} of {len(paths)} failed: {', '.join(failed)}")
