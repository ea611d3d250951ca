"""Reads a CSV file: decodes it, settles its separator, and refuses uneven rows."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from file_reader.headers import TOP_ROWS, find_header
from file_reader.rows import Limits, Row, Table, as_table
from file_reader.settings import MAX_FILE_MB, FileError, LimitError, Settings

SEPARATORS = ",;\t|"
NO_SEPARATOR = "\0"  # decoded text never holds this
_WHICH_ENCODING = (
    "Set ENCODING to the file's own: 'cp1252' (Windows in western Europe and the Americas), "
    "'cp1250' (central Europe), 'cp1251' (Cyrillic) or 'utf-16' (Excel's Unicode Text). "
    "Or save it again, as CSV UTF-8 or as a workbook whose name ends in .xlsx."
)

csv.field_size_limit(MAX_FILE_MB * 1_000_000)


def read_csv(path: Path, settings: Settings) -> Table:
    text = _decoded(path, settings.encoding or Settings.encoding)
    if text.startswith("sep=") and text[5:6] in ("\r", "\n"):  # a line that Excel reads
        text, settings = text[5:], replace(settings, separator=settings.separator or text[4])

    tables, errors = {}, []
    for separator in str(settings.separator or "") or _possible_separators(text, settings.header):
        try:
            tables[separator] = _table(text, separator, settings.header)
        except LimitError:
            raise
        except FileError as error:
            errors.append(error)
    if not tables:
        raise errors[0]
    if len(tables) > 1:
        choices = " or ".join(map(repr, tables))
        raise FileError(f"The file can be split in more than one way. Set SEPARATOR to {choices}.")
    return tables.popitem()[1]


def _decoded(path: Path, encoding: str) -> str:
    try:
        text = path.read_bytes().decode(str(encoding))
    except LookupError:
        raise FileError(f"There is no encoding {encoding!r}. {_WHICH_ENCODING}") from None
    except UnicodeError:
        raise FileError(f"{path.name} is not {encoding} text. {_WHICH_ENCODING}") from None
    if "\0" in text:
        raise FileError(f"{path.name} holds NUL characters, unlike text. {_WHICH_ENCODING}")
    return text.removeprefix("\ufeff")


def _lines_from(text: str, first: int) -> Iterator[str]:
    return islice(io.StringIO(text, newline=""), first - 1, None)


def _rows(text: str, separator: str, spaced: bool, strict: bool, first: int = 1) -> Iterator[Row]:
    lines = _lines_from(text, first)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=strict)
    line = first
    try:
        for cells in reader:
            yield Row(line, cells)
            line = first + reader.line_num
    except csv.Error:
        raise FileError(
            f"Line {line}: a quote is left open, or text follows it. "
            "Correct it, or check SEPARATOR."
        ) from None


def _top(text: str, separator: str, spaced: bool = True) -> list[Row]:
    return Limits().collect(islice(_rows(text, separator, spaced, strict=False), TOP_ROWS))


def _possible_separators(text: str, wanted: str | int) -> list[str]:
    """Those that split the header, or else half of the rows. The one that splits most is first."""
    splits = {}
    for separator in filter(text.__contains__, SEPARATORS):
        rows = [row for row in _top(text, separator) if row.extent]
        count = sum(len(row.cells) > 1 for row in rows)
        if wanted:
            try:
                is_possible = len(find_header(rows, wanted).cells) > 1
            except FileError:
                is_possible = False
        else:
            is_possible = count > 0 and (len(rows[0].cells) > 1 or 2 * count >= len(rows))
        if is_possible:
            splits[separator] = count
    return sorted(splits, key=splits.__getitem__, reverse=True) or [NO_SEPARATOR]


def _table(text: str, separator: str, wanted: str | int) -> Table:
    line = find_header(_top(text, separator, spaced=separator != " "), wanted).line
    as_typed = next(_lines_from(text, line))
    spaced = as_typed.count(f"{separator} ") == as_typed.count(separator) > 0
    header, *below = Limits().collect(_rows(text, separator, spaced, strict=True, first=line))
    _require_even_rows(header, below, ends_mid_line=not text.endswith(("\r", "\n")))
    return as_table(header, below)


def _require_even_rows(header: Row, below: list[Row], ends_mid_line: bool) -> None:
    """Rows may differ from the header by empty cells at the end, where that hides no damage."""
    rows = [row for row in below if row.extent]
    if not rows:
        return
    named, full = header.extent, len(header.cells)
    usual = max(full, Counter(len(row.cells) for row in rows).most_common(1)[0][0])
    # A stray separator can push a value into a last column that is sometimes empty.
    may_hide_a_shift = any(row.extent < full for row in rows)
    for row in rows:
        count = len(row.cells)
        too_long = row.extent > full or (count > usual and may_hide_a_shift)
        too_short = count < named and (2 * count <= named or (ends_mid_line and row is below[-1]))
        if too_long or too_short:
            raise FileError(
                f"Line {row.line} has {count} value{'s' * (count > 1)}, but the header on line "
                f"{header.line} has {full}. Look for a footer, a cut-off row, or a stray separator "
                "or quote. If there is none, set HEADER or SEPARATOR."
            )
