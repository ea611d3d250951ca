"""The checks of lesson appendix. Each is named after the answer that it judges."""

from typing import Any

import pandas as pd


def payroll_sql(answer: Any) -> None:
    """The text is converted before it is summed, and ref() lets the function run on any version."""
    assert "ref(" in answer, "Read from {{ ref('employees') }}, so that a run can choose."
    staff = {"department_id": ["10", "10", "10", "20"], "salary": ["9", "9", "100.25", "7"]}
    pd.DataFrame(staff).to_parquet(path := Path("trial.parquet").resolve())
    trial = project.new_dataitem("trial", kind="table", path=str(path))
    answer = project.new_function("trial", kind="dbt", code=answer)
    got = transform(answer, trial, "trial").output("trial").as_df()
    assert {"department_id", "payroll"} <= set(got), "Name the columns department_id and payroll."
    sums = sorted(zip(got["department_id"].astype(int), got["payroll"].astype(float), strict=True))
    assert len(sums) == 2, "Give one row for each department: group by department_id alone."
    assert sums == [(10, 118.25), (20, 7)], "Add up every salary, and keep the pence."


def nightly(answer: Any) -> None:
    """A key names one version for ever, so each night's run needs that night's key."""
    lines = ["EMPLOYEE_ID,LAST_NAME,EMAIL,SALARY,DEPARTMENT_ID", "1,New,NA,10,60", "2,Far,F,10,50"]
    (path := Path("tonight.csv").resolve()).write_text("\n".join(lines), encoding="utf-8")
    got = answer(path)
    assert isinstance(got, pd.DataFrame), "Return the run's output as a DataFrame."
    assert 1 in set(got["employee_id"]), "The run read an older version. Which key did it get?"
    assert list(got["email"]) == ["NA"], "Expected only department 60, with the email name NA."


def headcount(answer: Any) -> None:
    """The run's record holds the key of its input, and a key finds that very version."""
    answer(run)
    header, path = "employee_id,last_name,email,salary,department_id\n", Path("audit.csv")
    path.write_text(header + "1,A,A,1,60\n2,B,B,1,50\n3,C,C,1,50\n", encoding="utf-8")
    old_run = transform(function, register(path), "department_60")
    path.write_text(header + "1,A,A,1,60\n2,B,B,1,50\n", encoding="utf-8")
    register(path)
    got = answer(old_run)
    assert got != 2, "That is the latest version. Look the data item up by its key, not its name."
    assert got != 1, "That is the run's output. The question is about its input."
    assert got == 3, f"That run read 3 employees, not {got}. Use the run that you are given."
