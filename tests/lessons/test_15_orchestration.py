"""Lesson 15's load against its traps, and its backfill from Dagster's web interface."""

import os
import re
import shlex
import sys
from datetime import UTC, datetime
from importlib import import_module
from types import SimpleNamespace

import duckdb
import jinja2
import pytest

from dlt_course.stored import has_tag
from helpers.paths import NOTEBOOKS
from helpers.privacy import NO_TELEMETRY
from support import error_of, free_port, kernel, lesson, output_text, query, serving

FILES = NOTEBOOKS / "lesson_files"
MONDAY, TUESDAY, WEDNESDAY = "2025-03-03", "2025-03-04", "2025-03-05"


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The modules that need no dbt, and `load(day)`, which runs their asset."""
    import dagster as dg
    from dagster_dlt import DagsterDltResource

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FILES / "orchestration")
    modules = {name: import_module(name) for name in ("feeds", "loading", "checking")}

    def load(day):
        resources = {"loader": DagsterDltResource()}
        dg.materialize([modules["loading"].load_news], partition_key=day, resources=resources)

    yield SimpleNamespace(load=load, **modules)
    for name in modules:
        del sys.modules[name]


def test_a_pending_package_neither_hides_new_rows_nor_doubles_old_ones(project):
    project.load(MONDAY)
    killed = project.loading.ingest()
    killed.extract(project.loading.news([MONDAY, TUESDAY]))
    killed.normalize()
    project.load(WEDNESDAY)

    sql = "SELECT delivery, count(*) FROM raw.mind GROUP BY 1 ORDER BY 1"
    assert query("warehouse.duckdb", sql) == [(MONDAY, 41), (WEDNESDAY, 44)]
    assert project.checking.missing_days("mind") == [TUESDAY]


def test_a_day_whose_load_never_finished_is_missing_until_it_is_loaded_again(project):
    for day in (MONDAY, TUESDAY, WEDNESDAY):
        project.load(day)
    with duckdb.connect("warehouse.duckdb") as connection:  # as if killed after the insert
        connection.execute(
            "DELETE FROM raw._dlt_loads "
            "WHERE load_id IN (SELECT _dlt_load_id FROM raw.mind WHERE delivery = ?)",
            [TUESDAY],
        )
    assert project.checking.missing_days("mind") == [TUESDAY]

    project.load(TUESDAY)
    assert project.checking.missing_days("mind") == []
    assert query("warehouse.duckdb", "SELECT count(*) FROM raw.mind") == [(41 + 38 + 44,)]


def test_the_staging_model_gets_the_same_instant_from_every_form_of_time(project, monkeypatch):
    zoned = ["2025-03-03T17:00:00Z", "2025-03-03T18:00:00+01:00", "2025-03-03 09:00:00-08:00"]
    forms = {
        "mind": ("ts", [*zoned, "2025-03-03 09:00:00"]),
        "ekstrabladet": ("happened_at", [*zoned, "2025-03-03 18:00:00"]),
    }
    usual = project.feeds.fetch

    def fetch(publisher, day):
        field, times = forms[publisher]
        return [usual(publisher, day)[0] | {field: time} for time in times]

    monkeypatch.setattr(project.feeds, "fetch", fetch)
    project.load(MONDAY)

    model = FILES / "dbt_project/models/news/stg_news_events.sql"
    macro = FILES / "dbt_project/macros/instant.sql"
    staged = jinja2.Template(macro.read_text("utf-8") + model.read_text("utf-8")).render(
        config=lambda **_: "",
        source=lambda schema, table: f"{schema}.{table}",
        ref=lambda seed: f"read_csv($${FILES}/dbt_project/seeds/{seed}.csv$$)",
    )
    instants = query("warehouse.duckdb", f"SELECT happened_at FROM ({staged})")
    assert instants == [(datetime(2025, 3, 3, 17, tzinfo=UTC),)] * 8


def printed_command(home):
    """Run the lesson up to its exercises, as in JupyterLab. The last cell prints the command."""
    with kernel(home, {"JPY_SESSION_NAME": "notebooks/15_orchestration.ipynb"}) as run:
        for cell in lesson("15").cells:
            if has_tag(cell, "exercise"):
                break
            if cell.cell_type == "code":
                ran = run(cell.source)
                assert not error_of(ran)
    return shlex.split(output_text(ran))


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="there the command is written for PowerShell")
def test_backfills_from_the_web_interface(page, tmp_path):
    from playwright.sync_api import expect

    home, user = tmp_path / "wörk folder", tmp_path / "user"
    user.mkdir()
    command = [*printed_command(home), "--port", str(free_port())]
    terminal = {name: value for name, value in os.environ.items() if name not in NO_TELEMETRY}
    terminal |= {"HOME": str(user), "PATH": os.defpath}
    outside = []
    page.route(
        re.compile(r"^https?://(?!127\.0\.0\.1)"),
        lambda route: (outside.append(route.request.url), route.abort()),
    )
    page.set_viewport_size({"width": 1400, "height": 900})
    page.set_default_timeout(120_000)

    def click(text):
        page.get_by_text(text, exact=True).first.click()

    def outcome_of_backfill(number):
        """Launch it, and read its status from the list of runs."""
        click("Launch backfill")
        expect(page.get_by_role("dialog")).to_be_hidden(timeout=120_000)
        click("Runs")
        ended = page.get_by_text(re.compile(r"^(Success|Failure|Failed)$")).and_(
            page.locator(":not([role=tab], [role=tab] *)")
        )
        expect(ended).to_have_count(4 + number, timeout=900_000)  # the notebook made four runs
        return ended.first.inner_text()

    def report():
        sql = "SELECT publisher, count(*), sum(impressions + clicks) FROM analytics.daily_clicks"
        return query(home / "15_orchestration/warehouse.duckdb", f"{sql} GROUP BY 1 ORDER BY 1")

    with serving(command, cwd=user, env=terminal) as address:
        assert re.search(r'"telemetryEnabled":\s*false', page.goto(address).text())

        # From the Lineage page, the checks and dbt get separate runs. This range leaves a hole.
        click("Lineage")
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("dialog").get_by_role("textbox").first.fill("[2025-03-15...2025-03-16]")
        page.keyboard.press("Enter")
        assert outcome_of_backfill(1) != "Success"
        assert report() == [("ekstrabladet", 4, 160), ("mind", 4, 159)]

        # The lesson's own steps.
        click("Jobs")
        page.get_by_role("link", name="job daily_news").click()
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_role("button", name="Missing", exact=True).click()
        assert outcome_of_backfill(2) == "Success"

    sql = "SELECT 'ekstrabladet', 14, count(*) FROM raw.ekstrabladet UNION ALL "
    sql += "SELECT 'mind', 14, count(*) FROM raw.mind ORDER BY 1"
    assert report() == query(home / "15_orchestration/warehouse.duckdb", sql)
    assert not outside
    assert not [path for path in user.rglob("*") if path.is_file()]
