"""What static/search.js searches: an entry for each section, and each row that has an anchor."""

import json
from collections.abc import Iterator
from typing import Any

from bs4 import NavigableString, Tag

from course_site.contents import Page

CURES = "docs/troubleshooting.md"
WEIGHTS = {CURES: 1.5, "CHANGELOG.md": 0.5, "docs/writing-a-lesson.md": 0.6}
SHORTEST_QUOTE = 10  # characters; a shorter one turns up in a traceback by chance

Entry = dict[str, Any]


def search_index(pages: list[Page]) -> str:
    """A script rather than JSON, which a page opened from a folder may not fetch."""
    entries = [entry for page in pages for entry in _entries(page)]
    return f"window.SEARCH_ENTRIES = {json.dumps(entries)};\n"


def _entries(page: Page) -> list[Entry]:
    entries: list[Entry] = []
    section: Entry = {}
    for part in _visible(page.body):
        if isinstance(part, str):
            if section:
                section["text"] += part
        elif part.name == "tr":
            first, *others = part.find_all("td")
            rest = " · ".join(cell.get_text() for cell in others)
            entries.append(_entry(page, part, first, f"{page.title} › {section['title']}", rest))
        else:
            entries.append(section := _entry(page, part, part, page.title, ""))
    return [entry | {"text": " ".join(entry["text"].split())} for entry in entries]


def _entry(page: Page, target: Tag, title: Tag, place: str, text: str) -> Entry:
    quotes = [code.get_text() for code in title.find_all("code") if page.source == CURES]
    is_message = target.name != "tr" or place.endswith("Messages from the course")
    return {
        "url": f"{page.address}#{target['id']}",
        "title": title.get_text(),
        "place": page.part if target.name == "h1" else place,
        "text": text,
        "weight": WEIGHTS.get(page.source, 1) * _prominence(page, target),
        "quotes": [quote for quote in quotes if is_message and len(quote) >= SHORTEST_QUOTE],
    }


def _prominence(page: Page, target: Tag) -> float:
    """A lesson on a topic comes before its mentions, and a section before its rows."""
    if target.name == "h1":
        return 1.5 if page.is_lesson else 0.9
    return 0.7 if target.name == "tr" else 1


def _visible(tag: Tag) -> Iterator[str | Tag]:
    """The text, and the tags that begin an entry. Whatever is folded would give an answer away."""
    for child in tag.children:
        if type(child) is NavigableString:
            yield str(child)
        elif not isinstance(child, Tag) or child.name in ("details", "aside"):
            continue
        elif child.name in ("h1", "h2", "h3", "h4", "tr") and child.has_attr("id"):
            yield child
        elif child.name == "thead" and "dataframe" not in tag.get_attribute_list("class"):
            continue
        elif "note" not in child.get_attribute_list("class"):
            yield from _visible(child)
            yield "" if child.name in ("span", "code", "a", "strong", "em") else " "
