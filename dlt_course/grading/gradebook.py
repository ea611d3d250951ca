"""The CSV file, and the summary of what the room missed."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from dlt_course.grading.mark_project import NOT_RUN
from dlt_course.grading.model import Marks, Work
from helpers.errors import CourseError

COLUMNS = ["learner", "work", "correct", "total", "notes"]
MAX_NOTE_LENGTH = 400
MOST_MISSED, HINTS_SHOWN = 5, 3


def one_line(text: str) -> str:
    """A learner's text, short, and with nothing that a terminal would obey."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[:9999]).split())
    return line if len(line) <= MAX_NOTE_LENGTH else f"{line[: MAX_NOTE_LENGTH - 3]}..."


def as_text(text: str) -> str:
    """With an apostrophe wherever a spreadsheet would see a formula, or would change a number."""
    if re.fullmatch(r"(?![1-9]\d{0,10}$)[\d.][\d.,:/eE% -]*", text):
        return f"'{text}"
    return re.sub(r'(^|;)(?=[ "]*[=+\-@])', r"\1'", text)  # some spreadsheets split at semicolons


def row_of(work: Work, marks: Marks) -> list[str]:
    correct = str(marks.correct) if marks.is_graded else ""
    names = [as_text(one_line(name)) for name in (work.learner.name, work.name)]
    return [*names, correct, str(len(marks.hints)), as_text(" | ".join(map(one_line, marks.notes)))]


@contextmanager
def gradebook(path: Path) -> Iterator[Callable[[Work, Marks], None]]:
    """A function that adds a row to a new file at once. The rows are sorted at the end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        file = path.open("x", encoding="utf-8-sig", newline="")  # the mark that Excel looks for
    except FileExistsError:
        raise CourseError(f"{path} exists and will not be overwritten. Name another.") from None
    rows: list[list[str]] = []
    writer = csv.writer(file)

    def add(work: Work, marks: Marks) -> None:
        rows.append(row_of(work, marks))
        writer.writerow(rows[-1])
        file.flush()

    try:
        writer.writerow(COLUMNS)
        yield add
    finally:
        with file:
            file.seek(0)
            writer.writerows([COLUMNS, *sorted(rows, key=lambda row: (row[0].casefold(), row))])
        if not rows:
            path.unlink()


def most_missed(marked: Iterable[tuple[Work, Marks]]) -> list[str]:
    """Among those who attempted the lesson or reached the trial."""
    given: dict[str, Counter[str]] = defaultdict(Counter)
    for work, marks in marked:
        for name, hint in marks.hints.items():
            if marks.is_attempted and marks.is_graded and hint != NOT_RUN:
                given[f"{work.name}, {name}"][one_line(hint)] += 1
    missed = Counter({name: given[name].total() - given[name][""] for name in sorted(given)})
    lines = []
    for name, count in (+missed).most_common(MOST_MISSED):
        lines.append(f"{name}: missed by {count} of {given[name].total()}")
        hints = [(hint, times) for hint, times in given[name].most_common() if hint]
        lines += [f"  {times:3}  {hint}" for hint, times in hints[:HINTS_SHOWN]]
    return lines
