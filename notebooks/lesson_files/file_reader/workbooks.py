"""Reads the one table in an .xlsx workbook, with each cell as text."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from openpyxl import load_workbook

from file_reader.headers import NoSuchHeader, find_header
from file_reader.rows import Limits, Row, StoredNumber, Table, as_table
from file_reader.settings import MAX_UNPACKED_MB, FileError, LimitError, Settings

_MERGED = re.compile(rb'mergeCell ref="([A-Z]+(\d+):[A-Z]+(\d+))"')
_UNCALCULATED = re.compile(
    rb'<c r="(\w+)"(?![^<>]*t="str")[^<>]*><f\b[^<>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(path: Path, settings: Settings) -> Table:
    try:
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_MB * 1_000_000:
                raise LimitError(MAX_UNPACKED_MB, "MB unpacked")
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and features that go unread
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheet, header, rows = _only_table(book, settings.header)
            below = [row for row in rows if row.line > header.line]
            _require_a_value_in_each_cell(sheet, below)
    except FileError:
        raise
    except Exception as error:  # openpyxl has no error class of its own for a damaged file
        raise FileError(
            f"{path.name} is damaged, has a password, or is not an .xlsx workbook. "
            "Open it in a spreadsheet program and save it again."
        ) from error
    return as_table(header, below)


def _only_table(book: Any, wanted: str | int) -> tuple[Any, Row, list[Row]]:
    limits = Limits()
    visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    sheets = {sheet: limits.collect(_rows(sheet)) for sheet in visible}
    widths = {
        sheet: max((len(row.values) for row in rows), default=0) for sheet, rows in sheets.items()
    }
    # Beside a sheet with several columns, one with a single column is taken for notes.
    narrowest = 2 if not wanted and any(width > 1 for width in widths.values()) else 1
    found = []
    for sheet, rows in sheets.items():
        if widths[sheet] >= narrowest:
            with suppress(NoSuchHeader):
                found.append((sheet, find_header(rows, wanted), rows))
    if not found:
        raise NoSuchHeader(wanted) if wanted else FileError("The workbook is empty.")
    if len(found) > 1:
        first, second = (sheet.title for sheet, _, _ in found[:2])
        raise FileError(
            f"The sheets {first!r} and {second!r} could each be the table. Set HEADER to a "
            "column name that only one of them has, or save that sheet on its own."
        )
    return found[0]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state a size that leaves rows out
    for line, cells in enumerate(sheet.iter_rows(), start=1):
        texts = [_text(cell) for cell in cells]
        yield Row(line, texts if texts != [""] else [])


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value)


def _number(value: float, number_format: str) -> StoredNumber:
    """All its digits, and the zeros and dashes of a format such as 00000 or 000-0000."""
    is_whole = value == int(value)
    text = f"{Decimal(str(value) if is_whole else f'{value:.15g}').normalize():f}"
    mask = re.sub(r'["\\]', "", number_format.split(";")[0])
    if is_whole and value >= 0 and re.fullmatch(r"0[0 -]*", mask):
        digits = text.zfill(mask.count("0"))
        if len(digits) == mask.count("0"):
            text = mask.replace("0", "{}").format(*digits).strip()
    return StoredNumber(text)


def _require_a_value_in_each_cell(sheet: Any, below: list[Row]) -> None:
    """Two kinds of cell show a value but read as empty, and openpyxl's fast mode hides both."""
    with sheet._get_source() as source:
        xml = source.read()
    if formula := _UNCALCULATED.search(xml):
        raise FileError(
            f"Cell {formula[1].decode()} holds a formula but not its result. "
            "Open the workbook in a spreadsheet program and save it again."
        )
    filled = {row.line for row in below if row.extent}
    for cells, first, last in _MERGED.findall(xml):
        if first != last and filled & {int(first) + 1, int(last)}:
            raise FileError(
                f"The cells {cells.decode()} are merged across rows. "
                "Unmerge them, and give each row its own value."
            )
