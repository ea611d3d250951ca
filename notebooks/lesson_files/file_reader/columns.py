"""Converts a column of text by the one convention that fits all of it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from file_reader.settings import FileError

Value = TypeVar("Value")


class Column(NamedTuple):
    name: str
    texts: dict[int, str]  # by line, without the missing values

    def place(self, line: int) -> str:
        text = self.texts[line]
        return f"Line {line}: {self.name} {text[:40] + '...' * (len(text) > 40)!r}"


def convert(
    column: Column,
    parse: Callable[[str, str], Value | None],
    conventions: Sequence[str],
    setting: str,
) -> dict[int, Value]:
    """Each line's value. Some convention must fit every text, and all that do must agree."""
    fitting = list(conventions)
    distinct = {(type(text), text): line for line, text in reversed(column.texts.items())}
    readings = {}
    for key, line in sorted(distinct.items(), key=lambda item: item[1]):
        tried = {each: parse(column.texts[line], each) for each in fitting}
        readings[key] = {each: value for each, value in tried.items() if value is not None}
        if not (fitting := list(readings[key])):
            raise FileError(f"{column.place(line)} cannot be read. Correct it, or check {setting}.")
    for key, reading in readings.items():
        if len({reading[each] for each in fitting}) > 1:
            choices = " or ".join(f"{each!r} for {reading[each]}" for each in fitting)
            place = column.place(distinct[key])
            raise FileError(f"{place} is ambiguous. Set {setting} to {choices}.")
    return {line: readings[type(text), text][fitting[0]] for line, text in column.texts.items()}
