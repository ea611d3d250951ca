"""Bringing the learner's copy up to date. docs/your-copy.md states the cases."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from dlt_course.copy.checkout import FIRST_EDITIONS_CELL, read_checkout
from dlt_course.copy.files import AS_GIVEN, fingerprint, first_edition, keep_beside, write_whole
from dlt_course.copy.lessons import RECORD, Carrier, blank, given_in
from dlt_course.copy.text_merge import merged
from dlt_course.stored import LESSON_NAME, parse, serialise
from helpers.errors import CourseError

ADDED, REPLACED = "added", "replaced"  # outcomes that are only counted
NOT_COPIED = {"__pycache__", ".ipynb_checkpoints", "course_work"}


def is_lesson(name: str) -> bool:
    return bool(re.fullmatch(rf"notebooks/{LESSON_NAME}\.ipynb", name))


def is_copied(name: str) -> bool:
    is_other = name.startswith(("docs/", "notebooks/lesson_files/"))
    return is_lesson(name) or (is_other and not NOT_COPIED & set(name.split("/")))


def files_under(root: Path) -> dict[str, bytes]:
    """What a copy is made of. The checks are left out: they come from the installed course."""
    patterns = ("notebooks/*.ipynb", "notebooks/lesson_files/**/*", "docs/*")
    found = {p.relative_to(root).as_posix(): p for each in patterns for p in root.glob(each)}
    return {name: p.read_bytes() for name, p in found.items() if is_copied(name) and p.is_file()}


def update_copy(course: Path, copy: Path) -> Iterator[str]:
    """Make or update the copy, and yield what to tell the learner."""
    is_checkout = copy == course or (copy / "notebooks" / "checks").is_dir()
    if is_checkout or copy.is_relative_to(course / "notebooks"):
        raise CourseError(f"{copy} holds the course's originals. Name another folder, or none.")
    is_new = not (copy / AS_GIVEN).is_dir()
    checkout = read_checkout(course)
    originals = files_under(course) | checkout.originals
    copy.mkdir(parents=True, exist_ok=True)
    if copy.is_relative_to(course) and not (copy / ".gitignore").exists():
        write_whole(copy / ".gitignore", b"*\n")

    with FileLock(copy / ".updating"):
        for name, content in checkout.work.items():
            if is_new and is_copied(name) and not os.path.lexists(copy / name):
                write_whole(copy / name, content)
        retired = {*files_under(copy / AS_GIVEN), *(first_edition()["files"] if is_new else [])}
        outcomes = []
        for name in sorted(filter(is_copied, originals.keys() | retired)):
            if is_lesson(name):
                outcomes.append(_update_lesson(copy / name, originals[name]))
            else:
                outcomes.append(_update_file(copy, name, originals.get(name)))
            if outcomes[-1] not in ("", ADDED, REPLACED):
                yield f"{name}: {outcomes[-1]}."

    counts = [f"{kind} {outcomes.count(kind)}" for kind in (ADDED, REPLACED) if kind in outcomes]
    done = f": {' and '.join(counts)} of its files" if counts else ""
    yield f"Your copy in {copy} is up to date{done}."
    if checkout.originals:
        yield (
            f"The originals in {course} hold changes of yours. Once you have seen them in your "
            f"copy, restore the originals there: git checkout {checkout.revision} -- notebooks"
        )


def _update_lesson(path: Path, original: bytes) -> str:
    if FIRST_EDITIONS_CELL in original or not (lesson := blank(original)):
        raise CourseError(
            f"The course's own {path.name} is damaged or out of date. If it holds work of yours, "
            f"move it to {path.parent}. Then restore it, with git or by installing again."
        )
    if not path.exists():
        write_whole(path, serialise(lesson))
        return ADDED
    content, saved = path.read_bytes(), path.stat()
    if not (copy := parse(content)):
        kept = keep_beside(path, content)
        write_whole(path, serialise(lesson))
        return f"was not a readable notebook, so it is fresh; the old file is {kept.name}"
    given = given_in(copy, path.stem)
    if given.get("edition") == lesson["metadata"][RECORD]["edition"]:
        return ""

    outcome, carrier = REPLACED, Carrier(copy, given, lesson)
    if carrier.theirs:
        lesson["cells"] = carrier.cells()
        kept = keep_beside(path, content)
        outcome = f"updated, with your work in it; the old file is {kept.name}"
    write_whole(path, serialise(lesson))
    os.utime(path, ns=(saved.st_atime_ns, saved.st_mtime_ns))  # it tells where they left off
    return outcome


def _update_file(copy: Path, name: str, original: bytes | None) -> str:
    """Update a file other than a lesson, or retire it if the course no longer has it."""
    path, record = copy / name, copy / AS_GIVEN / name
    base = record.read_bytes() if record.exists() else None
    given = first_edition()["files"].get(name) if base is None else fingerprint(base)
    theirs = path.read_bytes() if path.exists() else None
    new, outcome = original, REPLACED
    if theirs is None:
        outcome = "" if original is None else ADDED
    elif original is not None and fingerprint(original) in (given, fingerprint(theirs)):
        new, outcome = theirs, ""
    elif fingerprint(theirs) != given:
        kept = keep_beside(path, theirs).name
        if base and original and (both := merged(base, theirs, original)):
            new, outcome = both, f"updated, with your edits in it; the old file is {kept}"
        elif original is None:
            outcome = f"is no longer part of the course; your version is {kept}"
        else:
            outcome = f"has changed too much to take your edits; your version is {kept}"

    for target, old, content in ((path, theirs, new), (record, base, original)):
        if content is None:
            target.unlink(missing_ok=True)
        elif content != old:
            write_whole(target, content)
    return outcome
