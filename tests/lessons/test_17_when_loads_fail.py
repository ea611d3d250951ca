"""Lesson 17's recipe and its rule for a pending package, under real kills."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import dlt
import duckdb
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from crashes import expect_connection_error, kill_at, open_in_a_viewer
from helpers.errors import CourseError
from helpers.paths import NOTEBOOKS
from lesson_steps import code_cells, runs
from support import error_of, kernel, lesson, query, recipe, run_recipe

slow = pytest.mark.slow
TABLES = 3  # loans, loans__books and fees


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path / "dlt_state"))
    monkeypatch.setenv("DLT_PROJECT_DIR", str(tmp_path))
    monkeypatch.setenv("EXPORT_FOLDER", ".")
    Path("job.py").write_text(recipe("17"), encoding="utf-8")
    yield
    dlt.pipeline("idle").deactivate()


def export(total, fees=None):
    loans = [{"id": n, "books": ["Tides", "Fog"]} for n in range(total)]
    Path("loans.json").write_text(json.dumps(loans), encoding="utf-8")
    fees = [{"code": "late", "amount": total}] if fees is None else fees
    Path("fees.json").write_text(json.dumps(fees), encoding="utf-8")


def run(script="job.py"):
    return runpy.run_path(script, run_name="__main__")["pipeline"]


def column(name, table):
    return sorted(
        row[0] for row in query("branch.duckdb", f"SELECT {name} FROM branch_data.{table}")
    )


def assert_holds(total):
    assert column("id", "loans") == list(range(total))
    assert column("value", "loans__books") == ["Fog"] * total + ["Tides"] * total
    assert column("amount", "fees") == [total]


def test_the_recipe_is_a_plain_script_and_keeps_a_fraction_after_a_whole_number(tmp_path):
    export(3)
    assert run_recipe("17", tmp_path).returncode == 0
    assert_holds(3)
    export(3, fees=[{"code": "late", "amount": 9.5}])
    assert run_recipe("17", tmp_path).returncode == 0
    assert column("amount", "fees") == [Decimal("9.5")]


@pytest.mark.parametrize(
    ("point", "tables"),
    [
        pytest.param("extract", 1, marks=slow),
        pytest.param("normalize", 1, marks=slow),
        pytest.param("before-insert", TABLES, marks=slow),
        ("after-insert", TABLES),
        pytest.param("after-merge", 1, marks=slow),
    ],
)
@pytest.mark.parametrize("is_first_run", [True, False])
def test_the_run_after_a_kill_brings_old_and_new_rows_once(point, tables, is_first_run):
    if not is_first_run:
        export(3)
        run()
    export(6)
    kill_at(point, "job.py", tables)
    if not is_first_run:
        assert column("amount", "fees") in ([3], [6])
    export(8)
    run()
    assert_holds(8)


def test_a_kill_that_also_loses_the_working_directory():
    export(3)
    working_dir = run().working_dir
    export(6)
    kill_at("after-insert", "job.py", TABLES)
    shutil.rmtree(working_dir)
    run()
    assert_holds(6)


def test_bad_deliveries_keep_the_old_rows_and_do_not_block_the_mended_one():
    export(3)
    run()
    with duckdb.connect("branch.duckdb") as db:
        db.execute("ALTER TABLE branch_data.fees ALTER code SET NOT NULL")
    for fees, stage in [([], "extract"), ([{"amount": 1}], "load")]:
        export(6, fees)
        with pytest.raises(PipelineStepFailed) as raised:
            run()
        assert raised.value.step == stage and column("amount", "fees") == [3]
    export(6)
    run()
    assert_holds(6)


def test_a_locked_or_deleted_database_is_cured_by_running_again():
    export(3)
    run()
    export(6)
    with open_in_a_viewer("branch.duckdb"), pytest.raises(PipelineStepFailed):
        run()
    run()
    assert_holds(6)
    Path("branch.duckdb").unlink()
    run()
    assert_holds(6)


def write_job(resource, last_lines):
    script = f"""
