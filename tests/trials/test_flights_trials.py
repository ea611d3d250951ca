"""The solution holds, and each trial catches the solution with one precaution removed."""

from pathlib import Path

import pytest

from every_project import EXITED_0, EveryProject
from trial_projects import edit, play, problems, project

PLAIN = Path(__file__).with_name("plain_flights.py").read_text(encoding="utf-8")
NOT_0 = r"should exit 0, not 1.*"
FLIGHTS, WEATHER = EXITED_0 + "Rows of flights: ", EXITED_0 + "Rows of weather: "
NO_LIMIT_ON_LOSS = ("milestones.py", "len(lost) > share * len(held)", "False")

REMOVED = {
    "first-load": [
        NOT_0 + "A key is incomplete or repeated",
        ("milestones.py", ', "origin"]', "]"),
    ],
    "next-night": [WEATHER + r"\d+ different", ("milestones.py", "24 * 3600", "3600")],
    "corrected-file": [
        NOT_0 + "The table differs from",
        ("pipeline.py", "        drop_withdrawn(db, files)\n", ""),
    ],
    "compressed-files": [FLIGHTS + r"3\d\d missing", ("pipeline.py", '"[!.]*"', '"*.csv"')],
    "missing-column": [
        FLIGHTS + r"1\d\d different.*got +\w+=NULL",
        ("milestones.py", "set(table.columns) ^ set(columns)", "set()"),
    ],
    "cut-short-file": [FLIGHTS + r"1\d\d missing", NO_LIMIT_ON_LOSS],
    "null-readings": [
        WEATHER + r"1\d\d different.*got +temperature_2m=NULL",
        NO_LIMIT_ON_LOSS,
        ("pipeline.py", ".max() > 0.5", ".max() > 1"),
    ],
    "killed": [
        NOT_0 + "will now load the pending load packages.*The table differs from",
        ("pipeline.py", '"nightly", folder,', '"nightly",'),
    ],
}


class TestFlights(EveryProject):
    name, removed = "flights", REMOVED


@pytest.mark.slow
def test_a_pipeline_of_another_design_holds(tmp_path):
    results = play(project(tmp_path, PLAIN, "flights"))
    assert problems(results) == {} and len(results) == len(REMOVED)


@pytest.mark.parametrize(
    ("trial", "old", "new", "reason"),
    [
        ("first-load", ">= 15, true", ">= 15, false", "Rows of departures"),
        ("next-night", "timedelta(4)", "timedelta(15)", "the archive allowed nothing before"),
        (
            "null-readings",
            '    COMMIT\n""")\n',
            '    COMMIT\n""")\nif newest:\n'
            "    db.execute('UPDATE raw.weather SET precipitation = NULL')\n    exit(1)\n",
            "it spoilt what was loaded before",
        ),
    ],
    ids=["the model", "the budget", "harm done by a run that fails"],
)
@pytest.mark.slow
def test_what_only_these_trials_judge(tmp_path, trial, old, new, reason):
    edit((folder := project(tmp_path, PLAIN, "flights")) / "pipeline.py", old, new)
    assert reason in problems(play(folder, only=trial))[trial]
