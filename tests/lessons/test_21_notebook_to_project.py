"""What lesson 21 claims beyond its stored outputs, and what it may do to a real server."""

import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import dlt
import pytest
from dlt.common.runtime import run_context

from helpers.errors import CourseError
from lesson_steps import sanitized
from postgres import on_postgres
from production_database import Production
from project_runner import Project
from support import execute, lesson, query, recipe

PROD = {"JOB__ENVIRONMENT": "prod", "DESTINATION__PROD__DESTINATION_TYPE": "duckdb"}


@pytest.fixture
def project(tmp_path, sandbox):
    sandbox.call("PUT", "/billing/account", {"invoices": 30})
    return Project(tmp_path / "my project", sandbox.url)


@pytest.fixture
def tea_shop(tmp_path, sandbox):
    project = Project(tmp_path / "tea shop", f"{sandbox.url}/shop")
    token = sandbox.call("POST", "/shop/signup")["token"]
    project.edit(".dlt/secrets.toml", "practice-billing-token", token)
    (project.folder / "source.py").write_text(recipe("21"), encoding="utf-8")
    return project


def python(project, *arguments, **env):
    command = [sys.executable, *arguments]
    options = {"cwd": project.folder, "env": os.environ | env, "encoding": "utf-8"}
    return subprocess.run(command, capture_output=True, **options)


def test_a_run_in_development_takes_no_rows_from_production(project, sandbox):
    project.run("pipeline.py")
    project.run("pipeline.py", env=PROD)
    sandbox.call("POST", "/billing/changes", {"add": 10, "shift_seconds": -2 * 86_400})
    sandbox.call("POST", "/billing/changes", {"add": 10})
    project.run("pipeline.py")
    project.run("pipeline.py", env=PROD)
    ids = query(project.folder / "prod.duckdb", "SELECT id FROM billing_data.invoices ORDER BY 1")
    assert ids == [(number,) for number in range(1, 51)]


def test_a_run_from_a_cell_ignores_the_learners_token_and_changes_no_variable(
    project, monkeypatch, capsys
):
    monkeypatch.setenv("TOKEN", "the-learners-own")
    before = dict(os.environ), Path.cwd(), list(sys.path)
    project.run("pipeline.py", env={"JOB__DATASET": "other"})
    assert "succeeded" in capsys.readouterr().out
    assert (dict(os.environ), Path.cwd(), sys.path) == before
    assert not {"source", "job", "job.history"} & set(sys.modules)


def test_a_secret_is_refused_in_config_toml(project, capsys):
    project.edit(".dlt/secrets.toml", 'token = "', '# token = "')
    project.edit(".dlt/config.toml", "base_url =", 'token = "practice-billing-token"\nbase_url =')
    project.run("pipeline.py")
    assert "ValueNotSecretException" in capsys.readouterr().out


def test_the_terminal_command_says_where_a_value_came_from(project):
    project.run("pipeline.py", env={"TOKEN": "meant-for-another-tool"})
    command = "-m dlt pipeline --pipelines-dir .state/dev -v billing trace"
    said = python(project, *command.split()).stdout
    assert "`token` = <secret> from `Environment Variables`" in said


@pytest.mark.parametrize(
    "body", [{"error": "Try later"}, {"total": 250, "data": [{"id": 1}], "next_cursor": None}]
)
def test_the_recipe_fails_on_a_short_or_wrong_reply(tea_shop, sandbox, body, capsys):
    sandbox.set_faults({"path": "/shop/v2/orders", "status": 200, "body": body})
    tea_shop.run("pipeline.py")
    assert "Exit status: 1" in capsys.readouterr().out


