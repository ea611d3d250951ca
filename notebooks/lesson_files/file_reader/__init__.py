"""Reads CSV files and workbooks as people save them. See docs/reading-files.md."""

from file_reader.employees import read_employees
from file_reader.names import column_names, table_name
from file_reader.settings import FileError, Settings
from file_reader.tables import read_text

__all__ = ["FileError", "Settings", "column_names", "read_employees", "read_text", "table_name"]
