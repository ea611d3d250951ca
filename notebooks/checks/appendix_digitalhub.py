"""The checks of the appendix. Each is named after the answer that it judges."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from digitalhub_tools import COLUMNS, parquet_copy, transform


def _project() -> Any:
    return import_module("digitalhub").get_or_create_project("hr", local=True)


def _export(*rows: str) -> Path:
    path = Path("checks", "export.csv").resolve()
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([",".join(COLUMNS), *rows, ""]), encoding="utf-8")
    return path


def _register(*rows: str) -> Any:
    return _project().new_dataitem("employees", kind="table", path=parquet_copy(_export(*rows)))


def _run(sql: str, dataitem: Any) -> Any:
    return transform(_project().new_function("trial", kind="dbt", code=sql), dataitem, "trial")


def payroll_sql(answer: object) -> None:
    """The text is converted before it is summed, and ref() lets the function run on any version."""
    assert isinstance(answer, str), f"Give the SQL as a string. This is a {type(answer).__name__}."
    assert "ref(" in answer, "Read from {{ ref('employees') }}, so that a run can choose."
    staff = _register("1,A,A,9,10", "2,B,B,9,10", "3,C,C,100.25,10", "4,D,D,7,20")
    got = _run(answer, staff).output("trial").as_df()
    assert {"department_id", "payroll"} <= set(got), "Name the columns department_id and payroll."
    sums = sorted(zip(got["department_id"].astype(int), got["payroll"].astype(float), strict=True))
    assert len(sums) == 2, "Give one row for each department: group by department_id alone."
    assert sums == [(10, 118.25), (20, 7)], "Add up every salary, and keep the pence."


def nightly(answer: Callable[[Path], object]) -> None:
    """A key names one version for ever, so each night's run needs that night's key."""
    _register("3,Old,OLD,10,60")
    got = answer(_export("1,New,NA,10,60", "2,Far,FAR,10,50"))
    assert isinstance(got, pd.DataFrame), "Return the run's output as a DataFrame."
    ids = sorted(got["employee_id"].astype(int))
    assert 1 in ids, "The run read an older version. Which key did it get?"
    assert ids == [1], "Return only department 60."
    assert "email" in got, "Keep the column email."
    assert got["email"].notna().all(), "The email name NA is lost. Register a Parquet copy."


def headcount(answer: Callable[[Any], object]) -> None:
    """The run's record holds the key of its input, and a key finds that very version."""
    staff = _register("1,A,A,1,60", "2,B,B,1,50", "3,C,C,1,50")
    old_run = _run("SELECT * FROM {{ ref('employees') }} WHERE department_id = '60'", staff)
    _register("1,A,A,1,60", "2,B,B,1,50")
    got = answer(old_run)
    assert not isinstance(got, pd.DataFrame | pd.Series), "Return one number."
    assert got != 2, "That is the latest version. Look the data item up by its key, not its name."
    assert got != 1, "That is the run's output. The question is about its input."
    assert got == 3, f"That run read 3 employees, not {got}. Use the run that you are given."
