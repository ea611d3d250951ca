"""The capstone's script, and how a learner's answers become one. tests/trials has its trials."""

import ast
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from types import ModuleType, SimpleNamespace
from zipfile import ZipFile

import duckdb
import pytest
import requests
import yaml

from capstone import own_script
from capstone.definitions import definitions_in
from capstone.own_script import MILESTONES, PROJECT, OwnScript
from dlt_course.notebooks import solution_code, solved, tagged
from helpers import real_data
from helpers.errors import CourseError
from helpers.paths import NOTEBOOKS
from support import error_of, kernel, lesson, output_text, query

SOLUTIONS = [solution_code(cell) for cell in tagged(lesson("20"), "solution")]
with ZipFile(real_data("flights.csv.zip")) as archive, archive.open("flights.csv") as file:
    LINES = [file.readline().decode().strip() for _ in range(41)]


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def untyped(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        node.annotation = node.returns = None
    return ast.unparse(tree)


def test_the_lessons_solutions_are_the_projects():
    ours = definitions_in((PROJECT / "solution.py").read_text(encoding="utf-8"))
    assert [untyped(ours[name].text) for name in MILESTONES] == list(map(untyped, SOLUTIONS))


@pytest.mark.parametrize("name", ["frame.py", "solution.py"])
def test_the_script_needs_nothing_of_the_course(name):
    text = (PROJECT / name).read_text(encoding="utf-8")
    packages = set(re.findall(r"^(?:from|import) (\w+)", text, re.MULTILINE))
    assert packages - sys.stdlib_module_names <= {
        "dlt",
        "duckdb",
        "pandas",
        "pyarrow",
        "milestones",
    }


# The script, in this process


@pytest.fixture(scope="module")
def main():
    with pytest.MonkeyPatch.context() as patch:
        for name, file in (("milestones", "solution.py"), ("flights_pipeline", "frame.py")):
            patch.setitem(sys.modules, name, module := ModuleType(name))
            exec((PROJECT / file).read_text(encoding="utf-8"), vars(module))
        yield module.main


def flags(folder, url):
    places = ["--inbox", str(folder / "inbox"), "--database", str(folder / "flights.duckdb")]
    return [*places, "--api-url", url, "--start", "2013-01-01", "--end", "2013-01-04"]


@pytest.fixture(scope="module")
def yesterday(main, api_url, tmp_path_factory):
    (folder := tmp_path_factory.mktemp("yesterday")).joinpath("inbox").mkdir()
    write(folder / "inbox" / "1.csv", LINES[:31])
    (folder / "inbox" / ".DS_Store").touch()
    assert main(flags(folder, api_url)) == 0
    return folder


@pytest.fixture
def job(main, yesterday, sandbox, tmp_path, capsys):
    shutil.copytree(yesterday, tmp_path, dirs_exist_ok=True)

    def rows(table):
        return query(tmp_path / "flights.duckdb", f"FROM {table} ORDER BY ALL")

    def run(*more):
        return main([*flags(tmp_path, sandbox.url), *more])

    def fails(*more):
        tables = ("raw.flights", "raw.weather", "departures")
        before = list(map(rows, tables))
        assert run(*more) == 1 and list(map(rows, tables)) == before
        return capsys.readouterr().err

    return SimpleNamespace(inbox=tmp_path / "inbox", rows=rows, run=run, fails=fails)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "No columns"),
        (LINES[:1], "no rows"),
        (LINES[:11], "20 of the 30"),
        ([*LINES, LINES[1]], "repeated"),
        ([*LINES, LINES[1].replace("UA", "NA")], "incomplete"),
        ([*LINES[:-1], LINES[-1][:20]], "Expected 19 columns"),
        ([f"{line},gate" for line in LINES], "gate"),
        ([line.partition(",")[2] for line in LINES], "year"),
        ([LINES[0], LINES[1].replace(",2,", ",2.5,"), *LINES[2:]], "2.5"),
        ([LINES[0], LINES[1].replace(",2,", ",2 min,"), *LINES[2:]], "2 min"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_changes_nothing(job, lines, cause):
    write(job.inbox / "1.csv", lines)
    message = job.fails()
    assert "1.csv" in message and cause in message


@pytest.mark.parametrize("name", ["half.zip", "half.csv.gz", "half.xlsx"])
def test_no_file_is_passed_over(job, name):
    (job.inbox / name).write_bytes(real_data("flights.csv.zip").read_bytes()[:999])
    assert name in job.fails()


def test_a_flight_in_two_files_changes_nothing_until_it_is_mended(job):
    write(job.inbox / "2.csv", [LINES[0], *LINES[30:]])
    assert "in two files" in job.fails()
    write(job.inbox / "2.csv", [LINES[0], *LINES[31:]])
    assert job.run() == 0 and len(job.rows("departures")) == 40


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda body: body["hourly_units"].update(precipitation="inch"), "inch"),
        (lambda body: [values.pop() for values in body["hourly"].values()], "95 hours came"),
        (lambda body: body["hourly"].update(precipitation=["trace"] * 96), "trace"),
        (lambda body: body["hourly"].update(precipitation=[None] * 90 + [0] * 6), "mostly nulls"),
        (lambda body: body["hourly"].update(precipitation=[0] * 95 + [None]), "would be lost"),
        (
            lambda body: body["hourly"].update(
                dict.fromkeys(list(body["hourly"])[1:], [None] * 96)
            ),
            "would be lost",
        ),
    ],
)
def test_a_bad_reply_is_named_and_changes_nothing(job, sandbox, change, cause):
    params = {"latitude": 40.69, "longitude": -74.17}
    params |= {"hourly": "temperature_2m,precipitation,wind_speed_10m"}
    params |= {"start_date": "2013-01-01", "end_date": "2013-01-04"}
    change(body := requests.get(f"{sandbox.url}/v1/archive", params).json())
    sandbox.set_faults({"status": 200, "body": body})
    message = job.fails()
    assert "EWR" in message and cause in message


