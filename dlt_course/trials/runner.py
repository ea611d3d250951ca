"""Playing a project's trials: the first alone, then the others side by side from where it ended."""

import os
import shutil
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from dlt_course.trials import machine
from dlt_course.trials.model import Failed, Project, Source, Trial
from dlt_course.trials.stage import Setup, Stage

WORKERS = min((os.cpu_count() or 1) + 1, 8)  # one more than the cores, as some runs only wait


@dataclass(frozen=True)
class Result:
    trial: Trial
    story: list[str]
    problem: tuple[str, ...] = ()  # empty if the trial held
    log: Path | None = None  # a failed trial's last log, in the folder that is kept


def run_trials(
    code: Path, project: Project, others: Sequence[Trial], seed: int, seconds: float
) -> Generator[Result, None, None]:
    """Each result as it comes. If the project's first trial fails, the others are not played."""
    with TemporaryDirectory(prefix="dlt-course-", ignore_cleanup_errors=True) as name:
        scratch = Path(name).resolve()
        machine.install(code, scratch / "original")
        setup = Setup(project, scratch / "original" / "project", machine.python_of(code), seconds)
        first = Stage(setup, scratch / project.trials[0].name, project.source(seed))
        first.new_machine()
        yield (result := _play(project.trials[0], first))
        if result.problem:
            return

        def go_on(trial: Trial) -> Result:
            folder = shutil.copytree(first.folder, scratch / trial.name, symlinks=True)
            source = deepcopy(first.source)
            return _play(trial, Stage(setup, folder, source, [*first.story], first.nights))

        pool = ThreadPoolExecutor(WORKERS)
        try:
            for future in as_completed([pool.submit(go_on, trial) for trial in others]):
                yield future.result()
        finally:
            setup.cancelled.set()
            pool.shutdown(cancel_futures=True)


def _play(trial: Trial, stage: Stage[Source]) -> Result:
    try:
        with stage.source.attach(stage.folder, trial.name) as stage.source_env:
            trial.play(stage)
    except Failed as failure:
        kept = Path(mkdtemp(prefix=f"dlt-course-{trial.name}-"))
        for path in stage.folder.iterdir():
            shutil.move(path, kept)
        return Result(trial, stage.story, failure.args, kept / stage.log.name)
    return Result(trial, stage.story)
