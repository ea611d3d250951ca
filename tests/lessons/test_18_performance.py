"""Lesson 18: `fast` merges as dlt merges dicts, or says why not; and the lesson's equipment."""

import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

import dlt
import duckdb
import pytest
import requests
from dlt.pipeline.exceptions import PipelineStepFailed

import arrow_reader
from helpers.errors import CourseError
from helpers.paths import NOTEBOOKS
from performance import book_files, fingerprints, stopwatch
from performance.rate_limit import rate_limited
from scripts import benchmark, repeat_books
from support import query, recipe, run_lesson, run_recipe, server, shared


@pytest.fixture
def script():
    """The recipe's names, without its last lines run."""
    names = {"__name__": __name__}
    exec(recipe("18"), names)
    return names


@pytest.fixture
def new_pipeline(tmp_path):
    def new_pipeline(name="fast", machine="here"):
        database = dlt.destinations.duckdb(str(tmp_path / f"{name}.duckdb"))
        state = str(tmp_path / machine)
        return dlt.pipeline(name, state, destination=database, dataset_name="library")

    return new_pipeline


@pytest.fixture
def on_postgres(tmp_path):
    url, made = server("TEST_POSTGRES_URL"), []

    def new_pipeline(name):
        database, dataset = dlt.destinations.postgres(url), f"{name}_{token_hex(4)}"
        made.append(dlt.pipeline(name, str(tmp_path), destination=database, dataset_name=dataset))
        return made[-1]

    yield new_pipeline
    for pipeline in made:
        with pipeline.sql_client() as database:
            for schema in (pipeline.dataset_name, f"{pipeline.dataset_name}_staging"):
                database.execute_sql(f"DROP SCHEMA IF EXISTS {schema} CASCADE")


@pytest.fixture
def fast(script, tmp_path, monkeypatch):
    """Merges records or bytes. Small pages put the seams between records."""

    def fast(pipeline, records, page_bytes=arrow_reader.PAGE_BYTES, key="key"):
        monkeypatch.setattr(arrow_reader, "PAGE_BYTES", page_bytes)
        (tmp_path / "input").write_bytes(records if type(records) is bytes else as_lines(records))
        script["fast"](pipeline, tmp_path / "input", key)
        return pipeline

    return fast


def with_dicts(pipeline, records):
    numbered = [record | {"_dlt_line": number} for number, record in enumerate(records)]
    hints = {"_dlt_line": {"dedup_sort": "desc"}}
    merge = {"write_disposition": "merge", "primary_key": "key", "columns": hints}
    pipeline.run(numbered, table_name="books", **merge)
    return pipeline


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def contents(pipeline):
    """The columns' types, and each record rebuilt from its tables. An orphan is a KeyError."""
    listing = """SELECT table_name, column_name, data_type FROM information_schema.columns
        WHERE table_schema = %s AND starts_with(table_name, 'books')"""
    rows = []
    with pipeline.sql_client() as database:
        columns = database.execute_sql(listing, pipeline.dataset_name)
        for table in sorted({table for table, _, _ in columns}):
            with database.execute_query(f'SELECT * FROM "{table}"') as cursor:
                names = [column[0] for column in cursor.description]
                rows += [(table, dict(zip(names, row, strict=True))) for row in cursor.fetchall()]
    by_id = {
        row["_dlt_id"]: {
            name: value.astimezone(UTC).isoformat() if isinstance(value, datetime) else value
            for name, value in row.items()
            if not name.startswith("_dlt") and value is not None
        }
        for _, row in rows
    }
    assert len(by_id) == len(rows), "row ids must be unique"
    for table, row in rows:
        if table != "books":
            parent, place = by_id[row["_dlt_parent_id"]], f"{table} {row['_dlt_list_idx']}"
            assert place not in parent, "a child row is there twice"
            parent[place] = by_id[row["_dlt_id"]]
    books = {row["key"]: by_id[row["_dlt_id"]] for table, row in rows if table == "books"}
    assert len(books) == sum(table == "books" for table, _ in rows), "a key is there twice"
    return {tuple(column) for column in columns if not column[1].startswith("_dlt")}, books


