"""The capstone's script: after any mix of trouble, a successful run leaves exactly the source."""

import ast
import csv
import io
import os
import random
import shlex
import shutil
import subprocess
import sys
import zipfile
from datetime import UTC, datetime, timedelta
from functools import cache

import duckdb
import pytest
import requests
import yaml
from capstone_process import SCRIPT, STAGES, import_script, run_script

from helpers import real_data
from helpers.services import Sandbox
from support import run_lesson

START = datetime(2013, 1, 1, tzinfo=UTC)
PLACES = {"EWR": (40.6925, -74.1687), "JFK": (40.6398, -73.7789), "LGA": (40.7772, -73.8726)}
VARIABLES = ["temperature_2m", "precipitation", "wind_speed_10m"]
MIXES = 5 * len(STAGES)
QUICK_MIXES = (5, 36)  # a first run killed in copy, and a later one in merge


@cache
def real_flights():
    """Every twentieth flight of the first days, with a few that were cancelled."""
    with zipfile.ZipFile(real_data("flights.csv.zip")) as archive:
        rows = csv.DictReader(io.TextIOWrapper(archive.open("flights.csv"), encoding="utf-8"))
        first = [next(rows) for _ in range(3600)]
    return [row for n, row in enumerate(first) if n % 20 == 0 or row["dep_time"] == "NA"]


class World:
    """The two sources, and a database that should mirror them."""

    def __init__(self, folder, sandbox):
        self.sandbox, self.inbox = sandbox, folder / "inbox"
        self.database, self.scratch = folder / "f.duckdb", folder / "f.duckdb.dlt-scratch"
        self.inbox.mkdir()
        self.files, self.now = {}, START + timedelta(days=3)
        self.deliver("1.csv", self.day(1))
        self.deliver("2.csv", self.day(2))
        self.advance(hours=5)

    @staticmethod
    def day(number):
        return [dict(row) for row in real_flights() if row["day"] == str(number)]

    def deliver(self, name, rows):
        self.files[name] = rows
        with (self.inbox / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)

    def advance(self, hours, provisional_hours=24):
        self.now += timedelta(hours=hours)
        self.sandbox.set_clock(self.now.isoformat(), provisional_hours)

    def revise(self, rng):
        """Readings settle, a file is corrected (or its correction undone), and one may be added."""
        self.advance(rng.randint(1, 40), rng.choice([0, 6, 24]))
        rows = self.day(1)
        if rng.random() < 0.7:
            rows.pop(rng.randrange(len(rows)))
            rng.choice(rows).update(dep_time="NA", dep_delay="NA")
            rng.choice(rows).update(dep_time="1200", dep_delay=str(rng.randint(-9, 300)))
        self.deliver("1.csv", rows)
        if rng.random() < 0.5:
            self.deliver("3.csv", self.day(3))

    def arguments(self, *more):
        options = ["--inbox", self.inbox, "--database", self.database, "--lag-days", 1]
        options += [
            "--api-url",
            self.sandbox.url,
            "--start",
            START.date(),
            "--end",
            self.now.date(),
        ]
        return [str(option) for option in (*options, *more)]

    def query(self, sql):
        with duckdb.connect(self.database, read_only=True) as db:
            db.execute("SET timezone = 'UTC'")
            return sorted(db.execute(sql).fetchall(), key=repr)

    def tables(self):
        return [self.query(f"FROM {name}") for name in ("raw.flights", "raw.weather", "departures")]

    def source_weather(self):
        readings = {}
        for airport, (latitude, longitude) in PLACES.items():
            params = {"latitude": latitude, "longitude": longitude, "hourly": ",".join(VARIABLES)}
            params |= {"start_date": START.date(), "end_date": self.now.date()}
            hourly = requests.get(f"{self.sandbox.url}/v1/archive", params).json()["hourly"]
            hours = list(zip(hourly["time"], *(hourly[name] for name in VARIABLES), strict=True))
            while set(hours[-1][1:]) == {None}:
                hours.pop()
            readings |= {(airport, f"{label}:00Z"): values for label, *values in hours}
        return readings

    def assert_tables_equal_the_source(self):
        self.sandbox.set_faults()
        flights = [row for rows in self.files.values() for row in rows]
        readings = self.source_weather()

        def same(sql, expected):
            assert self.query(sql) == sorted(expected, key=repr)

        as_text = [f"coalesce({name}::TEXT, 'NA')" for name in flights[0] if name != "time_hour"]
        iso = "'%Y-%m-%dT%H:%M:%SZ'"
        same(
            f"SELECT {', '.join(as_text)}, strftime(time_hour, {iso}) FROM raw.flights",
            [tuple(row.values()) for row in flights],
        )
        same(
            f"SELECT airport, strftime(time, {iso}), {', '.join(VARIABLES)} FROM raw.weather",
            [(*key, *values) for key, values in readings.items()],
        )
        same(
            "SELECT carrier, flight::TEXT, disrupted, temperature_2m FROM departures",
            [
                (
                    row["carrier"],
                    row["flight"],
                    row["dep_time"] == "NA" or int(row["dep_delay"]) >= 15,
                    readings.get((row["origin"], row["time_hour"]), [None])[0],
                )
                for row in flights
            ],
        )


