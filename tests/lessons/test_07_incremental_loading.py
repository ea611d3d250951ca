"""Lesson 07: its recipe, which is also the cheat sheet's, and the claims of its prose."""

import json
import random
from datetime import UTC, date, datetime, timedelta

import dlt
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

from airport_weather import readings
from scripts.cheat_sheet import FENCED, SHEET
from support import execute, lesson, output_text, query, recipe, run_recipe

LIVE_HOST = "https://archive-api.open-meteo.com"
NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)

# Two rows a page. After the first request, the shop holds the rows of LATER instead.
FETCH = """
import json, os
from datetime import datetime

shop = json.loads(os.environ["ROWS"])

def fetch(since, offset):
    keyed = sorted((datetime.fromisoformat(row["updated_at"]), row["id"], row) for row in shop)
    rows = [row for time, _, row in keyed if time >= since]
    shop[:] = json.loads(os.environ["LATER"])
    return {"total": len(rows), "rows": rows[offset : offset + 2]}
"""
KILLED_BEFORE_LOAD = "import dlt\ndlt.Pipeline.load = lambda *args, **kwargs: os._exit(9)"


def order(number, days=0, **fields):
    updated_at = (NOON + timedelta(days=days)).isoformat()
    return {"id": number, "amount": 10, "updated_at": updated_at, **fields}


def night(folder, rows, later=None, also=""):
    return run_recipe(
        "07", folder, FETCH + also, ROWS=json.dumps(rows), LATER=json.dumps(later or rows)
    )


def column(folder, name):
    return dict(query(folder / "shop.duckdb", f"SELECT id, {name} FROM shop_data.orders"))


def test_the_cheat_sheets_pipeline_is_the_recipe():
    assert FENCED.findall(SHEET.read_text(encoding="utf-8")) == [recipe("07")], (
        "Run scripts/cheat_sheet.py"
    )


def test_three_nights_of_awkward_rows(tmp_path):
    one, two, three, four, five = (order(n, days=n, zip=10115) for n in range(1, 6))
    first = night(tmp_path, [one, two, three, four], later=[two, three, four, five])
    assert first.returncode == 0, first.stderr
    assert set(column(tmp_path, "amount")) == {2, 3, 4, 5}  # a delete and an insert in mid-read

    rows = [two, three, four, five | {"amount": 9.5}]  # an edit that keeps its time
    rows += [order(6, updated_at="2025-03-06T11:30:00Z")]  # late
    rows += [order(7, updated_at="2025-03-06T08:30:00-05:00", zip="01067")]  # earlier as text
    rows += [order(8, updated_at="2052-03-06T12:00:00Z")]
    second = night(tmp_path, rows)
    assert second.stdout == "4 rows loaded\n", second.stderr
    assert column(tmp_path, "amount") == dict.fromkeys(range(2, 9), 10) | {5: 9.5}
    assert (column(tmp_path, "zip")[2], column(tmp_path, "zip")[7]) == ("10115", "01067")
    assert column(tmp_path, "hour(updated_at)")[7] == 13

    night(tmp_path, [*rows, order(9, days=9)])  # after the row of 2052
    assert set(column(tmp_path, "amount")) == set(range(2, 10))


def test_a_killed_run_and_a_refused_value_hold_nothing_up(tmp_path):
    rows = [order(1), order(2, days=2)]
    assert night(tmp_path, rows, also=KILLED_BEFORE_LOAD).returncode == 9
    night(tmp_path, rows := [*rows, order(3, days=3)])
    assert column(tmp_path, "amount") == {1: 10, 2: 10, 3: 10}

    refused = night(tmp_path, [*rows, order(4, days=4, amount="n/a"), order(5, days=5)])
    assert refused.returncode and "amount__v_text" in refused.stderr
    night(tmp_path, [*rows, order(4, days=4, amount=7), order(5, days=5)])
    assert column(tmp_path, "amount") == {1: 10, 2: 10, 3: 10, 4: 7, 5: 10}


class BusyShop:
    """Orders that share a few times, and are edited, added and deleted after every request."""

    def __init__(self, seed, key=lambda row: (row["updated_at"], row["id"]), smallest_page=1):
        self.dice, self.key, self.days = random.Random(seed), key, 10
        times = self.dice.choice([1, 3, 10])
        self.rows = {n: order(n, self.dice.randrange(times)) for n in range(40)}
        self.untouched = set(self.rows)
        self.page_size = self.dice.randint(smallest_page, 9)
        self.changes = self.dice.randint(1, 5)

    def fetch(self, since, offset):
        rows = [row for row in self.rows.values() if row["updated_at"] >= since.isoformat()]
        rows.sort(key=self.key)
        for _ in range(self.dice.randint(0, self.changes)):
            number = self.dice.randrange(60)
            self.untouched.discard(number)
            self.days += self.dice.choice([0, 1])
            self.rows[number] = order(number, self.days, amount=self.dice.randrange(1000))
            if self.dice.random() < 0.3:
                del self.rows[number]
        return {"total": len(rows), "rows": rows[offset : offset + self.page_size]}


