"""The course's own lessons, as far as grading needs them."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from dlt_course.copy.lessons import record_of
from dlt_course.stored import Json, parse
from helpers.errors import CourseError


@dataclass(frozen=True)
class Lesson:
    name: str
    code: list[Json]  # the first three are the install, settings and set-up cells
    stubs: dict[str, str]  # each answer's name, and the id of its cell

    @classmethod
    def read(cls, path: Path) -> "Lesson":
        if not (notebook := parse(path.read_bytes())):
            raise CourseError(f"The course's own {path.name} is damaged. Restore it first.")
        code = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        stubs = {name: cell for cell, name in record_of(notebook)["exercises"].items()}
        return cls(path.stem, code, stubs)

    @property
    def set_up(self) -> list[str]:
        return [cell["source"] for cell in self.code[:3]]

    def is_unchanged(self, cell: Json) -> bool:
        return cell["source"].strip() in {"", *(own["source"].strip() for own in self.code)}


@cache
def course_lessons() -> dict[str, Lesson]:
    from dlt_course.notebooks import lesson_paths  # it imports nbformat, which an exam does without

    return {path.stem: Lesson.read(path) for path in lesson_paths()}
