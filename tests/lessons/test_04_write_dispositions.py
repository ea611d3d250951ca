"""Lesson 04's recipe and solutions against their traps, and the claims of its prose."""

import csv
import io
from decimal import Decimal

import dlt
import pytest
import requests
from dlt.pipeline.exceptions import PipelineStepFailed

from dlt_course.notebooks import solution_code, tagged
from helpers.errors import CourseError
from helpers.paths import NOTEBOOKS
from support import lesson, query, run_recipe

HEADER = "place,latitude,longitude\n"
OSLO, LIMA = "Oslo,59.91,10.75\n", "Lima,-12.05,-77.04\n"
A_WHOLE_NUMBER_FIRST = """
from unittest import mock
from dlt.sources.helpers import requests
reply = {"hourly": {"time": [0, 3600], "temperature_2m": [10, 9.5]}}
requests.get = lambda *_, **__: mock.Mock(json=lambda: reply)
"""
KILLED_AFTER_AN_INSERT = """
import os
from dlt.destinations.insert_job_client import InsertValuesLoadJob as Job
insert = Job.run
Job.run = lambda job: (insert(job), job.load_table_name == "places" and os._exit(9))
"""


@pytest.fixture
def job(tmp_path, sandbox):
    def run(places, before=""):
        (tmp_path / "places.csv").write_text(HEADER + places, encoding="utf-8")
        return run_recipe("04", tmp_path, before, WEATHER_URL=sandbox.url)

    return run


@pytest.fixture
def stored(tmp_path):
    return lambda sql: query(tmp_path / "weather.duckdb", sql)


@pytest.fixture(scope="module")
def code():
    """The lesson's definitions and its solutions."""
    notebook, names = lesson("04"), {"__name__": __name__, "dlt": dlt}
    for cell in tagged(notebook, "anytime"):
        exec(cell.source, names)
    for cell in tagged(notebook, "solution"):
        exec(solution_code(cell), names)
    return names


@pytest.fixture
def pipeline(tmp_path):
    destination = dlt.destinations.duckdb(str(tmp_path / "test.duckdb"))
    return dlt.pipeline("lesson_04", str(tmp_path), destination=destination, dataset_name="data")


def column(pipeline, table, name):
    return sorted(value for (value,) in pipeline.dataset().table(table).select(name).fetchall())


def test_the_recipe_keeps_the_latest_of_each_hour_through_a_kill(job, stored, sandbox):
    def oslo_on(day):
        sandbox.set_clock(f"{day}T06:00Z")
        url = f"{sandbox.url}/v1/forecast?latitude=59.91&longitude=10.75&hourly=temperature_2m"
        return requests.get(url, timeout=30).json()["hourly"]["temperature_2m"]

    monday = oslo_on("2025-06-02")
    assert job(OSLO + LIMA).stdout == "336 temperatures loaded\n"
    assert job(LIMA, KILLED_AFTER_AN_INSERT).returncode == 9
    assert stored("SELECT count(*) FROM weather_data.places") == [(2,)]

    tuesday = oslo_on("2025-06-03")
    assert job(OSLO).stdout == "168 temperatures loaded\n"
    assert stored("SELECT place FROM weather_data.places") == [("Oslo",)]
    rows = stored(
        "SELECT place, list(celsius ORDER BY time) FROM weather_data.temperatures GROUP BY 1"
    )
    assert monday[24:] != tuesday[:-24]
    assert dict(rows)["Oslo"] == monday[:24] + tuesday and len(dict(rows)["Lima"]) == 168


def test_the_recipe_keeps_a_fraction_and_refuses_an_empty_file(job, stored):
    assert job(OSLO, A_WHOLE_NUMBER_FIRST).returncode == 0
    assert "places.csv has no rows" in job("").stderr
    assert stored("SELECT place FROM weather_data.places") == [("Oslo",)]
    assert stored("SELECT celsius FROM weather_data.temperatures ORDER BY time") == [(10,), (9.5,)]


def test_the_solutions_keep_a_fraction_that_follows_a_whole_number(code, pipeline):
    code["load_menu"](pipeline, iter([{"dish": "pie", "price": 10}, {"dish": "tea", "price": 9.5}]))
    assert column(pipeline, "menu", "price") == [Decimal("9.5"), 10]

    issues = [{"city": "Oslo", "hour": 1, "issue": n, "celsius": c} for n, c in [(1, 10), (2, 9.5)]]
    pipeline.run(code["city_forecast"](issues))
    assert column(pipeline, "city_forecast", "celsius") == [9.5]


def test_the_guarded_replace_survives_a_used_iterator(code, pipeline):
    once = csv.DictReader(io.StringIO("id\n1\n"))
    pipeline.run(code["everyone"](once))
    with pytest.raises(PipelineStepFailed, match="The survey is empty"):
        pipeline.run(code["everyone"](once))
    assert column(pipeline, "people", "id") == ["1"]
    assert not pipeline.has_pending_data


def test_the_surveys_loaded_into_one_table_in_turn(code, pipeline):
    def ages_after(survey, disposition):
        rows = code[survey]
        pipeline.run(rows, table_name="people", primary_key="id", write_disposition=disposition)
        ages = column(pipeline, "people", "age")
        return len(ages), sum(ages)

    assert ages_after("first_survey", "replace") == (5, 140)
    assert ages_after("second_survey", "append") == (11, 353)
    assert ages_after("second_survey", "merge") == (8, 266)


def test_the_stock_worked_out_by_hand_is_what_dlt_leaves(code, pipeline):
    for rows in code["deliveries"]:
        pipeline.run(code["three_ways"](rows, key="sku"))
    tables = {"replace": "replaced", "append": "appended", "merge": "merged"}
    sums = {how: pipeline.dataset().table(name).df()["stock"].sum() for how, name in tables.items()}
    assert sums == code["total_stock"]


def test_a_root_key_from_the_start_allows_a_switch_to_merge(code, pipeline):
    @dlt.source(root_key=True)
    def shelf(*authors):
        return code["books"]([{"key": "A", "authors": list(authors)}])

    pipeline.run(shelf("Ada", "Bram"), write_disposition="append")
    pipeline.run(shelf("Dov"))
    assert column(pipeline, "books__authors", "value") == ["Dov"]


def test_dedup_sort_does_not_compare_between_loads(pipeline):
    hints = {"primary_key": "id", "columns": {"revision": {"dedup_sort": "desc"}}}
    for revision in (2, 1):
        rows = [{"id": 1, "revision": revision}]
        pipeline.run(rows, table_name="people", write_disposition="merge", **hints)
    assert column(pipeline, "people", "revision") == [1]


@pytest.mark.parametrize(
    ("place", "setting"),
    [((139.7, 35.7), "LATITUDE"), ((0, -181), "LONGITUDE"), (("Oslo", 0), "LATITUDE")],
)
def test_a_place_that_is_not_on_earth_names_its_setting(place, setting, monkeypatch):
    monkeypatch.syspath_prepend(NOTEBOOKS / "lesson_files")
    from coordinates import require_on_earth

    require_on_earth(-90, 180.0)
    with pytest.raises(CourseError, match=f"{setting} must be a number"):
        require_on_earth(*place)
