import os

from copies import L00, L03, answer, editing, small_course, update

from dlt_course.copy.progress import left_off, read_progress
from support import dlt_course


def rows(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_progress_follows_the_saved_verdicts(tmp_path):
    course, copy = small_course(tmp_path / "course"), tmp_path / "dlt-course-lessons"
    assert "holds no lessons" in dlt_course("progress", cwd=tmp_path).stderr
    update(course, copy)
    assert rows(dlt_course("progress", cwd=tmp_path))[-1] == "Next: start 00_start_here."

    with editing(copy / L00) as lesson:
        answer(lesson, 0, "mine", "Correct. Yes.")
    os.utime(copy / L00, (1e9, 1e9))
    assert rows(dlt_course("progress", copy))[-1] == "Next: start 03_extract_normalize_load."

    with editing(copy / L03) as lesson:
        answer(lesson, 0, "mine", "Correct. Yes.")
        answer(lesson, 1, "mine too", "Not yet. No.")
    assert rows(dlt_course("progress", cwd=copy / "notebooks"))[1:] == [
        "00_start_here done 1 0 0",
        "03_extract_normalize_load started 1 1 1",
        "",
        "2 of 4 exercises correct, as last saved.",
        "Next: exercise 2 of 03_extract_normalize_load.",
    ]

    with editing(course / L00) as lesson:  # an update is not the learner's work
        lesson.cells[0].source += " More."
    update(course, copy)
    assert left_off(read_progress(copy)).path == copy / L03

    (copy / L00).write_text("broken")
    assert "00_start_here unreadable 0 0 0" in rows(dlt_course("progress", copy))
