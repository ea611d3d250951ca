"""What to load: the invented bank statements of BRIEF.md.

pipeline.py needs NAME and source(start, end). It relies on two things: the source can send
any row again, and loading a row twice does no harm, as with a merge on a primary key.
"""

import csv
import io
import re
from collections.abc import Iterator
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import dlt
import openpyxl
from dlt.extract import DltResource
from dlt.sources.filesystem import FileItemDict, filesystem

Row = dict[str, Any]

NAME = "statements"  # the pipeline's name; its tables go in the dataset statements_data

FILE_NAME = re.compile(r"(?P<account>.+)_(?P<day>\d{4}-\d\d-\d\d)_r(?P<revision>\d+)")
AMOUNT = re.compile(r"-?\d{1,3}(\.\d{3})*,\d\d")  # 1.250,00


@dlt.source(name=NAME, section="bank", schema_contract={"data_type": "freeze"})
def source(
    start: datetime | None = None, end: datetime | None = None, folder: str = dlt.config.value
) -> DltResource:
    """The whole folder, every time: no late file is missed, and no backfill is needed."""
    files = [file for file in filesystem(folder) if file["file_name"].endswith((".csv", ".xlsx"))]
    if not files:
        raise FileNotFoundError(f"There are no statements in {folder}. Is the share down?")
    return statements(files)


@dlt.resource(
    primary_key=("account", "day"),
    write_disposition="merge",  # not replace: old statements leave the folder
    columns={"revision": {"data_type": "bigint", "dedup_sort": "desc"}},
    nested_hints={
        "transactions": dlt.mark.make_nested_hints(
            columns={"amount": {"data_type": "decimal"}, "memo": {"data_type": "text"}}
        )
    },
)
def statements(files: list[FileItemDict]) -> Iterator[Row]:
    for file in files:
        try:
            yield statement(file)
        except Exception as error:
            raise ValueError(f"{file['file_name']} cannot be read: {error!r}") from error


def statement(file: FileItemDict) -> Row:
    if not (name := FILE_NAME.match(file["file_name"])):
        raise ValueError("Its name is not ACCOUNT_DATE_rREVISION")
    headings, *rows, last = read_rows(file)
    if [str(field) for field in last[:2]] != ["END", str(len(rows))]:
        raise ValueError(f"It does not end with END and {len(rows)}, so it may be cut short")
    records = [dict(zip(headings, row, strict=True)) for row in rows]
    return {
        "account": name["account"],
        "day": date.fromisoformat(name["day"]),
        "revision": int(name["revision"]),
        "file_name": file["file_name"],
        # Nested, so that a merge replaces all of a statement's transactions, even with none.
        "transactions": [transaction(name["account"], record) for record in records],
    }


def read_rows(file: FileItemDict) -> list[Any]:
    """Every row as it stands in the file. Nothing is guessed."""
    content = file.read_bytes()
    if file["file_name"].endswith(".xlsx"):
        return list(openpyxl.load_workbook(io.BytesIO(content)).worksheets[0].values)
    text = io.StringIO(content.decode("cp1252"), newline="")
    return list(csv.reader(text, delimiter=";", strict=True))


def transaction(account: str, record: Row) -> Row:
    return {
        "reference": record["Reference"],
        "account": account,
        "booked": as_date(record["Booked"]),
        "counterparty": record["Counterparty"] or None,
        "country": record["Country"] or None,
        "memo": record["Memo"] or None,
        "amount": as_amount(record["Amount"]),
    }


def as_date(value: str | datetime) -> date:
    if isinstance(value, str):
        value = datetime.strptime(value, "%d/%m/%Y")  # noqa: DTZ007 (a day has no time zone)
    return value.date()


def as_amount(value: str | float) -> Decimal:
    if not isinstance(value, str):
        return Decimal(str(value))
    if not AMOUNT.fullmatch(value):  # or 12.50 would be read as 1250
        raise ValueError(f"{value!r} is not an amount such as 1.250,00")
    return Decimal(value.replace(".", "").replace(",", "."))
