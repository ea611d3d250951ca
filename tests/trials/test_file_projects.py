"""What `statements` and `replica` share: a source on disk, and a sample of it in the project."""

import re
import sqlite3
import subprocess
import sys
import tomllib
from contextlib import closing
from pathlib import Path

import pytest

from dlt_course.projects import load
from dlt_course.trials.replica_source import CUSTOMERS_SQL, ORDERS_SQL
from every_project import SEEDS, own_environment, python_in
from support import query
from trial_projects import play, problems, project

both = pytest.mark.parametrize("name", ["statements", "replica"])


def failure_in(folder):
    run = [sys.executable, "pipeline.py"]
    done = subprocess.run(run, cwd=folder, env=own_environment(), capture_output=True, text=True)
    assert done.returncode == 1
    return done.stderr


@pytest.mark.slow
@both
@pytest.mark.parametrize("seed", SEEDS)
def test_a_right_pipeline_of_another_design_holds(tmp_path, name, seed):
    script = Path(__file__).with_name(f"plain_{name}.py").read_text(encoding="utf-8")
    results = play(project(tmp_path, script, name), seed=seed)
    assert problems(results) == {} and len(results) == len(load(name).trials)


@pytest.mark.parametrize("name, library", [("statements", "openpyxl"), ("replica", "sqlalchemy")])
def test_the_folder_speaks_only_of_its_own_source(tmp_path, name, library):
    folder = project(tmp_path, name=name)
    settings = tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))
    assert any(each.startswith(library) for each in settings["project"]["dependencies"])
    for file in (folder / "README.md", *folder.glob(".dlt/*"), *folder.glob(".github/*/*")):
        stale = r"billing|invoice|test_source|sources.+api|dlt-course serve|nightly\.yml"
        assert not re.findall(stale, file.read_text(encoding="utf-8"), re.IGNORECASE), file


def test_the_brief_shows_the_shops_real_tables(tmp_path):
    brief = (project(tmp_path, name="replica") / "BRIEF.md").read_text(encoding="utf-8")
    assert CUSTOMERS_SQL + ORDERS_SQL in brief


@pytest.mark.slow
def test_the_sample_statements_load_by_hand_and_a_doubtful_amount_is_refused(tmp_path):
    folder = project(tmp_path, name="statements")
    assert "WARNING" not in python_in(folder, "pipeline.py")
    sql = "SELECT count(*) FROM statements_data.statements__transactions WHERE country = 'NA'"
    assert query(folder / "dev.duckdb", sql) == [(3,)]
    file = next(folder.glob("sample/savings*"))
    file.write_bytes(file.read_bytes().replace(b",", b"."))
    assert re.search(f"{file.name} cannot be read.*is not an amount", failure_in(folder))


@pytest.mark.slow
def test_the_sample_shop_loads_by_hand_and_what_would_spoil_the_copy_is_refused(tmp_path):
    folder = project(tmp_path, name="replica")
    assert "WARNING" not in python_in(folder, "pipeline.py")
    with closing(sqlite3.connect(folder / "sample" / "shop.db")) as shop:
        shop.executescript("CREATE TABLE kept AS SELECT * FROM orders; DELETE FROM orders")
        assert "The shop has no orders" in failure_in(folder)
        finer = ORDERS_SQL.replace("price NUMERIC(10, 2)", "price NUMERIC(10, 4)")
        shop.executescript(f"DROP TABLE orders; {finer} INSERT INTO orders SELECT * FROM kept")
        assert re.search("`price`.*Contract on `data_type`", failure_in(folder))
    assert query(folder / "dev.duckdb", "SELECT count(*) FROM replica_data.orders") == [(601,)]