AWKWARD = [
    {"never": None, "no_items": [], "later": None, "price": 1.5, "day": "2024-01-01"},
    {},
    {
        "": 1,
        "a.b": 2,
        "x__y": 3,
        "price": 2,
        "day": "2024-01-01T10:00:00Z",
        "at": "2024-01-01T10:00:00+05:45",
    },
    {"at": "2024-02-29 23:59:59.123456", "cover": {"size": {"W": 1}, "tags": ["x"]}, "o": {}},
    {"at": "2024-03-01", "cover": None, "nulls": [None, None], "gaps": [None, "a", None]},
    {"cast": [{"name": "Zoë", "roles": ["x", "y"]}, None, {}], "grid": [[1, 2], [], None, [3]]},
    {
        "title": "'; -- \\ \" \n \t \u2028 世界 😀",
        "n": 2**63 - 1,
        "camelCase": True,
        "_id": "00123",
    },
    {"title": "long " * 500_000, "n": -(2**63), "times": ["2024-01-01T00:00:00Z"], "1st": "NA"},
    {"later": 7, "no_items": [], "last": "field", "last_list": [{"deep": [{"er": 1}]}]},
]


def test_awkward_records_load_as_dicts_do(fast, new_pipeline):
    records = [{"key": number, **record} for number, record in enumerate(AWKWARD)]
    expected = contents(with_dicts(new_pipeline("dicts"), records))
    assert len(expected[1]) == len(AWKWARD)
    assert ("books__last_list__deep", "er", "BIGINT") in expected[0]
    untidy = b"\xef\xbb\xbf" + as_lines(records).replace(b"\n", b"\r\n\r\n  \n")
    assert contents(fast(new_pipeline("whole"), untidy.rstrip())) == expected
    assert contents(fast(new_pipeline("paged"), untidy, page_bytes=1)) == expected


def random_shape(rng, depth=0):
    """A function that makes values of one random type."""
    kind = rng.choice(["int", "float", "bool", "text", "time", *["list", "object"] * (depth < 3)])
    if kind == "list":
        item = random_shape(rng, depth + 1)
        return lambda: [item() if rng.random() < 0.9 else None for _ in range(rng.randrange(4))]
    if kind == "object":
        return random_object(rng, rng.sample(["a", "userId", "_x", "B c", "value"], 3), depth + 1)
    return {
        "int": lambda: rng.randrange(-(2**63), 2**63),
        "float": lambda: rng.randrange(-(10**6), 10**6) / 64,
        "bool": lambda: rng.random() < 0.5,
        "text": lambda: rng.choice(["", "12", "2024-01-01", "2024", "null", "é\n'", "10:30"]),
        "time": lambda: f"2024-05-0{rng.randrange(1, 9)}T12:30:00{rng.choice(['', 'Z', '-03:30'])}",
    }[kind]


def random_object(rng, names, depth=0):
    fields = {name: (random_shape(rng, depth), rng.choice([0.05, 0.5, 1])) for name in names}
    return lambda: {
        name: make() if rng.random() < 0.85 else None
        for name, (make, share) in rng.sample(list(fields.items()), len(fields))
        if rng.random() < share
    }


def check_random_nights(fast, new_pipeline, seed):
    """Few keys, so that they come twice. Each night lacks some fields that others have."""
    rng = random.Random(seed)
    fields = random_object(rng, [f"field{number}" for number in range(6)])
    member = random_object(rng, ["a", "b", "c"], depth=1)

    def record():
        return fields() | {"cast": [member() for _ in range(rng.randrange(4))]}

    ours, theirs = new_pipeline("fast"), new_pipeline("dicts")
    for size in (6, 30, 10):
        absent = {f"field{rng.randrange(6)}", "cast" if size == 10 else f"field{rng.randrange(6)}"}
        records = [
            {"key": rng.randrange(15), **{k: v for k, v in record().items() if k not in absent}}
            for _ in range(size)
        ]
        fast(ours, records, page_bytes=len(as_lines(records)) // rng.choice([1, 3]))
        assert contents(ours) == contents(with_dicts(theirs, records))


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(n, marks=pytest.mark.slow) for n in (3, 4))])
def test_random_nights_merge_as_dicts_do(fast, new_pipeline, seed):
    check_random_nights(fast, new_pipeline, seed)


def test_random_nights_merge_as_dicts_do_on_postgres(fast, on_postgres):
    check_random_nights(fast, on_postgres, seed=5)


def test_awkward_values_survive_postgres(fast, on_postgres):
    long = "a_name_that_postgres_has_to_shorten_" * 2
    values = {"empty": "", "n": 2**63 - 1, "at": "2024-01-01T10:00:00.123456+05:45", "x": 0.1}
    nights = [[{"key": 1, **values, long: [{long: price}]}] for price in (1.5, 2)]
    ours, theirs = on_postgres("fast"), on_postgres("dicts")
    for records in nights:
        assert contents(fast(ours, records)) == contents(with_dicts(theirs, records))