import dlt
rows = [{{"id": n, "books": ["Tides", "Fog"]}} for n in range(3)]
loans = dlt.resource(rows, name="loans", file_format="parquet", {resource})
database = dlt.destinations.duckdb(replace_strategy="insert-from-staging")
pipeline = dlt.pipeline("branch", destination=database, dataset_name="branch_data")
{last_lines}
"""
    Path("other.py").write_text(script, encoding="utf-8")


@pytest.mark.parametrize(
    "resource",
    [
        "write_disposition={'disposition': 'merge', 'strategy': 'scd2'}",
        pytest.param("write_disposition='merge', primary_key='id'", marks=slow),
        pytest.param("write_disposition='append'", marks=slow),
    ],
)
def test_the_lessons_sql_removes_what_finishing_a_package_doubled(resource):
    prose = "\n".join(cell.source for cell in lesson("17").cells)
    (sql,) = re.findall(r"```sql\n(.+?)```", prose, re.DOTALL)
    write_job(resource, "pipeline.load() if pipeline.has_pending_data else pipeline.run(loans)")
    kill_at("after-insert", "other.py", tables=2)
    pipeline = run("other.py")
    assert column("id", "loans") == [0, 0, 1, 1, 2, 2]
    with pipeline.sql_client() as client:
        for table in ("loans", "loans__books"):
            client.execute_sql(sql.replace("books", table))
    assert column("id", "loans") == [0, 1, 2] and len(column("value", "loans__books")) == 6


@slow
def test_finishing_through_attach_forgets_the_replace_strategy():
    write_job("write_disposition='replace'", "pipeline.run(loans)")
    run("other.py")
    kill_at("before-insert", "other.py", tables=2)
    dlt.attach("branch").load()
    assert column("id", "loans") == [0, 0, 1, 1, 2, 2]


@slow
def test_an_interrupted_refresh_must_be_repeated():
    export(3)
    run()
    refreshing = recipe("17").replace("fees()],", "fees()], refresh='drop_resources',")
    Path("refresh.py").write_text(refreshing, encoding="utf-8")
    kill_at("before-insert", "refresh.py", TABLES)
    export(6)
    run()
    assert column("id", "loans") == [3, 4, 5]
    run("refresh.py")
    assert_holds(6)


@dlt.resource
def visits(total, cursor=dlt.sources.incremental("id")):
    yield [{"id": n} for n in range(total)]


def new_object():
    return dlt.pipeline("branch", destination="duckdb", dataset_name="branch_data")


@pytest.mark.parametrize(("syncs", "ids"), [(False, [0, 0, 1, 1]), (True, [0, 1])])
def test_stage_by_stage_a_lost_working_directory_needs_a_sync(syncs, ids):
    shutil.rmtree(new_object().run(visits(2)).pipeline.working_dir)
    pipeline = new_object()
    if syncs:
        pipeline.sync_destination()
    pipeline.extract(visits(2))
    pipeline.normalize()
    pipeline.load()
    assert column("id", "visits") == ids


def test_after_newer_rows_in_a_new_file_only_a_refresh_helps():
    old_object = new_object()
    old_object.run(visits(3))
    Path("branch.duckdb").unlink()
    old_object.run(visits(4))
    new_object().run(visits(4))
    assert column("id", "visits") == [3]
    new_object().run(visits(4), refresh="drop_resources")
    assert column("id", "visits") == [0, 1, 2, 3]


def test_a_point_that_is_never_reached_is_reported():
    Path("idle.py").touch()
    with pytest.raises(CourseError, match="nothing new to load"):
        kill_at("extract", "idle.py")


def test_an_interrupt_is_passed_on_and_frees_the_database():
    def interrupted():
        raise KeyboardInterrupt
        yield

    pipeline = dlt.pipeline("branch", destination="duckdb", dataset_name="branch_data")
    duckdb.connect("branch.duckdb").close()
    pipeline.sync_destination()
    with (
        pytest.raises(PipelineStepFailed) as raised,
        open_in_a_viewer("branch.duckdb"),
        expect_connection_error(),
    ):
        pipeline.extract(interrupted())
    assert isinstance(raised.value.exception, KeyboardInterrupt)
    export(3)
    run()
    assert_holds(3)


INTERRUPTED_WITH_THE_DATABASE_OPEN = """
lesson.afresh("desk")
desk = dlt.pipeline("desk", destination="duckdb", dataset_name="desk_data")
desk.run([{"id": 1}], table_name="visits")
client = desk.sql_client()
client.open_connection()
raise KeyboardInterrupt
"""


@slow
def test_after_an_interrupt_the_set_up_gives_a_new_database(tmp_path):
    set_up = [cell.source for cell in code_cells(NOTEBOOKS / "17_when_loads_fail.ipynb")[:3]]
    with kernel(tmp_path / "home") as run_cell:
        for source in set_up:
            runs(run_cell(source))
        assert "KeyboardInterrupt" in error_of(run_cell(INTERRUPTED_WITH_THE_DATABASE_OPEN))
        runs(run_cell(set_up[-1]))
        runs(
            run_cell(
                "assert not duckdb.connect('desk.duckdb').sql('FROM duckdb_tables()').fetchall()"
            )
        )


@slow
def test_the_commands_do_what_the_table_says():
    def says(*arguments):
        command = [sys.executable, "-X", "utf8", "-m", "dlt", "pipeline", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8").stdout

    export(3)
    pipeline = run()
    assert "last_value" in says("-v", "branch", "info")
    assert "Step normalize COMPLETED" in says("branch", "trace")
    assert "loans" in says("--pipelines-dir", pipeline.pipelines_dir, "branch", "load-package")
    pipeline.extract([{"id": 3}], table_name="loans")
    says("-y", "branch", "abort-packages")
    assert not pipeline.has_pending_data
