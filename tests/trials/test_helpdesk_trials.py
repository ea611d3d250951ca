"""The solution holds, and each trial catches the solution with one precaution removed."""

import os
import re
import subprocess
import sys

import pytest

from dlt_course.commands.new import create_project
from dlt_course.notebooks import read
from dlt_course.trials.helpdesk import PROJECT
from helpers.paths import COURSE, NOTEBOOKS
from trial_projects import edit, play, problems, project

SEEDS = range(int(os.environ.get("TEST_TRIAL_SEEDS", "1")))
NAMES = [trial.name for trial in PROJECT.trials]

FIRST_PAGE = '    first = api.get("tickets", updated_since=since.isoformat())\n'
PAGE_PAST_THE_STAMP = """\
    while page := api.get("tickets", updated_since=since.isoformat())["tickets"]:
        since = datetime.fromisoformat(page[-1]["updated_at"]) + datetime.resolution
        yield from page
    return
"""
COMMENTS_MERGED_BY_ID = """\
    @dlt.transformer(primary_key="id", write_disposition="merge")
    def comments(ticket):
        yield ticket.get("comments", [])

    parents = tickets(Api(base_url, token), cursor)
    return parents, parents | comments
"""
KEEP_WORKING_DIRECTORY = ("pipeline.py", "shutil.rmtree(folder / source.NAME)", "pass")
EXITED_0 = r"exited 0, but the tables differ from the source.\n"
TICKETS, COMMENT_ROWS = EXITED_0 + "Rows of tickets: ", EXITED_0 + "Rows of comments: "

# For each trial: the reason that it must report, then the edits (file, old, new).
REMOVED = {
    "first-load": [TICKETS + r"\d+ missing", ("source.py", 'len(first["tickets"]) or 1', "100")],
    "second-run": [TICKETS + r"3 repeated", ("source.py", '="merge"', '="append"')],
    "request-budget": [
        r"made 1\d\d requests",
        ("source.py", "changed_since(api, since):", "changed_since(api, BEGINNING):"),
    ],
    "late-stamps": [TICKETS + "2 different", ("source.py", "3 * 3600", "3600")],
    "tied-stamps": [TICKETS + r"\d+ different", ("source.py", FIRST_PAGE, PAGE_PAST_THE_STAMP)],
    "future-stamp": [
        TICKETS + "2 missing, 4 different",
        ("source.py", "time if time <= now else since", "time"),
    ],
    "mixed-offsets": [
        TICKETS + r"3 different",
        ("source.py", '(ticket["updated_at"])', '(ticket["updated_at"][:26] + "Z")'),
    ],
    "edits-while-paging": [TICKETS + r"\d different", ("source.py", "reversed(", "list(")],
    "deleted-tickets": [TICKETS + "3 extra", ("source.py", ', "hard_delete": True', "")],
    "deleted-comments": [
        COMMENT_ROWS + r"\d extra",
        ("source.py", "    return tickets(Api(base_url, token), cursor)\n", COMMENTS_MERGED_BY_ID),
    ],
    "wider-types": [
        r"should exit 0, not 1.*hours__v_double",
        ("source.py", '"hours": {"data_type": "double"},', ""),
    ],
    "outage": [
        COMMENT_ROWS + r"\d missing",
        (
            "source.py",
            "    if not response.ok or",
            '    if not response.ok:\n        return {"comments": []}\n    if',
        ),
    ],
    "error-with-200": [
        COMMENT_ROWS + r"\d missing",
        ("source.py", ' or "error" in response.json()', ""),
        ("source.py", ')["comments"]', ').get("comments", [])'),
    ],
    "expired-token": [
        r"should exit 0, not 1.*session_expired",
        ("source.py", "response.status_code == 401", "False"),
    ],
    "killed": [TICKETS + "2 missing, 4 different", KEEP_WORKING_DIRECTORY],
    "locked-database": [
        TICKETS + "2 missing, 4 different",
        ("pipeline.py", "AlreadyRunning) else 1", "AlreadyRunning) else 0"),
    ],
    "new-machine": [
        r"made 1\d\d requests",
        KEEP_WORKING_DIRECTORY,
        ("pipeline.py", "pipeline.sync_destination()", ""),
        (".dlt/config.toml", "\n[job]", "\nrestore_from_destination = false\n[job]"),
    ],
    "leaked-secret": [
        r"can be read in:\n  night-2.log",
        ("pipeline.py", "redaction.describe(error)", "error"),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_solution_holds(tmp_path, seed):
    results = play(project(tmp_path), seed=seed)
    assert problems(results) == {} and len(results) == len(NAMES)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_trial_fails_without_its_precaution(tmp_path, name):
    folder, (reason, *edits) = project(tmp_path), REMOVED[name]
    for file, old, new in edits:
        edit(folder / file, old, new)
    results = play(folder, only=name)
    assert list(problems(results)) == [name]
    report = problems(results)[name] + results[-1].log.read_text(encoding="utf-8")
    assert re.search(reason, report, re.DOTALL), report


@pytest.mark.slow
def test_a_new_project_passes_its_own_tests_and_its_stub_says_what_to_do(tmp_path):
    create_project(folder := tmp_path / "stub", "helpdesk", solved=False)
    (result,) = play(folder)
    assert "Read BRIEF.md" in result.log.read_text(encoding="utf-8")
    env = {name: value for name, value in os.environ.items() if name != "TEST_POSTGRES_URL"}
    for tool in (["pytest", "-q"], ["ruff", "check"], ["ruff", "format", "--check"]):
        done = subprocess.run(
            [sys.executable, "-m", *tool], cwd=folder, env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("trial", PROJECT.trials, ids=NAMES)
def test_a_trial_links_a_heading_that_exists_and_is_in_the_manual(trial):
    cells = read(NOTEBOOKS / f"{trial.lesson}.ipynb").cells
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert trial.heading in re.findall(r"^#+ (.+)$", prose, re.MULTILINE)
    assert f"`{trial.name}`" in (COURSE / "docs" / "trials.md").read_text(encoding="utf-8")