def test_the_later_line_wins_and_a_list_vanishes_even_from_another_machine(fast, new_pipeline):
    fast(new_pipeline(), [{"key": "a", "by": ["x", "y"]}, {"key": "b", "by": ["z"]}])
    twice = [{"key": "a", "n": 2}, {"key": "a", "n": 1}]
    elsewhere = fast(new_pipeline(machine="elsewhere"), twice, page_bytes=1)
    expected = {"a": {"key": "a", "n": 1}, "b": {"key": "b", "books__by 0": {"value": "z"}}}
    assert contents(elsewhere)[1] == expected
    assert contents(fast(elsewhere, b"\n"))[1] == expected


@pytest.mark.parametrize(("doubles", "page_bytes"), [([], 10**6), (["books.x"], 1)])
def test_fractions_that_follow_a_whole_number(fast, script, new_pipeline, doubles, page_bytes):
    script["DOUBLES"] = doubles
    records = [{"key": key, "x": x} for key, x in enumerate([10, 10.5, 11.5])]
    pipeline = fast(fast(new_pipeline(), records, page_bytes), [{"key": 3, "x": 8}])
    assert sum(book["x"] for book in contents(pipeline)[1].values()) == 40


LONG_FIELD = f'"long": "{"x" * 1_100_000}"'


@pytest.mark.parametrize(
    ("fields", "page_bytes", "cause"),
    [
        (['"x": 10', '"x": 10.5'], 1, "`x` in table `books`"),
        (['"x": [1]', '"x": [2.5]'], 1, "`value` in table `books__x`"),
        (['"x": "01067"', '"x": 10115'], 1, "`x` in table `books`"),
        (['"x": 10', '"x": "ten"'], 10**6, "/x"),
        (['"x": 1', '"x": [1]'], 10**6, "/x"),
        (['"x": "2024-01-01T10:00:00Z"', '"x": "soon"'], 1, "books.x.*soon"),
        (['"x": "2024-01-01T10:00:00.123456789Z"'], 1, "books.x"),
        (['"x": 9223372036854775808'], 1, "books.x|'x'"),
        (['"x": [99999999999999999999]'], 1, "books__x.value|'x'"),
        (['"x": 9007199254740993', '"x": 0.5'], 10**6, "books.x"),
        (['"x": 0.5', '"x": 9007199254740993'], 10**6, "books.x"),
        (['"x": 1, "x": 2'], 1, "/x.*twice"),
        (['"userId": [1], "user_id": 2'], 1, "books.user_id"),
        (['"_dlt_id": "mine"'], 1, "books._dlt_id"),
        (['"x": 1', '"x": '], 1, 'line that starts b.{"key": 1'),
        (['"x": ["a"]', f'"x": "ab", {LONG_FIELD}'], 10**6, "/x|'x'"),
        (['"x": 1', f'"x": "one", {LONG_FIELD}'], 10**6, "/x|'x'"),
    ],
)
def test_a_refusal_names_its_cause(fast, new_pipeline, tmp_path, fields, page_bytes, cause):
    lines = "".join(f'{{"key": {key}, {text}}}\n' for key, text in enumerate(fields))
    with pytest.raises(PipelineStepFailed, match=cause):
        fast(new_pipeline(), lines.encode(), page_bytes)
    assert query(tmp_path / "fast.duckdb", "FROM duckdb_tables()") == []


def test_a_refused_night_changes_nothing_and_the_next_one_loads(fast, new_pipeline):
    before = contents(pipeline := fast(new_pipeline(), [{"key": 1, "x": 10, "by": ["a"]}]))
    for record, cause in [
        ({"key": 2, "x": 10.5}, "`x` in table `books`"),
        ({"key": None}, "has no 'key'"),
        ({"x": 1}, "has no 'key'"),
    ]:
        with pytest.raises(PipelineStepFailed, match=cause):
            fast(pipeline, [{"key": 1, "new": ["b"]}, record], page_bytes=1)
    assert contents(pipeline) == before
    assert contents(fast(pipeline, [{"key": 1, "x": 11}]))[1] == {1: {"key": 1, "x": 11}}


def test_the_reader_is_at_most_one_page_ahead(tmp_path, monkeypatch):
    monkeypatch.setattr(arrow_reader, "PAGE_BYTES", 1)
    (path := tmp_path / "input").write_bytes(b'{"key": 1}\n' * 10)
    texts, read_json = [], arrow_reader.read_json

    def noting(text, *options):
        texts.append(text)
        return read_json(text, *options)

    monkeypatch.setattr(arrow_reader, "read_json", noting)
    pages = arrow_reader.read_pages(path, "key")
    assert len(next(pages)) == 1
    pages.close()
    assert len({text.address for text in texts}) == 2