def test_a_rest_api_config_can_be_the_source(tea_shop):
    endpoint = {"path": "v2/orders", "paginator": {"type": "cursor", "cursor_path": "next_cursor"}}
    orders = {"name": "orders", "primary_key": "id", "write_disposition": "merge"}
    client = '{"base_url": base_url, "auth": {"token": token}}'
    config = f'{{"client": {client}, "resources": {[orders | {"endpoint": endpoint}]}}}'
    imported = "from dlt.sources.rest_api import rest_api_resources"
    tea_shop.edit("source.py", "NAME =", f"{imported}\nNAME =")
    tea_shop.edit("source.py", "return [orders(client)]", f"return rest_api_resources({config})")
    tea_shop.run("pipeline.py")
    assert tea_shop.sql("SELECT count(DISTINCT id) AS n FROM orders")["n"][0] == 250


def test_the_steps_take_the_recipe_to_postgresql(tea_shop, postgres):
    secrets = ".dlt/secrets.toml"
    tea_shop.edit(secrets, "# [destination.prod]\n# credentials", "[destination.prod]\ncredentials")
    tea_shop.edit(secrets, "postgresql://USER:PASSWORD@HOST:5432/DATABASE", postgres)
    tea_shop.run("pipeline.py", env={"JOB__ENVIRONMENT": "prod"})
    again = python(tea_shop, "pipeline.py", JOB__ENVIRONMENT="prod")
    assert again.returncode == 0, again.stderr
    counts = "SELECT count(*), count(DISTINCT id) FROM tea_shop_data.orders"
    assert on_postgres(postgres, counts) == [(250, 250)]


def test_somebody_elses_schema_is_refused_and_left_alone(postgres):
    runs = "dlt_course_prod_history.runs"
    on_postgres(postgres, f"CREATE SCHEMA dlt_course_prod_history; SELECT 7 AS n INTO {runs}")
    with pytest.raises(CourseError, match="dlt_course_prod_history is not this lesson's"):
        Production(postgres)
    assert on_postgres(postgres, f"SELECT n FROM {runs}") == [(7,)]
    made = "SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'dlt_course%'"
    assert on_postgres(postgres, made) == [(1,)]


def test_a_view_on_the_lessons_table_is_not_dropped(postgres):
    production = Production(postgres)
    on_postgres(postgres, "SELECT 7 AS n INTO dlt_course_prod.invoices")
    on_postgres(postgres, "CREATE VIEW mine AS SELECT n FROM dlt_course_prod.invoices")
    with pytest.raises(CourseError, match="view mine depends"):
        production.reset()
    assert on_postgres(postgres, "SELECT n FROM mine") == [(7,)]


@pytest.mark.slow
def test_on_postgresql_the_lesson_shows_the_same_and_keeps_what_was_there(postgres, tmp_path):
    Production(postgres)  # as after an earlier run
    theirs = ["public.invoices", "billing_data.invoices", "tea_shop_data.orders"]
    theirs += ["billing_data_history.runs", "dlt_course_prod.notes"]
    for table in theirs:
        schema = table.partition(".")[0]
        on_postgres(postgres, f"CREATE SCHEMA IF NOT EXISTS {schema}; SELECT 7 AS n INTO {table}")

    executed = execute(lesson("21"), tmp_path, env={"POSTGRES_URL": postgres})

    for now, stored in zip(executed.cells, lesson("21").cells, strict=True):
        assert sanitized(now).split() == sanitized(stored).split(), stored.source
    assert on_postgres(postgres, "SELECT count(*) FROM dlt_course_prod.orders") == [(250,)]
    assert not list(tmp_path.glob("21_*/*/prod.duckdb"))
    for table in theirs:
        assert on_postgres(postgres, f"SELECT * FROM {table}") == [(7,)]


def test_a_project_leaves_no_secret_behind_and_reads_none_of_the_learners(project):
    home = project.folder.with_name("home")
    home.mkdir()
    (home / "secrets.toml").write_text('[job]\nwebhook_url = "their own"', encoding="utf-8")
    with patch.object(run_context, "global_dir", lambda: str(home)), project.entered():
        assert dlt.secrets["sources.api.token"] == "practice-billing-token"
        assert dlt.secrets.get("job.webhook_url") is None
    assert dlt.secrets.get("sources.api.token") is None
