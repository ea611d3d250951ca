"""The course as one zip for learners, laid out like the repository so that it installs like it."""

import io
import shutil
import subprocess
import tarfile
import time
from fnmatch import fnmatchcase
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from dlt_course.copy.checkout import is_original
from dlt_course.copy.update import is_lesson
from dlt_course.stored import NO_SOLUTIONS, has_tag, parse, serialise
from helpers.errors import CourseError
from helpers.paths import COURSE

Files = dict[str, bytes]  # by their path in the repository

TOP_FOLDER = "dlt-course"
PACKAGES = ["dlt_course", "helpers", "practice_api"]
# A wheel keeps these in helpers/course: see [tool.hatch] in pyproject.toml.
MATERIAL = [
    "notebooks", "images", "docs", "projects", ".devcontainer", ".gitignore", "CHANGELOG.md",
    "README.md", "environment.yml", "pyproject.toml", "uv.lock",
]  # fmt: skip
LEFTOVERS = [
    "*secrets.toml", ".env*", "*.pem", "*.key", "*.duckdb", "*.duckdb.*", "*.log", "*.zip",
    "*.bak", "*.orig", "*.swp", "*~", "*.before-*", "__pycache__", ".*_cache", ".venv*", ".git",
    ".ipynb_checkpoints", ".DS_Store", ".state", "course_work", "answer_key", "target", "logs",
]  # fmt: skip
WITHHELD = f"<details>\n<summary>Solution</summary>\n\n{NO_SOLUTIONS}\n\n</details>"


def write_handout(file: Path, solutions: bool = True) -> None:
    """Write the zip, which must not exist yet."""
    if file.suffix != ".zip":
        raise CourseError(f"Give {file} the ending .zip, which pip needs to install it.")
    files = _committed() or _on_disk()
    files = {name: content for name, content in files.items() if _is_handed_out(name)}
    files["README.md"] = b"".join(  # the tests stay behind
        line
        for line in files["README.md"].splitlines(True)
        if not line.startswith(b"uv run pytest")
    )
    if not solutions:
        files = _without_solutions(files)
    elif not any(map(_is_project_solution, files)):
        raise CourseError(f"{NO_SOLUTIONS} To hand it on, add --no-solutions.")

    whole = io.BytesIO()
    with ZipFile(whole, "w") as archive:
        for name in sorted(files):
            entry = ZipInfo(f"{TOP_FOLDER}/{name}", time.localtime()[:6])
            entry.external_attr = 0o100644 << 16  # a file that anyone may read
            archive.writestr(entry, files[name], ZIP_DEFLATED)
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("xb") as new:
            new.write(whole.getvalue())
    except FileExistsError:
        raise CourseError(f"{file} exists and will not be overwritten. Name another.") from None


def uncommitted() -> list[str]:
    """The new and changed files of a checkout, which a handout does not take."""
    changes = _git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
    names = [entry[3:] for entry in changes.decode(errors="replace").split("\0")[:-1]]
    return sorted(filter(_is_handed_out, names))


def _git(*arguments: str) -> bytes:
    if not shutil.which("git") or not (COURSE / ".git").exists():
        return b""
    command = ["git", "--no-optional-locks", "-C", str(COURSE), *arguments]
    return subprocess.run(command, capture_output=True).stdout


def _committed() -> Files:
    """A checkout's last commit, so that nothing tried out in it since goes along."""
    if not (tar := _git("archive", "--format=tar", "HEAD")):
        return {}
    with tarfile.open(fileobj=io.BytesIO(tar)) as archive:
        opened = {each.name: archive.extractfile(each) for each in archive if each.isfile()}
        return {name: file.read() for name, file in opened.items() if file}


def _on_disk() -> Files:
    """An installed wheel, or an unzipped course."""
    packages = Path(__file__).resolve().parents[1]
    tops = [(packages, name) for name in PACKAGES] + [(COURSE, name) for name in MATERIAL]
    found = {
        path.relative_to(root).as_posix(): path
        for root, name in tops
        for path in (root / name, *(root / name).rglob("*"))
    }
    wanted = {name: path for name, path in found.items() if _is_handed_out(name)}
    return {name: path.read_bytes() for name, path in wanted.items() if path.is_file()}


def _is_handed_out(name: str) -> bool:
    top, *rest = parts = name.split("/")
    if any(fnmatchcase(part, pattern) for part in parts for pattern in LEFTOVERS):
        return False
    if top == "notebooks":
        return is_lesson(name) or rest[:1] in (["checks"], ["lesson_files"])
    is_surplus = name.startswith("helpers/course/") or name == "projects/starter/uv.lock"
    return top in PACKAGES + MATERIAL and not is_surplus


def _is_project_solution(name: str) -> bool:
    return fnmatchcase(name, "projects/*/solution*")


def _without_solutions(files: Files) -> Files:
    kept = {name: content for name, content in files.items() if not _is_project_solution(name)}
    for name in filter(is_lesson, files):
        if not (lesson := parse(files[name])) or not is_original(files[name]):
            raise CourseError(f"{name} is damaged, or holds answers. Restore it first.")
        for cell in lesson["cells"]:
            if has_tag(cell, "solution"):
                cell["source"] = WITHHELD
        kept[name] = serialise(lesson)
    return kept
