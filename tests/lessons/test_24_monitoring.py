"""Lesson 24's watchdog and dashboard, as they stand, in a project made from the starter."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from importlib import import_module
from urllib.parse import urlsplit

import duckdb
import pytest
from filelock import FileLock

from helpers.paths import NOTEBOOKS
from support import free_port, is_listening, recipe
from watched_project import RUNS, WatchedProject

NOW = datetime(2026, 3, 1, tzinfo=UTC)
MAINTENANCE = {"path": "/billing/invoices", "status": 200, "body": {"error": "Maintenance"}}


@pytest.fixture
def project(tmp_path, sandbox):
    project = WatchedProject(tmp_path / "my project", sandbox)
    with (project.folder / ".dlt" / "secrets.toml").open("a", encoding="utf-8") as file:
        file.write(f'\n[watch]\nwebhook_url = "{sandbox.url}/webhook"\n')
    return project


@pytest.fixture(params=["duckdb", "postgres"])
def env(request):
    if request.param == "duckdb":
        return {}
    url = request.getfixturevalue("postgres")
    return {"JOB__ENVIRONMENT": "prod", "DESTINATION__PROD__CREDENTIALS": url}


@pytest.fixture
def alerts(project, sandbox):
    """Let the watchdog look twice, and return what it sent."""

    def look(env=None):
        sandbox.call("DELETE", "/inbox")
        project.run("watch.py", env=env)
        project.run("watch.py", env=env)
        return [message["text"].partition("): ")[2] for message in sandbox.call("GET", "/inbox")]

    return look


def as_cron_would(project, **env):
    command = [sys.executable, project.folder / "watch.py"]
    env = os.environ | env
    del env["RUNTIME__DLTHUB_TELEMETRY"]  # the project must switch it off by itself
    return subprocess.run(command, cwd=project.folder.parent, env=env, capture_output=True)


@pytest.fixture
def health(monkeypatch):
    monkeypatch.syspath_prepend(NOTEBOOKS / "lesson_files" / "monitoring")
    yield import_module("health")
    del sys.modules["health"]


GOOD = [("succeeded", hours, 50) for hours in (96, 72, 48)]


@pytest.mark.parametrize(
    ("history", "kinds"),
    [
        ([*GOOD, ("succeeded", 26, 13)], []),
        ([*GOOD, ("succeeded", 27, 50)], ["silent"]),
        ([*GOOD, ("succeeded", 1, 12)], ["few t"]),
        ([*GOOD, ("succeeded", 1, None)], ["few t"]),
        ([("succeeded", 99, 10**6), *GOOD, ("succeeded", 1, 50)], []),
        ([("succeeded", 25, 10**6), ("succeeded", 1, 50)], []),
        ([*[("succeeded", 9, 9)] * 3, ("succeeded", 1, 0)], []),
        ([*GOOD, ("running", 1, None)], []),
        ([*GOOD, ("running", 3, None)], ["failed"]),
        ([*GOOD, ("killed", 24, None), ("running", 1, None)], ["failed"]),
        ([*GOOD, ("failed", 24, None), ("succeeded", 1, 50)], []),
    ],
)
def test_each_kind_of_night_is_told_from_the_others(health, history, kinds):
    runs = [
        health.Run(status, NOW - timedelta(hours=hours), 1, {"t": rows} if rows else {}, None)
        for status, hours, rows in history
    ]
    assert list(health.problems(runs, NOW)) == kinds


def test_each_change_is_one_alert(project, sandbox, env, alerts):
    assert alerts(env) == ["No run is on record."]  # there is no history table yet
    project.invent_a_past(5, env)
    assert alerts(env) == ["All is well again."]

    project.let_days_pass(2, env)
    project.run("pipeline.py", "--start", "2001-01-01", "--end", "2001-02-01", env=env)
    assert alerts(env) == ["No run has started for 51 hours."]  # a backfill does not count

    sandbox.set_faults(MAINTENANCE, {"path": "/webhook", "status": 503, "times": 2})
    project.run("pipeline.py", env=env)
    assert alerts(env) == []
    (late,) = alerts(env)
    assert late.startswith("The last run failed.") and "has_more" in late

    project.run("pipeline.py", env=env)
    (few,) = alerts(env)
    assert few.startswith("Only 3 rows for invoices;")

    project.sql("ALTER TABLE invoices ADD COLUMN currency TEXT", env)
    sandbox.set_faults({"path": "/webhook", "status": 500, "times": 2})
    assert alerts(env) == []
    assert alerts(env) == ["New columns: invoices.currency."]


def test_an_unreachable_database_is_one_alert_across_processes(project, sandbox, dead_url):
    url = f"postgresql://me:hush-hush@{urlsplit(dead_url).netloc}/data"
    env = {"JOB__ENVIRONMENT": "prod", "DESTINATION__PROD__CREDENTIALS": url}
    looks = [as_cron_would(project, **env) for _ in range(2)]
    assert [look.returncode for look in looks] == [1, 1]
    (alert,) = sandbox.call("GET", "/inbox")
    assert alert["text"].startswith("my project (prod): The history cannot be read.")
    said = alert["text"] + project.read(".state/prod-watch/told.json") + str(looks)
    assert "hush-hush" not in said


def test_a_known_problem_is_not_repeated_after_an_outage(project, alerts):
    assert alerts() == ["No run is on record."]
    source = project.read("source.py")
    project.edit("source.py", "NAME =", "NAME = = ")
    (alert,) = alerts()
    assert alert.startswith("The history cannot be read. SyntaxError")
    (project.folder / "source.py").write_text(source, encoding="utf-8")
    assert alerts() == []


def test_the_drill_and_a_damaged_memory_each_send_one_alert(project, alerts):
    (alert,) = alerts({"JOB__ENVIRONMENT": "drill"})
    assert alert.endswith("There is no environment called drill.")
    (project.folder / ".state" / "drill-watch" / "told.json").write_bytes(b"")
    assert len(alerts({"JOB__ENVIRONMENT": "drill"})) == 1


def test_without_a_webhook_nothing_counts_as_sent(project, sandbox, alerts, dead_url, capsys):
    project.edit(".dlt/secrets.toml", "[watch]", "[unused]")
    assert alerts() == alerts({"WATCH__WEBHOOK_URL": f"{dead_url}/hush-hush"}) == []
    said = capsys.readouterr().out
    assert "no webhook_url is set" in said and "hush-hush" not in said
    assert len(alerts({"JOB__WEBHOOK_URL": f"{sandbox.url}/webhook"})) == 1


def test_two_looks_at_once_do_not_both_alert(project, alerts):
    (folder := project.folder / ".state" / "dev-watch").mkdir(parents=True)
    with FileLock(folder / "run.lock"):
        assert alerts() == []


def test_a_duckdb_file_in_use_is_no_trouble_until_it_has_stopped_changing(project, sandbox):
    file = project.folder / "dev.duckdb"
    with duckdb.connect(file):
        assert as_cron_would(project).returncode == 75
        assert sandbox.call("GET", "/inbox") == []
        os.utime(file, (0, 0))
        assert as_cron_would(project).returncode == 1
    assert len(sandbox.call("GET", "/inbox")) == 1


def test_the_chart_shows_the_history(project):
    with project.entered():
        run = import_module("health").Run
        days = [NOW - timedelta(days=n) for n in (5, 4, 3, 2, 1)]
        runs = [run("succeeded", day, n, {"t": 10 * n}, None) for n, day in enumerate(days[:4])]
        figure = import_module("dashboard").chart([*runs, run("failed", days[4], 9, {}, "No")], NOW)
    freshness, volume, seconds = ([list(x.get_ydata()) for x in axes.lines] for axes in figure.axes)
    assert freshness == [[0, 24, 0, 24, 0, 48], [26, 26]]
    assert volume == [[10, 20, 30]]
    assert seconds == [[1, 2, 3], [9]]


@contextmanager
def dashboard(project, env):
    port = free_port()
    command = [sys.executable, "-m", "marimo", "run", project.folder / "dashboard.py", "--headless"]
    env = os.environ | env | {"XDG_CONFIG_HOME": str(project.folder.parent)}
    del env["RUNTIME__DLTHUB_TELEMETRY"]
    with subprocess.Popen(
        [*command, "--port", str(port)], cwd=project.folder.parent, env=env
    ) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_listening(port):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()
    assert not is_listening(port)


@pytest.mark.slow
def test_the_dashboard_of_ones_own_source_in_a_real_browser(project, sandbox, env, page, tmp_path):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    (project.folder / "source.py").write_text(recipe("21"), encoding="utf-8")
    token = sandbox.call("POST", "/shop/signup")["token"]
    shop = env | {"SOURCES__API__BASE_URL": f"{sandbox.url}/shop", "SOURCES__API__TOKEN": token}
    hosts = set()
    page.set_viewport_size({"width": 1200, "height": 1400})
    page.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))
    page.on("websocket", lambda socket: hosts.add(urlsplit(socket.url).netloc))

    with dashboard(project, env) as address:
        page.goto(address)
        expect(page.get_by_text("No run is on record.")).to_be_visible()

        project.run("pipeline.py", env=shop)
        page.reload()
        expect(page.get_by_text("All is well.")).to_be_visible()
        expect(page.get_by_text("250 rows")).to_be_visible()

        project.run("pipeline.py", env=shop | {"SOURCES__API__TOKEN": "expired"})
        markup = "<b>bold</b> **starred**"
        runs = RUNS.replace("billing", "tea_shop")
        project.sql(f"UPDATE {runs} SET error = '{markup}' WHERE status = 'failed'", env)
        page.reload()
        expect(page.get_by_text(f"The last run failed. {markup}")).to_be_visible()
        expect(page.get_by_text(f"failed  {markup}")).to_be_visible()
        chart = page.locator("img[src^='data:image/png']")
        assert chart.evaluate("image => image.naturalWidth") > 600
        page.screenshot(path=tmp_path / "dashboard.png")
    assert hosts - {""} == {urlsplit(address).netloc}
