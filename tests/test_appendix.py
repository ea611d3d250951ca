"""The DigitalHub appendix, in the environment that its own instructions build."""

import os
import re
import secrets
import shlex
import shutil
import subprocess
from copy import deepcopy
from pathlib import Path

import nbformat
import pytest
import sqlalchemy as sa
from nbformat.v4 import new_code_cell, new_notebook
from papermill.exceptions import PapermillExecutionError

from dlt_course.notebooks import find_lessons, read
from helpers.paths import COURSE, NOTEBOOKS
from lesson_steps import ELSEWHERE, answers, each_cell_twice
from support import execute, output_text, server, shared

pytestmark = [pytest.mark.install, pytest.mark.xdist_group("test_appendix")]

(PATH,) = find_lessons(["appendix"])
APPENDIX = read(PATH)


def run_sql(url, *statements):
    address = sa.make_url(url).set(drivername="postgresql+psycopg2")
    engine = sa.create_engine(address, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with engine.connect() as connection:
        results = [connection.exec_driver_sql(statement) for statement in statements]
        return results[-1].all() if results[-1].returns_rows else None


@pytest.fixture(scope="module")
def database():
    shared_server, name = server("TEST_POSTGRES_URL"), f"appendix_{secrets.token_hex(4)}"
    run_sql(shared_server, f"CREATE DATABASE {name}")
    yield sa.make_url(shared_server).set(database=name).render_as_string(hide_password=False)
    run_sql(shared_server, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module")
def python(database, tmp_path_factory):
    """The notebook's three commands; the last is asked for its Python instead of JupyterLab."""
    prefix = tmp_path_factory.mktemp("appendix") / "env"
    lines = re.search(r"```sh\n(.*?)```", APPENDIX.cells[0].source, re.DOTALL)[1].splitlines()
    create, install, start = (
        [str(prefix) if word == ".venv-digitalhub" else word for word in shlex.split(line)]
        for line in lines
    )
    which = [*start[: start.index("-m")], "-c", "import sys, jupyterlab; print(sys.executable)"]
    env = {name: value for name, value in os.environ.items() if name != "OFFLINE_GUARD_LOG"}
    for command in (create, install, which):
        done = subprocess.run(command, cwd=COURSE, env=env, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
    assert Path(done.stdout.strip()).is_relative_to(prefix)
    yield done.stdout.strip()
    shutil.rmtree(prefix, ignore_errors=True)


def execute_there(python, notebook, folder, url, *options):
    """The executed notebook, and the message of the error that stopped it, if one did."""
    given, executed = folder / "input.ipynb", folder / "output.ipynb"
    nbformat.write(notebook, given)
    env = {"POSTGRES_URL": url, "COURSE_HOME": str(folder), "JUPYTER_DATA_DIR": str(folder)}
    command = [python, "-m", "papermill", given, executed, "--cwd", NOTEBOOKS, *options]
    done = subprocess.run(
        command, cwd=folder, env=os.environ | ELSEWHERE | env, capture_output=True
    )
    assert executed.exists(), done.stderr
    result = read(executed)
    outputs = [output for cell in result.cells for output in cell.get("outputs", [])]
    errors = [f"{o.ename}: {o.evalue}" for o in outputs if o.output_type == "error"]
    assert errors or done.returncode == 0, done.stderr
    return result, "".join(errors)


@pytest.mark.parametrize("way_through", [answers, each_cell_twice])
def test_a_way_through_that_leaves_the_database_alone(python, database, tmp_path, way_through):
    names = ("employees", "department_60")
    make = "CREATE TABLE IF NOT EXISTS {} AS SELECT 'mine' AS note"
    run_sql(database, *map(make.format, names))
    steps = list(way_through(PATH))
    cells = [new_code_cell(source) for source, _ in steps]
    marathon = new_notebook(cells=cells, metadata=deepcopy(APPENDIX.metadata))

    executed, error = execute_there(python, marathon, tmp_path, database)

    assert not error
    for cell, (_, expectation) in zip(executed.cells, steps, strict=True):
        expectation(cell)
    for name in names:
        assert run_sql(database, f"SELECT * FROM {name}") == [("mine",)]
    assert not list(tmp_path.rglob("profiles.yml")), "the password was left on disk"


def test_department_60_of_the_outside_file(python, database, tmp_path):
    notebook = deepcopy(APPENDIX)
    last = "print(list(department['employee_id']), department['salary'].sum())"
    notebook.cells.append(new_code_cell(last))
    export = tmp_path / "export.csv"
    outside = shared("csv/employees.csv").read_text(encoding="utf-8")
    export.write_text(
        re.sub(r",60$", ",60.0", outside, flags=re.M).replace(",", "; "), encoding="utf-16"
    )
    option = ["-p", "CSV_PATH", export, "-p", "ENCODING", "utf-16"]
    executed, error = execute_there(python, notebook, tmp_path, database, *option)
    assert not error
    assert output_text(executed.cells[-1]) == "[103, 104, 105, 106, 107] 28800.0\n"


def test_a_missing_address_is_named(python, tmp_path):
    _, error = execute_there(python, APPENDIX, tmp_path, "")
    assert error.startswith("CourseError: Set POSTGRES_URL to")


def test_a_refused_connection_is_named_without_the_password(python, database, tmp_path):
    url = sa.make_url(database).set(database="no_such_database", password="invented-password")
    executed, error = execute_there(python, APPENDIX, tmp_path, url.render_as_string(False))
    assert error.startswith("CourseError: Cannot connect to POSTGRES_URL")
    assert "invented-password" not in nbformat.writes(executed)


def test_the_course_environment_is_told_what_to_do(tmp_path):
    with pytest.raises(PapermillExecutionError, match="needs its own environment"):
        execute(APPENDIX, tmp_path)
