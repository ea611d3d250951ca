"""Lesson 05's recipe, exports and viewer, and what its prose says but does not run."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import dlt
import pytest
import yaml
from dlt.pipeline.exceptions import PipelineStepFailed

from dlt_course.notebooks import find_lessons
from helpers.cells import read_cells
from support import execute, lesson, query, run_recipe

TABLES = {"books", "books__author_name", "books__language"}


def html_of(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.get("data", {}).get("text/html", "") for output in outputs)


@pytest.fixture(scope="module")
def interactive(tmp_path_factory):
    """The section on sharing, with the viewer on and a search that has only seven results."""
    home, notebook = tmp_path_factory.mktemp("home"), lesson("05")
    cells = read_cells(find_lessons(["05"])[0])
    section = [cell for cell in cells if cell.heading == "Share the schema"]
    needed = [cells[number] for cell in section for number in cell.needs.values()]
    kept = {cell.id for cell in [*cells[:3], *needed, *section]}
    notebook.cells = [cell for cell in notebook.cells if cell.id in kept]
    return execute(notebook, home, {"INTERACTIVE": True, "QUERY": "moomin"}), home / "05_schemas"


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # PyDBML's use of pyparsing
def test_the_viewer_is_off_until_asked_for_and_the_exports_read_back(interactive):
    from pydbml import PyDBML

    notebook, folder = interactive
    assert "unpkg.com" not in html_of(lesson("05"))
    assert "d3-graphviz" in html_of(notebook) and "books__language" in html_of(notebook)

    stored = yaml.safe_load((folder / "catalogue.schema.yaml").read_text(encoding="utf-8"))
    assert set(dlt.Schema.from_dict(stored).data_table_names()) == TABLES

    database = PyDBML((folder / "catalogue.dbml").read_text(encoding="utf-8"))
    assert {table.name for table in database.tables} == TABLES
    links = {(ref.table1.name, ref.table2.name) for ref in database.refs}
    assert links == {("books__author_name", "books"), ("books__language", "books")}


def test_the_pictures_link_each_child_to_its_parent():
    outputs = [output for cell in lesson("05").cells for output in cell.get("outputs", [])]
    alts = [o.metadata["image/png"]["alt"] for o in outputs if "image/png" in o.get("data", {})]
    assert [alt.split("; ")[1:] for alt in alts] == [
        [],
        ["orders__items is a child of orders", "orders__items__tags is a child of orders__items"],
        ["depth_1__items is a child of depth_1"],
        ["books__author_name is a child of books"],
        ["books__author_name is a child of books", "books__language is a child of books"],
    ]


def new_pipeline(folder, naming=None):
    destination = dlt.destinations.duckdb(str(folder / "test.duckdb"), naming_convention=naming)
    return dlt.pipeline("lesson_05", str(folder), destination=destination, dataset_name="data")


def test_json_columns_and_bare_timestamps(tmp_path):
    pipeline = new_pipeline(tmp_path)
    row = {"placed": "2025-06-02T06:00:00", "customer": {"address": {"city": "Leeds"}}}
    pipeline.run(dlt.resource([row], name="orders", max_table_nesting=0))
    with pipeline.sql_client() as client:
        rows = client.execute_sql("SELECT placed, customer ->> '$.address.city' FROM orders")
    assert rows == [(datetime(2025, 6, 2, 6, tzinfo=UTC), "Leeds")]


def test_a_late_hint_without_a_refresh_rounds(tmp_path):
    pipeline = new_pipeline(tmp_path)
    pipeline.run([{"kg": 10}], table_name="parcels")
    pipeline.run([{"kg": 10.5}], table_name="parcels", columns={"kg": {"data_type": "double"}})
    with pipeline.sql_client() as client:
        assert client.execute_sql("SELECT sum(kg) FROM parcels")[0][0] in (20, 21)


def test_duck_case_refuses_names_that_differ_only_in_case(tmp_path):
    with pytest.raises(PipelineStepFailed, match="collides"):
        new_pipeline(tmp_path, "duck_case").run([{"ID": 1, "id": 2}], table_name="people")


def ship(folder, rows, before=""):
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    (folder / "shipments.jsonl").write_text(lines + "\n", encoding="utf-8")
    return run_recipe("05", folder, before)


def shipped(folder, columns):
    sql = f"SELECT {columns} FROM courier_data.shipments ORDER BY id"
    return query(folder / "courier.duckdb", sql)


def test_the_recipe_keeps_every_value_and_name(tmp_path):
    names = {"имя": "Ада", "город": "Тверь", "userId": 7, "user_id": 8}
    rows = [
        {"id": 1, "kg": 10, "fee": 5, "postcode": 75001, "delivered_at": None, **names},
        {"id": 2, "kg": 10.5, "fee": 19.99, "postcode": "01234", "delivered_at": None, **names},
    ]
    assert ship(tmp_path, rows).stdout == "2 shipments loaded\n"
    assert shipped(tmp_path, "kg, fee, postcode, delivered_at") == [
        (10, 5, "75001", None),
        (10.5, Decimal("19.99"), "01234", None),
    ]
    assert shipped(tmp_path, ", ".join(names)) == [tuple(names.values())] * 2
    assert "userId" in (tmp_path / "schemas" / "courier.schema.yaml").read_text(encoding="utf-8")


def test_the_recipe_stops_at_a_fee_that_it_would_have_to_round(tmp_path):
    assert "Rescaling Decimal" in ship(tmp_path, [{"id": 1, "fee": 19.995}]).stderr


def test_the_recipe_stops_at_a_forgotten_hint_and_the_advised_cure_works(tmp_path):
    assert ship(tmp_path, [{"id": 1, "km": 10}]).returncode == 0
    rows = [{"id": 1, "km": 10}, {"id": 2, "km": 10.5}]
    assert "km__v_double" in ship(tmp_path, rows).stderr
    assert shipped(tmp_path, "km") == [(10,)]

    hint_and_refresh = """
import dlt
run = dlt.Pipeline.run
dlt.Pipeline.run = lambda pipeline, resource: run(
    pipeline,
    resource.apply_hints(columns={"km": {"data_type": "double"}}),
    refresh="drop_resources",
)"""
    assert ship(tmp_path, rows, hint_and_refresh).stdout == "2 shipments loaded\n"
    assert shipped(tmp_path, "km") == [(10,), (10.5,)]