@pytest.fixture
def run_with(tmp_path, monkeypatch):
    """Runs the recipe in this process with a `fetch`, and returns its names."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path))

    def run(fetch):
        exec(recipe("07"), names := {"fetch": fetch, "__name__": __name__})
        return names

    return run


@pytest.fixture
def ids_from(run_with):
    names = run_with(lambda since, offset: {"total": 0, "rows": []})

    def read(fetch):
        names["fetch"] = fetch
        return {row["id"] for row in names["rows_since"](NOON)}

    return read


def test_no_untouched_row_is_missed_however_busy_the_source(ids_from):
    for seed in range(1000):
        shop = BusyShop(seed)
        assert ids_from(shop.fetch) >= shop.untouched, seed


@pytest.mark.parametrize("seed", range(3))
def test_a_quiet_run_after_busy_ones_leaves_every_row_right(run_with, tmp_path, seed):
    shop = BusyShop(seed)
    run_with(shop.fetch)
    run_with(shop.fetch)
    shop.changes = 0
    run_with(shop.fetch)
    amounts = {number: row["amount"] for number, row in shop.rows.items()}
    assert amounts.items() <= column(tmp_path, "amount").items()


@pytest.mark.parametrize(
    "key",
    [
        lambda row: row["id"],
        lambda row: (-datetime.fromisoformat(row["updated_at"]).timestamp(), -row["id"]),
        lambda row: (row["updated_at"], -row["id"]),
    ],
    ids=["by id", "newest first", "ties reversed"],
)
def test_another_order_loads_when_still_and_loses_nothing_when_busy(ids_from, key):
    errors = 0
    for seed in range(300):
        still, busy = BusyShop(seed, key), BusyShop(seed, key, smallest_page=2)
        still.changes = 0
        assert ids_from(still.fetch) == set(range(40))
        try:
            assert ids_from(busy.fetch) >= busy.untouched, seed
        except ValueError as error:
            assert "sort by updated_at, then id" in str(error)
            errors += 1
    assert errors


def test_ties_in_no_fixed_order_are_an_error(ids_from):
    shop = BusyShop(0, key=lambda row: (row["updated_at"], shop.dice.random()), smallest_page=5)
    shop.changes = 0
    with pytest.raises(ValueError, match="Rows moved between pages"):
        ids_from(shop.fetch)


def test_a_fetch_that_ignores_since_loads_and_a_short_page_loads_nothing(run_with, tmp_path):
    rows = [order(n, updated_at="2025-03-01T12:00") for n in range(5)]

    def stating(total):
        return lambda since, offset: {"total": total, "rows": rows[offset : offset + 2]}

    run_with(stating(5))
    assert set(column(tmp_path, "hour(updated_at)").values()) == {12}
    rows[4]["amount"] = 10.5
    with pytest.raises(PipelineStepFailed, match="missing from the page at offset 4"):
        run_with(stating(6))
    assert sum(column(tmp_path, "amount").values()) == 50
    run_with(stating(5))
    assert sum(column(tmp_path, "amount").values()) == 50.5


def test_the_live_path_holds_without_a_sandbox(api_url, tmp_path):
    notebook = lesson("07")
    for cell in notebook.cells:
        cell.source = cell.source.replace(LIVE_HOST, api_url)

    text = "".join(map(output_text, execute(notebook, tmp_path, {"LIVE": True}).cells))

    assert text.count("{'right': 240}") == 2 and "'stale'" not in text


def test_a_reply_without_its_hours_is_an_error(sandbox):
    sandbox.set_faults({"status": 200, "body": {"hourly": {"time": [], "temperature_2m": []}}})
    with pytest.raises(ValueError, match="sent 0 of 168 hours"):
        readings(sandbox.url, "JFK", date(2013, 2, 1), date(2013, 2, 7))


def test_an_hour_without_a_reading_is_no_row(sandbox):
    sandbox.set_clock("2013-02-02T05:30Z")
    rows = readings(sandbox.url, "JFK", date(2013, 2, 2), date(2013, 2, 2))
    assert [row["time"].hour for row in rows] == list(range(6))


@pytest.fixture
def pipeline(tmp_path):
    database = dlt.destinations.duckdb(str(tmp_path / "nights.duckdb"))
    return dlt.pipeline("nights", str(tmp_path), destination=database, dataset_name="data")


def place(name, initial_value=1):
    @dlt.resource(
        name=name, table_name="weather", primary_key=["place", "day"], write_disposition="merge"
    )
    def days(cursor=dlt.sources.incremental("day", initial_value)):
        yield [{"place": name, "day": day} for day in range(3)]

    return days


def test_an_earlier_initial_value_fetches_no_history(pipeline):
    pipeline.run(place("JFK"))
    pipeline.run(place("JFK", initial_value=0))
    assert sorted(pipeline.dataset().table("weather").df()["day"]) == [1, 2]


def test_refreshing_one_airport_can_lose_the_others(pipeline):
    pipeline.run([place("JFK"), place("LGA")])
    owner = pipeline.default_schema.tables["weather"]["resource"]
    pipeline.run(place(owner), refresh="drop_resources")
    pipeline.run([place("JFK"), place("LGA")])
    assert set(pipeline.dataset().table("weather").df()["place"]) == {owner}
