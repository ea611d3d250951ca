"""Inside an exam: the course's set-up, then each answer and the course's check of it."""

import os
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

from dlt_course.grading.answers import Answer, Submission
from dlt_course.grading.lessons import Lesson
from dlt_course.stored import Json
from helpers.errors import causes, summary
from helpers.exercises import CORRECT, NOT_ATTEMPTED, NOT_YET, judge
from helpers.paths import NOTEBOOKS

SET_UP = "set-up"
MISSING = "The notebook has no such answer."


def examine_lesson(task: Json) -> Iterator[tuple[str, str]]:
    lesson = Lesson.read(NOTEBOOKS / f"{task['lesson']}.ipynb")
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.showtraceback = lambda *_, **__: None  # type: ignore[method-assign]
    try:
        if error := _run(shell, lesson.set_up):
            raise error
        checks = {name: getattr(import_module(lesson.name), name) for name in task["exercises"]}
    except Exception as failure:
        yield SET_UP, summary(failure)
        return
    names, folder = dict(shell.user_ns), Path.cwd()
    yield SET_UP, ""

    submission = Submission(task["cells"], lesson, names)
    for name, check in checks.items():
        shell.user_ns.clear()
        shell.user_ns.update(names)
        os.chdir(folder)
        answer = submission.answer(name)
        yield name, _hint(shell, name, answer, check) if answer else MISSING


def _run(shell: InteractiveShell, sources: list[str]) -> BaseException | None:
    """Stop at the first error, as a cell does. A silent run is not held to the lesson's order."""
    for source in sources:
        result = shell.run_cell(source, silent=True)
        if error := result.error_before_exec or result.error_in_exec:
            return causes(error)[-1]
    return None


def _hint(
    shell: InteractiveShell, name: str, answer: Answer, check: Callable[[object], None]
) -> str:
    for source in answer.needs:
        _run(shell, [source])  # if this fails and matters, the answer will fail too
    error = _run(shell, [answer.own])
    value = shell.user_ns.get(name, ...)
    if error and value is ... and not isinstance(error, NotImplementedError):
        return f"Your code raised {summary(error)}"
    try:
        with capture_output(stdout=False, stderr=False) as shown:
            judge([value], lambda: check(value), "")
    except BaseException as ending:  # such as sys.exit(), which judge lets through
        return f"Your code raised {summary(ending)}"
    verdict = shown.outputs[-1].data["text/plain"]
    if verdict.startswith(CORRECT):
        return ""
    return NOT_ATTEMPTED if verdict.startswith(NOT_ATTEMPTED) else verdict[len(NOT_YET) + 1 :]
