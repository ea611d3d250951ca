"""Lesson 12's recipe, equipment and PostgreSQL set-up, each in a database of its own."""

import secrets
import traceback
from decimal import Decimal

import dlt
import nbformat
import pytest
import sqlalchemy as sa
from dlt.sources.sql_database import sql_table

from helpers.errors import CourseError
from helpers.paths import NOTEBOOKS
from lesson_steps import code_cells, sanitized
from support import execute, lesson, query, run_recipe, server

# Exercise 1's six changes, after a full copy: the cursor must have survived that.
SIX_CHANGES = """
def add(flight_id, time):
    row = f"{flight_id}, '2013-02-01 {time}'"
    airport.change(f"INSERT INTO flights (flight_id, updated_at) VALUES ({row})")

lesson.afresh("six")
six = first_night("six")
for flight_id, time in [(20_000, "12:00"), (20_004, "11:45"), (20_005, "11:45")]:
    add(flight_id, time)
six.run(airport_tables(), write_disposition="replace")
for flight_id, time in [(20_001, "12:30"), (20_002, "11:20"), (20_003, "09:00")]:
    add(flight_id, time)
airport.change("DELETE FROM flights WHERE flight_id = 20004")
airport.change("UPDATE flights SET dep_delay = 1 WHERE flight_id = 20005")
airport.change("UPDATE airlines SET name = 'Renamed' WHERE carrier = 'UA'")
six.run(airport_tables())
print(differences(airport.engine, six, "flights", "flight_id"))
print(differences(airport.engine, six, "airlines", "carrier"))
"""

AWKWARD_TABLE = """
    CREATE TABLE flights (
        flight_id uuid PRIMARY KEY, note text, extras jsonb, ratio numeric, gate_opens timetz,
        taxi interval, seats int[], fare numeric(10, 2), speed float8, photo bytea,
        updated_at timestamptz DEFAULT '2013-01-01 12:00Z'
    );
    INSERT INTO flights VALUES
        (gen_random_uuid(), '', '{"seats": 1}', 1.123456789012345, '10:00+02', '1 mon 2 days',
            '{1,2}', 10.5, 0.1, 'png'),
        (gen_random_uuid(), NULL, '{"seats": 1.5, "gate": "A"}', NULL, NULL, NULL,
            NULL, NULL, NULL, NULL)
"""
KILLED_BEFORE_THE_LOAD = "import dlt, os; dlt.Pipeline.load = lambda *_, **__: os._exit(9)"


