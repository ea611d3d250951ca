"""Show each lesson's saved verdicts, and the next thing to do."""

from pathlib import Path

from dlt_course.copy.files import find_copy
from dlt_course.copy.progress import Progress, left_off, read_progress
from helpers.errors import CourseError
from helpers.exercises import CORRECT, NOT_ATTEMPTED, NOT_YET

KINDS = (CORRECT, NOT_YET, NOT_ATTEMPTED)


def state(lesson: Progress) -> str:
    if not lesson.is_readable:
        return "unreadable"
    return "done" if lesson.is_done else "started" if lesson.is_started else "not started"


def next_step(lessons: list[Progress]) -> str:
    here = lessons.index(left_off(lessons))
    for lesson in lessons[here:] + lessons[:here]:
        is_optional = lesson.path.stem.startswith("appendix") and not lesson.is_started
        if lesson.is_done or is_optional:
            continue
        if not lesson.is_started or not lesson.verdicts:
            return f"Next: start {lesson.path.stem}."
        first = next(n for n, verdict in enumerate(lesson.verdicts, 1) if verdict != CORRECT)
        return f"Next: exercise {first} of {lesson.path.stem}."
    return "Every exercise is correct. Next: load a source of your own."


def main(folder: Path | None) -> None:
    copy = find_copy(folder)
    if not (lessons := read_progress(copy)):
        raise CourseError(f"{copy} holds no lessons. Name your copy, or run: dlt-course lab")
    width = max(len(lesson.path.stem) for lesson in lessons)
    row = f"{{:{width}}}  {{:11}}  {{:>7}}  {{:>7}}  {{:>13}}".format
    print(row("Lesson", "State", "Correct", "Not yet", "Not attempted"))
    for lesson in lessons:
        print(row(lesson.path.stem, state(lesson), *map(lesson.verdicts.count, KINDS)))
    verdicts = [verdict for lesson in lessons for verdict in lesson.verdicts]
    print(f"\n{verdicts.count(CORRECT)} of {len(verdicts)} exercises correct, as last saved.")
    print(next_step(lessons))
