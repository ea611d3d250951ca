"""Lesson 18: `fast` loads what `default` loads or says why not, and the benchmark's interface."""

import json
import random
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import dlt
import duckdb
import pytest
import requests

from helpers.errors import CourseError, causes
from helpers.paths import COURSE, NOTEBOOKS
from support import definitions, lesson, run_lesson, shared

stopwatch = SimpleNamespace(**runpy.run_path(NOTEBOOKS / "lesson_files/performance/stopwatch.py"))
FUNCTIONS = """read_pages default parse fitted first_values learn arrow_pages flat_fields split
read_ahead fast rate_limited"""


@pytest.fixture
def recipes():
    """The lesson's own imports and functions."""
    set_up = next(cell.source for cell in lesson("18").cells if "start_lesson(" in cell.source)
    source = set_up.split("from helpers")[0] + definitions("18", *FUNCTIONS.split())
    lines = [line for line in source.splitlines() if not line.startswith("watch.")]
    namespace = {"__name__": __name__}
    exec("\n".join(lines), namespace)
    return namespace


@pytest.fixture
def load(recipes, tmp_path):
    """Loads bytes with a recipe. `fast` can be given small pages, to meet each case at a seam."""
    read_pages = recipes["read_pages"]

    def load(recipe, content, rows=10**6, page_size=None):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        (folder / "input").write_bytes(content)
        database = str(folder / "books.duckdb")
        destination = dlt.destinations.duckdb(database)
        pipeline = dlt.pipeline(recipe, str(folder), destination=destination, dataset_name="data")
        if page_size:
            recipes["read_pages"] = lambda path, rows, **_: read_pages(path, rows, page_size)
        try:
            recipes[recipe](pipeline, folder / "input", rows)
        finally:
            recipes["read_pages"] = read_pages
        return database

    return load


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def contents(database):
    """Column types, and each record rebuilt from its tables. Independent of `fingerprints`."""
    listing = "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE table_name"
    with duckdb.connect(database, read_only=True) as connection:
        connection.execute("SET timezone = 'UTC'")
        columns = connection.execute(f"{listing} LIKE 'books%'").fetchall()
        rows = [
            (table, row)
            for table in sorted({table for table, _, _ in columns})
            for row in connection.sql(f'FROM data."{table}"').to_arrow_table().to_pylist()
        ]
    by_id = {
        row["_dlt_id"]: {name: value for name, value in row.items() if name[:4] != "_dlt"}
        for _, row in rows
    }
    assert len(by_id) == len(rows), "row ids must be unique"
    for table, row in rows:
        if table != "books":
            by_id[row["_dlt_parent_id"]][f"{table} {row['_dlt_list_idx']}"] = by_id[row["_dlt_id"]]
    books = [by_id[row["_dlt_id"]] for table, row in rows if table == "books"]
    kinds = {(table, name, name[:4] == "_dlt" or kind) for table, name, kind in columns}
    return kinds, sorted(json.dumps(book, sort_keys=True, default=str) for book in books)


LONG_FIELD = b'"long": "%s"' % (b"x" * 10**6)
AWKWARD = [
    {"key": "a", "never": None, "no_items": [], "later": None, "price": 1.5, "day": "2024-01-01"},
    {},
    {"key": "", "price": 2, "day": "2024-01-01T10:00:00Z", "at": "2024-01-01T10:00:00+05:45"},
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


def test_fast_loads_awkward_records_as_default_does(load):
    lines = as_lines(AWKWARD).replace(b"\n", b"\r\n\r\n  \n")
    content = b"\xef\xbb\xbf" + lines.rstrip()
    expected = contents(load("default", content))
    assert len(expected[1]) == len(AWKWARD)
    assert ("books__last_list__deep", "er", "BIGINT") in expected[0]
    assert contents(load("fast", content)) == expected
    assert contents(load("fast", content, page_size=1)) == expected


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


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_fast_loads_random_records_as_default_does(load, seed):
    rng = random.Random(seed)
    record = random_object(rng, [f"field{number}" for number in range(10)])
    content = as_lines(record() for _ in range(40))
    fast = load("fast", content, page_size=len(content) // 3)
    assert contents(fast) == contents(load("default", content))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"x": 10}\n{"x": 10.5}', "10.5"),
        (b'{"x": [1]}\n{"x": [2.5]}', "2.5"),
        (b'{"x": 10}\n{"x": "ten"}', "/x"),
        (b'{"x": "ten"}\n{"x": 10}', "/x"),
        (b'{"x": 1}\n{"x": [1]}', "/x"),
        (b'{"x": {"y": 1}}\n{"x": true}', "/x"),
        (b'{"x": "2024-01-01T10:00:00Z"}\n{"x": "soon"}', "soon"),
        (b'{"x": 9223372036854775808}', "9223372036854775808"),
        (b'{"x": 1, "x": 2}', "twice"),
        pytest.param(b'{"x": 1}\n{"x": 10.5, %s}' % LONG_FIELD, "10.5", id="long, float"),
        pytest.param(b'{"x": ["a"]}\n{"x": "ab", %s}' % LONG_FIELD, "'ab'", id="long, text"),
        (b'{"x": 1} \n{"x": 2}{"x": 3}', "one record|unexpected content"),
        (b'{"userId": 1}\n{"user_id": 2}', "userId"),
        (b'{"a": {"b": 1}, "a__b": 2}', "a__b"),
        (b'{"_dlt_id": "mine"}', "_dlt_id"),
    ],
)
@pytest.mark.parametrize("page_size", [1, 10**6])
def test_fast_names_what_it_cannot_load(recipes, tmp_path, content, cause, page_size):
    (tmp_path / "input").write_bytes(content)
    read_pages = recipes["read_pages"]
    recipes["read_pages"] = lambda path, rows, **_: read_pages(path, rows, page_size)
    with pytest.raises(ValueError, match=cause):
        for records in recipes["arrow_pages"](tmp_path / "input", 10, {}):
            list(recipes["split"]("books", records, {}))


