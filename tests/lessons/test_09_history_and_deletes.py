"""Lesson 09's recipe and solutions against their traps, and the claims of its prose."""

import json
from decimal import Decimal

import dlt
import pytest
from dlt.sources.helpers import requests

from dlt_course.notebooks import solution_code, tagged
from support import lesson, query, run_recipe, shared

A, B = {"key": "A", "price": 10}, {"key": "B", "price": 12}
VERSIONS = """
    SELECT key, price, day(_dlt_valid_from), day(_dlt_valid_to) FROM shop.history ORDER BY 1, 3
"""
REPLYING_FROM_A_FILE = """
import json, pathlib
from unittest import mock
from dlt.sources.helpers import requests
reply = json.loads(pathlib.Path("reply.json").read_bytes())
requests.get = lambda *_, **__: mock.Mock(json=lambda: reply)
"""
KILLED_AFTER_AN_INSERT = """
import os
from dlt.destinations.impl.duckdb.duck import DuckDbCopyJob as Job
insert = Job.run
Job.run = lambda job: (insert(job), job.load_table_name == "history" and os._exit(9))
"""


@pytest.fixture
def job(tmp_path, dead_url):
    def run(reply, before=""):
        (tmp_path / "reply.json").write_text(json.dumps(reply), encoding="utf-8")
        return run_recipe("09", tmp_path, REPLYING_FROM_A_FILE + before, SHOP_URL=dead_url)

    return run


@pytest.fixture
def stored(tmp_path):
    return lambda sql: query(tmp_path / "archive.duckdb", sql)


@pytest.fixture
def pipeline(tmp_path):
    destination = dlt.destinations.duckdb(str(tmp_path / "test.duckdb"))
    return dlt.pipeline("lesson_09", str(tmp_path), destination=destination, dataset_name="data")


@pytest.fixture
def code(sandbox):
    """The lesson's definitions and its solutions."""
    notebook = lesson("09")
    names = {"__name__": __name__, "dlt": dlt, "requests": requests, "api": sandbox}
    for cell in tagged(notebook, "anytime"):
        exec(cell.source, names)
    for cell in tagged(notebook, "solution"):
        exec(solution_code(cell), names)
    return names


def rows(pipeline, sql):
    with pipeline.sql_client() as client:
        return client.execute_sql(sql)


def snapshot(books, day):
    return {"taken_at": f"2026-02-{day}T06:00:00Z", "total": len(books), "books": books}


def recorded(name):
    with shared(f"recordings/{name}.jsonl").open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def test_the_recipe_loads_a_killed_nights_snapshot_once_and_in_order(job, stored):
    cheaper = A | {"price": 9.5}
    assert job(snapshot([A, B], 22)).returncode == 0
    assert job(snapshot([cheaper, B | {"note": None}], 23), KILLED_AFTER_AN_INSERT).returncode == 9
    assert job(snapshot([cheaper], 24)).stdout.count("Loaded") == 2
    assert stored(VERSIONS) == [("A", 10, 22, 23), ("A", 9.5, 23, None), ("B", 12, 22, 24)]


@pytest.mark.slow
def test_the_recipe_recovers_from_a_kill_on_its_first_night(job, stored):
    assert job(snapshot([A], 22), KILLED_AFTER_AN_INSERT).returncode == 9
    assert job(snapshot([B], 23)).returncode == 0
    assert stored(VERSIONS) == [("A", 10, 22, 23), ("B", 12, 23, None)]


@pytest.mark.slow
def test_the_recipe_refuses_a_bad_snapshot_and_can_repeat_a_good_one(job, stored, tmp_path):
    assert job(snapshot([A, B], 22)).returncode == 0
    for bad, cause in [
        (snapshot([A], 23) | {"total": 2}, "1 rows and 1 keys for 2 books"),
        (snapshot([A, A], 23), "2 rows and 1 keys"),
        (snapshot([], 23), "0 rows"),
        (snapshot([A], 21), "A later snapshot than 2026-02-21"),
    ]:
        assert cause in job(bad).stderr
    assert job(snapshot([A, B], 22)).stdout.count("Loaded") == 1
    assert stored(VERSIONS) == [("A", 10, 22, None), ("B", 12, 22, None)]
    assert len(list((tmp_path / "snapshots").rglob("*.json"))) == 1


