"""Version 1 of the learner's copy, and checkouts that were worked in at that time."""

import re
import shutil
import subprocess

import pytest
from copies import L00, L03, answer, editing, first_edition, small_course, sources, update
from nbformat.v4 import new_markdown_cell

from dlt_course.copy.progress import left_off, read_progress
from dlt_course.copy.update import files_under
from dlt_course.notebooks import lesson_paths, read, tagged
from dlt_course.stored import answer_name, has_tag, verdict
from helpers.paths import COURSE

HR = "notebooks/lesson_files/hr/employees.csv"


def test_an_untouched_copy_becomes_a_new_one(tmp_path):
    old, new = first_edition(tmp_path / "old"), tmp_path / "new"
    update(COURSE, old)
    update(COURSE, new)
    assert files_under(old) == files_under(new) and not list(old.rglob("*before*"))


def test_a_copy_that_was_worked_in_everywhere_updates_whole(tmp_path):
    copy, answers = first_edition(tmp_path), {}
    for path in copy.glob("notebooks/*.ipynb"):
        with editing(path) as lesson:
            for number, check in enumerate(tagged(lesson, "check")):
                text = answers[path.name, answer_name(check)] = f"# my {answer_name(check)}"
                answer(lesson, number, text, "Correct. So it was.")
            lesson.cells.insert(len(lesson.cells) // 2, new_markdown_cell("My note."))
            settings = tagged(lesson, "parameters")[0]
            settings.source = settings.source.replace('"harry potter"', '"moomin"')
    (copy / HR).write_text("my export")

    update(COURSE, copy)

    in_place = 0
    for original in lesson_paths():
        path = copy / "notebooks" / original.name
        if not (mine := {name: text for (at, name), text in answers.items() if at == path.name}):
            continue
        lesson = read(path)
        assert {"My note.", *mine.values()} <= set(sources(path))
        for stub, check in zip(tagged(lesson, "exercise"), tagged(lesson, "check"), strict=True):
            is_carried = answer_name(check) in mine
            assert (stub.source == mine.get(answer_name(check))) == is_carried
            assert verdict(check).startswith("Correct.") == is_carried
            in_place += is_carried
        course = read(original).cells
        assert {
            c.source for c in course if not (has_tag(c, "exercise") or has_tag(c, "parameters"))
        } <= set(sources(path))
        assert len(lesson.cells) <= len(course) + 2 + len(mine), "old cells came along"
    assert in_place >= 0.75 * len(answers)
    assert 'QUERY = "moomin"' in tagged(read(copy / L03), "parameters")[0].source
    assert b"my export" in [path.read_bytes() for path in copy.glob(f"{HR}*")]


@pytest.mark.skipif(not shutil.which("git"), reason="git is not on PATH")
@pytest.mark.parametrize(
    "steps",
    [
        ["commit -am mine", "pull --no-rebase"],
        ["commit -am mine", "pull --rebase"],
        ["commit -am mine", "pull --no-rebase", "checkout --ours .", "commit -am merged"],
        ["stash", "pull"],
        ["stash", "pull", "stash pop"],
        ["pull --rebase --autostash"],
    ],
    ids=", ".join,
)
@pytest.mark.parametrize("is_run", [False, True])
def test_answers_in_a_checkout_reach_the_copy_however_it_was_pulled(tmp_path, steps, is_run):
    upstream, clone = tmp_path / "upstream", tmp_path / "clone"

    def git(folder, command):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        run = subprocess.run(["git", *who, *command.split()], cwd=folder, capture_output=True)
        return run.stdout

    old = first_edition(tmp_path / "old")
    for name in (L00, L03, HR, "helpers/cli.py"):
        (upstream / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(old / name if (old / name).exists() else __file__, upstream / name)
    for command in ("init", "add .", "commit -m first", "clone . ../clone", "rm -r helpers"):
        git(upstream, command)
    small_course(upstream)
    for command in ("add .", "commit -m second"):
        git(upstream, command)
    with editing(clone / L03) as lesson:
        answer(lesson, 1, "first_authors = 'mine'", "Not yet. Look again.")
        if is_run:  # new outputs conflict with the update's; an answer alone may merge quietly
            for cell in lesson.cells[1:4]:
                cell.execution_count += 100
            lesson.cells[7].outputs = []
    (clone / HR).write_text("my export")
    for command in steps:
        git(clone, command)
    status = git(clone, "status --porcelain")

    said = update(clone, copy := clone / "lessons")

    expected = read(COURSE / L03)
    answer(expected, 1, "first_authors = 'mine'")
    assert sources(copy / L03) == [cell.source for cell in expected.cells]
    assert left_off(read_progress(copy)).path == copy / L03
    assert git(clone, "status --porcelain") == status

    for restore in re.findall("git (checkout .*)", said):
        git(clone, restore)
    assert "restore" not in update(clone, copy)
    assert (copy / HR).read_text() == "my export"
    assert "first_authors = 'mine'" in sources(copy / L03)
