"""Running lessons, and the outside data and servers that some tests need."""

import os
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import duckdb
import nbformat
import papermill
import psutil
import pytest
from nbclient import NotebookClient

from dlt_course import notebooks
from dlt_course.stored import verdict
from helpers.paths import COURSE, NOTEBOOKS


def shared(name):
    """A file of outside data, kept beside the repository because it is not ours to ship."""
    path = COURSE.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"outside data is absent: ../shared/{name}")
    return path


def server(variable):
    """The address of a server that .ci/run starts."""
    return os.environ.get(variable) or pytest.skip(f"no server: {variable} is not set")


def lesson(number):
    return notebooks.read(notebooks.find_lessons([number])[0])


def execute(notebook, home, parameters=None, env=None):
    """Run a notebook with papermill; its work folder will be under `home`."""
    home.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, home / "input.ipynb")
    with mock.patch.dict(os.environ, {"COURSE_HOME": str(home), **(env or {})}):
        return papermill.execute_notebook(
            home / "input.ipynb", None, parameters, cwd=NOTEBOOKS, progress_bar=False
        )


@dataclass
class Run:
    notebook: nbformat.NotebookNode
    folder: Path

    def query(self, database, sql):
        return query(self.folder / database, sql)

    @property
    def text(self):
        return "\n".join(output_text(cell) for cell in self.notebook.cells)


def run_lesson(number, home, parameters=None, env=None, then=()):
    """Run a lesson with its solutions, then the extra cells in `then`. Every check must pass."""
    notebook = notebooks.solved(lesson(number))
    notebook.cells += [nbformat.v4.new_code_cell(source) for source in then]
    executed = execute(notebook, home, parameters, env)
    for cell in notebooks.tagged(executed, "check"):
        assert verdict(cell).startswith("Correct."), verdict(cell)
    return Run(executed, home / notebooks.find_lessons([number])[0].stem)


def recipe(number):
    (cell,) = notebooks.tagged(lesson(number), "recipe")
    return cell.source


def run_recipe(number, folder, before="", **env):
    """Run a lesson's recipe as a plain script in `folder`, where `helpers` cannot be imported.

    `before` is code to put above it, such as a function that the recipe leaves to the reader.
    """
    folder.mkdir(parents=True, exist_ok=True)
    no_course = "import sys; sys.modules['helpers'] = None"
    (folder / "job.py").write_text(f"{no_course}\n{before}\n{recipe(number)}", encoding="utf-8")
    env = os.environ | {"DLT_DATA_DIR": str(folder / "dlt_state"), **env}
    command = [sys.executable, "job.py"]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")


def query(database, sql):
    with duckdb.connect(database, read_only=True) as connection:
        connection.execute("SET timezone = 'UTC'")
        return connection.execute(sql).fetchall()


@contextmanager
def kernel(home, env=None):
    """A live kernel, as a function that runs some code and returns the cell with its outputs."""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell()])
    client = NotebookClient(notebook, allow_errors=True, coalesce_streams=True)

    def run(source):
        return client.execute_cell(nbformat.v4.new_code_cell(source), 0)

    client.reset_execution_trackers()
    env = os.environ | {"COURSE_HOME": str(home), **(env or {})}
    with client.setup_kernel(cwd=str(NOTEBOOKS), env=env):
        yield run


def error_of(cell):
    errors = [output for output in cell.outputs if output.output_type == "error"]
    return "".join(f"{error.ename}: {error.evalue}" for error in errors)


def output_text(cell):
    parts = [
        output.get("text") or output.get("data", {}).get("text/plain", "") + "\n"
        for output in cell.get("outputs", [])
    ]
    return "".join(parts)


DLT_COURSE = shutil.which("dlt-course", path=sysconfig.get_path("scripts"))


def dlt_course(*arguments, cwd=None, **env):
    """Run the installed command to its end."""
    command = [DLT_COURSE, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=os.environ | env, capture_output=True, text=True)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as held:
        return held.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command, cwd=None, env=None):
    """Start a command that prints a loopback address, yield that, then stop all its processes."""
    with tempfile.TemporaryDirectory() as scratch, Path(scratch, "log").open("wb") as log:
        process = psutil.Popen(command, cwd=cwd, env=env, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + 120
            while True:
                printed = Path(log.name).read_text(encoding="utf-8", errors="replace")
                address = re.search(r"http://127\.0\.0\.1:(\d+)\S*(?=\s)", printed)
                if address and is_listening(int(address[1])):  # JupyterLab prints it a little early
                    break
                assert process.poll() is None and time.monotonic() < deadline, printed
                time.sleep(0.1)
            yield address[0]
        finally:
            with suppress(psutil.NoSuchProcess):
                for each in [*process.children(recursive=True), process]:
                    each.kill()
            process.wait()