@pytest.fixture
def world(tmp_path, sandbox):
    return World(tmp_path, sandbox)


@pytest.fixture(scope="module")
def yesterdays_database(tmp_path_factory, api_url):
    sandbox = Sandbox(api_url + Sandbox(api_url).call("POST", "/practice")["path"])
    world = World(tmp_path_factory.mktemp("yesterday"), sandbox)
    assert run_script(world.arguments()) == 0
    return world.database


@pytest.fixture
def loaded(world, yesterdays_database):
    shutil.copy(yesterdays_database, world.database)
    return world


def passing_faults(rng):
    """At most four failures in a row, which the five attempts outlast."""
    after, times = rng.randint(0, 2), rng.randint(1, 2)
    broken = {"status": rng.choice([500, 502, 503]), "times": rng.randint(1, 2)}
    return {"status": 429, "after": after, "times": times}, {**broken, "after": after + times}


def kill(world, stage, share):
    note = world.inbox.parent / "stage.txt"
    note.unlink(missing_ok=True)
    assert run_script(world.arguments(), (stage, share), note) not in (0, 1, 2)
    assert note.read_text(encoding="utf-8") == stage


def assert_the_remains_fit(world, stage):
    """What dlt had on disk when it died shows the stage, apart from the killer's own word."""

    def left(pattern):
        return any(world.scratch.glob(f"nightly/{pattern}"))

    extracted, normalized = left("normalize/extracted/*"), left("load/normalized/*")
    done = "load/normalized/*/completed_jobs/*"
    evidence = {
        "open": not world.scratch.exists(),
        "restore": world.scratch.exists() and not extracted and not normalized,
        "extract": world.scratch.exists() and not normalized,
        "normalize": (extracted or normalized) and not left(done),
        "prepare": normalized and not left("load/normalized/*/started_jobs/*"),
        "copy": left("load/normalized/*/started_jobs/*.parquet"),
        "merge": left("load/normalized/*/started_jobs/*.sql"),
        "commit": left(f"{done}.sql") and not left("load/normalized/*/started_jobs/*"),
    }
    if stage in evidence:
        assert evidence[stage]
    else:
        assert not world.scratch.exists() and world.query("FROM raw._dlt_loads")


