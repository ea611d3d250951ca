"""Whether lesson 18's recipes loaded the same values."""

from collections.abc import Iterable
from typing import NamedTuple

import duckdb
import pandas as pd

from helpers.errors import CourseError


class Fingerprint(NamedTuple):
    rows: int
    columns: list[str]
    checksum: int


def fingerprints(database: str) -> dict[str, Fingerprint]:
    """For `books` and each child table: its rows, its typed columns and a checksum of its values.

    A child row's checksum takes in its position and its parent's checksum, but no `_dlt` id.
    """
    listing = """
        SELECT schema_name, table_name, list([column_name, data_type] ORDER BY column_name)
        FROM duckdb_columns()
        WHERE starts_with(table_name, 'books') AND NOT ends_with(schema_name, '_staging')
        GROUP BY ALL ORDER BY 2
    """
    queries: dict[str, str] = {}
    found = {}
    with duckdb.connect(database, read_only=True) as connection:
        for dataset, table, columns in connection.execute(listing).fetchall():
            own = [(name, kind) for name, kind in columns if not name.startswith("_dlt")]
            values, source = [f't."{name}"' for name, _ in own], f'"{dataset}"."{table}" AS t'
            if parents := [other for other in queries if table.startswith(f"{other}__")]:
                values += ["t._dlt_list_idx", "p.checksum"]
                source += f" LEFT JOIN ({queries[parents[-1]]}) AS p ON p.id = t._dlt_parent_id"
            checksum = f"hash(to_json(row({', '.join(values) or 0})))"
            queries[table] = f"SELECT t._dlt_id AS id, {checksum} AS checksum FROM {source}"
            totals = f"SELECT count(*), sum(checksum) FROM ({queries[table]})"
            [(rows, total)] = connection.execute(totals).fetchall()
            found[table] = Fingerprint(rows, [f"{name} {kind}" for name, kind in own], total)
    return found


def compare(recipes: Iterable[str], books: int) -> pd.DataFrame:
    """Each table's rows in each `<recipe>.duckdb`. Stops if a book is lost or two tables differ."""
    prints = {name: fingerprints(f"{name}.duckdb") for name in recipes}
    first = next(iter(prints))
    for name, tables in prints.items():
        if (rows := tables["books"].rows) != books:
            raise CourseError(f"{name} holds {rows:,} records, but the files have {books:,} keys.")
        for table in sorted(tables.keys() | prints[first].keys()):
            pair = [each.get(table, Fingerprint(0, [], 0)) for each in (prints[first], tables)]
            if pair[0] != pair[1]:
                odd = ", ".join(sorted(set(pair[0].columns) ^ set(pair[1].columns)))
                how = f"only one of them has each of the columns {odd}" if odd else "in its values"
                raise CourseError(f"The table {table} differs between {first} and {name}: {how}.")
    counts = {name: {t: p.rows for t, p in tables.items()} for name, tables in prints.items()}
    return pd.DataFrame(counts)
