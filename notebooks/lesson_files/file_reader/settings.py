"""What the reader can be told about a file, its limits, and how it refuses."""

from dataclasses import dataclass
from datetime import date
from time import strptime

MAX_FILE_MB = 50
MAX_UNPACKED_MB = 250
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 20_000_000


class FileError(ValueError):
    """A file that cannot be read for certain. The message says what to correct or to set."""

    def _render_traceback_(self) -> list[str]:  # Jupyter shows this in place of a traceback
        return [f"FileError: {self}"]


class LimitError(FileError):
    def __init__(self, limit: int, unit: str) -> None:
        super().__init__(f"The file is over the limit of {limit:,} {unit}. Split it into parts.")


@dataclass(frozen=True)
class Settings:
    """A blank setting is worked out from the file, where the file leaves no doubt."""

    encoding: str = "utf-8-sig"
    separator: str = ""
    header: str | int = ""  # one of the column names, or the number of their line
    date_format: str = ""
    decimal_mark: str = ""

    def __post_init__(self) -> None:
        if self.separator and (len(str(self.separator)) > 1 or str(self.separator) in '"\r\n'):
            raise FileError(
                f"SEPARATOR is {self.separator!r}. Set it to one character, such as ';' or '\\t'."
            )
        if self.decimal_mark not in ("", ".", ","):
            raise FileError(f"DECIMAL_MARK is {self.decimal_mark!r}. Set it to '.' or ','.")
        if self.date_format and not _holds_a_whole_date(self.date_format):
            raise FileError(
                f"DATE_FORMAT is {self.date_format!r}. It needs a day, a month and a year, "
                "as in '%d/%m/%Y'."
            )


def _holds_a_whole_date(date_format: str) -> bool:
    day = date(2013, 11, 25)
    try:
        written = day.strftime(date_format)
        return "13" in written and date(*strptime(written, date_format)[:3]) == day
    except Exception:  # by system and version: ValueError, TypeError or re.error
        return False
