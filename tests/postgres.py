"""A throwaway database on the test server."""

from contextlib import closing, contextmanager
from uuid import uuid4

import psycopg2

from support import server


def on_postgres(url, sql):
    with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
        connection.autocommit = True
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None


@contextmanager
def new_database():
    admin, name = server("TEST_POSTGRES_URL"), f"test_{uuid4().hex}"
    on_postgres(admin, f"CREATE DATABASE {name}")
    try:
        yield f"{admin.rsplit('/', 1)[0]}/{name}"
    finally:
        on_postgres(admin, f"DROP DATABASE {name} WITH (FORCE)")
