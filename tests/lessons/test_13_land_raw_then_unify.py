"""What lesson 13's views and recipe do with deliveries that the lesson does not show."""

import json
from datetime import UTC, datetime

import duckdb
import pandas as pd
import pytest

from helpers.paths import NOTEBOOKS
from lesson_steps import code_cells, runs
from support import kernel, query, run_recipe

pytestmark = pytest.mark.xdist_group("lesson_13")

# Each is 16:00 UTC. The first is sent twice in one delivery.
TIMES = ["2025-07-01 09:00:00"] * 2 + [
    "2025-07-01T09:00:00.000",
    "2025-07-01T16:00:00Z",
    "2025-07-01 16:00:00 UTC",
    "2025-07-01 18:00:00+02:00",
    "2025-07-01 11:00:00-05",
]
ODD_DELIVERIES = f"""
land("2025-03-03")

def read_feed(publisher, day):
    if publisher == "ekstrabladet":
        yield dict(reader_id="007", story_id=1, behaviour="open", happened_at="2025-07-01T18:00:00")
    else:
        yield from (dict(uid="U1", news_id="N1", interaction="click", ts=ts) for ts in {TIMES})

build_lake(["odd", "odd"])
query("CREATE TABLE odd AS SELECT * FROM news_events WHERE reader_id IN ('U1', '007')")
dlt.pipeline().run([dict(uid="U2", ts="2025-07-02 09:00:00")], table_name="mind")
"""
KILLED_AFTER_EXTRACT = "import dlt, os; dlt.Pipeline.normalize = lambda *_, **__: os._exit(9)"
KILLED_AFTER_THE_COPY = """
import os
from dlt.common.storages.load_package import PackageStorage
PackageStorage.complete_job = lambda *_: os._exit(9)
"""


@pytest.fixture(scope="module")
def user_home(tmp_path_factory):
    return tmp_path_factory.mktemp("user")


@pytest.fixture(scope="module")
def work_folder(tmp_path_factory, user_home):
    """After the lesson's set-up and definitions, and the odd deliveries."""
    home, cells = tmp_path_factory.mktemp("13"), code_cells(*NOTEBOOKS.glob("13_*.ipynb"))
    definitions = [cell for cell in cells if "anytime" in cell.metadata.get("tags", [])]
    with kernel(home, {"HOME": str(user_home), "USERPROFILE": str(user_home)}) as run:
        for source in [cell.source for cell in cells[:3] + definitions] + [ODD_DELIVERIES]:
            runs(run(source))
    return home / "13_land_raw_then_unify"


def test_each_way_to_write_a_time_gives_the_instant_and_twins_both_count(work_folder):
    instants = query(work_folder / "views.duckdb", "SELECT happened_at FROM odd")
    assert instants == [(datetime(2025, 7, 1, 16, tzinfo=UTC),)] * (len(TIMES) + 1)


@pytest.mark.parametrize("condition", ["event_type = 'click'", "event_type IS NOT NULL"])
def test_a_missing_word_is_an_error_too(work_folder, monkeypatch, condition):
    monkeypatch.chdir(work_folder)
    with pytest.raises(duckdb.Error, match="Unknown word from mind"):
        query("views.duckdb", f"SELECT count(*) FROM news_events WHERE {condition}")


def test_the_danish_feed_keeps_its_offsets(work_folder, monkeypatch):
    monkeypatch.chdir(work_folder)
    landed = query("views.duckdb", "SELECT min(happened_at) FROM raw_ekstrabladet")
    assert landed == [("2025-03-03T00:20:00+01:00",)]


def test_no_state_or_extension_lands_outside_the_work_folder(work_folder, user_home):
    assert (work_folder / "dlt_state" / "pipelines" / "landing" / "state.json").is_file()
    assert not (user_home / ".dlt").exists()
    assert not list(user_home.rglob("*.duckdb_extension"))


def night(folder, day, *records, before=""):
    (folder / "feeds" / "courier").mkdir(parents=True, exist_ok=True)
    if records:
        text = "".join(f"{json.dumps(record)}\n\n" for record in records)
        (folder / "feeds" / "courier" / f"{day}.jsonl").write_text(text, encoding="utf-8")
    return run_recipe("13", folder, before, FEEDS_FOLDER="feeds", FEEDS_DAY=day)


def landed(folder):
    files = sorted(folder.glob("nightly_lake/news/courier/*"))
    return pd.concat(map(pd.read_parquet, files)).fillna("")


@pytest.mark.parametrize(
    "kill", [KILLED_AFTER_EXTRACT, KILLED_AFTER_THE_COPY], ids=["extract", "copy"]
)
def test_after_a_kill_both_days_land_once_and_untouched(tmp_path, kill):
    first = {"id": 7, "at": "2025-03-03 09:00:00", "score": 10}
    second = {"id": "007", "at": "2025-03-04T09:00:00Z", "score": 10.5, "tags": ["a"]}
    second["seen"] = "2025-03-04T10:00:00+01:00"
    assert night(tmp_path, "day1", first, before=kill).returncode == 9
    result = night(tmp_path, "day2", second)
    assert result.returncode == 0, result.stderr

    assert landed(tmp_path)[list(second)].to_numpy().tolist() == [
        ["7", first["at"], "10", "", ""],
        ["007", second["at"], "10.5", '["a"]', second["seen"]],
    ]


def test_a_day_that_nobody_delivered_is_an_error(tmp_path):
    assert "No publisher has delivered day1" in night(tmp_path, "day1").stderr
