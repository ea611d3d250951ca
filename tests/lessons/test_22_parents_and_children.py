"""Lesson 22: its recipe against a changing forum, its search, and what its prose claims."""

import gzip
import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

import dlt
import duckdb
import pytest

from dlt_course.commands.new import create
from forum_posts import compare
from helpers.cells import read_cells
from helpers.dlt_settings import forget_active_pipeline
from helpers.paths import NOTEBOOKS
from support import lesson, query, recipe, run_recipe
from text_search import places_holding

WREN = "wren@example.com"
RIGHT = {"missing": [], "stale": [], "left over": []}

KILL_AFTER_THE_MERGE = """
import os, dlt.load
dlt.load.Load.complete_package = lambda *args, **kwargs: os._exit(9)
"""


@pytest.fixture(autouse=True)
def settings(sandbox, tmp_path, monkeypatch):
    forget_active_pipeline()  # or a resource that is read alone takes that one's cursor
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path / "dlt_state"))
    monkeypatch.setenv("RUNTIME__REQUEST_BACKOFF_FACTOR", "0")
    monkeypatch.setenv("SOURCES__API__BASE_URL", sandbox.url)
    monkeypatch.setenv("SOURCES__API__ERASED", "[]")
    yield
    forget_active_pipeline()


@pytest.fixture(params=["duckdb", "postgres"])
def destination(request, monkeypatch):
    if request.param == "postgres":
        url = request.getfixturevalue("postgres")
        monkeypatch.setenv("DESTINATION__POSTGRES__CREDENTIALS", url)
    return request.param


@pytest.fixture
def taught(sandbox):
    """The names that the lesson's `anytime` cells define."""
    names = {"__name__": __name__, "sandbox": sandbox, "show_diagram": print}
    cells = read_cells(NOTEBOOKS / "22_parents_and_children.ipynb")
    exec(cells[2].source.partition("from helpers")[0], names)
    names["FORUM"] = f"{sandbox.url}/forum"
    for cell in cells:
        if "anytime" in cell.tags:
            exec(cell.source, names)
    return names


def run_in_process(destination="duckdb"):
    script = recipe("22").replace('destination="duckdb"', f'destination="{destination}"')
    exec(script, names := {"__name__": "__main__"})
    return names


def change(sandbox, *requests):
    for request in requests:
        method, path = request.split()
        sandbox.call(method, f"/forum/{path}", {"text": "New"})


def rows(pipeline, sql):
    with pipeline.sql_client() as client:
        return [tuple(row) for row in client.execute_sql(sql)]


def assert_mirrors(sandbox, pipeline):
    forum = sandbox.call("GET", "/forum/export")
    assert rows(pipeline, "SELECT id FROM topics ORDER BY id") == [
        (topic["id"],) for topic in forum["topics"]
    ]
    joined = """SELECT p.id, t.id, p.text FROM topics__posts AS p
        LEFT JOIN topics AS t ON t._dlt_id = p._dlt_parent_id ORDER BY p.id"""
    assert rows(pipeline, joined) == sorted(
        (post["id"], post["topic_id"], post["text"]) for post in forum["posts"]
    )


def test_the_recipe_is_right_after_deletes_and_a_kill(sandbox, destination, tmp_path, monkeypatch):
    assert_mirrors(sandbox, run_in_process(destination)["pipeline"])
    script = recipe("22").replace('destination="duckdb"', f'destination="{destination}"')
    monkeypatch.setattr("support.recipe", lambda number: script)
    change(sandbox, "DELETE posts/202", "DELETE posts/301", "DELETE topics/4")
    change(sandbox, "POST topics/1/posts", "POST topics/5/posts", "POST topics/5/vanish")
    killed = run_recipe("22", tmp_path, KILL_AFTER_THE_MERGE)
    assert killed.returncode == 9, killed.stderr

    change(sandbox, "POST topics/2/posts", "POST topics/7/posts", "POST topics/7/vanish")
    assert_mirrors(sandbox, run_in_process(destination)["pipeline"])


def test_the_recipe_mirrors_a_night_of_nothing_but_deletes(sandbox):
    """No post is loaded at all, and the old ones must still go."""
    names = run_in_process()
    change(sandbox, "DELETE topics/20", "DELETE posts/301", "DELETE posts/1201")
    change(sandbox, "POST topics/12/vanish")
    sandbox.take_requests()
    run_in_process()

    asked = {request["path"]: request["status"] for request in sandbox.take_requests()}
    assert asked == {
        "/forum/topics": 200,
        "/forum/topics/3/posts": 200,
        "/forum/topics/12/posts": 404,
    }
    assert_mirrors(sandbox, names["pipeline"])


