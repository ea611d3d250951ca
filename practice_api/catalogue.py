"""The works that /search.json serves, and how a query finds them."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from practice_api.errors import CannotServe

Work = dict[str, Any]

MAX_RECORDING_MB = 200
RECORDED_FOR = "recorded_for"  # the query, which `dlt-course record` adds to each work
SEARCH_FIELDS = {
    "title": ("title", "subtitle"),
    "author": ("author_name",),
    "author_key": ("author_key",),
    "subject": ("subject",),
    "publisher": ("publisher",),
    "isbn": ("isbn",),
    "key": ("key",),
    "language": ("language",),
    "first_publish_year": ("first_publish_year",),
    "has_fulltext": ("has_fulltext",),
}


def _words(value: object) -> list[str]:
    text = " ".join(map(str, value)) if isinstance(value, list) else str(value)
    return re.findall(r"\w+", text.casefold())


class Catalogue:
    def __init__(self, works: list[Work], recorded: bool = False) -> None:
        self.works = works
        self.recorded = recorded
        self.is_as_recorded = all(RECORDED_FOR in work for work in works)
        self._index: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._recorded_for: dict[str, set[int]] = defaultdict(set)
        for position, work in enumerate(works):
            if query := work.pop(RECORDED_FOR, None):
                self._recorded_for[" ".join(_words(query))].add(position)
            searchable = [
                (name, word)
                for name, fields in SEARCH_FIELDS.items()
                for field in fields
                for word in _words(work.get(field, ""))
            ]
            for name, word in searchable:
                self._index[name, word].add(position)
                self._index["", word].add(position)

    def matching(self, text: str, field: str = "") -> set[int]:
        """Positions of the works that have every word of the text; `field:word` narrows one."""
        found = set(range(len(self.works)))
        for term in re.findall(r'(?:[^\s"]|"[^"]*")+', text):
            prefix, _, rest = term.partition(":")
            name, value = (prefix, rest) if rest and prefix in SEARCH_FIELDS else (field, term)
            for word in _words(value):
                having = self._index.get((name, word), set())
                if not self._is_recorded_query_word(name, word):
                    found &= having
        return found | self._recorded_for.get(" ".join(_words(text)), set())

    def _is_recorded_query_word(self, field: str, word: str) -> bool:
        # The service also matches fields that a recording lacks, such as the titles of editions.
        # So a word in most recorded titles is taken to be the query that found all of them.
        in_titles = len(self._index.get(("title", word), ()))
        return self.recorded and field in ("", "title") and in_titles * 2 > len(self.works)


def read_recording(path: Path) -> Catalogue:
    def refuse(cause: str) -> CannotServe:
        return CannotServe(f"Cannot use the recording {path} (COURSE_BOOKS_FILE): {cause}.")

    try:
        if path.stat().st_size > MAX_RECORDING_MB * 1_000_000:
            raise refuse(f"it is larger than {MAX_RECORDING_MB} MB")
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise refuse(error.strerror or str(error)) from None
    except UnicodeDecodeError:
        raise refuse("it is not UTF-8 text") from None

    works: dict[str, Work] = {}
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            work = json.loads(line)
        except ValueError as error:
            raise refuse(f"line {number} is not one whole JSON object ({error})") from None
        if not isinstance(work, dict) or not isinstance(work.get("key"), str):
            raise refuse(f"line {number} is not a work: it needs a 'key' that is text")
        if work["key"] in works:
            raise refuse(f"line {number} repeats the key {work['key']}")
        works[work["key"]] = work
    if not works:
        raise refuse("it holds no works")
    return Catalogue(list(works.values()), recorded=True)
