"""Projects to put on trial."""

from pathlib import Path

from dlt_course.commands.new import create_project
from dlt_course.projects import load, project_in
from dlt_course.trials.runner import run_trials

PLAIN = Path(__file__).with_name("plain_pipeline.py").read_text(encoding="utf-8")


def project(tmp_path, script=None, name="helpdesk"):
    """The solution; or a project with this as its pipeline.py."""
    create_project(folder := tmp_path / "my desk", name, solved=True)
    if script is not None:
        (folder / "pipeline.py").write_text(script, encoding="utf-8")
    return folder


def edit(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def play(folder, only=None, seed=0, seconds=120):
    tried = load(project_in(folder))
    others = [trial for trial in tried.trials[1:] if only in (None, trial.name)]
    return list(run_trials(folder, tried, others, seed, seconds))


def problems(results):
    return {result.trial.name: "\n".join(result.problem) for result in results if result.problem}
