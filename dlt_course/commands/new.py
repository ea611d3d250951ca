"""Start a pipeline project of one's own, from the starter."""

import shlex
import shutil
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from dlt_course import projects
from helpers.errors import CourseError
from helpers.paths import COURSE

STARTER = COURSE / "projects" / "starter"
PROJECT_README = """\
# My {name} pipeline

[BRIEF.md](BRIEF.md) says what to load. The code that loads it goes in `source.py`.

```sh
dlt-course trial .   # runs pipeline.py against a source that changes and misbehaves
uv run pipeline.py   # loads dev.duckdb, with `dlt-course serve` running in another terminal
uv run pytest        # tests the job around the source
```

The last two need [uv](https://docs.astral.sh/uv/). Commit the `uv.lock` that it writes. \
In a fresh clone, first copy `.dlt/secrets.example.toml` to `.dlt/secrets.toml`.

"""


def starter_files() -> Iterator[Path]:
    """The starter's files, without what running it in place leaves behind."""
    lines = (STARTER / ".gitignore").read_text(encoding="utf-8").splitlines()
    ignored = [line.strip("/") for line in lines if line and not line.startswith("#")]
    for path in sorted(STARTER.rglob("*")):
        relative = path.relative_to(STARTER)
        left_behind = any(fnmatch(part, name) for part in relative.parts for name in ignored)
        if path.is_file() and not left_behind and path.name != "uv.lock":
            yield relative


def create(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise CourseError(f"{folder} is a file. Name a new or empty folder.")
    if folder.exists() and any(folder.iterdir()):
        raise CourseError(f"{folder} is not empty. Name a new or empty folder.")
    for relative in starter_files():
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(STARTER / relative, folder / relative)
    secrets = folder / ".dlt" / "secrets.toml"
    secrets.touch(mode=0o600)
    shutil.copyfile(secrets.with_name("secrets.example.toml"), secrets)


def create_project(folder: Path, name: str, solved: bool) -> None:
    """The starter, with the project's brief and source in place of its invoices."""
    create(folder)
    project = STARTER.with_name(name)
    shutil.copyfile(project / "BRIEF.md", folder / "BRIEF.md")
    shutil.copyfile(project / ("solution.py" if solved else "stub.py"), folder / "source.py")
    (folder / "tests" / "test_source.py").unlink()
    for file in (folder / "README.md", *folder.glob(".dlt/secrets*.toml")):
        text = file.read_text(encoding="utf-8").replace("billing", name)
        if file.suffix == ".md":
            text = PROJECT_README.format(name=name) + text[text.index("## Go to production") :]
        file.write_text(text, encoding="utf-8")
    projects.mark(folder, name)


def main(folder: Path, project: str | None, solved: bool) -> None:
    folder = folder.expanduser()
    if project:
        create_project(folder, project, solved)
        print(
            f"Made the {project} project in {folder}. Read its BRIEF.md, "
            f"{'study' if solved else 'write'} its source.py, then:\n\n"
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
