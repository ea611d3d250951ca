"""Submissions that break a limit, an instructor who stops, and projects."""

import signal
import subprocess
import tempfile
import time
from dataclasses import replace

import psutil
import pytest
from rooms import answered, graded, hand_in, rows_of, score

from dlt_course.commands.new import create_project
from dlt_course.grading import mark_project
from dlt_course.projects import load
from support import DLT_COURSE

pytestmark = pytest.mark.slow

HANGS = "import time\nwhile True: time.sleep(1)"


def leaves_a_daemon(pid_file):
    """Its parent ends at once, so it is in neither the exam's family nor its process group."""
    sleeper = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'], "
    parent = f"import subprocess, sys; print({sleeper}start_new_session=True).pid)"
    run = f"subprocess.run([sys.executable, '-c', {parent!r}], stdout=open({str(pid_file)!r}, 'w'))"
    return f"import subprocess, sys\n{run}\n"


def has_ended(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def test_one_bad_answer_costs_no_other(tmp_path, scratch):
    room, pid = tmp_path / "room", tmp_path / "pid"
    eats = "import time\nheld = b'x' * 900_000_000\ntime.sleep(600)"
    fills = f"import os\nopen('big', 'w').close()\nos.truncate('big', 3 * 10**9)\n{HANGS}"
    hand_in(room / "ada" / "a.ipynb", answered(leaves_a_daemon(pid) + HANGS, eats))
    hand_in(room / "bo" / "a.ipynb", answered(None, "while True: print('x' * 9999)"))
    hand_in(room / "cy" / "a.ipynb", answered("import os; os._exit(0)", fills))
    rows = graded(room, seconds=15, megabytes=800)
    assert [score(row) for row in rows.values()] == ["1/3", "2/3", "1/3"], rows
    for learner, note in [
        ("ada", "(expected_rows): Stopped. It had not ended after 15 s."),
        ("ada", "(first_authors): Stopped. It took over 800 MB of memory."),
        ("bo", "(first_authors): Stopped. The run printed over 5 MB."),
        ("cy", "(expected_rows): Stopped. It ended Python, with status 0."),
        ("cy", "(first_authors): Stopped. It wrote over 2000 MB of files."),
    ]:
        assert note in rows[learner]["notes"]
    assert has_ended(pid) and not any(scratch.iterdir())


def test_an_interrupt_keeps_the_finished_rows_and_leaves_nothing(tmp_path, scratch):
    room, pid = tmp_path / "room", tmp_path / "pid"
    hand_in(room / "ada" / "a.ipynb", "")
    hand_in(room / "bo" / "a.ipynb", answered(leaves_a_daemon(pid) + HANGS))
    with subprocess.Popen(
        [DLT_COURSE, "grade", room, "-o", tmp_path / "marks.csv"],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        while command.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.1)
        family = psutil.Process(command.pid).children(recursive=True)
        command.send_signal(signal.SIGINT)
        assert b"1 of 2 rows are in" in command.communicate(timeout=30)[0]
    assert command.returncode == 130
    assert [row["learner"] for row in rows_of(tmp_path / "marks.csv")] == ["ada"]
    assert has_ended(pid) and not psutil.wait_procs(family, 5)[1] and not any(scratch.iterdir())


def test_projects_go_through_the_trials_and_leave_no_litter(tmp_path, scratch, monkeypatch):
    room, whole = tmp_path / "room", load("helpdesk")
    monkeypatch.setattr(mark_project, "load", lambda _: replace(whole, trials=whole.trials[:2]))
    create_project(room / "ada" / "work" / "my desk", "helpdesk", solved=True)
    create_project(room / "bo", "helpdesk", solved=False)
    hand_in(room / "ada" / "work" / "my desk" / ".venv" / "pyvenv.cfg", "")
    hand_in(room / "ada" / "work" / "my desk" / ".venv" / "bin" / "python", "from another machine")
    hand_in(room / "bo" / "pipeline.py", "raise KeyError('oops')")
    before = sorted(room.rglob("*"))
    rows = graded(room)
    assert [(row["work"], score(row)) for row in rows.values()] == [
        ("helpdesk", "2/2"),
        ("helpdesk", "0/2"),
    ]
    assert "first-load: " in rows["bo"]["notes"] and "KeyError: 'oops'" in rows["bo"]["notes"]
    assert rows["bo"]["notes"].endswith(rows["ada"]["notes"]) and "Seed" in rows["ada"]["notes"]
    assert sorted(room.rglob("*")) == before and not any(scratch.iterdir())