@pytest.fixture(autouse=True)
def equipment(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(NOTEBOOKS / "lesson_files")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def database():
    """A new database, owned by a user who is no superuser and has an awkward password."""
    url = sa.make_url(server("TEST_POSTGRES_URL")).set(drivername="postgresql+psycopg2")
    name, password = f"lesson_12_{secrets.token_hex(4)}", f"{secrets.token_hex(8)}@/ ?#"
    admin = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with admin.connect() as connection:
        connection.exec_driver_sql(f"CREATE USER {name} PASSWORD '{password}'")
        connection.exec_driver_sql(f"CREATE DATABASE {name} OWNER {name}")
        own = url.set(username=name, password=password, database=name)
        yield sa.create_engine(own, poolclass=sa.NullPool)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
        connection.exec_driver_sql(f"DROP USER {name}")


def ask(engine, sql):
    with engine.begin() as connection:
        result = connection.exec_driver_sql(sql)
        return result.all() if result.returns_rows else None


def address(engine, driver="postgresql"):
    return engine.url.set(drivername=driver).render_as_string(hide_password=False)


def night(database, folder, copy_to="duckdb", before="", **env):
    settings = {
        "SOURCE_URL": address(database, "postgresql+psycopg2"),
        "COPY_TO": copy_to,
        "DESTINATION__POSTGRES__CREDENTIALS": address(database),
    }
    return run_recipe("12", folder, before, **settings, **env)


def succeeds(result):
    assert result.returncode == 0, result.stderr
    return result.stdout


def copied(folder, columns):
    sql = f"SELECT {columns} FROM airport_data.flights ORDER BY ALL"
    return query(folder / "airport_copy.duckdb", sql)


def test_no_stamp_and_no_kill_hides_a_later_row_from_the_recipe(database, tmp_path):
    ask(database, "CREATE TABLE flights (flight_id int, updated_at timestamp)")
    add = "INSERT INTO flights VALUES "
    ask(database, add + "(1, '2013-01-01'), (2, '2013-01-02'), (3, '2052-01-01')")
    succeeds(night(database, tmp_path))
    ask(database, add + "(4, '2013-01-03'), (5, NULL)")
    assert night(database, tmp_path, before=KILLED_BEFORE_THE_LOAD).returncode == 9
    ask(database, add + "(6, '2013-01-04')")

    assert succeeds(night(database, tmp_path)) == "Rows read: 3\nRows read: 2\n"
    assert copied(tmp_path, "flight_id, updated_at") == ask(
        database, "SELECT * FROM flights ORDER BY 1"
    )


@pytest.mark.parametrize(
    "old_type", ["int", pytest.param("numeric(10, 0)", marks=pytest.mark.slow)]
)
def test_a_changed_type_stops_the_recipe_until_the_table_is_made_anew(database, tmp_path, old_type):
    ask(database, f"CREATE TABLE flights (flight_id int, fare {old_type}, updated_at timestamp)")
    ask(database, "INSERT INTO flights VALUES (1, 10, '2013-01-01'), (2, 8, '2013-01-02')")
    succeeds(night(database, tmp_path))
    ask(database, "ALTER TABLE flights ALTER fare TYPE numeric(10, 2)")
    ask(database, "INSERT INTO flights VALUES (3, 10.5, '2013-01-03'), (4, 0.4, '2013-01-03')")

    refused = night(database, tmp_path)
    assert refused.returncode and "Can't evolve column type of `fare`" in refused.stderr
    assert copied(tmp_path, "fare") == [(8,), (10,)]

    succeeds(night(database, tmp_path, FULL_COPY="yes"))
    assert copied(tmp_path, "fare") == [(Decimal("0.4"),), (8,), (10,), (Decimal("10.5"),)]


@pytest.mark.parametrize("copy_to", ["duckdb", "postgres"])
def test_the_recipe_copies_awkward_values_exactly(database, tmp_path, copy_to):
    ask(database, AWKWARD_TABLE)
    succeeds(night(database, tmp_path, copy_to))

    columns = "note, extras, ratio, gate_opens, taxi, seats, fare, speed::text"
    sql = f"SELECT {columns} FROM airport_data.flights ORDER BY note"
    is_file = copy_to == "duckdb"
    first, second = query("airport_copy.duckdb", sql) if is_file else ask(database, sql)
    as_text = ("", '{"seats": 1}', "1.123456789012345", "10:00:00+02", "1 mon 2 days", "{1,2}")
    assert first == (*as_text, Decimal("10.50"), "0.1")
    assert second == (None, '{"gate": "A", "seats": 1.5}', *[None] * 6)
    secret = database.url.password[:16].encode()
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and secret in path.read_bytes()
    ]


