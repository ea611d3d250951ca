"""The learner's own `flights` project: saving milestones in it, running it and trying it."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from IPython import get_ipython
from IPython.display import display

from capstone.definitions import Definition, definitions_in, with_needs
from dlt_course.commands.new import create_project
from dlt_course.copy.files import write_whole
from helpers.errors import CourseError
from helpers.paths import COURSE
from waiting import still_working

PROJECT = COURSE / "projects" / "flights"
COVER = " " * len("Working, 999 s")  # the count of seconds stays unless something overwrites it
MILESTONES = [
    "flight_key", "verify", "weather_resource", "refuse_loss", "broken_airports",
    "flights_with_weather",
]  # fmt: skip


def show(*names: str) -> None:
    """Functions of pipeline.py, as the course gives it."""
    given = definitions_in(_read(PROJECT / "frame.py"))
    text = "\n\n\n".join(given[name].text for name in names)
    display({"text/markdown": f"```python\n{text}\n```", "text/plain": text}, raw=True)


class OwnScript:
    def __init__(self, folder: Path) -> None:
        """Make the project, unless it is there."""
        self.folder, self.file = folder, folder / "milestones.py"
        if not folder.exists():
            with TemporaryDirectory(dir=folder.parent) as drafts:  # an interrupt leaves no half
                create_project(draft := Path(drafts, folder.name), "flights", solved=False)
                draft.rename(folder)

    def blanks(self) -> dict[str, Definition]:
        """The milestones that milestones.py still has exactly as the stub has them."""
        try:
            theirs = definitions_in(_read(self.file))
        except (OSError, SyntaxError, ValueError) as error:
            raise CourseError(
                f"Cannot read {self.file}: {error}. Mend it, or rename its folder and run the "
                "lesson again for a new one."
            ) from None
        stub = definitions_in(_read(PROJECT / "stub.py"))
        return {n: theirs[n] for n in MILESTONES if n in theirs and theirs[n].text == stub[n].text}

    def save(self) -> None:
        """Fill each blank for which the notebook has a right answer, and change nothing else."""
        for number, name in enumerate(MILESTONES, start=1):
            print(f"{number}  {name:<22}{self._save(name)}")

    def runnable(self, scratch: str) -> Path:
        """The script; or, while it has blanks, a copy in `scratch` with our answers for those."""
        if not (blanks := ", ".join(self.blanks())):
            return self.folder / "pipeline.py"
        if not (PROJECT / "solution.py").exists():
            raise CourseError(f"This edition has no solutions to lend. First write {blanks}.")
        (copy := Path(scratch).resolve()).mkdir()
        for path in [*self.folder.glob("*.py"), PROJECT / "solution.py"]:
            shutil.copyfile(path, copy / path.name)
        with (copy / self.file.name).open("a", encoding="utf-8") as file:
            file.write(f"\nfrom solution import {blanks}\n")
        return copy / "pipeline.py"

    def print_commands(self, *flags: str) -> None:
        """With whole paths, so that they work from any folder."""
        if self._is_finished("schedule"):
            words = [sys.executable, str(self.folder / "pipeline.py"), *flags]
            words += ["--inbox", str(self.folder / "inbox")]
            words += ["--database", str(self.folder / "flights.duckdb")]
            command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
            print(f"In a terminal:\n{command}")
            if os.name != "nt":
                print(f"\nIn `crontab -e`:\n17 5 * * * {command}")

    def trial(self) -> None:
        """`dlt-course trial`, with each line shown as it comes."""
        if not self._is_finished("try"):
            return
        with (
            subprocess.Popen(
                [sys.executable, "-u", "-m", "dlt_course", "trial", self.folder],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            ) as process,
            still_working(),
        ):
            try:
                for line in process.stdout or ():
                    print(line.rstrip().ljust(len(COVER)), flush=True)
            except KeyboardInterrupt:
                process.terminate()
                raise
        print(COVER)

    def _is_finished(self, purpose: str) -> bool:
        if blanks := [str(MILESTONES.index(name) + 1) for name in self.blanks()]:
            print(f"Nothing to {purpose} yet. Milestones still to save: {', '.join(blanks)}.")
            print('Solve them, then run the cell `mine.save()` under "Run your script".')
        return not blanks

    def _save(self, name: str) -> str:
        if not (blank := self.blanks().get(name)):
            return "in your script already, and left as it is there"
        answer = get_ipython().user_ns.get(name, ...)
        check = getattr(import_module("20_capstone"), name)
        try:
            if answer is ...:
                raise NotImplementedError
            check(answer)
        except NotImplementedError:
            return "not attempted yet"
        except Exception:
            return "not saved: see what its check says"
        if not (texts := _typed(name) if callable(answer) else [f"{name} = {_literal(answer)}"]):
            return "not saved: please copy it into milestones.py yourself"
        lines = _read(self.file).split("\n")
        above = "\n".join(lines[: blank.lines.start]) + "\n"
        lines[blank.lines] = ["\n\n\n".join(t for t in texts if f"\n{t}\n" not in above)]
        write_whole(self.file, "\n".join(lines).encode())
        return "saved"


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def _typed(name: str) -> list[str]:
    """A function as the learner last typed it, after what it uses from other cells."""
    known: dict[str, Definition] = {}
    for cell in get_ipython().user_ns["In"]:
        with suppress(SyntaxError):
            known |= definitions_in(cell)
    others = set(MILESTONES) - {name}  # each has its own place in the file
    return with_needs(name, {each: known[each] for each in known if each not in others})


def _literal(value: str | Iterable[str]) -> str:
    """A query or a key, however the learner built it."""
    if not isinstance(value, str):
        return "[" + ", ".join(f'"{column}"' for column in dict.fromkeys(value)) + "]"
    is_plain = "\n" in value and not ('"""' in value or "\\" in value or value.endswith('"'))
    return f'"""{value}"""' if is_plain else repr(value)
