"""Marking one project, by its trials."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dlt_course.grading.exam import Limits, run_exam
from dlt_course.grading.model import Marks
from dlt_course.projects import load
from dlt_course.stored import Json
from dlt_course.trials import machine
from dlt_course.trials.runner import run_trials

NOT_RUN = "Not run."
RUNS_IN_A_TRIAL = 10  # more than any has


def mark_project(folder: Path, name: str, seed: int, seconds: int, limits: Limits) -> Marks:
    """`seconds` is for one run of the pipeline. Trials run side by side, so get more memory."""
    trials = [trial.name for trial in load(name).trials]
    task = dict(folder=str(folder.resolve()), project=name, trials=trials, seed=seed, limit=seconds)
    wider = replace(limits, seconds=seconds * RUNS_IN_A_TRIAL, megabytes=2 * limits.megabytes)
    outcome = run_exam(examine_project, task, wider)
    hints = {trial: outcome.results.get(trial, NOT_RUN) for trial in trials}
    notes = [f"{trial}: {hint}" for trial, hint in hints.items() if hint not in ("", NOT_RUN)]
    if problem := outcome.results.get("copy"):
        notes.append(f"The folder cannot be copied: {problem}")
    elif outcome.stopped:
        notes.append(f"Stopped. {outcome.stopped}")
    if left := list(hints.values()).count(NOT_RUN):
        notes.append(f"Trials not run: {left}.")
    return Marks(hints, [*notes, f"Seed {seed}."])


def examine_project(task: Json) -> Iterator[tuple[str, str]]:
    """Inside an exam. The copy has no .venv, so the course's Python runs it."""
    try:
        machine.install(Path(task["folder"]), copy := Path("handed_in").resolve())
    except OSError as error:
        yield "copy", str(error)
        return
    yield "copy", ""
    project = load(task["project"])
    others = [trial for trial in project.trials[1:] if trial.name in task["trials"]]
    for result in run_trials(copy / "project", project, others, task["seed"], task["limit"]):
        hint = " ".join(result.problem[:2])
        if result.log and result.trial == project.trials[0]:
            lines = result.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
            hint += f" Its output ended: {lines[-1]}" if lines else ""
        yield result.trial.name, hint