KILL = """
import os
from dlt.destinations.impl.duckdb.sql_client import DuckDbSqlClient

def execute_sql(client, sql, *values, run=DuckDbSqlClient.execute_sql):
    rows = run(client, sql, *values)
    if os.environ["LAST_STATEMENT"] in sql:
        os._exit(9)
    return rows

DuckDbSqlClient.execute_sql = execute_sql
"""


@pytest.mark.parametrize(
    "last_statement",
    [
        'INSERT INTO "library"."books__by"',
        'INSERT INTO "library"."_dlt_loads"',
        pytest.param('INSERT INTO "library"."books"', marks=pytest.mark.slow),
        pytest.param("AS c WHERE NOT EXISTS", marks=pytest.mark.slow),
    ],
)
def test_the_script_is_right_after_a_kill_and_a_rerun(fast, tmp_path, last_statement):
    def nightly():
        database = dlt.destinations.duckdb(str(tmp_path / "nightly.duckdb"))
        state = str(tmp_path / "dlt_state" / "pipelines")
        return dlt.pipeline("nightly", state, destination=database, dataset_name="library")

    fast(nightly(), [{"key": "a", "by": ["x", "y"], "tags": ["t"]}, {"key": "b", "by": ["z"]}])
    tonight = [{"key": "a", "by": ["w"]}, {"key": "c", "late": [1]}]
    (tmp_path / "tonight.jsonl").write_bytes(as_lines(tonight))
    env = {
        "LAST_STATEMENT": last_statement,
        "PYTHONPATH": str(NOTEBOOKS / "lesson_files"),
        "DESTINATION__DUCKDB__CREDENTIALS": str(tmp_path / "nightly.duckdb"),
    }
    killed = run_recipe("18", tmp_path, KILL, **env)
    assert killed.returncode == 9, killed.stderr
    half_done = "SELECT 1 FROM duckdb_tables() WHERE table_name = 'books__late'"
    assert query(tmp_path / "nightly.duckdb", half_done), "The killed run loaded another file"
    assert contents(fast(nightly(), tonight))[1] == {
        "a": {"key": "a", "books__by 0": {"value": "w"}},
        "b": {"key": "b", "books__by 0": {"value": "z"}},
        "c": {"key": "c", "books__late 0": {"value": 1}},
    }


def test_fingerprints_notice_a_change_that_keeps_the_counts(
    fast, new_pipeline, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    fast(new_pipeline(), [{"key": "a", "by": ["x", "y"]}, {"key": "b", "by": ["z"]}])
    with pytest.raises(CourseError, match="holds 2 records, but the files have 3"):
        fingerprints.compare(["fast"], books=3)
    for change, message in [
        ("UPDATE books SET key = upper(key)", "books differs"),
        ("ALTER TABLE books ADD extra INT", "extra INTEGER"),
        ("UPDATE books__by SET _dlt_list_idx = 1 - _dlt_list_idx WHERE value < 'z'", "books__by"),
        ("UPDATE books__by SET _dlt_parent_id = (SELECT min(_dlt_id) FROM books)", "books__by"),
    ]:
        Path("changed.duckdb").write_bytes(Path("fast.duckdb").read_bytes())
        with duckdb.connect("changed.duckdb") as connection:
            connection.execute(f"USE library; {change}")
        with pytest.raises(CourseError, match=message):
            fingerprints.compare(["fast", "changed"], books=2)


@pytest.fixture
def prepare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def prepare(books, merge=b"", rows=10, key="key"):
        for name, content in {"books": books, "changes": merge}.items():
            if content is not None:
                (tmp_path / name).write_bytes(content)
        merge_file = "" if merge == b"" else str(tmp_path / "changes")
        files = book_files.prepare(str(tmp_path / "books"), merge_file, rows, key)
        return files, [list(map(json.loads, p.read_bytes().splitlines())) for p in files.paths]

    return prepare


GOOD = b'{"key": 1}\n'


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([None], "Cannot read BOOKS_FILE"),
        ([GOOD, None], "Cannot read MERGE_FILE"),
        ([b""], "books holds no records"),
        ([GOOD, b"\xef\xbb\xbf\n \n"], "changes holds no records"),
        ([GOOD + b'\n{"key": '], "Line 3 of books is not"),
        ([GOOD, b"[1]\n"], "Line 1 of changes is not"),
        (['{"key": "é"}'.encode("latin-1")], "Line 1 of books is not a UTF-8"),
        ([GOOD, GOOD + b'{"key": null}'], "Line 2 of changes has no 'key'"),
        ([GOOD, GOOD, 10, "id"], "Line 1 of books has no 'id'"),
        ([GOOD, GOOD, 0], "ROWS"),
        ([GOOD, GOOD, 10, ""], "KEY"),
    ],
)
def test_a_bad_file_or_setting_gets_a_short_message(prepare, arguments, message):
    with pytest.raises(CourseError, match=message):
        prepare(*arguments)


