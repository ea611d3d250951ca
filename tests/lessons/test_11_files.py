"""Lesson 11 on a learner's own files, and its recipe against its traps."""

import csv
import os
from datetime import date

import pytest

from support import query, run_lesson, run_recipe, shared

DIES_BEFORE_LOAD = "import dlt, os; dlt.Pipeline.load = lambda *_, **__: os._exit(9)"


@pytest.fixture
def job(tmp_path):
    (tmp_path / "sheets").mkdir()

    def run(files, before=""):
        """Add files, each as its time and its rows, and run the recipe."""
        for name, (time, rows) in files.items():
            (tmp_path / "sheets" / name).write_text(f"sheet,hours\n{rows}", encoding="utf-8")
            os.utime(tmp_path / "sheets" / name, (time, time))
        return run_recipe("11", tmp_path, before, SHEETS_FOLDER="sheets")

    return run


def hours(folder):
    return dict(
        query(folder / "payroll.duckdb", "SELECT sheet, hours FROM payroll_data.timesheets")
    )


def test_the_recipe_keeps_corrections_and_codes_and_refuses_a_bad_folder(job, tmp_path):
    # One correction's name sorts before its original's, and the other's after it.
    first = {
        "a.csv": (1e9, "L1,7.5\n"),
        "b.csv": (2e9, "L1,4\nL2,3\n"),
        "c.csv": (1e9, "L2,8\n00123,1\nNA,2\n"),
    }
    assert job(first, DIES_BEFORE_LOAD).returncode == 9
    done = job({"late.csv": (5e8, "L0,1\n" * 30_000 + "L9,1.5\n")})
    assert done.returncode == 0, done.stderr
    expected = {"L0": 1, "L1": 4, "L2": 3, "L9": 1.5, "00123": 1, "NA": 2}
    assert hours(tmp_path) == expected

    assert "Expected 2 columns, got 3" in job({"d.csv": (2e9, "L1,5\nL3,1,5\n")}).stderr
    for file in (tmp_path / "sheets").iterdir():
        file.unlink()
    assert "No file in sheets matches" in job({}).stderr
    assert hours(tmp_path) == expected


def test_the_lesson_on_a_learners_own_files(tmp_path):
    outside = shared("csv/employees.csv").read_text(encoding="utf-8")
    export = tmp_path / "export.csv"
    export.write_text("Staff\n\n" + outside.replace(",", ";"), encoding="utf-16")
    names = ["a", "A", "a__1", "", "", "_dlt_id", 'say "hi"', "x.y", "価格 (円)", "select", "1"]
    names += ["a%s", "b?", "it's", "c\\d", "Comments; other", "*"]
    values = [f"00{n}" for n in range(len(names) - 1)] + [""]
    own = tmp_path / "q'uote 2024.01 [1].csv"
    with own.open("w", encoding="utf-16", newline="") as file:
        csv.writer(file).writerows([names, values])

    settings = {"CSV_PATH": str(export), "OWN_CSV": str(own), "ENCODING": "utf-16"}
    run = run_lesson("11", tmp_path / "home", settings)

    def employees(columns, where="true"):
        return run.query("hr.duckdb", f"SELECT {columns} FROM hr_data.employees WHERE {where}")[0]

    assert employees("count(*), sum(salary), count(commission_pct)") == (50, 309_116, 0)
    in_60 = employees("list(employee_id ORDER BY employee_id), sum(salary)", "department_id = 60")
    assert in_60 == ([103, 104, 105, 106, 107], 28_800)
    assert employees("hire_date", "employee_id = 198") == (date(2007, 6, 21),)
    landed = run.query("landing.duckdb", 'FROM landing_data."q_uote_2024_01_[1]"')
    assert landed == [tuple(values)]
