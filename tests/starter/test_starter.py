"""The starter as a real process, against the practice API, on DuckDB and on PostgreSQL."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from datetime import datetime

import duckdb
import pytest
from starter_project import TOKEN, Project

from dlt_course.commands.new import STARTER
from postgres import new_database, on_postgres

slow = pytest.mark.slow
on_both = pytest.mark.parametrize("project", ["duckdb", "postgres"], indirect=True)
on_postgres_only = pytest.mark.parametrize("project", ["postgres"], indirect=True)

KILL_POINTS = {  # each is the change to dlt's working directory that comes next
    "extracted": r"os.rename .* \S*normalize/extracted/[\d.]+ ",
    "normalized": r"os.rename .*load/normalized/[\d.]+ ",
    "staged": r"os.rename .*completed_jobs/invoices__lines\.",
    "merged": r"os.rename .*completed_jobs/invoices\..*\.sql",
    "committed": r"os.rename .*load/loaded/",
}


@pytest.fixture
def project(request, tmp_path, sandbox):
    folder = tmp_path / "Café de données"
    if getattr(request, "param", "duckdb") == "duckdb":
        yield Project(folder, sandbox)
    else:
        with new_database() as url:
            yield Project(folder, sandbox, url)


@on_both
def test_the_tables_follow_the_source_and_only_changes_are_read(project):
    project.sandbox.call("PUT", "/billing/account", {"invoices": 2500, "token": TOKEN})
    project.change(add=1, shift_seconds=25 * 365 * 86_400)
    project.sandbox.set_faults(
        {"path": "/billing/invoices", "after": 1, "status": 429, "retry_after": 0},
        {"path": "/billing/invoices", "after": 3, "status": 503},
    )
    project.run()
    project.assert_right()
    project.change(add=5, edit=20, delete=10)
    project.change(add=2, shift_seconds=-1800)
    assert len(project.run().splitlines()) == 1
    project.assert_right()
    first, second = (json.loads(n)["invoices"] for n in project.history("row_counts::text"))
    assert (first, second) == (2501, 39)  # 37 changes; the future row, and one within the lag
    assert project.history() == ["succeeded"] * 2 and project.alerts() == []


@on_postgres_only
def test_merge_keys_are_indexed(project):
    project.run()
    sql = "SELECT indexdef FROM pg_indexes WHERE indexname LIKE 'by_key%' ORDER BY 1"
    assert [text.partition(" ON ")[2] for (text,) in project.query(sql)] == [
        "billing_data.invoices USING btree (id)",
        "billing_data.invoices__lines USING btree (_dlt_root_id)",
    ]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pty")
def test_a_person_at_a_terminal_sees_progress(project):
    import pty
    import termios

    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [sys.executable, project.folder / "pipeline.py"]
    with subprocess.Popen(command, env=project.env, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux's way to say that the other end has closed
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    assert process.returncode == 0
    assert all(stage in shown for stage in (b"Extract", b"Normalize", b"Load"))


@on_postgres_only
def test_development_takes_no_rows_from_production(project):
    project.run()
    project.change(add=10, shift_seconds=-60)
    project.run(JOB__ENVIRONMENT="dev")
    project.run(JOB__STATE_DIR="new machine")
    project.assert_right()
    assert json.loads(project.history("row_counts::text")[1])["invoices"] == 13  # 3 by the lag


@on_both
@pytest.mark.parametrize(
    "point", [name if name == "staged" else pytest.param(name, marks=slow) for name in KILL_POINTS]
)
def test_the_run_after_a_kill_catches_up(project, point):
    project.kill(KILL_POINTS[point])  # the very first run, too
    project.run()
    project.change(add=3, edit=5, delete=3)
    project.kill(KILL_POINTS[point])
    project.change(add=3, edit=5, delete=3)
    project.run()
    project.assert_right()
    assert project.history()[-3:] == ["succeeded", "killed", "succeeded"]


@slow
def test_a_half_emptied_working_directory_does_no_harm(project):
    project.run()
    project.kill(r"os.rmdir .*schemas")
    project.change(add=3, edit=5, delete=3)
    project.run()
    project.assert_right()


@on_postgres_only
@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
def test_overlapping_runs_are_refused_and_a_timeout_alerts(project):
    with project.waiting_for_the_api() as first:
        assert "on this machine" in project.run(status=75)
        assert "this dataset" in project.run(status=75, JOB__STATE_DIR="other machine")
        first.terminate()
        assert first.wait() == 1
    assert project.history() == ["failed"] and len(project.alerts()) == 3


@pytest.mark.parametrize(
    "token, status",
    [
        (f"{TOKEN}\nsecond-line", 1),
        pytest.param(f"{TOKEN}\n", 0, marks=slow),
        pytest.param(f"{TOKEN}-expired", 1, marks=slow),
    ],
)
def test_a_token_from_secrets_toml_is_never_shown(project, token, status):
    del project.env["SOURCES__API__TOKEN"]
    secrets = f"sources.api.token = {json.dumps(token)}"
    (project.folder / ".dlt" / "secrets.toml").write_text(secrets)
    output = project.run("--traceback", status=status, RUNTIME__LOG_LEVEL="DEBUG")
    assert len(project.alerts()) == status
    assert "Zq81x" not in f"{output} {project.alerts()} {project.history('error')}"
    assert project.files_holding("Zq81x") == []


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://loader:Zq81x%2Fsecret@{host}/db",
        pytest.param("postgresql://loader:Zq81x/secret/db", marks=slow),
        pytest.param("host={host} password=Zq81x-secret", marks=slow),
    ],
)
def test_a_dead_database_and_webhook_show_no_secret(project, dead_url, address):
    output = project.run(
        "--traceback",
        status=1,
        JOB__ENVIRONMENT="prod",
        DESTINATION__PROD__CREDENTIALS=address.format(host=dead_url.removeprefix("http://")),
        JOB__WEBHOOK_URL=f"{dead_url}/hooks/Zq81x",
    )
    assert "billing (prod) failed" in output and "The alert was not delivered" in output
    assert "Zq81x" not in output


@slow
def test_a_broken_secrets_file_is_named_but_not_quoted(project):
    (project.folder / ".dlt" / "secrets.toml").write_text("[sources.api]\ntoken = Zq81x-secret\n")
    output = project.run(status=1)
    assert "secrets.toml" in output and "line 2" in output
    assert "Zq81x" not in output and "Traceback" not in output


@slow
@on_both
def test_a_backfill_reads_only_its_range(project):
    rows = project.at_source()
    start, end = rows[6]["updated_at"], rows[12]["updated_at"]
    assert "'invoices': 6," in project.run("--start", start, "--end", end)
    assert project.query("SELECT min(id), max(id) FROM billing_data.invoices") == [(7, 12)]
    assert project.history("backfill_end") == [datetime.fromisoformat(end)]
    project.run()
    project.assert_right()


@slow
@on_both
@pytest.mark.parametrize(
    "fault", [{"status": 503}, {"status": 404}, {"status": 200}, {"cut_off": True}], ids=str
)
def test_a_failure_on_the_second_page_loses_nothing(project, fault):
    project.change(add=1500)
    project.sandbox.set_faults({"path": "/billing/invoices", "after": 1, "times": None, **fault})
    assert len(project.run(status=1).splitlines()) == 1
    project.sandbox.set_faults()
    project.run()
    project.assert_right()
    assert project.history() == ["failed", "succeeded"] and len(project.alerts()) == 1


@slow
@on_both
def test_fields_that_snake_case_would_fold_keep_their_columns(project):
    row = {"id": 1, "updated_at": "2025-01-01T00:00Z", "userId": 1, "user_id": 2, "имя": ""}
    page = {"data": [row | {"город": "Омск"}], "has_more": False}
    project.sandbox.set_faults({"path": "/billing", "status": 200, "body": page})
    project.run()
    sql = 'SELECT "userId", user_id, "имя", "город", note FROM billing_data.invoices'
    assert project.query(sql) == [(1, 2, "", "Омск", None)]


@slow
@pytest.mark.parametrize("name", ["O'Brien", "100% done"])
def test_a_folder_that_dlt_cannot_use_is_told_the_cure(tmp_path, sandbox, name):
    project = Project(tmp_path / name, sandbox)
    assert "Set job.state_dir" in project.run(status=1)
    project.run(JOB__STATE_DIR=str(tmp_path / "state"))
    project.assert_right()


@slow
def test_a_name_that_is_a_path_is_refused_and_removes_nothing(project):
    source = project.folder / "source.py"
    source.write_text(source.read_text().replace('NAME = "billing"', 'NAME = ""'))
    (kept := project.folder / ".state" / "dev" / "other").mkdir(parents=True)
    assert "must be one word" in project.run(status=1) and kept.exists()


@slow
def test_a_locked_file_is_named_and_a_deleted_one_is_loaded_again(project):
    project.run()
    with duckdb.connect(project.folder / "dev.duckdb", read_only=True):
        assert "dev.duckdb" in project.run(status=1)
    (project.folder / "dev.duckdb").unlink()
    project.run()
    project.assert_right()


@slow
@on_postgres_only
def test_a_database_restored_from_a_backup_or_dropped_catches_up(project):
    project.run()
    with new_database() as backup:
        admin, name = os.environ["TEST_POSTGRES_URL"], backup.rsplit("/", 1)[1]
        on_postgres(admin, f"DROP DATABASE {name}")
        on_postgres(admin, f"CREATE DATABASE {name} TEMPLATE {project.postgres.rsplit('/', 1)[1]}")
        project.change(add=3, shift_seconds=-7200)
        project.change(add=3)
        project.run()
        project.postgres = project.env["DESTINATION__PROD__CREDENTIALS"] = backup
        project.run()
        project.assert_right()
        project.query("DROP SCHEMA billing_data CASCADE")
        project.run()
        project.assert_right()
        assert project.history() == ["succeeded"] * 3


@slow
@pytest.mark.parametrize(
    "arguments, env, status, message",
    [
        (["--start", "2025-01-01"], {}, 2, "needs both"),
        (["--start", "2025-02-01", "--end", "2025-01-01"], {}, 2, "a later --end"),
        ([], {"JOB__ENVIRONMENT": "staging"}, 1, "no [destination.staging]"),
        ([], {"JOB__ENVIRONMENT": "prod"}, 1, "DESTINATION__PROD__CREDENTIALS"),
    ],
)
def test_bad_input_gets_a_clear_error(project, arguments, env, status, message):
    assert message in project.run(*arguments, status=status, **env)


def test_the_starters_own_tests_pass_and_leave_real_settings_alone(project):
    project.env.pop("TEST_POSTGRES_URL", None)  # the installation test runs them with it
    command = [sys.executable, "-m", "pytest", "-q"]
    result = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True)
    assert result.returncode == 0, result.stdout.decode()
    assert project.alerts() == [] and not list(project.folder.glob("*.duckdb"))


def test_the_workflows_pass_actionlint():
    actionlint = shutil.which("actionlint") or pytest.skip("actionlint is not on PATH")
    workflows = list(STARTER.glob(".github/workflows/*.yml"))
    result = subprocess.run([actionlint, *workflows], capture_output=True, text=True)
    assert len(workflows) == 2 and result.returncode == 0, result.stdout
