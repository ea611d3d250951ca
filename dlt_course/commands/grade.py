"""Mark a folder of learners' notebooks and projects, and write a gradebook."""

import random
from contextlib import closing
from pathlib import Path

from dlt_course.commands.trial import time_limit
from dlt_course.grading.exam import Limits
from dlt_course.grading.gradebook import gradebook, most_missed, one_line
from dlt_course.grading.model import Marks, Work
from dlt_course.grading.room import Marker
from dlt_course.grading.submissions import learners_in, work_of
from dlt_course.trials.process import interrupt_when_terminated
from helpers.errors import CourseError


def progress_line(work: Work, marks: Marks) -> str:
    score = f"{marks.correct} of {len(marks.hints)}"
    outcome = score if marks.hints and marks.is_graded else marks.notes[-1]
    return one_line(f"{', '.join(filter(None, [work.learner.name, work.name]))}: {outcome}")


def main(folder: Path, output: Path, seconds: int, megabytes: int) -> None:
    folder, output = folder.expanduser(), output.expanduser()
    if seconds < 1 or megabytes < 500:
        raise CourseError("--seconds must be at least 1, and --megabytes at least 500.")
    learners = learners_in(folder)
    if any(output.resolve().is_relative_to(learner.resolve()) for learner in learners):
        raise CourseError(f"{output} is among a learner's files. Name another place.")
    marker = Marker(Limits(seconds, megabytes), random.randrange(10**6), time_limit())
    interrupt_when_terminated()

    marked: list[tuple[Work, Marks]] = []
    with gradebook(output) as add_row:
        print(f"Grading {folder}. This runs the learners' code with your rights.")
        for stray in sorted(each for each in folder.iterdir() if each.suffix in (".ipynb", ".zip")):
            print(one_line(f"Left out, as it is in no learner's subfolder: {stray.name}"))
        works = [work for learner in learners for work in work_of(learner)]
        line_end = ""
        try:
            with closing(marker.mark_all(works)) as results:
                for result in results:
                    if result:
                        add_row(*result)
                        marked.append(result)
                        print(f"{line_end}[{len(marked)}/{len(works)}] {progress_line(*result)}")
                    else:
                        print(".", end="", flush=True)
                    line_end = "" if result else "\n"
        finally:
            if marked:
                print(f"\n{len(marked)} of {len(works)} rows are in {output}.")
    if lines := most_missed(marked):
        print("\nMissed most, with how many got each hint:\n", *lines, sep="\n")
    if ungraded := sum(not marks.is_graded for _, marks in marked):
        raise CourseError(f"{ungraded} of {len(works)} could not be graded here. See their notes.")
