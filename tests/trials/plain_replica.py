"""A right replica pipeline of another design: no dlt and no cursor, and every value as text."""

import os
import sqlite3

import duckdb

shop = sqlite3.connect(os.environ["SOURCES__SHOP__FILE"])
copy = duckdb.connect(os.environ["DESTINATION__DEV__CREDENTIALS"])
copy.execute("CREATE SCHEMA IF NOT EXISTS replica_data; USE replica_data; BEGIN")


def literal(value):
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"


def stamps(database):
    sql = "SELECT CAST(id AS TEXT), updated_at FROM orders WHERE updated_at IS NOT NULL"
    return set(database.execute(sql).fetchall())


for table in ("customers", "orders"):
    columns = [row[1] for row in shop.execute(f"PRAGMA table_info({table})")]
    definition = f"{table} ({', '.join(f'{column} TEXT' for column in columns)})"
    copy.execute(f"CREATE TABLE IF NOT EXISTS {definition}")
    if table == "customers" or copy.table(table).columns != columns:
        copy.execute(f"CREATE OR REPLACE TABLE {definition}")
    unchanged = stamps(shop) & stamps(copy) if table == "orders" else set()
    changed = f"CAST(id AS INT) NOT IN ({', '.join(['0', *(id for id, _ in unchanged)])})"
    copy.execute(f"DELETE FROM {table} WHERE {changed}")
    if rows := shop.execute(f"SELECT * FROM {table} WHERE {changed}").fetchall():
        values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
        copy.execute(f"INSERT INTO {table} VALUES {values}")
copy.execute("COMMIT")
