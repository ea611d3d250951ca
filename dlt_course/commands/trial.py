"""Put a project's pipeline through its trials."""

import os
import random
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from dlt_course.projects import load, project_in
from dlt_course.trials.process import interrupt_when_terminated
from dlt_course.trials.report import describe
from dlt_course.trials.runner import run_trials
from helpers.errors import CourseError


def time_limit() -> int:
    text = os.environ.get("COURSE_TRIAL_SECONDS") or "120"
    if not text.isdecimal() or not 0 < int(text) <= 86_400:
        raise CourseError(f"COURSE_TRIAL_SECONDS must be from 1 to 86400, not {text!r}.")
    return int(text)


def main(folder: Path, only: str | None, seed: int | None) -> None:
    folder, seconds = folder.expanduser(), time_limit()
    name = project_in(folder)
    project = load(name)
    names = [trial.name for trial in project.trials]
    if only is not None and only not in names:
        raise CourseError(f"There is no trial {only!r}. Choose from {', '.join(names)}.")
    others = [trial for trial in project.trials[1:] if only in (None, trial.name)]
    seed = random.randrange(10_000) if seed is None else seed
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    command = join(["dlt-course", "trial", str(folder), "--seed", str(seed)])
    interrupt_when_terminated()

    print(f"Trials of {name}, on {project.data} from seed {seed}.")
    held, failed = 0, []
    with closing(run_trials(folder, project, others, seed, seconds)) as results:
        for result in results:
            print(describe(result, command))
            if result.problem:
                failed.append(result.trial.name)
            else:
                held += 1
    print(f"{held} of {len(others) + 1} held.")
    if others and not held:
        sys.exit(f"The other trials go on from the first load, so {names[0]} must hold first.")
    if failed:
        sys.exit(f"Failed: {', '.join(sorted(failed, key=names.index))}")
