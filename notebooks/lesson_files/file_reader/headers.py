"""Finds the row of column names, which may have a title above it."""

import re

from file_reader.names import plain_name
from file_reader.rows import Row
from file_reader.settings import FileError

TOP_ROWS = 100  # the header is one of these
_FIGURES = re.compile(r"[-+]?\d[\d.,:/ -]*")  # a number, a date or a time
_MISSING = {"na", "n/a", "nan", "null", "none", "-"}


class NoSuchHeader(FileError):
    def __init__(self, wanted: str | int) -> None:
        kind = "text on line" if str(wanted).isdecimal() else "column called"
        super().__init__(
            f"No header: the first {TOP_ROWS} rows have no {kind} {wanted}. "
            "Check the file, HEADER and SEPARATOR."
        )


def find_header(rows: list[Row], wanted: str | int) -> Row:
    """The row with this line number or column name; given neither, the only likely row."""
    top = [row for row in rows[:TOP_ROWS] if row.extent]
    if not top:
        raise FileError(f"The file is empty, or its first {TOP_ROWS} rows are.")
    if wanted:
        for row in top:
            if _is_wanted(row, str(wanted)):
                return row
        raise NoSuchHeader(wanted)
    return _likely_header(top)


def _is_wanted(row: Row, wanted: str) -> bool:
    if wanted.isdecimal():
        return str(row.line) == wanted
    return plain_name(wanted) in map(plain_name, row.values)


def _likely_header(top: list[Row]) -> Row:
    """A row that fills at most half of the table's width may be a title. The next is the header."""
    width = max(len(row.values) for row in top)
    start = next(n for n, row in enumerate(top) if 2 * len(row.values) > width)
    titles, (header, *below) = top[:start], top[start:]
    if titles:
        stands_apart = header.line > titles[-1].line + 1
        if not (_could_be_names(header) and (stands_apart or _columns_of_figures(header, below))):
            raise _in_doubt(titles[0], header)
    for n, row in enumerate(below[:10]):
        if len(row.values) == width and _could_be_names(row):
            above = [header, *below[:n]]
            starts_figures = any(
                not any(_is_figure(each, column) for each in above)
                for column in _columns_of_figures(row, below[n + 1 :])
            )
            starts_block = n == 0 and _follows_the_only_gap(header, below)
            if starts_figures or starts_block:
                raise _in_doubt(header, row)
    return header


def _could_be_names(row: Row) -> bool:
    return not any(_FIGURES.fullmatch(value) or value.lower() in _MISSING for value in row.values)


def _is_figure(row: Row, column: int) -> bool:
    return column < len(row.cells) and bool(_FIGURES.fullmatch(row.cells[column].strip()))


def _columns_of_figures(names: Row, below: list[Row]) -> list[int]:
    """The named columns in which most of the rows below hold figures."""
    named = [n for n, name in enumerate(names.cells) if name.strip()]
    return [n for n in named if 2 * sum(_is_figure(row, n) for row in below) > len(below)]


def _follows_the_only_gap(header: Row, below: list[Row]) -> bool:
    lines = [row.line for row in below[:2]]
    return len(lines) == 2 and lines[0] > header.line + 1 and lines[1] == lines[0] + 1


def _in_doubt(upper: Row, lower: Row) -> FileError:
    return FileError(
        f"Line {upper.line} and line {lower.line} could each hold the column names. "
        "Set HEADER to the number of the right line, or to one of its names."
    )
