"""Lesson 14 on another export, its incremental model on awkward loads, and its recipe."""

import shutil

import pytest
from nbformat.v4 import new_code_cell

from dlt_course.notebooks import tagged
from helpers.paths import NOTEBOOKS
from support import Run, execute, lesson, query, run_recipe, shared

FILES = NOTEBOOKS / "lesson_files"
DIES_BEFORE_LOAD = "import dlt, os; dlt.Pipeline.load = lambda *_, **__: os._exit(9)"
LATE_AND_REPEATED_LOADS = """
late = ingest.run(news("2025-03-03")).loads_ids[0]
ingest.run(news("2025-03-04"))
query(f"UPDATE raw._dlt_loads SET load_id = 'hidden' WHERE load_id = '{late}'")
dbt("build --select +news_events")
query("CREATE TABLE before AS SELECT * FROM analytics.news_events")

query(f"UPDATE raw._dlt_loads SET load_id = '{late}' WHERE load_id = 'hidden'")
ingest.run(news("2025-03-04"))
dbt("run --select news_events")
"""


def test_the_outside_export_and_loads_that_finish_late_or_repeat(tmp_path):
    export = tmp_path / "export.csv"
    outside = shared("csv/employees.csv").read_text(encoding="utf-8")
    export.write_text("Personal, März\n" + outside.replace(",", ";"), encoding="cp1252")
    notebook = lesson("14")
    news = notebook.cells.index(tagged(notebook, "afresh")[1])
    notebook.cells[news:] = [new_code_cell(LATE_AND_REPEATED_LOADS)]
    settings = {"CSV_PATH": str(export), "ENCODING": "cp1252"}
    run = Run(execute(notebook, tmp_path, settings), tmp_path / "14_dbt")

    def ask(sql):
        return run.query("warehouse.duckdb", sql)

    department = "SELECT list(employee_id), sum(salary) FROM analytics.department_60"
    ((ids, salaries),) = ask(department)
    assert (sorted(ids), salaries) == ([103, 104, 105, 106, 107], 28_800)
    assert ask("SELECT count(*), sum(salary) FROM analytics.stg_employees") == [(50, 309_116)]
    deliveries = "SELECT delivery, count(*) FROM {} GROUP BY 1 ORDER BY 1"
    assert ask(deliveries.format("before")) == [("2025-03-04", 5)]
    after = ask(deliveries.format("analytics.news_events"))
    assert after == [("2025-03-03", 8), ("2025-03-04", 5)]


@pytest.mark.slow
def test_the_recipe_counts_a_day_once_and_fails_with_its_tests(tmp_path):
    project = shutil.copytree(FILES / "dbt_project", tmp_path / "project")
    folders = {"NEWS_PROJECT": str(project), "NEWS_FOLDER": str(FILES / "news")}

    def night(day, before=""):
        return run_recipe("14", tmp_path, before, NEWS_DAY=day, **folders)

    def report():
        sql = "SELECT sum(impressions), sum(clicks) FROM analytics.daily_clicks"
        return query(project / "warehouse.duckdb", sql)

    assert night("2025-03-05", DIES_BEFORE_LOAD).returncode == 9
    for _ in range(2):
        done = night("2025-03-03")
        assert done.returncode == 0, done.stdout + done.stderr
        assert report() == [(5, 3)]
    failed = night("2025-03-05")
    assert failed.returncode == 1 and "every_word_is_known" in failed.stdout
    assert report() == [(5, 3)]
