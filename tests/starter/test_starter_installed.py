"""The starter from the course's wheel, in an environment that holds nothing of the course."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dlt_course.commands.new import STARTER, starter_files
from helpers.paths import COURSE
from support import DLT_COURSE, query, recipe, serving

pytestmark = pytest.mark.install


def run(*command, cwd, **env):
    unset = ("PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "RUNTIME__DLTHUB_TELEMETRY")
    env = {name: value for name, value in os.environ.items() if name not in unset} | env
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def unpacked_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run("uv", "build", "--out-dir", ".", COURSE, cwd=folder)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder / "site", "zip")
    return folder / "site"


@pytest.mark.parametrize("python, resolution", [("3.13", "highest"), ("3.11", "lowest-direct")])
def test_a_new_project_loads_and_passes_its_checks(unpacked_wheel, tmp_path, python, resolution):
    folder = tmp_path / "Café de données"
    from_wheel = "import dlt_course.cli as c; print(c.__file__); c.main()"
    printed = run(sys.executable, "-c", from_wheel, "new", folder, cwd=unpacked_wheel)
    assert Path(printed.splitlines()[0]).is_relative_to(unpacked_wheel)
    for name in starter_files():
        assert (folder / name).read_bytes() == (STARTER / name).read_bytes()

    uv = {"cwd": folder, "UV_PYTHON": python, "UV_RESOLUTION": resolution}
    run("uv", "sync", **uv)
    offline = uv | {"UV_OFFLINE": "1", "PYTHONPATH": os.environ["PYTHONPATH"]}  # with the guard
    with serving([DLT_COURSE, "serve", "--port", "0"]) as url:
        run("uv", "run", "pipeline.py", SOURCES__API__BASE_URL=url, **offline)
    assert query(folder / "dev.duckdb", "SELECT count(*) FROM billing_data.invoices") == [(2500,)]
    run("uv", "run", "pytest", **offline)
    if resolution == "highest":
        taught = {folder / f"from_lesson_{n}.py": recipe(n) for n in ("21", "22")}
        taught[folder / "tests" / "test_recorded.py"] = recipe("23")
        for file, text in taught.items():  # what a learner pastes in must pass the checks too
            file.write_text(f"{text}\n", encoding="utf-8")
        for check in (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]):
            run("uv", "run", *check, **offline)
        for file in taught:
            file.unlink()

    run("git", "init", cwd=folder)
    tracked = run("git", "ls-files", "--others", "--exclude-standard", cwd=folder).splitlines()
    assert set(tracked) == {name.as_posix() for name in starter_files()} | {"uv.lock"}
    shutil.rmtree(folder / ".venv")
