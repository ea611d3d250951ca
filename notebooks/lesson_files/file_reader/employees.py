"""The HR export: its columns, their types, and what makes a row wrong."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from file_reader.columns import Column, convert
from file_reader.dates import DATE_FORMATS, to_date
from file_reader.decimals import DECIMAL_MARKS, PLACES, to_fraction, to_id, to_number
from file_reader.names import plain_name
from file_reader.rows import StoredNumber, Table
from file_reader.settings import FileError, Settings
from file_reader.tables import read_table
from waiting import still_working

TYPES = {
    "employee_id": pa.int64(),
    "first_name": pa.string(),
    "last_name": pa.string(),
    "email": pa.string(),
    "phone_number": pa.string(),
    "hire_date": pa.date32(),
    "job_id": pa.string(),
    "salary": pa.decimal128(18, PLACES),
    "commission_pct": pa.decimal128(18, PLACES),
    "manager_id": pa.int64(),
    "department_id": pa.int64(),
}
_NO_TEXT = {"", "-", "–", "—"}
_NO_FIGURE = _NO_TEXT | {"NA", "N/A", "NULL", "\\N"}  # NA and Null can be people's names


@still_working(after=3)
def read_employees(
    path: str | Path, settings: Settings | None = None, columns: Sequence[str] = tuple(TYPES)
) -> pa.Table:
    """These columns, typed. They include employee_id and last_name, and may include `line`."""
    settings = settings or Settings()
    table = read_table(path, replace(settings, header=settings.header or "employee_id"))
    _refuse_swallowed_rows(table)
    lines = [row.line for row in table.rows]
    values = {name: _typed(_column(table, name), settings) for name in columns if name != "line"}
    _require_one_row_each(lines, values)
    arrays = {
        name: pa.array(map(by_line.get, lines), TYPES[name]) for name, by_line in values.items()
    }
    return pa.table(arrays | {"line": lines}).select(columns)


def _column(table: Table, name: str) -> Column:
    positions = [n for n, each in enumerate(table.names) if plain_name(each) == plain_name(name)]
    if len(positions) != 1:
        raise FileError(f"The header needs one column {name}, but has {len(positions)}.")
    missing = _NO_TEXT if TYPES[name] == pa.string() else _NO_FIGURE
    column = Column(name, {})
    for line, cells in table.rows:
        text = cells[positions[0]]
        if not isinstance(text, StoredNumber):
            text = unicodedata.normalize("NFC", text.strip())
        if text.upper() not in missing:
            column.texts[line] = text
        if "\n" in text or "\r" in text:
            raise FileError(f"{column.place(line)} holds a line break. Look for a stray quote.")
    return column


def _typed(column: Column, settings: Settings) -> Mapping[int, object]:
    if TYPES[column.name] == pa.string():
        return column.texts
    if column.name == "hire_date":
        formats = [settings.date_format] if settings.date_format else DATE_FORMATS
        return convert(column, to_date, formats, "DATE_FORMAT")
    marks = [settings.decimal_mark] if settings.decimal_mark else DECIMAL_MARKS
    if column.name == "commission_pct":
        return convert(column, to_fraction, marks, "DECIMAL_MARK")
    if column.name == "salary":
        return _salaries(_without_currency(column), marks)
    return convert(column, to_id, marks, "DECIMAL_MARK")


def _without_currency(column: Column) -> Column:
    """A column in two currencies keeps the second one's sign, and so cannot be read."""
    signs = (sign for text in column.texts.values() for sign in "$€£¥" if sign in text)
    if not (sign := next(signs, "")):
        return column
    texts = {
        line: text.replace(sign, "", 1).strip() if sign in text and text != sign else text
        for line, text in column.texts.items()
    }
    return Column(column.name, texts)


def _salaries(column: Column, marks: list[str]) -> Mapping[int, object]:
    salaries = convert(column, to_number, marks, "DECIMAL_MARK")
    for line, text in column.texts.items():
        # Even beside 2650.50, a salary of 9.400 is more likely thousands than 9.4.
        is_declared = len(marks) == 1 or isinstance(text, StoredNumber)
        if not is_declared and salaries[line] < 1000 and re.fullmatch(r"\d+[.,]\d{3}", text):
            raise FileError(
                f"{column.place(line)} could be thousands. Write it like the other salaries, "
                f"or set DECIMAL_MARK to {text[-4]!r} if it means {salaries[line]}."
            )
    return salaries


def _refuse_swallowed_rows(table: Table) -> None:
    """Two stray quotes make one value of the rows between them, even in a column of notes."""
    for line, cells in table.rows:
        for cell in cells:
            has_break = "\n" in cell or "\r" in cell
            if has_break and max(map(cell.count, ",;\t|")) >= len(cells) - 1:
                raise FileError(f"Line {line}: a value holds whole rows. Look for a stray quote.")


def _require_one_row_each(lines: list[int], values: Mapping[str, Mapping[int, object]]) -> None:
    """A row of totals has no employee in it, and two exports pasted together repeat an id."""
    seen = set()
    for line in lines:
        for name in ("employee_id", "last_name"):
            if line not in values[name]:
                raise FileError(f"Line {line}: {name} is missing.")
        if values["employee_id"][line] in seen:
            raise FileError(f"Line {line}: an earlier row has the same employee_id.")
        seen.add(values["employee_id"][line])