def test_a_merge_that_stops_between_its_delete_and_its_insert_loses_nothing(job, tmp_path):
    with duckdb.connect(tmp_path / "flights.duckdb") as db:  # the insert will be refused
        db.execute("ALTER TABLE raw.flights ALTER tailnum SET NOT NULL")
    write(job.inbox / "1.csv", [LINES[0], LINES[1].replace("N14228", "NA"), *LINES[2:31]])
    before = job.rows("raw.flights")
    assert job.run() == 1 and job.rows("raw.flights") == before


def test_a_wrong_flag_gets_its_reason(job):
    assert "out of allowed range" in job.fails("--end", "2030-01-01")
    assert "There is no file in nowhere" in job.fails("--inbox", "nowhere")


def test_a_missing_hour_stops_the_model_and_the_advice_mends_it(job, tmp_path):
    whole = job.rows("raw.weather")
    with duckdb.connect(tmp_path / "flights.duckdb") as db:
        db.execute(
            "DELETE FROM raw.weather WHERE airport = 'JFK' AND time = '2013-01-01 12:00:00Z'"
        )
    assert "JFK" in job.fails("--lag-days", "1")
    assert job.run("--lag-days", "9999") == 0 and job.rows("raw.weather") == whole


# Saving answers


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A new folder, and `type`, which runs a cell as a notebook would."""
    names = {"In": []}
    monkeypatch.setattr(own_script, "get_ipython", lambda: SimpleNamespace(user_ns=names))
    monkeypatch.syspath_prepend(NOTEBOOKS / "checks")
    monkeypatch.chdir(tmp_path)
    mine = OwnScript(tmp_path / "my flights")
    mine.type = lambda cell: (names["In"].append(cell), exec(cell, names))
    return mine


WITH_HELPERS = """\
def refuse_loss(held, sent, share):
    # my comment
    if too_many(held - sent, F(share) * len(held)):
        raise Shrunk(MESSAGE)

