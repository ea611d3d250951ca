"""Start a pipeline project of one's own, from the starter."""

import shlex
import shutil
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from helpers.errors import CourseError
from helpers.paths import COURSE

STARTER = COURSE / "projects" / "starter"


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


def main(folder: Path) -> None:
    folder = folder.expanduser()
    create(folder)
    print(
        f"Made a project in {folder}. With `dlt-course serve` running in another terminal:\n\n"
        f"    cd {shlex.quote(str(folder))}\n"
        "    uv run pipeline.py\n"
        "    uv run pytest\n\n"
        "Its README.md says how to load a source of your own."
    )
