"""Lessons 02, 03 and 06 on real recordings, on sparse results and against faulty servers."""

import json
import re
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

import dlt
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from book_search import load_books, require_matches
from dlt_course.notebooks import find_lessons
from helpers.cells import read_cells
from helpers.dlt_settings import forget_active_pipeline
from helpers.errors import CourseError
from support import error_of, kernel, output_text, query, recipe, run_lesson, run_recipe, shared

BOOKS = {
    "02": ("library.duckdb", "library_data.books"),
    "03": ("ol_demo.duckdb", "ol_data.books"),
    "06": ("catalogue.duckdb", "book_data.books"),
}
FORECAST = """
    SELECT latitude, longitude, time_utc, celsius, fahrenheit
    FROM weather_data.temperatures ORDER BY time_utc
"""
each_lesson = pytest.mark.parametrize("number", BOOKS)
each_recipe = pytest.mark.parametrize("number", ["02", "03"])


def bare_works(count):
    """Invented works with only the six fields that Open Library always sends."""
    return [
        {
            "key": f"/works/OL{n:04}W",
            "title": f"Harry Potter, part {n}",
            "edition_count": n % 5,
            "ebook_access": "no_ebook",
            "has_fulltext": False,
            "public_scan_b": False,
        }
        for n in range(count)
    ]


def forecast_of(temperatures):
    """An invented reply for Tokyo, from local midnight on 1 January 2024."""
    start = datetime(2024, 1, 1, tzinfo=UTC)
    labels = [f"{start + timedelta(hours=n):%Y-%m-%dT%H:%M}" for n in range(len(temperatures))]
    hourly = {"time": labels, "temperature_2m": temperatures}
    return {"latitude": 35.7, "longitude": 139.6875, "utc_offset_seconds": 32400, "hourly": hourly}


class Service(BaseHTTPRequestHandler):
    """Only the real services' two paths. The server's `spoilt` changes pages by their number."""

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        params = dict(parse_qsl(url.query))
        server.requests.append({**params, "agent": self.headers["User-Agent"]})
        reply = server.forecast if url.path == "/v1/forecast" else (404, "")
        if url.path == "/search.json":
            server.edits.get(len(server.requests), lambda _: None)(server.works)
            size = min(int(params.get("limit", 100)), server.cap)
            docs = server.works[int(params.get("offset", 0)) :][:size]
            reply = {"numFound": len(server.works), "docs": docs}
            reply = server.spoilt.get(len(server.requests), lambda page: page)(reply)
        status, body = reply if isinstance(reply, tuple) else (200, json.dumps(reply))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving_books():
    with ThreadingHTTPServer(("127.0.0.1", 0), Service) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.works, server.cap, server.edits, server.spoilt = bare_works(25), 10, {}, {}
        server.forecast, server.requests = forecast_of([20.5] * 168), []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def service():
    with serving_books() as server:
        yield server