print("an experiment")
"""


def test_a_function_is_saved_with_what_it_uses_and_nothing_else(mine):
    mine.type("from fractions import Fraction as F\nunused = 1\nMESSAGE = 'old'")
    mine.type("MESSAGE = 'new'\nclass Shrunk(ValueError): ...\ntoo_many = lambda a, b: len(a) > b")
    mine.type(WITH_HELPERS)
    mine.type("obvious = ['year', 'month', 'day', 'carrier', 'flight']")
    mine.type("flight_key = (*obvious, 'origin')")
    mine.save()

    saved, text = runpy.run_path(str(mine.file)), mine.file.read_text(encoding="utf-8")
    with pytest.raises(ValueError, match="new"):
        saved["refuse_loss"]({1, 2}, {1}, 0)
    assert saved["flight_key"] == ["year", "month", "day", "carrier", "flight", "origin"]
    assert "# my comment" in text and not re.search("unused|experiment|obvious", text)


def test_only_a_right_answer_is_saved_and_only_in_a_blank(mine, capsys):
    edited = mine.file.read_text(encoding="utf-8").replace("= []", '= ["mine"]') + "# a note\n"
    mine.file.write_text(edited, encoding="utf-8")
    mine.type(SOLUTIONS[0])
    mine.type("def verify(table, columns, key): pass")
    OwnScript(mine.folder).save()  # as in a later run of the lesson
    assert mine.file.read_text(encoding="utf-8") == edited
    assert re.search("flight_key .*left as it is.*\n.*verify +not saved", capsys.readouterr().out)

    mine.type(SOLUTIONS[1])
    mine.save()
    before = mine.file.read_text(encoding="utf-8")
    assert SOLUTIONS[1] in before and '["mine"]' in before and "# a note" in before
    borrowed = mine.runnable("borrowed").with_name("milestones.py").read_text(encoding="utf-8")
    assert borrowed == f"{before}\nfrom solution import {', '.join(MILESTONES[2:])}\n"
    assert mine.file.read_text(encoding="utf-8") == before


def test_a_file_that_cannot_be_read_is_named_and_kept(mine):
    mine.file.write_text("def verify(:", encoding="utf-8")
    with pytest.raises(CourseError, match=r"milestones\.py.*line 1"):
        mine.save()
    assert mine.file.read_text(encoding="utf-8") == "def verify(:"


def test_an_edition_without_solutions_says_what_to_write(mine, tmp_path, monkeypatch):
    shutil.copytree(PROJECT, tmp_path / "edition", ignore=shutil.ignore_patterns("solution*"))
    monkeypatch.setattr(own_script, "PROJECT", tmp_path / "edition")
    with pytest.raises(CourseError, match="First write flight_key, verify"):
        mine.runnable("borrowed")


# The finished lesson

WHAT_THE_CHARTS_SHOW = """
assert all((table["wet"] > table["dry"]).all() for table in (by_hour, by_month))
assert by_band["excess"].is_monotonic_increasing
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The lesson with its solutions, in a path with spaces."""
    home = tmp_path_factory.mktemp("capstone") / "my own work"
    *cells, trial = [c.source for c in solved(lesson("20")).cells if c.cell_type == "code"]
    with kernel(home) as run:
        done = [run(source) for source in [*cells, WHAT_THE_CHARTS_SHOW]]
        assert not any(map(error_of, done)), list(map(error_of, done))
        text = "".join(map(output_text, done))
        yield SimpleNamespace(
            run=run, text=text, folder=home / "my_flights", top=cells[:3], trial=trial
        )


@pytest.mark.slow
@pytest.mark.xdist_group("capstone")
class TestTheFinishedLesson:
    def test_the_analysis_stands_on_the_learners_own_script(self, finished):
        assert len(re.findall(r"^\d  \w+ +saved$", finished.text, re.MULTILINE)) == 6
        assert "336,776 flights of 336,776" in finished.text and "'excess': 20.1" in finished.text
        assert not (finished.folder.parent / "20_capstone" / "borrowed").exists()

    @pytest.mark.skipif(os.name == "nt", reason="Windows has no cron")
    def test_the_cron_line_runs_as_printed(self, finished, api_url, tmp_path):
        (command,) = re.findall(r"^17 5 \* \* \* (.+)", finished.text, re.MULTILINE)
        assert f"In a terminal:\n{command}\n" in finished.text
        command = command.replace("http://127.0.0.1:8000", api_url)
        guard = {name: os.environ[name] for name in ("PYTHONPATH", "OFFLINE_GUARD_LOG")}
        env = {"HOME": str(tmp_path), "PATH": os.defpath, **guard}
        subprocess.run(["/bin/sh", "-c", command], cwd=tmp_path, env=env, check=True)
        count = query(finished.folder / "flights.duckdb", "SELECT count(*) FROM departures")
        assert count == [(336_776,)]

    def test_the_workflows_command_runs_and_sends_no_telemetry(self, finished, sandbox, tmp_path):
        shutil.copytree(
            finished.folder,
            tmp_path / "clone",
            ignore=lambda *_: ["flights.duckdb", "flights.csv.zip"],
        )
        write(tmp_path / "clone" / "inbox" / "1.csv", LINES)
        workflow = yaml.safe_load((finished.folder / "nightly.yml").read_text(encoding="utf-8"))
        steps = workflow["jobs"]["update"]["steps"]
        (command,) = [step["run"] for step in steps if step.get("name") == "Update"]
        (cached,) = [step["with"]["path"] for step in steps if "cache" in step.get("uses", "")]
        telemetry = {
            "RUNTIME__DLTHUB_TELEMETRY": "true",
            "RUNTIME__DLTHUB_TELEMETRY_ENDPOINT": f"{sandbox.url}/telemetry",
        }
        words = [sys.executable, *shlex.split(command.replace("$WEATHER_URL", sandbox.url))[1:]]
        subprocess.run(words, cwd=tmp_path / "clone", env=os.environ | telemetry, check=True)
        assert (tmp_path / "clone" / cached).exists()
        assert {request["path"] for request in sandbox.take_requests()} == {"/v1/archive"}

    def test_an_edit_outlives_a_new_start_and_is_what_the_trials_try(self, finished, tmp_path):
        script = finished.folder / "pipeline.py"
        script.write_text("raise SystemExit('my edit')", encoding="utf-8")
        again = ['mine = OwnScript(lesson.folder.parent / "my_flights")', "mine.save()"]
        for source in [
            *finished.top,
            f"import os; os.environ['TMPDIR'] = {str(tmp_path)!r}",
            *again,
        ]:
            assert not error_of(finished.run(source))
        report = output_text(finished.run(finished.trial))
        assert "FAILED  first-load" in report and "| my edit" in report
        (repeat,) = re.findall("Repeat: (.+)", report)
        assert str(finished.folder) in repeat
