"""The files that lesson 18 loads: checked copies of the learner's own, or invented ones."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from dlt.common import json

from helpers import users_path
from helpers.errors import CourseError
from practice_api.invented_books import invented_books
from waiting import still_working

Record = dict[str, Any]
Line = tuple[str, bytes, Record]  # where it is, its text, and its record
ROW_NUMBER = "_dlt_row"  # the key of records that have none


@dataclass(frozen=True)
class BookFiles:
    paths: list[Path]  # the first load, then the merge if there is one
    key: str
    distinct: int  # the keys in all the files


def recorded_books(path: Path) -> list[Record]:
    """A recording's books, for the scripts that repeat them."""
    books = [book for _, _, book in _read("the recording", str(path))]
    if not all("key" in book for book in books):
        raise CourseError(f"Each book in {path.name} must have a key.")
    return books


def repeated(books: Sequence[Record], rows: int) -> Iterator[Record]:
    """The books over and over, under new keys."""
    for number in range(rows):
        book = books[number % len(books)]
        yield {**book, "key": f"{book['key']}-{number + 1}"}


def next_night(books: Sequence[Record], rows: int) -> Iterator[Record]:
    """As many books again. Half are `repeated`'s, with one more edition; half are new."""
    for book in islice(repeated(books, rows // 2 + rows), rows // 2, None):
        yield {**book, "edition_count": book.get("edition_count", 0) + 1}


def prepare(books_file: str, merge_file: str, rows: object, key: object) -> BookFiles:
    """Write first.jsonl and merge.jsonl, with one record on every line, and say what they hold."""
    if type(rows) is not int or rows < 1:
        raise CourseError(f"ROWS must be a whole number, 1 or more, not {rows!r}.")
    if not isinstance(key, str) or not key.strip():
        raise CourseError(f"KEY must be the name of a field, not {key!r}.")

    def first() -> Iterator[Line]:
        if books_file:
            return islice(_read("BOOKS_FILE", books_file), rows)
        return _invented(repeated(invented_books(), rows))

    with still_working():
        if books_file and not merge_file and not _has_distinct_keys(first(), key):
            print(f"Not every record has a {key!r} of its own, so they are numbered instead.")
            key, sources = ROW_NUMBER, [_numbered(first())]
        elif merge_file:
            sources = [first(), _read("MERGE_FILE", merge_file)]
        else:
            sources = [first()] if books_file else [first(), _invented(_changed_books(rows))]
        paths = [Path("first.jsonl"), Path("merge.jsonl")][: len(sources)]
        keys = [_write(path, lines, key) for path, lines in zip(paths, sources, strict=True)]
    summary = f"{len(keys[0]):,} records to load"
    if len(keys) > 1:
        updates = len(set(keys[0]) & set(keys[1]))
        summary += f", then {len(keys[1]):,} to merge, of which {updates:,} are updates"
    print(summary)
    return BookFiles(paths, key, len(set().union(*keys)))


def _changed_books(rows: int) -> Iterator[Record]:
    for number, book in enumerate(next_night(invented_books(), rows), start=1):
        if number % 10 == 0:
            book.pop("subject", None)
        yield book | ({"shelf": "B12", "awards": ["Last Word Prize"]} if number == rows else {})


def _invented(books: Iterator[Record]) -> Iterator[Line]:
    return (("An invented book", json.dumpb(book), book) for book in books)


def _read(setting: str, name: str) -> Iterator[Line]:
    path, is_empty = users_path(name), True
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, start=1):
                if text := line.removeprefix(BOM_UTF8).strip():
                    where, is_empty = f"Line {number} of {path.name}", False
                    yield where, text, _parsed(text, where)
    except OSError as error:
        raise CourseError(f"Cannot read {setting} {path}: {error.strerror}.") from None
    if is_empty:
        raise CourseError(f"{path.name} holds no records.")


def _parsed(text: bytes, where: str) -> Record:
    try:
        record = json.loadb(text)
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise CourseError(f"{where} is not a UTF-8 JSON object. Each line must hold one record.")
    return record


def _key_of(record: Record, key: str) -> object:
    value = record.get(key)
    return None if isinstance(value, dict | list) else value


def _has_distinct_keys(lines: Iterator[Line], key: str) -> bool:
    keys = [_key_of(record, key) for _, _, record in lines]
    return None not in keys and len(set(keys)) == len(keys)


def _numbered(lines: Iterator[Line]) -> Iterator[Line]:
    """Adds the field to the text itself, as writing a record again could change its numbers."""
    for number, (where, text, record) in enumerate(lines, start=1):
        field = f'{{"{ROW_NUMBER}": {number}{"," if record else ""}'
        yield where, field.encode() + text[1:], {ROW_NUMBER: number}


def _write(path: Path, lines: Iterator[Line], key: str) -> list[object]:
    keys = []
    with path.open("wb") as file:
        for where, text, record in lines:
            if (value := _key_of(record, key)) is None:
                advice = "Set KEY to a field that holds a text or a number in every record."
                raise CourseError(f"{where} has no {key!r} to merge on. {advice}")
            keys.append(value)
            file.write(text + b"\n")
    return keys
