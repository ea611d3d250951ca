"""The graded projects, and which of them a learner's folder holds."""

import tomllib
from importlib import import_module
from pathlib import Path

from dlt_course.trials.model import Project
from helpers.errors import CourseError

# Each has a brief, a stub and a solution in projects/NAME, and trials in dlt_course/trials/NAME.py.
NAMES = ("helpdesk", "statements", "replica", "flights")


def load(name: str) -> Project:
    return import_module(f"dlt_course.trials.{name}").PROJECT


def mark(folder: Path, name: str) -> None:
    with (folder / "pyproject.toml").open("a", encoding="utf-8") as file:
        file.write(f'\n[tool.dlt-course]\nproject = "{name}"  # which trials to run\n')


def project_in(folder: Path) -> str:
    advice = f"Make one with `dlt-course new FOLDER --project {NAMES[0]}`."
    for needed in ("pipeline.py", "pyproject.toml"):
        if not (folder / needed).is_file():
            raise CourseError(f"{folder} has no {needed}, so it is not a project. {advice}")
    file = folder / "pyproject.toml"
    try:
        name = tomllib.loads(file.read_text(encoding="utf-8-sig"))["tool"]["dlt-course"]["project"]
    except ValueError as error:
        raise CourseError(f"{file} cannot be read: {error}") from None
    except (KeyError, TypeError):
        raise CourseError(f"{file} names no project under [tool.dlt-course]. {advice}") from None
    if name not in NAMES:
        raise CourseError(f"{file} names the project {name!r}. Choose from {', '.join(NAMES)}.")
    return name
