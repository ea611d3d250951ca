"""Judging a learner's test: it must pass on the starter's source, and fail on each planted bug."""

import inspect
import re
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from dlt_course.commands.new import create
from helpers.errors import causes
from pytest_in_notebook import Project, cell_of

FILE = "tests/test_answer.py"


@dataclass(frozen=True)
class Bug:
    effect: str  # what goes wrong, which is all that a hint tells
    old: str  # text of source.py
    new: str


@dataclass(eq=False)  # pytest keeps its plugins in a set
class Outcome:
    """A pytest plugin that notes how a run went."""

    passed: int = 0
    skipped: int = 0
    error: BaseException | None = None  # the first, at which the run stops
    in_test: bool = False  # rather than in an import or a fixture

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.skipped += report.skipped

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.passed += report.passed and report.when == "call"
        self.skipped += report.skipped

    def pytest_exception_interact(self, call: pytest.CallInfo[object]) -> None:
        if call.excinfo and not self.error:
            self.error, self.in_test = call.excinfo.value, call.when == "call"


def run(project: Project) -> Outcome:
    project.report([FILE, "--exitfirst", "--tb=no"], [outcome := Outcome()])
    return outcome


def must_catch(test: object, bugs: list[Bug]) -> None:
    """Try the cell that defines the test in a new project, whatever became of the lesson's."""
    assert inspect.isfunction(test), "Keep the test a plain function, with the name it was given."
    can_fail = re.search(r"^[^#\n]*\b(assert|raise|fail)", cell_of(test), re.MULTILINE)
    yours = "Your test" if can_fail else "Your test asserts nothing, so it"
    with TemporaryDirectory(dir=Path.cwd(), ignore_cleanup_errors=True) as scratch:
        project = Project(Path(scratch, "project"))
        create(project.folder)
        project.save(test, FILE)
        must_pass(run(project))
        for bug in bugs:
            with project.edited(bug.old, bug.new):
                assert run(project).error, f"{yours} still passes with this bug: {bug.effect}."
            print(f"Caught: {bug.effect}.", flush=True)


def must_pass(outcome: Outcome) -> None:
    if error := outcome.error:
        cause = causes(error)[-1]
        if type(cause) is NotImplementedError:
            raise cause
        assert not isinstance(cause, NameError), (
            f"Your test cannot run: {cause}. The cell becomes a file of its own, so it needs its "
            "own imports, and each fixture must be named among the test's parameters."
        )
        assert not isinstance(error, pytest.FixtureLookupError), (
            f"Your test cannot run: there is no fixture called {error.argname!r}."
        )
        is_failure = isinstance(error, AssertionError | pytest.fail.Exception)
        shown = error if is_failure and outcome.in_test else cause
        said = " ".join(str(shown).strip().splitlines()[:2])[:200]
        assert outcome.in_test, f"pytest cannot run your test. {type(shown).__name__}: {said}"
        assert not is_failure, f"Your test fails on the right code, with no bug planted: {said}"
        raise AssertionError(f"Your test raises {type(shown).__name__} on the right code: {said}")
    assert outcome.passed or not outcome.skipped, (
        "Your test is skipped or marked as expected to fail, so it can catch nothing."
    )
    assert outcome.passed, "pytest ran no test. Write a plain function whose name begins test_."
