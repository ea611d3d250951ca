"""Which pages the site has, and in what order. The README decides the order."""

import posixpath
import re
from dataclasses import dataclass, field
from pathlib import Path

from bs4 import BeautifulSoup

from dlt_course.notebooks import lesson_paths, read
from helpers.errors import CourseError
from helpers.paths import COURSE

PROJECTS, MANUAL = "Projects", "Manual"
ABOUT_PROJECTS = ["docs/starter.md", "docs/trials.md"]


@dataclass
class Page:
    source: str  # its path in the repository
    part: str
    title: str
    summary: str = ""  # of a lesson: its line in lesson 00's map, or else its question
    minutes: tuple[str, ...] = ()  # to read and run a lesson, and with its exercises
    body: BeautifulSoup = field(default_factory=BeautifulSoup)
    files: dict[str, bytes] = field(default_factory=dict)  # its pictures and downloads

    @property
    def is_lesson(self) -> bool:
        return self.source.endswith(".ipynb")

    @property
    def address(self) -> str:
        stem = "index" if self.source == "README.md" else posixpath.splitext(self.source)[0]
        return f"{stem}.html"

    def path_to(self, address: str) -> str:
        return posixpath.relpath(address, posixpath.dirname(self.address) or ".")


def source_text(name: str) -> str:
    return (COURSE / name).read_text(encoding="utf-8")


def readme_section(heading: str) -> str:
    found = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", source_text("README.md"), re.M | re.S)
    if not found:
        raise CourseError(f"The site uses the README's section {heading!r}, which is missing.")
    return found[1]


def all_pages() -> list[Page]:
    """The home page, the lessons, the projects and the manual."""
    docs = [_name(path) for path in sorted(COURSE.glob("docs/*.md"))]
    listed = re.findall(r"\]\((docs/[^)#]+)", readme_section("Manual"))
    manual = [name for name in dict.fromkeys(listed + docs) if name not in ABOUT_PROJECTS]
    briefs = [_name(path) for path in sorted(COURSE.glob("projects/*/BRIEF.md"))]
    return [
        _document("README.md", ""),
        *_lessons(),
        *(_document(name, PROJECTS) for name in [*ABOUT_PROJECTS, *briefs]),
        *(_document(name, MANUAL) for name in [*manual, "CHANGELOG.md"]),
    ]


def _lessons() -> list[Page]:
    """Each part runs from the lesson that the README's table names beside it."""
    rows = re.findall(r"^\| (\w[^|]*) \| \[[^|]*?\]\((.+?)\)", readme_section("Lessons"), re.M)
    part_from = {name: part for part, name in rows}
    course_map = "\n".join(cell.source for cell in read(lesson_paths()[0]).cells)
    summaries = dict(re.findall(r"\]\((\w+\.ipynb)\) \| (.+?) \|", course_map))
    lessons, part = [], "Lessons"
    for path in lesson_paths():
        part = part_from.get(_name(path), part)
        opening = read(path).cells[0].source
        times = re.search(r"About (\d+) minutes to read and run, and (\d+)", opening)
        question = "".join(re.findall(r"\*\*([^*]+\?)\*\*", opening)[:1])
        summary, minutes = summaries.get(path.name, question), times.groups() if times else ()
        lessons.append(Page(_name(path), part, _title(opening), summary, minutes))
    return lessons


def _document(name: str, part: str) -> Page:
    return Page(name, part, _title(source_text(name)))


def _title(markdown: str) -> str:
    return markdown.partition("\n")[0].lstrip("# ").replace("`", "")


def _name(path: Path) -> str:
    return path.relative_to(COURSE).as_posix()