@pytest.mark.parametrize("copy_to", ["duckdb", "postgres"])
def test_differences_finds_each_kind_and_no_false_one(database, tmp_path, copy_to):
    from compare_copy import differences

    ask(database, 'CREATE TABLE t (id uuid, "Tags" int[], extras jsonb, photo bytea, n int)')
    row = """('{0:032}', '{{1,2}}', '{{"b": [1], "a": null}}', 'png', {0})"""
    ask(database, "INSERT INTO t VALUES " + ", ".join(map(row.format, range(1, 6))))
    to = "duckdb" if copy_to == "duckdb" else dlt.destinations.postgres(address(database))
    pipeline = dlt.pipeline(f"to_{copy_to}", str(tmp_path), destination=to, dataset_name="copied")
    pipeline.run(sql_table(database, "t"))
    assert differences(database, pipeline, "t", "id") == {}

    with pipeline.sql_client() as client:
        client.execute_sql("DELETE FROM t WHERE n = 1")
        client.execute_sql("UPDATE t SET _dlt_id = 'old' WHERE n = 5")
    pipeline.run(sql_table(database, "t").add_filter(lambda row: row["n"] == 5))
    ask(database, "DELETE FROM t WHERE n = 2")
    ask(database, """UPDATE t SET extras = '{"b": [1]}' WHERE n = 3""")
    ask(database, """UPDATE t SET "Tags" = '{2,1}' WHERE n = 4""")
    assert list(differences(database, pipeline, "t", "id").values()) == [
        "only in the source",
        "only in the copy",
        "different",
        "different",
        "twice in the copy",
    ]


@pytest.mark.slow
def test_on_postgres_the_lesson_shows_the_same_and_keeps_the_password(database, tmp_path):
    notebook = lesson("12")
    notebook.cells.append(nbformat.v4.new_code_cell(SIX_CHANGES))
    executed = execute(notebook, tmp_path, env={"POSTGRES_URL": address(database)})

    *shown, six = [cell for cell in executed.cells if cell.cell_type == "code"]
    stored = code_cells(NOTEBOOKS / "12_databases.ipynb")
    assert list(map(sanitized, shown)) == list(map(sanitized, stored))
    assert sanitized(six) == "{20003: 'only in the source', 20004: 'only in the copy'}\n{}\n"
    assert ask(database, "SELECT count(*) FROM dlt_course_copy.flights") == [(11_285,)]
    secret = database.url.password[:16]
    assert secret not in str(executed)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not [path for path in files if secret.encode() in path.read_bytes()]


def test_the_airport_leaves_the_learners_tables_alone(database):
    from airport_database import Airport

    ask(database, "CREATE TABLE flights AS SELECT 'mine'")
    Airport(address(database))
    ask(database, "CREATE TABLE dlt_course_copy.notes AS SELECT 'mine'")
    airport = Airport(address(database))
    airport.reset()
    airport.change("DELETE FROM flights WHERE flight_id > 1")

    assert ask(database, "SELECT flight_id FROM dlt_course_source.flights") == [(1,)]
    for table in ["public.flights", "dlt_course_copy.notes"]:
        assert ask(database, f"SELECT * FROM {table}") == [("mine",)]


def test_a_schema_of_the_learners_is_refused(database):
    from airport_database import Airport

    ask(database, "CREATE SCHEMA dlt_course_copy")
    with pytest.raises(CourseError, match="dlt_course_copy is not this lesson's"):
        Airport(address(database))
    assert ask(database, "SELECT 1 FROM pg_namespace WHERE nspname = 'dlt_course_source'") == []


def test_a_server_that_ignores_the_search_path_is_refused(database, monkeypatch):
    from airport_database import Airport

    monkeypatch.setattr(sa.URL, "update_query_dict", lambda url, _: url)
    with pytest.raises(CourseError, match="did not switch to the schema"):
        Airport(address(database))


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("postgresql://user:{password}@{host}/db", "Cannot connect to PostgreSQL"),
        ("postgres://user:{password}@{host}/db", "Cannot connect to PostgreSQL"),
        ("postgresql://user:x@{password}@{host}/db", "%40 for an @"),
        ("postgresql://user:{password}@{host}x/db", "should be postgresql://"),
        ("postgresql://user:{password}/db", "should be postgresql://"),
        ("mysql://user:{password}@{host}/db", "should be postgresql://"),
    ],
)
def test_a_bad_address_names_the_cause_but_not_the_password(dead_url, template, message):
    from airport_database import Airport

    password = secrets.token_hex(8)
    url = template.format(password=password, host=dead_url.removeprefix("http://"))
    with pytest.raises(CourseError, match=message) as raised:
        Airport(url)
    assert password not in "".join(traceback.format_exception(raised.value))
