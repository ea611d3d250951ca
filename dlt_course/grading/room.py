"""Marking everyone's work: notebooks side by side, then the projects one at a time."""

import os
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from dlt_course.grading.exam import Limits
from dlt_course.grading.lessons import course_lessons
from dlt_course.grading.mark_lesson import mark_lesson
from dlt_course.grading.mark_project import mark_project
from dlt_course.grading.model import Marks, Work
from dlt_course.projects import NAMES
from helpers.errors import summary

WORKERS = min(os.cpu_count() or 1, 4)  # each may take its whole allowance of memory
MAX_COPIES = 5
QUIET_SECONDS = 4


@dataclass(frozen=True)
class Marker:
    limits: Limits
    seed: int  # one for the whole room
    trial_seconds: int

    def mark_all(self, works: list[Work]) -> Generator[tuple[Work, Marks] | None, None, None]:
        """Each work's marks as they come, and None after each few seconds without any."""
        projects = [work for work in works if work.name in NAMES]
        lessons = [work for work in works if work.name not in NAMES]
        for batch, workers in ((lessons, WORKERS), (projects, 1)):
            with ThreadPoolExecutor(workers) as pool:
                try:
                    waiting = {pool.submit(self.mark, work): work for work in batch}
                    while waiting:
                        done = wait(waiting, QUIET_SECONDS, FIRST_COMPLETED).done
                        yield from ((waiting.pop(each), each.result()) for each in done)
                        if not done:
                            yield None
                except BaseException:
                    self.limits.cancelled.set()
                    pool.shutdown(cancel_futures=True)
                    raise

    def mark(self, work: Work) -> Marks:
        """Of several copies, the best counts."""
        if work.problem:
            return Marks(notes=[work.problem], is_attempted=False)
        newest = sorted(work.copies, key=lambda path: -path.stat().st_mtime)[:MAX_COPIES]
        tried = {path: self._mark_copy(work.name, path) for path in newest}
        best = max(tried, key=lambda path: (tried[path].correct, tried[path].is_attempted))
        if (count := len(work.copies)) > 1:
            among = "" if count <= MAX_COPIES else f" of the newest {MAX_COPIES}"
            place = best.relative_to(work.learner).as_posix()
            tried[best].notes.insert(0, f"{count} copies, and the best{among} counts: {place}.")
        return tried[best]

    def _mark_copy(self, name: str, path: Path) -> Marks:
        try:
            if name in NAMES:
                return mark_project(path, name, self.seed, self.trial_seconds, self.limits)
            return mark_lesson(path, course_lessons()[name], self.limits)
        except CancelledError:
            raise
        except Exception as error:  # learners' code can wreck the folder that it runs in
            return Marks(notes=[f"Not graded: {summary(error)}"], is_graded=False)