@pytest.mark.parametrize(
    "seed",
    [pytest.param(n, marks=[] if n in QUICK_MIXES else pytest.mark.slow) for n in range(MIXES)],
)
def test_any_mix_of_trouble_ends_with_the_source(seed, world, yesterdays_database):
    """Each stage is killed at its start, inside and at its end: thrice in the very first run."""
    rng = random.Random(seed)
    turn, number = divmod(seed, len(STAGES))
    stage, share = list(STAGES)[number], [rng.uniform(0.05, 1), 1000, 0][turn % 3]
    if turn >= 3:
        shutil.copy(yesterdays_database, world.database)
        world.revise(rng)

    world.sandbox.set_faults(*passing_faults(rng))
    kill(world, stage, share)
    assert_the_remains_fit(world, stage)

    world.revise(rng)
    if (luck := rng.random()) < 0.3:
        kill(world, rng.choice(list(STAGES)), rng.random())
    elif luck < 0.6:
        lasting = rng.choice([{"status": 429}, {"status": 503}, {"cut_off": True}, {"status": 200}])
        world.sandbox.set_faults({**lasting, "after": rng.randint(0, 2), "times": None})
        assert run_script(world.arguments()) == 1

    world.sandbox.set_faults(*passing_faults(rng))
    world.sandbox.take_requests()
    assert run_script(world.arguments()) == 0
    assert {request["status"] for request in world.sandbox.take_requests()} > {200, 429}
    world.assert_tables_equal_the_source()


@pytest.fixture(scope="module")
def job():
    return import_script()


def fails(job, capsys, world, *more):
    assert job.main(world.arguments(*more)) == 1
    message = capsys.readouterr().err
    assert message.startswith("Failed: ") and "Traceback" not in message and len(message) < 600
    return message


def test_the_comparison_notices_a_run_without_lag(job, loaded):
    loaded.advance(hours=30, provisional_hours=0)
    assert job.main(loaded.arguments("--lag-days", 0)) == 0
    with pytest.raises(AssertionError):
        loaded.assert_tables_equal_the_source()

    assert job.main(loaded.arguments("--lag-days", 9999)) == 0
    loaded.assert_tables_equal_the_source()


def test_a_later_run_reads_only_what_may_have_changed(job, loaded, capsys):
    loaded.deliver("3.csv", loaded.day(3))
    assert job.main(loaded.arguments()) == 0
    assert f"Loaded {len(loaded.day(3))} flights" in capsys.readouterr().out
    assert {r["params"]["start_date"] for r in loaded.sandbox.take_requests()} == {"2013-01-03"}


def test_a_long_range_is_fetched_in_parts(job, world, monkeypatch):
    monkeypatch.setattr(job, "DAYS_PER_REQUEST", 3)
    assert job.main(world.arguments()) == 0
    assert len(world.sandbox.take_requests()) == 6
    world.assert_tables_equal_the_source()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda lines: [], "Empty CSV"),
        (lambda lines: lines[:1], "0 rows"),
        (lambda lines: [*lines, lines[1]], "distinct keys"),
        (lambda lines: [*lines, lines[1].replace("UA", "NA")], "distinct keys"),
        (lambda lines: [*lines[:-1], lines[-1][:20]], "Expected 19 columns"),
        (lambda lines: [line + ",gate" for line in lines], "gate"),
        (lambda lines: [line.partition(",")[2] for line in lines], "year"),
        (lambda lines: [lines[0], lines[1].replace(",2,", ",2.5,")], "2.5"),
    ],
)
def test_a_bad_file_is_named_and_changes_nothing(job, loaded, capsys, damage, cause):
    before, file = loaded.tables(), loaded.inbox / "1.csv"
    lines = damage(file.read_text(encoding="utf-8").splitlines())
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    message = fails(job, capsys, loaded)
    assert "1.csv" in message and cause in message
    assert loaded.tables() == before


def test_half_a_zip_is_named(job, world, capsys):
    (world.inbox / "half.zip").write_bytes(real_data("flights.csv.zip").read_bytes()[:999])
    assert "half.zip is not a whole zip" in fails(job, capsys, world)


