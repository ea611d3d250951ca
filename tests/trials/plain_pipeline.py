"""A right helpdesk pipeline that shares nothing with the solution: no dlt, and no cursor."""

import json
import os
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import duckdb


def call(path, headers, method="GET"):
    url = f"{os.environ['SOURCES__API__BASE_URL']}/helpdesk/{path}"
    with urlopen(Request(url, headers=headers, method=method)) as reply:
        return json.load(reply)


def sign_in():
    reply = call("sessions", {"X-Api-Token": os.environ["SOURCES__API__TOKEN"]}, "POST")
    return {"Authorization": f"Bearer {reply['session']}"}


def get(path):
    try:
        return call(path, session)
    except HTTPError as error:
        if error.code != 401:
            raise
        session.update(sign_in())
        return call(path, session)


def listing():
    rows = []
    while page := get(f"tickets?offset={len(rows)}")["tickets"]:
        rows += page
    if len({row["id"] for row in rows}) < len(rows):
        raise SystemExit("Rows moved between pages")
    return [row for row in rows if not row["deleted"]]


def insert(table, rows):
    def literal(value):
        return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"

    if rows:
        values = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in rows)
        database.execute(f"INSERT INTO {table} ({', '.join(rows[0])}) VALUES {values}")


database = duckdb.connect(os.environ["DESTINATION__DEV__CREDENTIALS"])
database.execute("""CREATE SCHEMA IF NOT EXISTS helpdesk_data; USE helpdesk_data;
    CREATE TABLE IF NOT EXISTS comments (id INT, ticket_id INT, author TEXT, body TEXT);
    CREATE TABLE IF NOT EXISTS tickets (id INT, subject TEXT, status TEXT, assignee TEXT,
        order_ref TEXT, hours DECIMAL(9, 2), updated_at TEXT, deleted BOOL)""")
session = sign_in()
known = dict(database.execute("SELECT id, updated_at FROM tickets").fetchall())
tickets = listing()
changed = [row["id"] for row in tickets if known.get(row["id"]) != row["updated_at"]]
comments = [row for number in changed for row in get(f"tickets/{number}/comments")["comments"]]

database.execute("BEGIN; DELETE FROM tickets")
insert("tickets", tickets)
database.execute(f"""DELETE FROM comments
    WHERE ticket_id IN {changed} OR ticket_id NOT IN (SELECT id FROM tickets)""")
insert("comments", comments)
database.execute("COMMIT")
