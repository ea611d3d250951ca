"""The ways of writing a number."""

import re
from decimal import Decimal

from file_reader.rows import StoredNumber

DECIMAL_MARKS = [".", ","]
PLACES = 4
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([,\s'’]\d{3})+(\.\d+)?")  # as in 1,234.5
_PLAIN = re.compile(r"[-+]?(\d{1,30}|\d{0,30}\.\d{1,30})([eE][-+]?\d\d?)?")
_OTHER_MARK = str.maketrans(",.", ".,")


def to_number(text: str, decimal_mark: str) -> Decimal | None:
    """The exact number, if it has at most 14 digits before the mark and 4 after it."""
    if decimal_mark == "," and not isinstance(text, StoredNumber):
        text = text.translate(_OTHER_MARK)
    text = text.replace("−", "-")
    if _GROUPED.fullmatch(text):
        text = re.sub(r"[,\s'’]", "", text)
    if not _PLAIN.fullmatch(text):
        return None
    number = Decimal(text)
    return number if abs(number) < 10**14 and number == round(number, PLACES) else None


def to_fraction(text: str, decimal_mark: str) -> Decimal | None:
    """As to_number, and 25% is 0.25."""
    if not text.endswith("%"):
        return to_number(text, decimal_mark)
    return to_number(f"{text[:-1].rstrip()}e-2", decimal_mark)


def to_id(text: str, decimal_mark: str) -> int | None:
    """A whole number. Not 1.23457E+11, which a spreadsheet writes after it has lost digits."""
    number = to_number(text, decimal_mark)
    if number is None or number % 1 or ("e" in text.lower() and number >= 10**11):
        return None
    return int(number)