@pytest.fixture
def load(service, tmp_path, monkeypatch):
    """Run 02's or 03's recipe, or 06's loader, in this process. Returns the seconds it waited."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path / "dlt_state"))
    monkeypatch.setenv("BOOKS_URL", service.url)
    monkeypatch.delenv("PAUSE_SECONDS", raising=False)

    def load(number, search="harry potter"):
        monkeypatch.setenv("BOOKS_QUERY", search)
        with mock.patch("time.sleep") as sleep:
            if number == "06":
                library = dlt.pipeline("library", destination="duckdb", dataset_name="library_data")
                load_books(library, service.url, search, pause_seconds=1)
            else:
                exec(recipe(number), {"__name__": __name__})
        return sleep.call_args_list.count(mock.call(1))

    yield load
    forget_active_pipeline()


def keys_of(works):
    return sorted(work["key"] for work in works)


def keys_in(folder, database="library.duckdb", table="library_data.books"):
    return [key for (key,) in query(folder / database, f"SELECT key FROM {table} ORDER BY key")]


def assert_calm(run):
    outputs = [output for cell in run.notebook.cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]


# Whole lessons


@each_lesson
def test_the_recording(number, tmp_path):
    recording = shared("recordings/books.jsonl")
    works = [json.loads(line) for line in recording.read_bytes().splitlines()]
    run = run_lesson(number, tmp_path, env={"COURSE_BOOKS_FILE": str(recording)})

    database, table = BOOKS[number]
    assert len(works) == 2945
    assert keys_in(run.folder, database, table) == keys_of(works)
    credits = sum(len(work.get("author_name", [])) for work in works)
    assert run.query(database, f"SELECT count(*) FROM {table}__author_name") == [(credits,)]
    assert_calm(run)
    if number == "02":  # the stock paginator gets 100 of every 500
        assert "Received 600 of 2,945 books" in run.text
    if number == "06":
        editions = sum(work["edition_count"] for work in works)
        undated = sum("first_publish_year" not in work for work in works)
        assert re.search(rf"\b2945 +{2945 - 211} +{editions}\b", run.text)
        assert re.search(r"J\. K\. Rowling +227\n.*\(no author given\) +211", run.text)
        assert f"Not shown: {undated} without a year" in run.text
        assert "The same answer: True" in run.text


@each_lesson
def test_a_few_bare_works_in_capped_pages_and_no_temperatures(number, service, tmp_path):
    service.works, service.cap, service.forecast = bare_works(3), 2, forecast_of([None] * 168)
    run = run_lesson(number, tmp_path, env={"COURSE_API_URL": service.url})

    assert keys_in(run.folder, *BOOKS[number]) == keys_of(service.works)
    assert_calm(run)
    if number == "02":
        assert [row[3:] for row in run.query("tokyo.duckdb", FORECAST)] == [(None, None)] * 168
        assert "Warmest" not in run.text
    if number == "06":
        assert "Not shown: 3 without a year, and 0 earlier" in run.text
        assert "The same answer: True" in run.text


def test_06_an_edited_search_is_not_mixed_with_the_last(api_url, tmp_path):
    cells = read_cells(find_lessons(["06"])[0])
    (loading,) = [number for number, cell in enumerate(cells) if "dataset" in cell.binds]
    with kernel(tmp_path, {"COURSE_API_URL": api_url}) as run:
        for cell in cells[: loading + 1]:
            assert not error_of(run(cell.source.replace("harry potter", "frankenstein")))
        shown = output_text(run(cells[loading].source.replace("QUERY", "'moomin'")))
    assert re.search(r"\bbooks +7\n", shown)


# Trying a QUERY


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ("dune", "No books match QUERY = 'dune'. The invented books are about Harry Potter, "),
        ("it", "'it' was refused: Query too short, must be at least 3 characters (HTTP 422)."),
        ("the", "was refused: Query is too common; add another word (HTTP 422)."),
    ],
)
def test_a_query_that_finds_nothing_is_explained(search, message, api_url):
    with pytest.raises(CourseError, match=re.escape(message)):
        require_matches(api_url, search)


def test_every_search_that_the_advice_names_finds_books(api_url):
    with pytest.raises(CourseError) as failure:
        require_matches(api_url, "dune")
    searches = re.split(", | and ", re.search("about (.*), so", str(failure.value))[1])
    assert len(searches) == 5
    for search in searches:
        require_matches(api_url, search)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"numFound": 0, "docs": []}, "No books match QUERY = 1984. Try other words."),
        ((403, "<html><h1>No robots</h1></html>"), "was refused: Forbidden (HTTP 403)."),
        ((400, '{"message": "No such index."}'), "was refused: No such index (HTTP 400)."),
        ((200, "<html>Sign in to the Wi-Fi"), "but got: <html>Sign in to the Wi-Fi"),
        ([], "Expected a page of books"),
    ],
    ids=["no match", "a web page", "a message", "a web page as 200", "a list"],
)
def test_another_servers_answer_is_put_in_words(reply, message, service):
    service.spoilt = {1: lambda _: reply}
    with pytest.raises(CourseError, match=re.escape(message)):
        require_matches(service.url, 1984)


def test_each_set_up_tries_the_query_and_stops_in_one_line(api_url, tmp_path):
    with kernel(tmp_path, {"COURSE_API_URL": api_url}) as run:
        run("QUERY, LIVE = 'it', False")
        for path in find_lessons(list(BOOKS)):
            (line,) = run(read_cells(path)[2].source).outputs[-1].traceback
            assert line.startswith("CourseError: The search for QUERY = 'it' was refused: Query")


# The recipes as plain scripts

DIES_BEFORE_LOADING = "import dlt, os; dlt.Pipeline.load = lambda *_, **__: os._exit(9)"
SHORT_THEN_BUSY = {
    2: lambda page: {**page, "docs": page["docs"][:3]},
    3: lambda _: (429, '{"message": "Too Many Requests"}'),
}


@pytest.fixture
def run_script(number, service, tmp_path):
    settings = {"BOOKS_URL": service.url, "BOOKS_QUERY": "harry potter", "PAUSE_SECONDS": "0"}
    return lambda before="": run_recipe(number, tmp_path, before, **settings)


@each_recipe
def test_traps_13_and_32_capped_short_and_busy_pages_lose_nothing(run_script, service, tmp_path):
    service.spoilt = SHORT_THEN_BUSY
    job = run_script()

    assert job.returncode == 0, job.stderr
    assert keys_in(tmp_path) == keys_of(service.works)


@each_recipe
def test_trap_26_a_pending_package_does_not_take_the_place_of_the_new_books(
    number, load, run_script, service, tmp_path
):
    load(number)
    service.works = bare_works(26)
    died = run_script(DIES_BEFORE_LOADING)
    assert died.returncode == 9, died.stderr
    service.works = bare_works(27)
    job = run_script()

    assert job.returncode == 0, job.stderr
    assert job.stdout.startswith("27 books")
    assert keys_in(tmp_path) == keys_of(service.works)


@each_recipe
def test_trap_36_a_refused_book_loads_once_it_is_mended(
    number, load, run_script, service, tmp_path
):
    service.works[3]["key"] = None
    with pytest.raises(PipelineStepFailed) as failure:
        load(number)
    assert failure.value.pipeline.has_pending_data

    service.works = bare_works(25)
    job = run_script()
    assert job.returncode == 0, job.stderr
    assert keys_in(tmp_path) == keys_of(service.works)


@each_recipe
def test_the_pause_can_be_turned_off(number, load, monkeypatch):
    monkeypatch.setenv("PAUSE_SECONDS", "0")
    assert load(number) == 0


# Paging


def test_06s_loader_loses_nothing_to_capped_short_and_busy_pages(load, service, tmp_path):
    service.spoilt = SHORT_THEN_BUSY
    load("06")
    assert keys_in(tmp_path) == keys_of(service.works)


@each_lesson
def test_requests_are_polite_and_carry_the_query_as_typed(number, load, service):
    search = "{harry} & 'Zoë' }"
    seconds_waited = load(number, search)

    assert seconds_waited >= len(service.requests) - 1 >= 2
    for request in service.requests:
        assert (request["q"], request["sort"]) == (search, "key")
        assert request["agent"].startswith("dlt-course/")


BROKEN = {
    "empty": (lambda page: {**page, "docs": []}, "Received 10 distinct books of 25"),
    "repeated": (lambda page: {**page, "docs": bare_works(10)}, r"Received \d+ distinct books of"),
    "gives up": (lambda _: {"numFound": 0, "docs": []}, "Received 10 distinct books of"),
    "error as 200": (lambda _: {"error": "Try later"}, "'docs'|10 distinct books of 25|Try later"),
    "trap 32": (lambda _: (404, '{"numFound": 25, "docs": [{"key": "oops"}]}'), "404"),
    "cut off": (lambda page: (200, json.dumps(page)[:-2]), "Expecting ','|Expected a page"),
}


@each_lesson
@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_page_is_an_error_and_nothing_loads(number, fault, load, service, tmp_path):
    spoil, cause = BROKEN[fault]
    service.spoilt = {2: spoil, 3: spoil}
    with pytest.raises(CourseError if number == "06" else PipelineStepFailed, match=cause):
        load(number)

    assert not dlt.attach("library").has_pending_data
    assert not list(tmp_path.glob("dlt_state/pipelines/library/load/loaded/*"))


def first_deleted_and_last_added(count):
    def edit(works):
        works[:] = bare_works(len(works) + count)[count:]

    return edit


@pytest.mark.parametrize(("works", "cap", "deleted"), [(4, 2, 1), (100, 40, 10)])
def test_trap_33_02s_recipe_finds_the_books_that_move_up_a_page(
    works, cap, deleted, load, service, tmp_path
):
    service.works, service.cap = bare_works(works), cap
    service.edits = {2: first_deleted_and_last_added(deleted)}
    load("02")
    assert keys_in(tmp_path) == keys_of(bare_works(works + deleted))


def test_trap_33_02s_recipe_finishes_while_books_are_added(load, service, tmp_path):
    service.edits = {2: lambda works: works.insert(0, {"key": "/works/A"})}
    load("02")
    assert keys_in(tmp_path) == keys_of(bare_works(25))


def test_trap_33_03s_recipe_brings_a_hidden_book_with_its_next_run(load, service, tmp_path):
    service.works, service.cap = bare_works(4), 2
    service.edits = {2: first_deleted_and_last_added(1)}
    load("03")
    load("03")
    assert keys_in(tmp_path) == keys_of(bare_works(5))


# Forecasts


@pytest.fixture(scope="module")
def forecast_lesson(tmp_path_factory):
    """Runs lesson 02 from PLACE to its chart, in one kernel. Returns the text and the table."""
    cells, home = read_cells(find_lessons(["02"])[0]), tmp_path_factory.mktemp("forecasts")
    first, last = (
        next(number for number, cell in enumerate(cells) if name in cell.binds)
        for name in ("PLACE", "axes")
    )
    with serving_books() as service, kernel(home, {"COURSE_API_URL": service.url}) as run:

        def run_on(reply, place="(35.6895, 139.6917)"):
            service.forecast, text = reply, ""
            for cell in cells[first : last + 1]:
                ran = run(cell.source.replace("(35.6895, 139.6917)", place))
                if error_of(ran):
                    return error_of(ran), None
                text += output_text(ran)
            text += output_text(run("axes.get_title(), len(axes.lines[0].get_xdata())"))
            return text, query(home / "02_rest_sources" / "tokyo.duckdb", FORECAST)

        for cell in cells[:first]:
            assert not error_of(run(cell.source))
        yield run_on


def test_02_charts_the_place_that_it_names(forecast_lesson):
    text, _ = forecast_lesson(forecast_of([20.0] * 167 + [31.5]))
    assert "Warmest: 31.5 °C at 23:00 on 07 January" in text

    london = {"latitude": 51.5, "longitude": -0.125, "utc_offset_seconds": 0}
    text, rows = forecast_lesson(forecast_of([9.5] + [4.0] * 167) | london, "(51.5, -0.12)")
    assert "Warmest: 9.5 °C at 00:00 on 01 January" in text
    assert re.search(r"Forecast for 51\.5, -0\.1 .*, 168\)", text)
    assert {row[:2] for row in rows} == {(51.5, -0.125)}
    assert "Warning" not in text


@pytest.mark.parametrize(
    ("place", "first"),
    [("kathmandu", "2026-08-11T18:15+00:00"), ("new-york", "2025-09-30T00:00+00:00")],
)
def test_trap_20_02_keeps_a_recorded_forecasts_instants_and_place(place, first, forecast_lesson):
    reply = json.loads(shared(f"recordings/forecast-{place}.json").read_bytes())
    text, rows = forecast_lesson(reply)

    start, where = datetime.fromisoformat(first), (reply["latitude"], reply["longitude"])
    assert [row[:4] for row in rows] == [
        (*where, start + timedelta(hours=hour), celsius)
        for hour, celsius in enumerate(reply["hourly"]["temperature_2m"])
    ]
    assert f"this forecast is for another place, {where}" in text


def test_trap_20_02_keeps_whole_decimal_and_missing_temperatures(forecast_lesson):
    text, rows = forecast_lesson(forecast_of([None, 0, -40, 20.5]))

    assert rows[0][2] == datetime(2023, 12, 31, 15, tzinfo=UTC)
    assert [row[3:] for row in rows] == [(None, None), (0, 32), (-40, -40), (20.5, 68.9)]
    assert set(re.findall("Warning: (.*)", text)) == {"this forecast has only 4 hours, not a week."}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"error": True, "reason": "Overloaded"}, "Expected an hourly forecast.*Overloaded"),
        (forecast_of([]), "Expected an hourly forecast"),
        (
            forecast_of([]) | {"hourly": {"time": ["2024-01-01T00:00"], "temperature_2m": []}},
            "shorter",
        ),
    ],
    ids=["error as 200", "empty", "uneven lists"],
)
def test_02_refuses_a_broken_forecast(reply, cause, forecast_lesson):
    error, rows = forecast_lesson(reply)
    assert re.search(cause, error) and rows is None