def test_an_untidy_file_gives_its_first_rows_and_the_whole_merge_file(prepare):
    books = b'\xef\xbb\xbf{"id": 1}\r\n\r\n {"id": 2}\nnot JSON'
    files, records = prepare(books, as_lines({"id": n} for n in (2, 3, 3)), rows=2, key="id")
    assert records == [[{"id": 1}, {"id": 2}], [{"id": 2}, {"id": 3}, {"id": 3}]]
    assert (files.key, files.distinct) == ("id", 3)


@pytest.mark.parametrize("records", [[{"a": 1}, {}], [{"key": 1}, {"key": 1}]])
def test_without_a_merge_every_record_loads_whatever_its_key(prepare, records):
    files, [written] = prepare(as_lines(records))
    assert [record.pop(files.key) for record in written] == [1, 2]
    assert written == records


@pytest.mark.parametrize("names", ["fast,quick", " "])
def test_an_unknown_recipe_gets_a_short_message(names):
    with pytest.raises(CourseError, match="no recipe"):
        stopwatch.left_out(names)


def test_the_limiter_prevents_the_429s_that_threads_would_get(sandbox):
    def statuses(fetch):
        sandbox.set_faults({"above_per_second": 4, "status": 429, "times": None})
        with ThreadPoolExecutor(12) as pool:
            return set(pool.map(fetch, range(12)))

    def fetch(_):
        return requests.get(f"{sandbox.url}/search.json", {"q": "moomin"}, timeout=30).status_code

    assert statuses(fetch) == {200, 429}
    assert statuses(rate_limited(fetch, per_second=4)) == {200}


@pytest.mark.slow
def test_two_recipes_merge_real_books(tmp_path):
    books, changes = (
        tmp_path / "real bücher.jsonl",
        shared("recordings/books-three-days-later.jsonl"),
    )
    books.write_bytes(shared("recordings/books.jsonl").read_bytes())
    parameters = {"BOOKS_FILE": str(books), "MERGE_FILE": str(changes), "RECIPES": "fast, tuned"}
    run = run_lesson("18", tmp_path / "home", parameters)

    assert "2,945 records to load, then 400 to merge, of which 398 are updates" in run.text
    timings = json.loads((run.folder / "timings.json").read_text(encoding="utf-8"))
    figures = {"seconds", "merge_seconds", "peak_mb"}
    assert {name: set(each) for name, each in timings.items()} == {
        "tuned": figures,
        "fast": figures,
    }
    assert not (run.folder / "default.duckdb").exists()
    lines = [line for path in (books, changes) for line in path.read_bytes().splitlines()]
    latest = {book["key"]: book.get("author_name", []) for book in map(json.loads, lines)}
    authors = [(key, *each) for key, names in latest.items() for each in enumerate(names)]
    sql = """
        SELECT b.key, a._dlt_list_idx, a.value FROM library.books AS b
        JOIN library.books__author_name AS a ON a._dlt_parent_id = b._dlt_id
        JOIN library._dlt_loads AS l ON l.load_id = b._dlt_load_id
    """
    for name in timings:
        assert sorted(run.query(f"{name}.duckdb", sql)) == sorted(authors)


def test_the_repeated_merge_file_is_half_updates(tmp_path, monkeypatch):
    (recording := tmp_path / "recording").write_bytes(as_lines([{"key": "a"}, {"key": "b"}]))
    for name, options in {"first": [], "merge": ["--merge"]}.items():
        monkeypatch.setattr(sys, "argv", ["", str(recording), "4", str(tmp_path / name), *options])
        repeat_books.main()
    first, merge = (
        [json.loads(line)["key"] for line in (tmp_path / name).read_bytes().splitlines()]
        for name in ("first", "merge")
    )
    assert (first, merge) == (["a-1", "b-2", "a-3", "b-4"], ["a-3", "b-4", "a-5", "b-6"])


def test_the_benchmark_finds_the_lessons_recipes(new_pipeline, tmp_path):
    exec(benchmark.lesson_code(), names := {"__name__": __name__})
    (path := tmp_path / "orders").write_bytes(as_lines(benchmark.orders(20, night=0)))
    ours, theirs = new_pipeline("fast"), new_pipeline("dicts")
    names["fast"](ours, path, "key")
    theirs.run(names["merging"](names["dict_pages"](path), "key"))
    assert contents(ours) == contents(theirs)
    assert callable(names["tuned"])