def test_a_flight_in_two_files_stops_the_model_until_it_is_mended(job, loaded, capsys):
    model = loaded.query("FROM departures")
    loaded.deliver("3.csv", [*loaded.day(3), loaded.day(1)[0]])
    assert "in two files" in fails(job, capsys, loaded)
    assert loaded.query("FROM departures") == model

    loaded.deliver("3.csv", loaded.day(3))
    assert job.main(loaded.arguments()) == 0
    loaded.assert_tables_equal_the_source()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda body: body["hourly_units"].update(precipitation="inch"), "inch"),
        (lambda body: [values.pop() for values in body["hourly"].values()], "hours are not"),
        (lambda body: body["hourly"].update(precipitation=["trace"] * 48), "trace"),
    ],
)
def test_a_bad_reply_is_named_and_changes_nothing(job, loaded, capsys, change, cause):
    params = {"latitude": 40.69, "longitude": -74.17, "hourly": ",".join(VARIABLES)}
    params |= {"start_date": "2013-01-03", "end_date": "2013-01-04", "timeformat": "unixtime"}
    before, body = loaded.tables(), requests.get(f"{loaded.sandbox.url}/v1/archive", params).json()
    change(body)
    loaded.sandbox.set_faults({"status": 200, "body": body})
    assert cause in fails(job, capsys, loaded)
    assert loaded.tables() == before


def test_a_range_that_the_api_refuses_gives_its_reason(job, world, capsys):
    assert "out of allowed range" in fails(job, capsys, world, "--end", "2014-01-01")


def test_the_schema_is_frozen_until_it_is_told_to_evolve(job, loaded, capsys, monkeypatch):
    monkeypatch.setitem(job.FLIGHT_COLUMNS, "gate", job.pa.string())
    loaded.deliver("3.csv", [row | {"gate": "B4"} for row in loaded.day(3)])
    assert "gate" in fails(job, capsys, loaded)

    monkeypatch.setitem(job.FROZEN, "columns", "evolve")
    assert job.main(loaded.arguments()) == 0
    assert loaded.query("SELECT DISTINCT gate FROM raw.flights") == [("B4",), (None,)]


def test_a_columns_type_is_frozen(job, loaded, capsys, monkeypatch):
    monkeypatch.setitem(job.FLIGHT_COLUMNS, "dep_delay", job.pa.float64())
    loaded.deliver("3.csv", [row | {"dep_delay": "2.5"} for row in loaded.day(3)])
    assert "dep_delay" in fails(job, capsys, loaded)


def test_a_second_run_at_once_is_refused(loaded):
    loaded.scratch.mkdir()
    with duckdb.connect(loaded.database):
        assert run_script(loaded.arguments()) == 1
    assert loaded.scratch.exists()


def test_the_script_needs_nothing_of_the_course():
    nodes = list(ast.walk(ast.parse(SCRIPT.read_text(encoding="utf-8"))))
    names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    names += [each.name for node in nodes if isinstance(node, ast.Import) for each in node.names]
    packages = {name.split(".")[0] for name in names}
    assert packages - sys.stdlib_module_names == {"dlt", "duckdb", "pyarrow"}


@pytest.mark.slow
def test_the_workflows_command_runs_and_sends_no_telemetry(world, tmp_path):
    workflow = yaml.safe_load(SCRIPT.with_name("nightly.yml").read_text(encoding="utf-8"))
    steps = workflow["jobs"]["update"]["steps"]
    (command,) = [step["run"] for step in steps if step.get("name") == "Update"]
    (cached,) = [step["with"]["path"] for step in steps if "cache" in step.get("uses", "")]
    shutil.copy(SCRIPT, tmp_path)
    world.advance(hours=400 * 24)
    telemetry = {
        "RUNTIME__DLTHUB_TELEMETRY": "true",
        "RUNTIME__DLTHUB_TELEMETRY_ENDPOINT": f"{world.sandbox.url}/telemetry",
    }

    arguments = shlex.split(command.replace("$WEATHER_URL", world.sandbox.url))[1:]
    subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, env=os.environ | telemetry, check=True
    )

    assert (tmp_path / cached).exists()
    assert {request["path"] for request in world.sandbox.take_requests()} == {"/v1/archive"}


WHAT_THE_CHARTS_SHOW = """
assert all((table["wet"] > table["dry"]).all() for table in (by_hour, by_month))
assert by_band["excess"].is_monotonic_increasing
"""


@pytest.mark.slow
def test_the_charts_show_what_the_lesson_says(tmp_path):
    run = run_lesson("20", tmp_path, then=[WHAT_THE_CHARTS_SHOW])
    assert "336,776 flights of 336,776" in run.text
