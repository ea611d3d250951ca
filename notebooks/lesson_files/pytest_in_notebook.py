"""A starter project whose tests are written in cells, and run by pytest inside the kernel.

A new process would spend two seconds on imports in every run.
"""

import inspect
import io
import os
import shlex
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from unittest import mock

import pytest

from dlt_course.commands.new import create
from helpers.dlt_settings import dlt_settings_restored, point_dlt_at
from helpers.errors import CourseError
from waiting import still_working

SHORT_OUTPUT = "-q --tb=short -rN --show-capture=no --color=no"
IN_A_KERNEL = """--capture=sys -p no:faulthandler -p no:unraisableexception -p no:cacheprovider
    -W ignore::pytest.PytestAssertRewriteWarning -W ignore::DeprecationWarning"""
# These would change which tests run, on which database, or how pytest reports them.
OUTSIDE_SETTINGS = ("PYTEST_ADDOPTS", "PYTEST_PLUGINS", "TEST_POSTGRES_URL", "CI", "BUILD_NUMBER")


def cell_of(test: object) -> str:
    """The whole text of the cell in which a function was defined."""
    if not inspect.isfunction(test):
        raise CourseError("Give a test function itself, without quotes or brackets.")
    return "".join(inspect.findsource(inspect.unwrap(test))[0])


@dataclass(frozen=True)
class Project:
    folder: Path

    def save(self, test: object, file: str) -> None:
        """Write the cell that defines this test to a file of the project."""
        (self.folder / file).write_text(cell_of(test), encoding="utf-8")

    @contextmanager
    def edited(self, old: str, new: str) -> Iterator[None]:
        """Replace some text in source.py, until the block ends."""
        file = self.folder / "source.py"
        original = file.read_text(encoding="utf-8")
        if (times := original.count(old)) != 1:
            raise CourseError(f"source.py must hold {old!r} once, but holds it {times} times.")
        try:
            file.write_text(original.replace(old, new), encoding="utf-8")
            yield
        finally:
            file.write_text(original, encoding="utf-8")

    def pytest(self, arguments: str = "") -> None:
        """Run pytest in the project's folder, and print its report."""
        with still_working(sys.stdout):
            report = self.report(shlex.split(arguments))
        print(report.replace(f"{self.folder}{os.sep}", "").replace("tests\\", "tests/").strip())

    def report(self, arguments: Sequence[str], plugins: Sequence[object] = ()) -> str:
        """What pytest prints. It sees no configuration, conftest.py or plugin from outside."""
        options = [*f"{SHORT_OUTPUT} {IN_A_KERNEL}".split(), "-p", "pytest_recording.plugin"]
        options += ["-c", "pyproject.toml", "--confcutdir=."]
        interrupt = _Interrupt()
        with (
            TemporaryDirectory(dir=self.folder.parent, ignore_cleanup_errors=True) as scratch,
            self._own_settings(),
            self._own_modules(),
            chdir(self.folder),
            redirect_stdout(io.StringIO()) as printed,
            redirect_stderr(printed),
        ):
            pytest.main([*options, f"--basetemp={scratch}", *arguments], [*plugins, interrupt])
        if interrupt.happened:
            raise KeyboardInterrupt
        return printed.getvalue()

    @contextmanager
    def _own_settings(self) -> Iterator[None]:
        """The project's .dlt folder, and of dlt's variables only those for a source."""
        kept = {name: value for name, value in os.environ.items() if name.startswith("SOURCES__")}
        variables = mock.patch.dict(os.environ, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", COLUMNS="90")
        with dlt_settings_restored(), variables:
            point_dlt_at(self.folder)
            os.environ.update(kept)
            for name in OUTSIDE_SETTINGS:
                os.environ.pop(name, None)
            yield

    @contextmanager
    def _own_modules(self) -> Iterator[None]:
        """Have the project's files imported anew, as they are now, and forgotten afterwards."""
        names = {"job", *(file.stem for file in self.folder.glob("*.py"))}
        names |= {file.stem for file in self.folder.glob("tests/*.py")}

        def forget() -> dict[str, ModuleType]:
            found = [name for name in list(sys.modules) if name.partition(".")[0] in names]
            return {name: sys.modules.pop(name) for name in found}

        # Python would trust a compiled file after an edit of the same size in the same second.
        shutil.rmtree(self.folder / "__pycache__", ignore_errors=True)
        earlier = forget()
        try:
            with mock.patch.multiple(sys, path=sys.path.copy(), dont_write_bytecode=True):
                yield
        finally:
            forget()
            sys.modules.update(earlier)


class _Interrupt:
    """pytest swallows an interrupt, and whatever called it would carry on."""

    happened = False

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.happened = excinfo.type is KeyboardInterrupt


def new_project(name: str) -> Project:
    """What `dlt-course new` makes. Cells can import from it, as its own tests do."""
    folder = Path(name).resolve()
    create(folder)
    sys.path[:0] = {str(folder)} - set(sys.path)
    return Project(folder)
