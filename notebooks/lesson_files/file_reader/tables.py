"""Reads any file as a table of text."""

from pathlib import Path

import pandas as pd

from file_reader.csv_files import read_csv
from file_reader.rows import Table
from file_reader.settings import MAX_FILE_MB, FileError, LimitError, Settings
from file_reader.workbooks import read_workbook
from waiting import still_working


def read_table(path: str | Path, settings: Settings) -> Table:
    path = Path(path)
    if not path.is_file():
        raise FileError(f"There is no file {path}. Put it beside the notebook, and give its name.")
    if path.stat().st_size > MAX_FILE_MB * 1_000_000:
        raise LimitError(MAX_FILE_MB, "MB")
    read = read_workbook if path.suffix.lower() in (".xlsx", ".xlsm") else read_csv
    try:
        return read(path, settings)
    except OSError as error:
        raise FileError(f"Cannot open {path.name}: {error.strerror}.") from None


@still_working(after=3)
def read_text(path: str | Path, settings: Settings | None = None) -> pd.DataFrame:
    """Every value as it was typed. The index holds each row's line in the file."""
    names, rows = read_table(path, settings or Settings())
    lines, cells = zip(*rows, strict=True)
    return pd.DataFrame(list(cells), index=list(lines), columns=names, dtype=object)
