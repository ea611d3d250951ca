"""The command and its verdicts, on small scripts that start faster than dlt does."""

import json
import os
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from dlt_course.commands import trial
from dlt_course.trials import machine
from helpers.errors import CourseError
from support import dlt_course, query
from trial_projects import PLAIN, edit, play, problems, project

posix = pytest.mark.skipif(os.name == "nt", reason="needs signals")


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def with_children(pids, then):
    """A script that starts a child in its process group and one outside, and lists all three."""
    return f"""import os, pathlib, subprocess, sys, time
sleeper = [sys.executable, "-c", "import time; time.sleep(100)"]
pids = [subprocess.Popen(sleeper, start_new_session=own).pid for own in (False, True)]
time.sleep(1)
pathlib.Path({str(pids)!r}).write_text(str([os.getpid(), *pids]))
{then}"""


def survivors(pids):
    def alive(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 10
    while (left := list(filter(alive, json.loads(pids.read_text())))) and (
        time.monotonic() < deadline
    ):
        time.sleep(0.05)
    return left


def test_another_right_pipeline_holds_and_nothing_of_the_learners_changes(
    tmp_path, scratch, monkeypatch
):
    folder = project(tmp_path, PLAIN + "open('notes.txt', 'w').write('overwritten')")
    for name in ("dev.duckdb", "notes.txt"):
        (folder / name).write_text("mine")
    monkeypatch.setenv("DESTINATION__DEV__CREDENTIALS", str(folder / "dev.duckdb"))
    before = contents(folder)
    result = dlt_course("trial", folder.name, "--seed", "7", cwd=tmp_path)
    assert result.returncode == 0 and "18 of 18 held" in result.stdout, result.stdout
    assert contents(folder) == before and not list(scratch.iterdir())


def test_a_report_shows_the_rows_keeps_the_evidence_and_can_be_repeated(tmp_path):
    folder = project(tmp_path, PLAIN.replace("DECIMAL(9, 2)", "DECIMAL(9, 0)"))
    first = dlt_course("trial", folder.name, "--only", "wider-types", cwd=tmp_path)
    assert first.returncode == 1 and "1 of 2 held" in first.stdout
    rows = re.search(r"id=(\d+)\n +expected  hours=(\d).25\n +got       hours=\2.0", first.stdout)
    assert f"Ticket {rows[1]} got the hours" in first.stdout
    assert "notebooks/05_schemas.ipynb#" in first.stdout
    kept = Path(re.search(r"logs, in (.+)", first.stdout)[1])
    assert query(kept / "trial.duckdb", "SELECT count(*) FROM helpdesk_data.tickets") == [(120,)]
    assert (kept / "night-2.log").exists()
    _, *repeat = shlex.split(re.search(r"Repeat: (.+)", first.stdout)[1])
    assert rows[0] in dlt_course(*repeat, cwd=tmp_path).stdout


def test_a_failed_run_may_not_lose_rows(tmp_path):
    folder = project(tmp_path, PLAIN)
    emptied = 'database.execute("DELETE FROM tickets")\ntickets = listing()'
    edit(folder / "pipeline.py", "tickets = listing()", emptied)
    assert "lost rows that were loaded before" in problems(play(folder, "outage"))["outage"]


def test_a_secret_is_found_in_a_file(tmp_path):
    saved = "open(os.path.expanduser('~/settings'), 'w').write(os.environ['SOURCES__API__TOKEN'])"
    found = problems(play(project(tmp_path, PLAIN + saved), "leaked-secret"))
    assert "machine/home/settings" in found["leaked-secret"]


@pytest.mark.parametrize(
    "script, verdict",
    [
        ("", "There is no database"),
        ("def (", "should exit 0, not 1"),
        ("input()", "should exit 0, not 1"),
        ("while True: print('x' * 9999)", "printed over 5 MB"),
        pytest.param("import os; os.kill(os.getpid(), 9)", "crashed with signal 9", marks=posix),
        ("import os; open(os.environ['DESTINATION__DEV__CREDENTIALS'], 'w')", "cannot be read"),
        (PLAIN.replace("helpdesk_data", "desk"), "The database has desk.comments, desk.tickets"),
        (PLAIN + "database.execute('ALTER TABLE tickets DROP hours')", "has no column hours"),
        (PLAIN.replace("offset={len(rows)}", "offset=119"), "refused all after the first 2,000"),
    ],
    ids=["idle", "syntax", "input", "flood", "crash", "no database", "schema", "column", "circle"],
)
def test_a_broken_script_gets_a_verdict_and_no_further_trials(tmp_path, script, verdict):
    (result,) = play(project(tmp_path, script))
    assert result.problem and verdict in " ".join([*result.story, *result.problem])
    assert result.log.stat().st_size <= 5_000_000


@pytest.mark.parametrize(
    "then, verdict", [("time.sleep(100)", "had not ended after 8 s"), ("", "no database")]
)
def test_no_process_is_left_behind(tmp_path, then, verdict):
    (result,) = play(project(tmp_path, with_children(tmp_path / "pids", then)), seconds=8)
    assert verdict in result.problem[0] and survivors(tmp_path / "pids") == []


@posix
def test_stopping_the_command_stops_its_runs(tmp_path, scratch):
    pids = tmp_path / "pids"
    second_night = with_children(pids, "time.sleep(100)")
    folder = project(tmp_path, f"{PLAIN}\nif known: exec({second_night!r})")
    command = [sys.executable, "-m", "dlt_course", "trial", folder, "--only=second-run"]
    with subprocess.Popen(command) as process:
        while not pids.exists() and process.poll() is None:
            time.sleep(0.1)
        process.terminate()
    assert process.returncode == 130 and survivors(pids) == [] and not list(scratch.iterdir())


def test_a_run_gets_none_of_the_learners_secrets_or_settings(tmp_path, monkeypatch):
    folder = project(tmp_path)
    (folder / "env").mkdir()
    for name in (".env", "dev.duckdb", "env/pyvenv.cfg"):
        (folder / name).touch()
    machine.install(folder, tmp_path / "machine")
    copied = {path.name for path in (tmp_path / "machine").rglob("*")}
    assert "source.py" in copied and not copied & {"secrets.toml", ".env", "dev.duckdb", "env"}
    for name in ("DESTINATION__PROD__CREDENTIALS", "JOB__WEBHOOK_URL", "JOB__ENVIRONMENT"):
        monkeypatch.setenv(name, "the learner's")
    assert "the learner's" not in machine.environment(tmp_path, tmp_path / "db", "data").values()


@posix
def test_a_projects_own_python_is_used(tmp_path):
    python = project(tmp_path) / ".venv" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text("#!/bin/sh\nexit 42\n")
    python.chmod(0o755)
    assert "not 42" in play(python.parents[2])[0].problem[0]


@pytest.mark.parametrize(
    "toml, only, seconds, message",
    [
        (None, None, "", "has no pyproject.toml"),
        ("[", None, "", "cannot be read"),
        ("[project]", None, "", "names no project"),
        ("tool.dlt-course.project = 'shop'", None, "", "Choose from helpdesk"),
        ("tool.dlt-course.project = 'helpdesk'", "late", "", "Choose from first-load, "),
        ("tool.dlt-course.project = 'helpdesk'", None, "0", "COURSE_TRIAL_SECONDS must be"),
    ],
)
def test_bad_input_gets_a_clear_error(tmp_path, monkeypatch, toml, only, seconds, message):
    (tmp_path / "pipeline.py").touch()
    if toml:
        (tmp_path / "pyproject.toml").write_text(toml)
    monkeypatch.setenv("COURSE_TRIAL_SECONDS", seconds)
    with pytest.raises(CourseError, match=message):
        trial.main(tmp_path, only, None)
