"""Lesson 05's exports and viewer, and what it says in prose but does not run."""

from datetime import UTC, datetime

import dlt
import pytest
import yaml
from dlt.pipeline.exceptions import PipelineStepFailed
from dlt.sources.helpers import requests

from dlt_course.notebooks import has_tag
from support import definitions, execute, lesson

TABLES = {"books", "books__author_name", "books__language"}


def html_of(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.get("data", {}).get("text/html", "") for output in outputs)


@pytest.fixture(scope="module")
def interactive(tmp_path_factory):
    """The lesson as far as the viewer, turned on, with a search that has only seven results."""
    home = tmp_path_factory.mktemp("home")
    notebook = lesson("05")
    viewer = next(n for n, cell in enumerate(notebook.cells) if "if INTERACTIVE" in cell.source)
    notebook.cells = [cell for cell in notebook.cells[: viewer + 1] if not has_tag(cell, "loads")]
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


def new_pipeline(folder, naming=None, **options):
    destination = dlt.destinations.duckdb(str(folder / "test.duckdb"), naming_convention=naming)
    return dlt.pipeline(
        "lesson_05", str(folder), destination=destination, dataset_name="data", **options
    )


def test_a_search_with_no_match_says_so(api_url):
    names = {
        "__name__": __name__,
        "dlt": dlt,
        "requests": requests,
        "BOOKS_URL": api_url,
        "QUERY": "no such book",
    }
    exec(definitions("05", "books"), names)
    with pytest.raises(Exception, match="No books match 'no such book'"):
        list(names["books"]("key", 50))


def test_json_columns_bare_timestamps_and_the_export_path(tmp_path):
    pipeline = new_pipeline(tmp_path, export_schema_path=str(tmp_path / "schemas"))
    row = {"placed": "2025-06-02T06:00:00", "customer": {"address": {"city": "Leeds"}}}
    pipeline.run(dlt.resource([row], name="orders", max_table_nesting=0))
    with pipeline.sql_client() as client:
        rows = client.execute_sql("SELECT placed, customer ->> '$.address.city' FROM orders")
    assert rows == [(datetime(2025, 6, 2, 6, tzinfo=UTC), "Leeds")]
    assert "orders" in (tmp_path / "schemas" / "lesson_05.schema.yaml").read_text(encoding="utf-8")


def test_a_late_hint_without_a_refresh_rounds(tmp_path):
    pipeline = new_pipeline(tmp_path)
    pipeline.run([{"kg": 10}], table_name="parcels")
    pipeline.run([{"kg": 10.5}], table_name="parcels", columns={"kg": {"data_type": "double"}})
    with pipeline.sql_client() as client:
        assert client.execute_sql("SELECT sum(kg) FROM parcels")[0][0] in (20, 21)


def test_duck_case_refuses_names_that_differ_only_in_case(tmp_path):
    with pytest.raises(PipelineStepFailed, match="collides"):
        new_pipeline(tmp_path, "duck_case").run([{"ID": 1, "id": 2}], table_name="people")
