"""Finding each learner's notebooks and projects, whatever they are called."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dlt_course.grading.lessons import course_lessons
from dlt_course.grading.model import Work
from dlt_course.projects import project_in
from dlt_course.stored import Json, parse
from helpers.errors import CourseError
from helpers.work_folder import EARLIER_RUNS

MAX_NOTEBOOK_BYTES = 50_000_000
NOT_SEARCHED = {EARLIER_RUNS, "lesson_files", "node_modules", "__MACOSX"}  # nor hidden folders
NOTHING = "Nothing to grade: no notebook and no project. A zip must be unpacked first."


def learners_in(folder: Path) -> list[Path]:
    if not folder.is_dir():
        raise CourseError(f"{folder} is not a folder.")
    if not (learners := sorted(filter(_is_searched, folder.iterdir()))):
        raise CourseError(f"{folder} has no subfolders. Give each learner's work one of its own.")
    return learners


def work_of(learner: Path) -> list[Work]:
    works: dict[str, Work] = {}
    for path in _candidates(learner):
        name = _project_in(path) if path.is_dir() else _lesson_in(path)
        if isinstance(name, str):
            works.setdefault(name, Work(learner, name)).copies.append(path)
        else:
            place = path.relative_to(learner).as_posix()
            works[f"/{place}"] = Work(learner, place, problem=str(name).replace(str(path), "It"))
    return list(works.values()) or [Work(learner, "", problem=NOTHING)]


def read_notebook(path: Path) -> Json:
    """Its cells are sure to have a type, an id, a source and a list of tags."""
    try:
        if path.stat().st_size > MAX_NOTEBOOK_BYTES:
            limit = MAX_NOTEBOOK_BYTES // 10**6
            raise CourseError(f"The notebook is over {limit} MB. Clear its outputs.")
        content = path.read_bytes()
        notebook = parse(content)
    except OSError as error:
        raise CourseError(f"The notebook cannot be read: {error.strerror}.") from None
    except RecursionError:
        notebook = None
    if not notebook:
        raise CourseError(f"The notebook is {'corrupt' if content.strip() else 'an empty file'}.")
    for cell in notebook["cells"]:
        cell.update(id=str(cell.get("id")), cell_type=cell.get("cell_type"))
        if not isinstance(cell["metadata"].get("tags"), list):
            cell["metadata"]["tags"] = []
    return notebook


def _is_searched(path: Path) -> bool:
    is_work_folder = path.parent.name == "course_work" and path.name in course_lessons()
    is_skipped = is_work_folder or path.name.startswith(".") or path.name in NOT_SEARCHED
    return not is_skipped and path.is_dir() and not os.path.lexists(path / "pyvenv.cfg")


def _candidates(learner: Path) -> Iterator[Path]:
    for name, folders, files in os.walk(learner):
        folder = Path(name)
        folders[:] = sorted(each for each in folders if _is_searched(folder / each))
        if "pipeline.py" in files:
            yield folder
        for path in sorted(folder / each for each in files if not each.startswith(".")):
            if (
                path.name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))
                and path.is_file()
            ):
                yield path


def _project_in(folder: Path) -> str | Exception:
    try:
        return project_in(folder)
    except (CourseError, OSError, RecursionError) as error:
        return error


def _lesson_in(path: Path) -> str | Exception:
    """By what the notebook holds. Its name decides only if that fails."""
    lessons = course_lessons()
    by_name = [name for name in lessons if name in path.name]
    try:
        cells = read_notebook(path)["cells"]
    except CourseError as error:
        return by_name[0] if by_name else error
    code = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
    started = [
        name for name in re.findall(r"""start_lesson\(\s*["'](\w+)""", code) if name in lessons
    ]
    ids = {cell["id"] for cell in cells}
    by_cells = [name for name, lesson in lessons.items() if ids & set(lesson.stubs.values())]
    unknown = CourseError("The notebook is not a lesson of this course.")
    return next(iter(started + by_cells + by_name), unknown)