def test_the_recipe_fails_on_a_bad_reply_and_then_catches_up(sandbox, monkeypatch):
    pipeline = run_in_process()["pipeline"]
    before = rows(pipeline, "SELECT * FROM topics__posts ORDER BY id")
    change(sandbox, "POST topics/2/posts")
    for fault, message in [
        ({"status": 404}, "404"),
        ({"status": 503}, "503"),
        ({"status": 200}, "'data'"),
        ({"status": 200, "body": {"data": [], "more": "renamed"}}, "'next'"),
    ]:
        sandbox.set_faults({"path": "/forum/topics/2/", "times": None, **fault})
        with pytest.raises(Exception, match=message):
            run_in_process()
    sandbox.set_faults()
    with monkeypatch.context() as without, pytest.raises(Exception, match="erased"):
        without.delenv("SOURCES__API__ERASED")
        run_in_process()

    assert rows(pipeline, "SELECT * FROM topics__posts ORDER BY id") == before
    assert_mirrors(sandbox, run_in_process()["pipeline"])


def test_a_stamp_in_the_future_does_not_move_the_recipes_cursor(sandbox):
    topics = [{"id": 2, "updated_at": "2152-01-01T00:00:00Z", "deleted": False}]
    sandbox.set_faults({"status": 200, "body": {"data": topics, "next": None}})
    assert rows(run_in_process()["pipeline"], "SELECT id FROM topics") == [(2,)]
    assert len(rows(run_in_process()["pipeline"], "SELECT id FROM topics")) == 20


def test_the_recipes_requests_overlap_and_keep_their_pace(sandbox, monkeypatch):
    exec(recipe("22"), names := {"__name__": __name__})
    spans, get = [], names["requests"].get

    def slow_get(*arguments, **options):
        started = time.monotonic()
        time.sleep(0.3)
        spans.append((started, time.monotonic()))
        return get(*arguments, **options)

    monkeypatch.setattr(names["requests"], "get", slow_get)
    sandbox.set_faults({"above_per_second": 20, "status": 429, "times": None})
    assert len(list(names["source"]())) == 20
    assert [request["status"] for request in sandbox.take_requests()] == [200] * 25
    assert any(later[0] < earlier[1] for earlier, later in pairwise(sorted(spans)))

    monkeypatch.setattr(names["requests"], "get", get)
    sandbox.set_faults()
    started = time.monotonic()
    list(names["source"]())
    assert time.monotonic() - started > 24 / 15


def test_a_backfill_reads_only_its_range_and_leaves_the_cursor(sandbox):
    names = run_in_process()
    pipeline = names["pipeline"]
    change(sandbox, "PUT posts/601", "PUT posts/801")
    sandbox.take_requests()
    pipeline.run(names["source"](*(datetime(2025, 5, day, 9, tzinfo=UTC) for day in (5, 8))))
    assert len(sandbox.take_requests()) == 1 + 3
    assert compare(sandbox, pipeline, "topics__posts") == RIGHT | {"stale": [801]}

    sandbox.take_requests()
    run_in_process()
    assert sandbox.take_requests()[0]["params"] == {"since": "2025-05-20T08:00:00+00:00"}


def test_a_config_reads_only_its_range_with_end_param_or_row_order(sandbox, taught):
    days = {"initial_value": "2025-05-05T00:00:00Z", "end_value": "2025-05-08T00:00:00Z"}
    for setting, pages in [({}, 4), ({"end_param": "before"}, 1), ({"row_order": "asc"}, 1)]:
        topics = taught["forum_source"](**days, **setting).resources["topics"]
        assert [topic["id"] for topic in topics] == [5, 6, 7]
        assert len(sandbox.take_requests()) == pages


def test_a_config_ignores_only_the_404_of_a_vanished_topic(sandbox, taught):
    def posts():
        return list(taught["forum_source"](initial_value=taught["MAY"]).resources["posts"])

    change(sandbox, "POST topics/2/vanish")
    assert len(posts()) == 46
    sandbox.set_faults({"path": "/forum/topics/3/", "status": 404})
    with pytest.raises(Exception, match="404"):
        posts()


