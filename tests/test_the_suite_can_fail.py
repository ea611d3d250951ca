"""The guards themselves, each shown a lesson or a process that it must reject."""

import os
import subprocess
import sys

import nbformat

from dlt_course.notebooks import tagged
from helpers.paths import COURSE
from support import dlt_course, lesson


def test_a_stale_output_fails_nbval(tmp_path):
    notebook = lesson("03")
    last = next(n for n, cell in enumerate(notebook.cells) if "tiny.last_trace" in cell.source)
    del notebook.cells[last + 1 :]
    output = notebook.cells[last].outputs[0]
    output.text = output.text.replace("3 rows", "4 rows")
    nbformat.write(notebook, tmp_path / "stale.ipynb")

    command = [sys.executable, "-m", "pytest", "-n0", "-c", "pyproject.toml"]
    env = os.environ | {"COURSE_HOME": str(tmp_path)}
    result = subprocess.run(
        [*command, tmp_path / "stale.ipynb"], cwd=COURSE, env=env, capture_output=True, text=True
    )
    assert "Cell outputs differ" in result.stdout and "1 failed, 5 passed" in result.stdout


def test_a_wrong_solution_fails_the_run(tmp_path):
    notebook = lesson("03")
    solution = tagged(notebook, "solution")[1]
    solution.source = solution.source.replace("LEFT JOIN", "JOIN")
    nbformat.write(notebook, tmp_path / "wrong.ipynb")
    result = dlt_course("run", tmp_path / "wrong.ipynb", "--solutions", COURSE_HOME=str(tmp_path))
    assert result.returncode == 1 and "exercise 2: Not yet." in result.stdout


def test_the_offline_guard_stops_and_logs_a_look_up(tmp_path):
    # Only the audit event is raised, so nothing would be sent even if the guard were broken.
    code = "import sys; sys.audit('socket.getaddrinfo', 'host.invalid', 443, 0, 0, 0)"
    env = os.environ | {"OFFLINE_GUARD_LOG": str(tmp_path / "log")}
    assert subprocess.run([sys.executable, "-c", code], env=env, capture_output=True).returncode
    assert "host.invalid" in (tmp_path / "log").read_text()
