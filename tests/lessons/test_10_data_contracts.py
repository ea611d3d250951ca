"""Lesson 10's recipe accounts for every row, and saves no address."""

import dlt
import pandas as pd
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from helpers.paths import NOTEBOOKS
from support import query, run_recipe

KEY = "a key for the tests"
ADDRESS = "Zoë@shop.example"
SALE = {"id": 1, "amount": "1.10", "sold_on": "2025-05-01", "email": ADDRESS}
ODDITIES = [ADDRESS, [ADDRESS], {"text": ADDRESS}, None, "", "NaN", True, -1, 10**30]
AWKWARD = [SALE, SALE, {}, {}, *ODDITIES, {**SALE, "id": 2, ADDRESS: "opted in"}]
AWKWARD += [{**SALE, "id": 3, field: value} for field in SALE for value in ODDITIES]

KILLED_AFTER_THE_COMMIT = """
import os
from dlt.common.storages.load_package import PackageStorage

complete_job = PackageStorage.complete_job

def die_before_recording(self, load_id, file_name):
    if file_name.startswith("sales.") and ".sql" in file_name:
        os._exit(9)
    return complete_job(self, load_id, file_name)

PackageStorage.complete_job = die_before_recording
"""


@pytest.fixture
def night(sandbox, tmp_path):
    """Runs the recipe on these rows, or else on the shop's own."""

    def run(rows=None, total=None, max_bad_share=1, before=""):
        if rows is not None:
            sandbox.set_faults({"status": 200, "body": {"total": total or len(rows), "data": rows}})
        settings = {
            "SALES_URL": f"{sandbox.url}/shop/sales",
            "MAX_BAD_SHARE": str(max_bad_share),
            "SOURCES__SHOP__PSEUDONYM_KEY": KEY,
        }
        return run_recipe("10", tmp_path, before, **settings)

    return run


def counts(folder):
    sql = "SELECT (SELECT count(*) FROM shop_data.sales), count(*) FROM shop_data.quarantine"
    return query(folder / "tea_shop.duckdb", sql)[0]


def test_awkward_rows_are_accounted_for_and_leave_no_address(night, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(NOTEBOOKS / "lesson_files")
    from saved_text import was_saved

    assert night([SALE]).returncode == 0 and counts(tmp_path) == (1, 0)
    assert night(AWKWARD).stdout == "3 loaded + 47 quarantined = 50 received\n"
    assert counts(tmp_path) == (3, 47)

    database = dlt.destinations.duckdb(str(tmp_path / "tea_shop.duckdb"))
    shop = dlt.attach("tea_shop", str(tmp_path / "dlt_state" / "pipelines"), destination=database)
    assert was_saved("field required", shop)  # in a table
    assert was_saved("insert-from-staging", shop)  # only in the working files
    assert not was_saved("@shop.example", shop) and not was_saved(KEY, shop)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ({"rows": AWKWARD[4:13], "max_bad_share": 0.1}, "9 of 9 rows are bad"),
        ({"rows": []}, "empty or incomplete"),
        ({"rows": [SALE], "total": 2}, "empty or incomplete"),
    ],
)
def test_a_flood_of_bad_rows_or_a_short_reply_loads_nothing(night, tmp_path, reply, message):
    refused = night(**reply)
    assert message in refused.stderr and "@shop.example" not in refused.stderr
    assert refused.returncode and not (tmp_path / "tea_shop.duckdb").exists()


def test_after_a_kill_the_new_rows_arrive_once(night, tmp_path):
    stale = [{**SALE, "id": number} for number in range(1001, 1101)] + [{}]
    assert night(stale, before=KILLED_AFTER_THE_COMMIT).returncode == 9
    assert night().returncode == 0

    assert counts(tmp_path) == (200, 0)
    sql = "SELECT max(id), count(DISTINCT customer), any_value(typeof(amount)) FROM shop_data.sales"
    assert query(tmp_path / "tea_shop.duckdb", sql) == [(200, 40, "DECIMAL(10,2)")]


def test_a_dataframe_is_rounded_unless_its_types_are_frozen(tmp_path):
    database = dlt.destinations.duckdb(str(tmp_path / "frames.duckdb"))
    pipeline = dlt.pipeline("frames", str(tmp_path), destination=database, dataset_name="data")

    def load(amount, mode):
        rows = pd.DataFrame({"amount": [amount]})
        contract = {"data_type": mode}
        pipeline.run(rows, table_name="t", write_disposition="replace", schema_contract=contract)

    load(8, "freeze")
    with pytest.raises(PipelineStepFailed, match="Can't evolve column type"):
        load(10.5, "freeze")
    load(10.5, "evolve")
    assert pipeline.dataset().table("t").select("amount").fetchall() == [(10,)]
