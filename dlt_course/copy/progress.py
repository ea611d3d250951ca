"""How far a learner has come, read from their saved lessons alone."""

import re
from dataclasses import dataclass
from pathlib import Path

from dlt_course.copy.lessons import given_in, learners_cells
from dlt_course.stored import LESSON_NAME, has_tag, parse, verdict
from helpers.exercises import CORRECT, NOT_ATTEMPTED, NOT_YET


@dataclass
class Progress:
    path: Path
    verdicts: list[str]  # one for each exercise
    is_started: bool
    is_readable: bool = True

    @property
    def is_done(self) -> bool:
        return set(self.verdicts) == {CORRECT}


def _progress_in(path: Path) -> Progress:
    if not (lesson := parse(path.read_bytes())):
        return Progress(path, [], is_started=False, is_readable=False)
    said = [verdict(cell) for cell in lesson["cells"] if has_tag(cell, "check")]
    verdicts = [
        next((kind for kind in (CORRECT, NOT_YET) if each.startswith(kind)), NOT_ATTEMPTED)
        for each in said
    ]
    given = given_in(lesson, path.stem)
    # The first edition came with outputs, so there a count proves nothing.
    has_run = "edition" in given and any(cell.get("execution_count") for cell in lesson["cells"])
    has_verdict = set(verdicts) - {NOT_ATTEMPTED}
    return Progress(path, verdicts, bool(has_run or has_verdict or learners_cells(lesson, given)))


def read_progress(copy: Path) -> list[Progress]:
    paths = sorted(copy.glob("notebooks/*.ipynb"))
    return [_progress_in(path) for path in paths if re.fullmatch(LESSON_NAME, path.stem)]


def left_off(lessons: list[Progress]) -> Progress:
    """The lesson that was worked in last, or else the first."""
    started = [lesson for lesson in lessons if lesson.is_started]
    return max(started, key=lambda lesson: lesson.path.stat().st_mtime_ns, default=lessons[0])
