"""Start a pipeline project of one's own, from the starter."""

import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

from dlt_course import projects
from dlt_course.stored import NO_SOLUTIONS
from helpers.errors import CourseError
from helpers.paths import COURSE

STARTER = COURSE / "projects" / "starter"
SHARED_README = "## Go to production"  # from here on, the starter's README suits any source


@dataclass(frozen=True)
class Layout:
    """How a graded project differs from the starter: the keys of projects/NAME/project.toml.

    Beside that file stand BRIEF.md, stub.py, solution.py and README.md. The README takes the
    place of the starter's opening, or of the whole if `leave_out` names README.md. Sample data
    is written by the `sample` of the project's trials (see dlt_course.trials.model.Project).
    """

    script: str = "source.py"  # what the stub or the solution is saved as
    leave_out: list[str] = field(default_factory=list)  # globs of the starter's files
    dependencies: list[str] = field(default_factory=list)  # besides the starter's
    # For each file, regular expressions that must match, and the text to put in their place.
    replace: dict[str, dict[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str) -> "Layout":
        text = (STARTER.with_name(name) / "project.toml").read_text(encoding="utf-8")
        return cls(**tomllib.loads(text))


def starter_files() -> Iterator[Path]:
    """The starter's files, without what running it in place leaves behind."""
    lines = (STARTER / ".gitignore").read_text(encoding="utf-8").splitlines()
    ignored = [line.strip("/") for line in lines if line and not line.startswith("#")]
    for path in sorted(STARTER.rglob("*")):
        relative = path.relative_to(STARTER)
        left_behind = any(fnmatch(part, name) for part in relative.parts for name in ignored)
        if path.is_file() and not left_behind and path.name != "uv.lock":
            yield relative


def create(folder: Path, leave_out: Sequence[str] = ()) -> None:
    if folder.exists() and not folder.is_dir():
        raise CourseError(f"{folder} is a file. Name a new or empty folder.")
    if folder.exists() and any(folder.iterdir()):
        raise CourseError(f"{folder} is not empty. Name a new or empty folder.")
    for relative in starter_files():
        if not any(fnmatch(relative.as_posix(), pattern) for pattern in leave_out):
            (folder / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(STARTER / relative, folder / relative)
    _copy_example_secrets(folder)


def create_project(folder: Path, name: str, solved: bool) -> None:
    """The starter, with the project's brief, source and settings in place of its invoices."""
    project, layout = STARTER.with_name(name), Layout.of(name)
    script = project / ("solution.py" if solved else "stub.py")
    if solved and not script.exists():
        raise CourseError(f"{NO_SOLUTIONS} Leave out --solved to start from the stub.")
    create(folder, layout.leave_out)
    shutil.copyfile(project / "BRIEF.md", folder / "BRIEF.md")
    shutil.copyfile(script, folder / layout.script)

    readme = (project / "README.md").read_text(encoding="utf-8")
    if (folder / "README.md").exists():
        shared = (folder / "README.md").read_text(encoding="utf-8")
        readme += "\n" + shared[shared.index(SHARED_README) :]
    (folder / "README.md").write_text(readme, encoding="utf-8")

    added = "".join(f'    "{requirement}",\n' for requirement in layout.dependencies)
    _replace(folder / "pyproject.toml", r"^dependencies = \[\n", rf"\g<0>{added}")
    for file, replacements in layout.replace.items():
        for pattern, text in replacements.items():
            _replace(folder / file, pattern, text)
    _copy_example_secrets(folder)
    projects.mark(folder, name)
    if sample := projects.load(name).sample:
        sample(folder)


def _replace(file: Path, pattern: str, replacement: str) -> None:
    text, count = re.subn(pattern, replacement, file.read_text(encoding="utf-8"), flags=re.M)
    if not count:
        raise LookupError(f"The starter's {file.name} has nothing that matches {pattern!r}")
    file.write_text(text, encoding="utf-8")


def _copy_example_secrets(folder: Path) -> None:
    if (example := folder / ".dlt" / "secrets.example.toml").exists():
        example.with_name("secrets.toml").touch(mode=0o600)
        shutil.copyfile(example, example.with_name("secrets.toml"))


def main(folder: Path, project: str | None, solved: bool) -> None:
    folder = folder.expanduser()
    if project:
        create_project(folder, project, solved)
        print(
            f"Made the {project} project in {folder}. Read its BRIEF.md, "
            f"{'study' if solved else 'write'} its {Layout.of(project).script}, then:\n\n"
            f"    dlt-course trial {shlex.quote(str(folder))}"
        )
        return
    if solved:
        raise CourseError(f"--solved needs --project. Choose from {', '.join(projects.NAMES)}.")
    create(folder)
    print(
        f"Made a project in {folder}. With `dlt-course serve` running in another terminal:\n\n"
        f"    cd {shlex.quote(str(folder))}\n"
        "    uv run pipeline.py\n"
        "    uv run pytest\n\n"
        "Its README.md says how to load a source of your own."
    )
