"""Reading the learner's tables, and saying how they differ from the source."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb

from dlt_course.trials.model import Failed, Row, Table

Key = tuple[Any, ...]
SHOWN = 3


def read(database: Path, dataset: str, table: Table) -> list[Row]:
    if not database.exists():
        raise Failed("There is no database at the path in DESTINATION__DEV__CREDENTIALS.")
    try:
        with duckdb.connect(database, read_only=True) as connection:
            connection.execute("SET timezone = 'UTC'")
            name = _find(connection, dataset, table)
            casts = ", ".join(f'TRY_CAST("{c}" AS {kind})' for c, kind in table.columns.items())
            rows = connection.execute(f'SELECT {casts} FROM "{dataset}"."{name}"').fetchall()
    except duckdb.Error as error:
        raise Failed(f"{table.name} cannot be read: {str(error).splitlines()[0]}") from None
    return [dict(zip(table.columns, row, strict=True)) for row in rows]


def _find(connection: duckdb.DuckDBPyConnection, dataset: str, table: Table) -> str:
    sql = """SELECT lower(table_schema || '.' || table_name), list(lower(column_name))
        FROM information_schema.columns GROUP BY 1 ORDER BY 1"""
    present = dict(connection.execute(sql).fetchall())
    for name in filter(None, [table.name, table.other_name]):
        if columns := present.get(f"{dataset}.{name}"):
            if absent := [column for column in table.columns if column not in columns]:
                raise Failed(f"{dataset}.{name} has no column {', '.join(absent)}.")
            return name
    others = ", ".join([name for name in present if "._dlt" not in name][:8]) or "no tables"
    raise Failed(f"There is no table {dataset}.{table.name}. The database has {others}.")


def by_key(table: Table, rows: list[Row]) -> dict[Key, Row]:
    return {_key(table, row): row for row in rows}


def differences(table: Table, expected: list[Row], got: list[Row], excused: set[Key]) -> list[str]:
    """A count of each kind of difference, and the first few. Excused rows may only not repeat."""
    want, have = by_key(table, expected), by_key(table, got)
    found: dict[str, list[str]] = {"missing": [], "different": [], "extra": [], "repeated": []}
    copies = Counter(_key(table, row) for row in got)
    for key in sorted(want.keys() | have.keys(), key=repr):
        label = _show(want.get(key) or have[key], table.key)
        others = [column for column in table.columns if column not in table.key]
        if copies[key] > 1:
            found["repeated"].append(f"{label}: expected at most 1 row, got {copies[key]}")
        elif key in excused:
            continue
        elif key not in have:
            found["missing"].append(_pair(label, _show(want[key], others), "no row"))
        elif key not in want:
            found["extra"].append(_pair(label, "no row", _show(have[key], others)))
        elif wrong := [column for column in others if want[key][column] != have[key][column]]:
            pair = _pair(label, _show(want[key], wrong), _show(have[key], wrong))
            found["different"].append(pair)
    counts = ", ".join(f"{len(rows)} {kind}" for kind, rows in found.items() if rows)
    examples = [f"  {example}" for rows in found.values() for example in rows[:SHOWN]]
    return [f"Rows of {table.name}: {counts}.", *examples] if counts else []


def _key(table: Table, row: Row) -> Key:
    return tuple(row[column] for column in table.key)


def _pair(label: str, expected: str, got: str) -> str:
    return f"{label}\n    expected  {expected}\n    got       {got}"


def _show(row: Row, columns: Iterable[str]) -> str:
    def text(value: Any) -> str:
        if isinstance(value, datetime):
            return value.astimezone(UTC).isoformat()
        if isinstance(value, date | Decimal):
            return str(value)
        return "NULL" if value is None else repr(value)[:80]

    return ", ".join(f"{column}={text(row[column])}" for column in columns)