def test_a_refusal_on_a_later_page_loads_nothing(load, tmp_path):
    with pytest.raises(Exception) as raised:
        load("fast", b'{"x": 1}\n{"x": 1.5}\n', page_size=1)
    assert "does not fit" in str(causes(raised.value)[-1])
    with duckdb.connect(tmp_path / "0" / "books.duckdb") as connection:
        assert connection.execute("FROM duckdb_tables()").fetchall() == []


def test_fingerprints_notice_a_change_that_keeps_the_counts(load):
    database = load("fast", as_lines([{"key": "a", "by": ["x", "y"]}, {"key": "b", "by": ["z"]}]))
    seen = [stopwatch.fingerprints(database)]
    for change in [
        "UPDATE data.books SET key = upper(key)",
        "UPDATE data.books__by SET _dlt_list_idx = 1 - _dlt_list_idx WHERE value < 'z'",
        "UPDATE data.books__by SET _dlt_parent_id = (SELECT min(_dlt_id) FROM data.books)",
    ]:
        with duckdb.connect(database) as connection:
            connection.execute(change)
        assert (changed := stopwatch.fingerprints(database)) not in seen
        seen.append(changed)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read BOOKS_FILE"),
        (b"\n \n", "holds no records"),
        (b'{"a": 1}\n\n{"a": ', "Line 3 of"),
        (b"[1]\n", "Line 1 of"),
        ('{"a": "é"}'.encode("latin-1"), "Line 1 of"),
    ],
)
def test_a_bad_file_gets_a_short_message(tmp_path, content, message):
    if content is not None:
        (tmp_path / "books.jsonl").write_bytes(content)
    with pytest.raises(CourseError, match=message):
        stopwatch.count_records(tmp_path / "books.jsonl", 10)


def test_records_without_fields_are_still_rows(load):
    assert contents(load("fast", b"{}\n{}\n"))[1] == ["{}", "{}"]


def test_only_the_first_rows_are_read(load, tmp_path):
    content = b'{"a": 1}\n\n{"a": 2}\nnot JSON'
    (tmp_path / "books.jsonl").write_bytes(content)
    assert stopwatch.count_records(tmp_path / "books.jsonl", 2) == 2
    assert contents(load("fast", content, rows=2))[1] == ['{"a": 1}', '{"a": 2}']


@pytest.mark.parametrize(
    ("names", "rows", "message"),
    [("fast,quick", 1, "no recipe 'quick'"), (" ", 1, "no recipe"), ("fast", 0, "ROWS")],
)
def test_a_bad_parameter_gets_a_short_message(names, rows, message):
    with pytest.raises(CourseError, match=message):
        stopwatch.left_out(names, rows, ["fast"])


def test_the_limiter_prevents_the_429s_that_threads_would_get(recipes, sandbox):
    def statuses(fetch):
        sandbox.set_faults({"above_per_second": 4, "status": 429, "times": None})
        with ThreadPoolExecutor(12) as pool:
            return set(pool.map(fetch, range(12)))

    def fetch(_):
        return requests.get(f"{sandbox.url}/search.json", {"q": "moomin"}, timeout=30).status_code

    assert statuses(fetch) == {200, 429}
    assert statuses(recipes["rate_limited"](fetch, per_second=4)) == {200}


@pytest.mark.slow
def test_a_subset_of_recipes_on_real_books_fewer_than_rows(tmp_path):
    books = tmp_path / "real bücher.jsonl"
    script = [sys.executable, COURSE / "scripts" / "repeat_books.py"]
    subprocess.run([*script, shared("recordings/books.jsonl"), "3000", books], check=True)
    parameters = {"ROWS": 4000, "BOOKS_FILE": str(books), "RECIPES": "fast, tuned"}
    run = run_lesson("18", tmp_path / "home", parameters)

    assert "3,000 records to load" in run.text
    timings = json.loads((run.folder / "timings.json").read_text(encoding="utf-8"))
    assert {name: set(each) for name, each in timings.items()} == {
        "tuned": {"seconds", "peak_mb"},
        "fast": {"seconds", "peak_mb"},
    }
    assert not (run.folder / "default.duckdb").exists()
    records = [json.loads(line) for line in books.read_bytes().splitlines()]
    authors = [(b["key"], n, a) for b in records for n, a in enumerate(b.get("author_name", []))]
    sql = """
        SELECT b.key, a._dlt_list_idx, a.value FROM library.books AS b
        JOIN library.books__author_name AS a ON a._dlt_parent_id = b._dlt_id
        JOIN library._dlt_loads AS l ON l.load_id = b._dlt_load_id
    """
    for name in timings:
        assert sorted(run.query(f"{name}.duckdb", sql)) == sorted(authors)


def test_fast_refuses_a_second_load_even_from_another_machine(recipes, tmp_path):
    (path := tmp_path / "books.jsonl").write_text('{"price": 10}\n')

    def pipeline_on(machine):
        database = dlt.destinations.duckdb(str(tmp_path / "once.duckdb"))
        return dlt.pipeline("once", str(tmp_path / machine), destination=database)

    recipes["fast"](first := pipeline_on("first"), path, 1)
    for pipeline in (first, pipeline_on("second")):
        with pytest.raises(ValueError, match="can only append"):
            recipes["fast"](pipeline, path, 1)
    assert len(first.dataset().table("books").df()) == 1
