"""Fitting a page's HTML to a browser: anchors to land on, and tables that suit a phone."""

import re
from itertools import count

from bs4 import BeautifulSoup, Tag

from course_site.contents import Page

LONGEST_ROW_ON_A_PHONE = 70  # characters; a table with longer rows is stacked there
ROWS_ARE_ENTRIES = {"docs/troubleshooting.md", "docs/glossary.md"}


def lay_out(page: Page, lessons: list[Page]) -> None:
    body = page.body
    for table in body.find_all("table"):
        table.wrap(body.new_tag("div", attrs={"class": "scroll"}))
        if not table.find_parent(class_="output"):
            _name_lessons(page, table, lessons)
            _prepare_stacking(table)

    taken = {str(tag["id"]) for tag in body.find_all(id=True)} | {"menu", "content", "finder"}
    for heading in body.find_all(["h1", "h2", "h3", "h4"], id=False):
        heading["id"] = _anchor(heading.get_text(), taken)
    if page.source in ROWS_ARE_ENTRIES:
        for first in body.select("tbody td:first-child"):
            assert first.parent
            first.parent["id"] = _anchor(" ".join(first.get_text().split()[:8]), taken)


def _anchor(text: str, taken: set[str]) -> str:
    """The anchor that GitHub gives a heading, so that the same links work in both places."""
    stem = re.sub(r"[^\w\- ]", "", text.strip().lower()).replace(" ", "-")
    anchor = next(a for n in count() if (a := f"{stem}-{n}" if n else stem) not in taken)
    taken.add(anchor)
    return anchor


def _cells(table: Tag) -> list[tuple[str, Tag]]:
    """Each cell of the body, with its column's heading."""
    headings = [heading.get_text() for heading in table.find_all("th")]
    rows = [row.find_all("td") for row in table.find_all("tr")]
    return [pair for row in rows for pair in zip(headings, row, strict=False)]


def _prepare_stacking(table: Tag) -> None:
    rows = [row.get_text().strip() for row in table.find_all("tr")]
    if max(map(len, rows)) > LONGEST_ROW_ON_A_PHONE:
        table["class"] = "stacks"
        for heading, cell in _cells(table):
            cell["data-label"] = heading if len(table.find_all("th")) > 2 else ""


def _name_lessons(page: Page, table: Tag, lessons: list[Page]) -> None:
    """In a column of lessons, turn each bare number into a link with the lesson's title."""
    by_number = {lesson.title[:2]: lesson for lesson in lessons}

    def named(number: re.Match[str]) -> str:
        if not (lesson := by_number.get(number[1] or number[2])):
            return number[0]
        return f'<a href="{page.path_to(lesson.source)}">{lesson.title}</a>'

    bare = r"<a [^>]*>(\d\d)</a>|(?<![^ ])(\d\d)(?=[,;]| or | and |$)"
    for heading, cell in _cells(table):
        if heading in ("Lesson", "Lessons", "Where"):
            html = re.sub(bare, named, cell.decode_contents())
            cell.clear()
            cell.append(BeautifulSoup(html, "html.parser"))
