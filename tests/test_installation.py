"""The course installed in fresh environments, outside the checkout. Git sources use HEAD."""

import os
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from dlt_course import notebooks
from helpers.paths import COURSE
from support import output_text, serving

pytestmark = pytest.mark.install

FOUNDATIONS = [f"{number:02}" for number in range(7)]
COLAB_STAND_IN = """
import os, shutil, types

def upload():
    shutil.copy(os.environ["ZIP_TO_UPLOAD"], "course (1).zip")
    return {"course (1).zip": b""}

files = types.SimpleNamespace(upload=upload)
"""


class Machine:
    """A folder with an awkward name, and an environment that knows nothing of this one."""

    def __init__(self, tmp_path):
        self.folder = tmp_path / "Café de données"
        self.folder.mkdir()
        self.prefix = self.folder / "env"
        self.bin = self.prefix / ("Scripts" if os.name == "nt" else "bin")
        unset = ("OFFLINE_GUARD_LOG", "PYTHONPATH", "COURSE_HOME", "VIRTUAL_ENV")
        self.env = {name: value for name, value in os.environ.items() if name not in unset}
        self.env["JUPYTER_CONFIG_DIR"] = self.env["JUPYTER_DATA_DIR"] = str(tmp_path / "jupyter")

    def run(self, *command, ok=True, **env):
        result = subprocess.run(
            command, cwd=self.folder, env=self.env | env, capture_output=True, encoding="utf-8"
        )
        assert (result.returncode == 0) == ok, result.stdout + result.stderr
        return result.stdout

    def install(self, python, *arguments):
        self.run("uv", "venv", "--seed", "--python", python, self.prefix)
        self.run("uv", "pip", "install", "--python", self.prefix, *arguments)

    def course(self, *arguments, ok=True):
        return self.run(self.bin / "dlt-course", *arguments, ok=ok)


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    yield machine
    shutil.rmtree(machine.prefix, ignore_errors=True)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    builder = Machine(tmp_path_factory.mktemp("build"))
    builder.run("uv", "build", "--out-dir", ".", COURSE)
    return next(builder.folder.glob("*.whl"))


@pytest.mark.parametrize(
    "python, source", [("3.11", "wheel"), ("3.12", "wheel"), ("3.13", "wheel"), ("3.13", "git")]
)
def test_lab_and_run_work_outside_the_checkout(machine, wheel, python, source):
    machine.install(python, wheel if source == "wheel" else f"git+{COURSE.as_uri()}")
    assert f"Python {python}" in machine.course("doctor")
    machine.course("run", "03", "11", "--solutions")
    for lesson, extra in (("14", "dbt"), ("15", "dagster"), ("16", "assistants"), ("19", "scale")):
        assert f'pip install ".[{extra}]"' in machine.course("run", lesson, ok=False)

    lab = [machine.bin / "dlt-course", "lab", "--no-browser"]
    with serving(lab, machine.folder, machine.env) as address:
        url = urlsplit(address)
        listing = requests.get(f"http://{url.netloc}/api/contents/notebooks?{url.query}").json()
    served = {entry["name"] for entry in listing["content"]}
    assert served == {path.name for path in notebooks.lesson_paths()} | {"lesson_files"}
    assert (machine.folder / "dlt-course-lessons" / "docs" / "troubleshooting.md").exists()


def test_the_foundations_run_on_the_lowest_declared_versions(machine):
    machine.install("3.11", "--resolution", "lowest-direct", "-r", COURSE / "pyproject.toml")
    machine.run("uv", "pip", "install", "--python", machine.prefix, "--no-deps", COURSE)
    assert "duckdb 1.3.2, pandas 2.2.2" in machine.course("doctor")
    machine.course("run", *FOUNDATIONS, "--solutions")


@pytest.mark.parametrize("number, source", [("03", "git"), ("14", "zip")])
def test_a_lone_notebook_installs_the_course(machine, tmp_path, number, source):
    """As on Colab: only a kernel is there. Lesson 14 also needs an extra and its own files."""
    machine.install("3.12", "ipykernel", "papermill")
    lone = Path(shutil.copy(notebooks.find_lessons([number])[0], machine.folder))
    if source == "git":
        env = {"COURSE_URL": COURSE.as_uri()}
    else:
        archive = tmp_path / "course.zip"
        machine.run("git", "-C", COURSE, "archive", "--prefix=course-main/", "-o", archive, "HEAD")
        (machine.folder / "google").mkdir()
        (machine.folder / "google" / "colab.py").write_text(COLAB_STAND_IN)
        env = {"ZIP_TO_UPLOAD": str(archive)}
    machine.run(machine.bin / "papermill", lone.name, "result.ipynb", **env)

    def pictures(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        return sum("image/png" in output.get("data", {}) for output in outputs)

    result = notebooks.read(machine.folder / "result.ipynb")
    assert pictures(result) == pictures(notebooks.read(lone)) > 0
    assert output_text(notebooks.tagged(result, "check")[-1]).startswith("Not attempted yet.")


def test_environment_yml_builds_a_working_environment(machine):
    if not shutil.which("micromamba"):
        pytest.skip("micromamba is not on PATH")
    machine.run("git", "clone", COURSE, "clone")
    machine.run("micromamba", "create", "-y", "-p", machine.prefix, "-f", "clone/environment.yml")
    assert "absent" not in machine.course("doctor")
    machine.course("run", "00", "14")
