"""The checks of lesson 14. Each is named after the answer that it judges."""

import json
from pathlib import Path
from typing import Any

import duckdb

from helpers import trial_pipeline


def team_sizes(answer: Any) -> None:
    """ref() gives dbt the order, and the left join keeps people who manage nobody."""
    got = try_on_staff(answer, {1: None, 2: 1, 3: 1, 4: 3})
    assert {"employee_id", "reports"} <= set(got), "Name the columns employee_id and reports."
    assert len(got) == 4, "Give one row for every employee, also those who manage nobody."
    reports = dict(zip(got["employee_id"], got["reports"].fillna(-1), strict=True))
    assert reports == {1: 2, 2: 0, 3: 1, 4: 0}, (
        "Count the matched reports, not the rows: none is 0."
    )


def managers_exist(answer: Any) -> None:
    """The test returns nothing on sound data, and exactly the offending rows otherwise."""
    sound = try_on_staff(answer, {1: None, 2: 1, 3: 2})
    assert "employee_id" in sound, "Select the column employee_id."
    assert list(sound["employee_id"]) != [1], "The head has no manager, and must not fail the test."
    assert sound.empty, "A test selects the bad rows, so on sound data it must return none."
    broken = try_on_staff(answer, {1: None, 2: 1, 3: 9})
    assert list(broken["employee_id"]) == [3], "Somebody whose manager does not exist was missed."


def nightly(answer: Any) -> None:
    """build tests before it goes on, and the raised error tells whoever started the job."""
    trial = trial_pipeline()
    project = Path(trial.working_dir + "_dbt")
    output = {"type": "duckdb", "path": trial.pipelines_dir + f"/{trial.pipeline_name}.duckdb"}
    profile = {"target": "a", "outputs": {"a": output | {"keep_open": False}}}
    files = {
        "dbt_project.yml": "{name: shop, profile: shop, flags: {log_level_file: none}}",
        "profiles.yml": json.dumps({"shop": profile}, ensure_ascii=False),
        "models/stg_orders.sql": "SELECT * FROM trial_data.orders",
        "tests/no_negative_amounts.sql": "SELECT * FROM {{ ref('stg_orders') }} WHERE amount < 0",
        "models/revenue.sql": "{{ config(materialized='table') }}"
        "SELECT sum(amount) FROM {{ ref('stg_orders') }}",
    }
    for name, text in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text, encoding="utf-8")

    def revenue():
        with duckdb.connect(output["path"]) as connection:
            return connection.execute("SELECT * FROM main.revenue").fetchall()

    answer(trial, [{"id": 1, "amount": 30}], str(project))
    assert revenue() == [(30,)], "Sound orders must reach the report: load, then call dbt."
    raised = False
    try:
        answer(trial, [{"id": 2, "amount": -5}], str(project))
    except Exception:
        raised = True
    assert revenue() == [(30,)], "The bad order reached the report. Which command tests as it goes?"
    assert raised, "The job ended as a success. invoke() raises nothing: look at its .success."