def test_the_other_two_cures_for_deleted_children(sandbox, taught):
    @dlt.transformer(data_from=taught["topics"], primary_key="id", write_disposition="merge")
    def posts(topic):
        for post in taught["with_posts"](topic)["posts"]:
            yield {**post, "topic_stamp": topic["updated_at"]}

    def nested_by_config():
        taught["rest_api_source"] = lambda config: config
        config = taught["forum_source"](initial_value=taught["MAY"])
        steps = [{"map": taught["with_posts_or_gone"]}]
        config["resources"] = [config["resources"][0] | {"processing_steps": steps}]
        return rest_api_source(config)

    rest_api_source = taught["rest_api_source"]
    flat, nested = (dlt.pipeline(name, destination="duckdb") for name in ("flat", "nested"))
    for prepare in (lambda: None, taught["delete_three_things"]):
        prepare()
        flat.run([taught["topics"], posts])
        nested.run(nested_by_config())

    assert compare(sandbox, nested, "topics__posts") == RIGHT
    assert compare(sandbox, flat, "posts")["left over"] == [202, 301, 401, 402]
    prose = "\n".join(cell.source for cell in lesson("22").cells)
    with flat.sql_client() as client:
        client.execute_sql(re.search(r"```sql\n(.*?)```", prose, re.DOTALL)[1])
    assert compare(sandbox, flat, "posts") == RIGHT


def test_an_erased_member_is_nowhere_and_stays_out(sandbox, destination, taught, monkeypatch):
    names = run_in_process(destination)
    pipeline = names["pipeline"]
    change(sandbox, "POST topics/2/posts")
    pipeline.extract(names["source"]())  # a pending package
    places = places_holding(WREN.upper(), pipeline)
    assert places[:2] == [
        "table forum_data.topics__posts",
        "table forum_data_staging.topics__posts",
    ]
    assert [(p.split("/")[1], Path(p).suffix) for p in places[2:]] == [
        ("loaded", ".parquet"),
        ("extracted", ".gz"),
    ]

    monkeypatch.setenv("SOURCES__API__ERASED", '["3"]')
    taught["erase"](pipeline, 3)
    assert places_holding(WREN, pipeline) == []

    change(sandbox, "POST topics/2/posts")
    sandbox.take_requests()
    pipeline = run_in_process(destination)["pipeline"]
    assert len(sandbox.take_requests()) == 3, "the cursor came back from the database"
    assert places_holding(WREN, pipeline) == []
    hers = [p["id"] for p in sandbox.call("GET", "/forum/export")["posts"] if p["email"] == WREN]
    assert compare(sandbox, pipeline, "topics__posts") == RIGHT | {"missing": hers}


def test_the_search_finds_any_spelling_in_any_table():
    pipeline = dlt.pipeline("search", destination="duckdb")
    with pipeline.sql_client() as client:
        client.execute_sql('CREATE TABLE main."odd ""name" AS SELECT 1, %s AS "a b"', "Zoë O'Hara")
    spellings = {"a.gz": "(E'Zoë O''Hara')", "b.gz": r'"Zo\u00eb O' + "'Hara", "c.gz": "Zoe"}
    for name, text in spellings.items():
        Path(pipeline.working_dir, name).write_bytes(gzip.compress(text.encode()))
    found = places_holding("zoë o'hara", pipeline)
    assert found == ['table main.odd "name', "file a.gz", "file b.gz"]


def test_a_deleted_row_stays_in_a_duckdb_file_but_not_in_its_copy():
    with duckdb.connect("old.duckdb") as connection:
        connection.execute("CREATE TABLE posts AS FROM (VALUES (?), ('ash')) AS t(email)", [WREN])
        connection.execute("CHECKPOINT; DELETE FROM posts WHERE email <> 'ash'; CHECKPOINT")
        connection.execute("ATTACH 'new.duckdb'; COPY FROM DATABASE old TO new")
    assert WREN.encode() in Path("old.duckdb").read_bytes()
    assert WREN.encode() not in Path("new.duckdb").read_bytes()
    assert query("new.duckdb", "FROM posts") == [("ash",)]


def test_the_recipe_is_the_starters_source(sandbox, tmp_path, monkeypatch):
    project = tmp_path / "project"
    create(project)
    (project / "source.py").write_text(recipe("22"), encoding="utf-8")
    (project / ".dlt/secrets.toml").write_text("[sources.api]\nerased = [3]\n", encoding="utf-8")
    monkeypatch.delenv("SOURCES__API__ERASED")

    def run(*arguments):
        command = [sys.executable, project / "pipeline.py", *arguments]
        result = subprocess.run(command, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        return result.stdout

    assert "'topics': 3" in run("--start", "2025-05-05", "--end", "2025-05-08")
    assert "'topics': 20" in run()
    database = dlt.destinations.duckdb(str(project / "dev.duckdb"))
    pipeline = dlt.pipeline("forum", str(project / ".state/dev"), destination=database)
    assert places_holding("ash@example.com", pipeline) == ["table forum_data.topics__posts"]
    assert places_holding(WREN, pipeline) == []
