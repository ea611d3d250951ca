"""Running learners' code in a process of its own, within limits, and leaving nothing behind.

The process calls an examiner: a function that takes the task, and yields each result as it comes.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import psutil

from dlt_course.stored import Json
from dlt_course.trials.model import Failed
from dlt_course.trials.process import run_script

Examiner = Callable[[Json], Iterator[tuple[str, str]]]

START_SECONDS = 300  # until the first result, which comes before any of the learner's code
MAX_DISK_MEGABYTES = 2000
MARK = "COURSE_EXAM"  # in the environment of every process that the exam starts
SCRIPT = "from {} import {} as examiner\nfrom dlt_course.grading.exam import sit\nsit(examiner)\n"


@dataclass(frozen=True)
class Limits:
    seconds: float  # from one result to the next
    megabytes: int
    cancelled: Event = field(default_factory=Event)


@dataclass
class Outcome:
    results: dict[str, str]
    stopped: str = ""  # why the process did not finish
    is_late: bool = False


def run_exam(
    examiner: Examiner, task: Json, limits: Limits, unset: Collection[str] = ()
) -> Outcome:
    with TemporaryDirectory(prefix="grade-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        (folder / "tmp").mkdir()
        (folder / "results").touch()
        (folder / "task").write_text(json.dumps(task), encoding="utf-8")
        script = folder / "sit_exam.py"
        script.write_text(SCRIPT.format(examiner.__module__, examiner.__name__), encoding="utf-8")
        env = {
            k: v for k, v in os.environ.items() if k not in unset and not k.startswith("COURSE_")
        }
        env |= dict.fromkeys(["TMPDIR", "TEMP", "TMP", "IPYTHONDIR"], str(folder / "tmp"))
        env |= {MARK: str(folder), "MPLBACKEND": "agg", "PYTHONIOENCODING": "utf-8:replace"}
        watch, python, log = Watch(folder, limits), Path(sys.executable), folder / "log"
        try:
            status = run_script(
                script, python, env, log, float("inf"), limits.cancelled, watch.look
            )
            stopped = watch.breach or f"It ended Python, with status {status}."
        except Failed as failure:
            stopped = str(failure)
        finally:
            for process in watch.processes():  # those that left the family, as a daemon does
                with suppress(psutil.Error):
                    process.kill()
        lines = (folder / "results").read_text(encoding="utf-8").split("\n")[:-1]
        results = dict(map(json.loads, lines))
        return Outcome(results, "" if results.pop("", False) else stopped, watch.is_late)


def sit(examiner: Examiner) -> None:
    """The other process's side of `run_exam`."""
    task = json.loads(Path("task").read_bytes())
    with Path("results").open("a", encoding="utf-8") as results:
        for result in examiner(task):
            print(json.dumps(result), file=results, flush=True)
        print(json.dumps(["", "finished"]), file=results, flush=True)
    os._exit(0)  # without waiting for any thread that an answer left running


class Watch:
    def __init__(self, folder: Path, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self.breach, self.is_late = "", False
        self.progress, self.deadline = 0, time.monotonic() + START_SECONDS
        self.disk_checked = time.monotonic()
        self.strangers = set(psutil.pids())
        self.known: dict[int, psutil.Process] = {}

    def look(self) -> bool:
        """Whether a limit is broken."""
        time.sleep(0.05)
        now = time.monotonic()
        if (progress := (self.folder / "results").stat().st_size) > self.progress:
            self.progress, self.deadline = progress, now + self.limits.seconds
        if now > self.deadline:
            self.breach, self.is_late = f"It had not ended after {self.limits.seconds:g} s.", True
        elif _sum(lambda each: each.memory_info().rss, self.processes()) > self.limits.megabytes:
            self.breach = f"It took over {self.limits.megabytes} MB of memory."
        elif now > self.disk_checked + 1:
            files = [Path(top, name) for top, _, names in os.walk(self.folder) for name in names]
            if _sum(lambda each: each.lstat().st_size, files) > MAX_DISK_MEGABYTES:
                self.breach = f"It wrote over {MAX_DISK_MEGABYTES} MB of files."
            self.disk_checked = time.monotonic()
        return bool(self.breach)

    def processes(self) -> list[psutil.Process]:
        running = set(psutil.pids())
        self.strangers &= running
        self.known = {pid: each for pid, each in self.known.items() if pid in running}
        for pid in running - self.strangers - self.known.keys():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.ppid() in self.known or process.environ().get(MARK) == str(self.folder):
                    self.known[pid] = process
        return list(self.known.values())


def _sum(size: Callable[[Any], int], things: list[Any]) -> float:
    """In megabytes, less the things that have just gone."""
    total = 0
    for thing in things:
        with suppress(psutil.Error, OSError):
            total += size(thing)
    return total / 1e6
