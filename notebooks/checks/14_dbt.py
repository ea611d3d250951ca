"""The checks of lesson 14. Each is named after the answer that it judges."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dlt
import duckdb
import pandas as pd
from dbt.cli.main import dbtRunner

from helpers import trial_pipeline

STAFF = """
    {{{{ config(materialized='table') }}}}
    SELECT employee_id, 'Ada Moss' AS name, DATE '2020-01-01' AS hire_date, 5000 AS salary,
        manager_id, 60 AS department_id
    FROM (VALUES {}) AS staff(employee_id, manager_id)
"""


def _write_project(folder: Path, database: Path, files: dict[str, str]) -> None:
    output = {"type": "duckdb", "path": str(database), "keep_open": False}
    flags = {"log_level_file": "none", "send_anonymous_usage_stats": False}
    settings = {
        "dbt_project.yml": {"name": "trial", "profile": "trial", "flags": flags},
        "profiles.yml": {"trial": {"target": "local", "outputs": {"local": output}}},
    }
    as_yaml = {name: json.dumps(each, ensure_ascii=False) for name, each in settings.items()}
    for name, text in (as_yaml | files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")


def _build(file: str, answer: object, staff: str) -> tuple[Any, pd.DataFrame]:
    """dbt's result for the answer as this file, and the rows that the answer selected."""
    assert isinstance(answer, str), f"Give the SQL as a string. This is a {type(answer).__name__}."
    assert not answer.rstrip().endswith(";"), "Leave out the semicolon: dbt wraps your SELECT."
    name = Path(file).stem
    folder = Path("checks", name).resolve()  # the same each time, so that dbt parses less
    database = folder / "trial.duckdb"
    database.unlink(missing_ok=True)
    files = {"models/stg_employees.sql": STAFF.format(staff), file: answer}
    _write_project(folder, database, files)
    options = ["--project-dir", str(folder), "--profiles-dir", str(folder), "--log-level", "none"]
    outcome: Any = dbtRunner().invoke(["build", "--store-failures", *options])
    assert not outcome.exception, f"dbt says: {' '.join(str(outcome.exception).split())}"
    steps = [step for step in outcome.result.results if step.node.name == name]
    assert steps, "dbt built nothing from your text. Leave out its config."
    assert steps[0].node.refs, "Use {{ ref('stg_employees') }}, so dbt knows the order."
    assert steps[0].status != "error", f"dbt says: {' '.join(steps[0].message.split())}"
    with duckdb.connect(database) as connection:
        rows = connection.execute(f"FROM {steps[0].node.relation_name}").df()
    return steps[0], rows.rename(columns=str.lower)


def team_sizes(answer: object) -> None:
    """ref() gives dbt the order, and the left join keeps people who manage nobody."""
    _, got = _build("models/team_sizes.sql", answer, "(1, NULL), (2, 1), (3, 1), (4, 3)")
    assert {"employee_id", "reports"} <= set(got), "Name the columns employee_id and reports."
    assert sorted(got["employee_id"].fillna(0)) == [1, 2, 3, 4], (
        "Give one row for every employee, also those who manage nobody."
    )
    reports = dict(zip(got["employee_id"], got["reports"].fillna(-1), strict=True))
    assert reports[2] == 0, (
        "Somebody who manages nobody has 0. count(*) counts an unmatched row too, "
        "while count(column) skips nulls."
    )
    assert reports == {1: 2, 2: 0, 3: 1, 4: 0}, "Count those whose manager_id is that employee."


def managers_exist(answer: object) -> None:
    """The test selects exactly the offending rows, so it fails only when there are some."""
    staff = "(1, NULL), (2, 1), (4, 2), (5, 9), (6, 3), (7, 9)"
    step, got = _build("tests/managers_exist.sql", answer, staff)
    assert "employee_id" in got, "Select the column employee_id."
    ids = set(got["employee_id"].dropna())
    assert not ids & {2, 4}, "A test selects the bad rows. Yours selects sound ones."
    assert 1 not in ids, "The head has no manager, and must not fail the test."
    assert not ids & {3, 9} and got["employee_id"].notna().all(), (
        "Select the person's own id, not the missing manager's."
    )
    assert ids == {5, 6, 7}, "Somebody whose manager does not exist was missed."
    assert step.status == "fail", "The rows are right, but dbt did not fail. Leave out the config."


def nightly(answer: Callable[[dlt.Pipeline, list[dict], str], object]) -> None:
    """build tests before it goes on, and the raised error tells whoever started the job."""
    trial = trial_pipeline()
    project, database = Path(f"{trial.working_dir}_dbt"), Path(f"{trial.working_dir}.duckdb")
    files = {
        "models/stg_orders.sql": "SELECT * FROM trial_data.orders",
        "tests/no_negative_amounts.sql": "SELECT * FROM {{ ref('stg_orders') }} WHERE amount < 0",
        "models/revenue.sql": "{{ config(materialized='table') }}"
        "SELECT sum(amount) FROM {{ ref('stg_orders') }}",
    }
    _write_project(project, database, files)

    def revenue() -> list[tuple]:
        with duckdb.connect(database) as connection:
            has_report = ("revenue",) in connection.execute("SHOW TABLES").fetchall()
            return connection.execute("FROM revenue").fetchall() if has_report else []

    answer(trial, [{"id": 1, "amount": 30}], str(project))
    assert revenue() == [(30,)], "Sound orders must reach the report: load, then call dbt."
    raised = False
    try:
        answer(trial, [{"id": 2, "amount": -5}], str(project))
    except (NameError, AttributeError, TypeError):  # a slip, not an error raised on purpose
        raise
    except (Exception, SystemExit):
        raised = True
    assert revenue() == [(30,)], "The bad order reached the report. Which command tests as it goes?"
    assert raised, "The job ended as a success. invoke() raises nothing: look at its .success."
