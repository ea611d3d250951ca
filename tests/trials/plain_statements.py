"""A right statements pipeline of another design: no dlt, a flat table, and each file read once."""

import csv
import os
from pathlib import Path

import duckdb

database = duckdb.connect(os.environ["DESTINATION__DEV__CREDENTIALS"])
database.execute("""CREATE SCHEMA IF NOT EXISTS statements_data; USE statements_data; BEGIN;
    CREATE TABLE IF NOT EXISTS loaded (statement TEXT, revision INT);
    CREATE TABLE IF NOT EXISTS transactions (statement TEXT, account TEXT, reference TEXT,
        booked TIMESTAMP, counterparty TEXT, country TEXT, memo TEXT, amount DOUBLE)""")


def rows_of(file):
    if file.suffix == ".xlsx":
        from openpyxl import load_workbook

        return list(load_workbook(file).active.values)
    with file.open(encoding="cp1252", newline="") as lines:
        return list(csv.reader(lines, delimiter=";"))


def literal(value):
    return "'" + str(value).replace("'", "''") + "'" if value else "NULL"


files = sorted(Path(os.environ["SOURCES__BANK__FOLDER"]).iterdir())
assert files
latest = dict(database.sql("SELECT statement, max(revision) FROM loaded GROUP BY 1").fetchall())
for file in files:
    statement, revision = file.name.split(".")[0].split()[0].rsplit("_r", 1)
    if file.suffix == ".part" or int(revision) <= latest.get(statement, 0):
        continue
    headings, *rows, last = rows_of(file)
    if last[0] != "END":
        continue  # until it is whole
    latest[statement] = int(revision)
    database.execute(f"INSERT INTO loaded VALUES ('{statement}', {revision})")
    database.execute(f"DELETE FROM transactions WHERE statement = '{statement}'")
    for row in (dict(zip(headings, row, strict=True)) for row in rows):
        if file.suffix == ".csv":
            row["Booked"] = "-".join(reversed(row["Booked"].split("/")))
            row["Amount"] = row["Amount"].replace(".", "").replace(",", ".")
        names = ["Reference", "Booked", "Counterparty", "Country", "Memo", "Amount"]
        values = [statement, statement.split("_")[0], *(row[name] for name in names)]
        database.execute(f"INSERT INTO transactions VALUES ({', '.join(map(literal, values))})")
database.execute("COMMIT")
