"""The tests that every graded project must pass. A project's test file subclasses EveryProject."""

import os
import re
import subprocess
import sys

import pytest

from dlt_course.commands.new import create_project
from dlt_course.notebooks import read
from dlt_course.projects import load
from dlt_course.trials.machine import OWN_SETTINGS
from helpers.paths import COURSE, NOTEBOOKS
from trial_projects import edit, play, problems, project

SEEDS = range(int(os.environ.get("TEST_TRIAL_SEEDS", "1")))
EXITED_0 = r"exited 0, but the tables differ from the source.\n"


def own_environment():
    """With only the project's own settings, as when a learner runs it by hand."""
    env = {name: value for name, value in os.environ.items() if not OWN_SETTINGS.fullmatch(name)}
    env.pop("TEST_POSTGRES_URL", None)
    return env


def python_in(folder, *arguments):
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, cwd=folder, env=own_environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


class EveryProject:
    name: str
    # For each trial: a pattern for the reason that it must report, then the edits
    # (file, old, new) that remove one precaution from the solution.
    removed: dict[str, list]

    def pytest_generate_tests(self, metafunc):
        if "trial" in metafunc.fixturenames:
            metafunc.parametrize("trial", load(self.name).trials, ids=lambda trial: trial.name)

    @pytest.mark.slow
    @pytest.mark.parametrize("seed", SEEDS)
    def test_the_solution_holds(self, tmp_path, seed):
        results = play(project(tmp_path, name=self.name), seed=seed)
        assert problems(results) == {} and len(results) == len(load(self.name).trials)

    @pytest.mark.slow
    def test_a_trial_fails_without_its_precaution(self, tmp_path, trial):
        folder, (reason, *edits) = project(tmp_path, name=self.name), self.removed[trial.name]
        for file, old, new in edits:
            edit(folder / file, old, new)
        results = play(folder, only=trial.name)
        assert list(problems(results)) == [trial.name], problems(results)
        report = problems(results)[trial.name] + results[-1].log.read_text(encoding="utf-8")
        assert re.search(reason, report, re.DOTALL), report

    @pytest.mark.slow
    def test_a_new_project_passes_its_own_tests_and_its_stub_says_what_to_do(self, tmp_path):
        create_project(folder := tmp_path / "stub", self.name, solved=False)
        (result,) = play(folder)
        assert "BRIEF.md" in result.log.read_text(encoding="utf-8")
        python_in(folder, "-m", "ruff", "check")
        python_in(folder, "-m", "ruff", "format", "--check")
        if (folder / "tests").exists():
            python_in(folder, "-m", "pytest", "-q")

    def test_a_trial_links_a_heading_that_exists_and_is_in_the_manual(self, trial):
        cells = read(NOTEBOOKS / f"{trial.lesson}.ipynb").cells
        prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
        assert trial.heading in re.findall(r"^#+ (.+)$", prose, re.MULTILINE)
        assert f"`{trial.name}`" in (COURSE / "docs" / "trials.md").read_text(encoding="utf-8")