@pytest.mark.slow
def test_the_recipe_gives_six_of_the_recorded_books_a_second_version(job, stored):
    first, later = recorded("books"), recorded("books-three-days-later")
    before, after = ({book["key"]: book for book in books} for books in (first, later))
    changed = {key for key in before.keys() & after.keys() if before[key] != after[key]}
    # Neither the order of the records, nor that of their fields, nor a null is a change.
    reordered = [{"subtitle": None} | dict(reversed(book.items())) for book in reversed(later)]

    for books, day in ((first, 22), (later, 25), (reordered, 26)):
        assert job(snapshot(books, day)).returncode == 0

    versions = stored("SELECT key, _dlt_valid_to IS NULL FROM shop.history ORDER BY key")
    assert [key for key, is_current in versions if is_current] == sorted(after)
    retired = [key for key, is_current in versions if not is_current]
    assert retired == sorted(changed | (before.keys() - after.keys())) and len(changed) == 6

    for field in ("author_name", "ia_collection"):
        sql = f"""
            SELECT h.key, list(c.value ORDER BY c._dlt_list_idx)
            FROM shop.history AS h JOIN shop.history__{field} AS c ON c._dlt_parent_id = h._dlt_id
            WHERE h._dlt_valid_to IS NULL GROUP BY h.key
        """
        assert dict(stored(sql)) == {key: b[field] for key, b in after.items() if b.get(field)}


def test_the_history_gives_back_each_snapshot_that_went_into_it(code, pipeline):
    snapshots = [code["fetch_snapshot"](f"2025-06-0{day}T06:00Z") for day in (2, 3, 5)]
    for taken in snapshots:
        pipeline.run(code["versioned"](taken, "history"))
    sql = """
        SELECT key, price FROM history
        WHERE _dlt_valid_from <= %s AND (_dlt_valid_to > %s OR _dlt_valid_to IS NULL) ORDER BY key
    """
    for taken in snapshots:
        then = code["query"](pipeline, sql, taken["taken_at"], taken["taken_at"])
        assert then.to_numpy().tolist() == [[b["key"], b["price"]] for b in taken["books"]]


def test_a_merge_key_of_two_columns_retires_the_wrong_row_and_a_joined_one_does_not(code, pipeline):
    for day, branch, book in [(22, 1, 12), (23, 11, 2)]:
        taken = snapshot([{"branch": branch, "book": book, "both": f"{branch}|{book}"}], day)
        glued = code["versioned"](taken, "glued", merge_key=["branch", "book"])
        pipeline.run([glued, code["versioned"](taken, "joined", merge_key="both")])
    current = "SELECT branch, book FROM {} WHERE _dlt_valid_to IS NULL ORDER BY 1"
    assert rows(pipeline, current.format("glued")) == [(11, 2)]
    assert rows(pipeline, current.format("joined")) == [(1, 12), (11, 2)]


def test_dlt_remembers_a_merge_key(code, pipeline):
    pipeline.run(code["versioned"](snapshot([A, B], 22), "history", merge_key="key"))
    pipeline.run(code["versioned"](snapshot([A], 23), "history"))
    assert rows(pipeline, "SELECT count(_dlt_valid_to) FROM history") == [(0,)]


def test_the_feed_keeps_the_table_and_its_children_equal_to_the_shop(code, pipeline):
    sql = """
        SELECT b.key, b.price, list(g.value ORDER BY g._dlt_list_idx)
        FROM books AS b FULL JOIN books__genres AS g ON g._dlt_parent_id = b._dlt_id
        GROUP BY ALL ORDER BY b.key
    """
    # From mid-feed, then a run with nothing new, then past the last change.
    for now in ("2025-06-03T11:00Z", "2025-06-03T11:00Z", "2025-07-01T00:00Z"):
        shop = code["fetch_snapshot"](now)["books"]
        pipeline.run(code["books"]())
        assert rows(pipeline, sql) == [(b["key"], b["price"], b["genres"]) for b in shop]


def test_the_feed_and_the_solution_keep_a_price_with_cents_after_a_whole_one(code, pipeline):
    common = {"branch": "York", "deleted": False, "fetched_at": "2025-06-02T06:00:03Z"}
    prices = [A | common | {"seq": 1}, B | common | {"seq": 2, "price": 9.99}]
    feed = dlt.resource(prices, name="books", columns=code["feed_hints"], primary_key="key")
    pipeline.run([feed.apply_hints(write_disposition="merge"), code["branch_prices"](prices)])
    for table in ("books", "branch_prices"):
        assert rows(pipeline, f"SELECT price FROM {table} ORDER BY key") == [
            (10,),
            (Decimal("9.99"),),
        ]


def test_upsert_keeps_a_rows_id_but_inserts_a_repeated_new_key_twice(pipeline):
    def ids_after(*keys):
        upsert = {"disposition": "merge", "strategy": "upsert"}
        batch = [{"key": key, "price": len(keys)} for key in keys]
        pipeline.run(dlt.resource(batch, name="t", primary_key="key", write_disposition=upsert))
        return rows(pipeline, "SELECT key, _dlt_id FROM t ORDER BY key")

    first, second = ids_after("A"), ids_after("A", "B", "B")
    assert second[0] == first[0] and [key for key, _ in second] == ["A", "B", "B"]
