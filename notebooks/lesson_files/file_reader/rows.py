"""Rows of text, whichever kind of file they come from."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from file_reader.settings import MAX_CELLS, MAX_COLUMNS, MAX_ROWS, FileError, LimitError

_TOTALS = re.compile(r"(grand )?totals?:?|sum:?", re.IGNORECASE)


class StoredNumber(str):
    """A cell that a workbook stores as a number. Its decimal mark is a point in any country."""

    __slots__ = ()


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def values(self) -> list[str]:
        """The cells that are not blank, trimmed."""
        return [value for cell in self.cells if (value := cell.strip())]

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is not blank."""
        extent = len(self.cells)
        while extent and not self.cells[extent - 1].strip():
            extent -= 1
        return extent


class Table(NamedTuple):
    names: list[str]
    rows: list[Row]  # each with a cell for each name


class Limits:
    """Counts rows and cells as they are read, so that too large a file stops early."""

    def __init__(self) -> None:
        self.rows = self.cells = 0

    def collect(self, rows: Iterable[Row]) -> list[Row]:
        kept = []
        for row in rows:
            kept.append(row)
            self.rows += 1
            self.cells += len(row.cells)
            if self.rows > MAX_ROWS:
                raise LimitError(MAX_ROWS, "rows")
            if self.cells > MAX_CELLS:
                raise LimitError(MAX_CELLS, "cells")
            if len(row.cells) > MAX_COLUMNS and row.extent > MAX_COLUMNS:
                raise LimitError(MAX_COLUMNS, "columns")
        return kept


def as_table(header: Row, below: list[Row]) -> Table:
    """The rows under a header, without empty rows and without columns that are wholly empty."""
    rows = [row for row in below if row.extent]
    width = max(row.extent for row in [header, *rows])
    if not rows:
        raise FileError("The file has a header but no rows.")
    last = rows[-1]
    if _TOTALS.fullmatch(last.values[0]) and len(last.values) < len(header.values):
        raise FileError(f"Line {last.line} looks like a row of totals. Delete it.")
    if len(header.values) == 1 and all(len(row.values) == 1 for row in rows):
        # In a lone column an empty line is an empty value, unless it only ends the file.
        end = max(row.line for row in below if row.extent or row.cells == [""])
        rows = [row for row in below if row.line <= end]
    if width * len(rows) > MAX_CELLS:
        raise LimitError(MAX_CELLS, "cells")
    for row in [header, *rows]:
        row.cells.extend([""] * (width - len(row.cells)))
    used = [n for n in range(width) if header.cells[n].strip() or _has_values(rows, n)]
    for row in [header, *rows]:
        row.cells[:] = [row.cells[n] for n in used]
    return Table([name.strip() for name in header.cells], rows)


def _has_values(rows: list[Row], column: int) -> bool:
    return any(row.cells[column].strip() for row in rows)
