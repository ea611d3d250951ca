"""start_lesson changes its process's folder and settings, so each test gives it a process."""

import os
import subprocess
import sys

import pytest
from filelock import FileLock

from support import dlt_course

LOAD = """
import dlt
pipeline = dlt.pipeline("p", destination="duckdb")
pipeline.run([{"a": 1}], table_name="t")
"""


@pytest.fixture
def own(tmp_path):
    """The work folder, with a file that the learner saved in the last run."""
    (folder := tmp_path / "home" / "03_x").joinpath("old").mkdir(parents=True)
    (folder / ".in-use").touch()
    (folder / "old" / "mine.csv").write_text("kept?")
    return folder


@pytest.fixture
def start(tmp_path):
    def run(arguments='"03_x"', then="", before="", **env):
        code = f"from helpers import start_lesson\nlesson = start_lesson({arguments})"
        env = os.environ | {"COURSE_HOME": str(tmp_path / "home"), **env}
        command = [sys.executable, "-c", f"{before}\n{code}\n{then}"]
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return run


def test_the_last_run_is_set_aside_and_all_state_stays_in_the_folder(start, own, tmp_path):
    quiet = "assert not pipeline.run_context.runtime_config.dlthub_telemetry"
    result = start(then=LOAD + quiet, RUNTIME__DLTHUB_TELEMETRY="true")
    assert result.returncode == 0, result.stderr
    assert {path.name for path in own.glob("[!.]*")} == {"dlt_state", "p.duckdb"}
    where = result.stdout.removeprefix("The last run's files are now in ").strip()
    assert (tmp_path / where / "old" / "mine.csv").read_text() == "kept?"


def test_afresh_sets_aside_only_what_it_names(start, own):
    saved = "open('notes.txt', 'w'); open('inbox', 'w'); lesson.afresh('p', 'inbox')"
    count = "print(len(pipeline.dataset().table('t').fetchall()))"
    result = start(then=LOAD + saved + LOAD + count)
    assert result.stdout.splitlines()[-1] == "1", result.stderr
    assert (own / "notes.txt").exists() and not (own / "inbox").exists()
    assert list(own.parent.glob("earlier_runs/*/inbox"))


def test_a_connection_left_open_does_not_bring_the_old_rows_back(start, own):
    opened = "import duckdb; mine, other = duckdb.connect('p.duckdb'), duckdb.connect('q.duckdb')"
    counts = "print(len(pipeline.dataset().table('t').df()), other.sql('SELECT 2').fetchall())"
    result = start(then=f"{LOAD}{opened}\nlesson.afresh('p'){LOAD}{counts}")
    assert result.stdout.splitlines()[-1:] == ["1 [(2,)]"], result.stderr


def test_a_folder_that_the_course_did_not_make_is_untouched(start, tmp_path):
    (theirs := tmp_path / "home" / "03_x").joinpath(".git").mkdir(parents=True)
    (theirs / "notes.md").write_text("mine")
    assert "The course did not make" in start().stderr
    assert {path.name for path in theirs.parent.rglob("*")} == {"03_x", ".git", "notes.md"}


def test_a_folder_with_only_the_learners_dlt_settings_is_theirs(start, tmp_path):
    (settings := tmp_path / "home" / "03_x" / ".dlt").mkdir(parents=True)
    (settings / "secrets.toml").write_text("token = 'mine'")
    assert "The course did not make" in start().stderr
    (settings / "secrets.toml").write_text("")
    assert start().returncode == 0


def test_a_folder_in_use_is_left_alone(start, own):
    with FileLock(own / ".in-use"):
        assert "is in use: this lesson is running somewhere else" in start().stderr
    assert (own / "old" / "mine.csv").exists()


def test_a_learners_input_is_never_moved(start, own):
    inside = "home/03_x/old/mine.csv"
    assert "is inside the work folder" in start(f'"03_x", inputs=["{inside}"]').stderr
    assert "is inside the work folder" in start(COURSE_BOOKS_FILE=inside).stderr
    assert "is not a lesson's name" in start('".."').stderr
    assert (own / "old" / "mine.csv").exists()


def test_the_learners_own_dlt_settings_are_ignored(start, own, tmp_path):
    mine = str(tmp_path / "mine.duckdb")
    (tmp_path / "global").mkdir()
    (tmp_path / "global" / "secrets.toml").write_text(f"credentials = '{mine}'")
    global_dir = "import dlt.common.runtime.run_context as c; c.global_dir = lambda: "
    names = ("DESTINATION__DUCKDB__CREDENTIALS", "P__DESTINATION__CREDENTIALS", "CREDENTIALS")
    result = start(
        before=global_dir + repr(str(tmp_path / "global")), then=LOAD, **dict.fromkeys(names, mine)
    )
    assert result.returncode == 0, result.stderr
    assert (own / "p.duckdb").exists() and not (tmp_path / "mine.duckdb").exists()


def test_colab_is_never_asked_for_secrets(start):
    """Without its browser page, Colab's request for a secret times out."""
    colab = """
import builtins, sys, types
userdata = types.SimpleNamespace(get=lambda name: sys.exit("Colab was asked"))
sys.modules["google.colab"] = types.SimpleNamespace(userdata=userdata)
import dlt.common.runtime.exec_info as info
info.is_notebook = lambda: True
"""
    assert start(before=colab, then=LOAD).stderr == ""
    assert "Colab was asked" in start(before=colab + LOAD).stderr


@pytest.mark.parametrize("name", ["O'Brien", "100% done"])
def test_a_path_that_dlt_cannot_use_is_named(start, tmp_path, name):
    assert "a path with an apostrophe or a % sign" in start(COURSE_HOME=str(tmp_path / name)).stderr


def test_clean_removes_only_earlier_runs_and_only_when_told(start, own, tmp_path):
    start(then="open('current.txt', 'w')")
    (runs := own.parent / "earlier_runs").joinpath("my own").mkdir()
    shown = dlt_course("clean", cwd=tmp_path, COURSE_HOME="home")
    assert "MB" in shown.stdout and "Nothing was removed" in shown.stdout
    assert list(runs.glob("03_x_*/old/mine.csv"))
    dlt_course("clean", "--yes", cwd=tmp_path, COURSE_HOME="home")
    assert [path.name for path in runs.iterdir()] == ["my own"] and (own / "current.txt").exists()
