"""The flights project's trials. None may ask for more than projects/flights/BRIEF.md says."""

import shutil
from datetime import date, timedelta
from pathlib import Path

from dlt_course.trials import tables
from dlt_course.trials.flights_source import READINGS, TEXT, Flights
from dlt_course.trials.model import Failed, Project, Row, Table, Trial
from dlt_course.trials.stage import Stage
from helpers.paths import COURSE
from practice_api.flights_data import real_data

BUDGET_DAYS = 14

Scene = Stage[Flights]

NUMBERS = [
    "year", "month", "day", "flight", "dep_time", "sched_dep_time", "dep_delay", "arr_time",
    "sched_arr_time", "arr_delay", "air_time", "distance", "hour", "minute",
]  # fmt: skip
FLIGHTS = Table(
    "flights",
    ("year", "month", "day", "carrier", "flight", "origin"),
    dict.fromkeys(NUMBERS, "BIGINT") | dict.fromkeys(TEXT, "TEXT") | {"time_hour": "TIMESTAMPTZ"},
)
WEATHER = Table(
    "weather",
    ("airport", "time"),
    {"airport": "TEXT", "time": "TIMESTAMPTZ"} | dict.fromkeys(READINGS, "DOUBLE"),
)
DEPARTURES = Table(
    "departures",
    ("local_day", "carrier", "flight", "origin"),
    {"local_day": "TEXT", "carrier": "TEXT", "flight": "BIGINT", "origin": "TEXT"}
    | dict.fromkeys(["disrupted", "wet"], "BOOLEAN"),
)


def _departures(flights: list[Row], weather: list[Row]) -> list[Row]:
    known = [row for row in weather if row["precipitation"] is not None]
    is_wet = {(row["airport"], row["time"]): row["precipitation"] > 0 for row in known}
    return [
        {
            "local_day": str(date(row["year"], row["month"], row["day"])),
            **{name: row[name] for name in ("carrier", "flight", "origin")},
            "disrupted": row["dep_time"] is None or row["dep_delay"] >= 15,
            "wet": is_wet.get((row["origin"], row["time_hour"])),
        }
        for row in flights
    ]


def _compare(stage: Scene, verdict: str) -> None:
    """All three tables: a Stage knows only those of one schema."""
    rows, lines = stage.source.rows(), []
    rows["departures"] = _departures(rows["flights"], rows["weather"])
    for schema, table in (("raw", FLIGHTS), ("raw", WEATHER), ("main", DEPARTURES)):
        got = tables.read(stage.database, schema, table)
        lines += tables.differences(table, rows[table.name], got, set())
    if lines:
        raise Failed(verdict, *lines)


def calm_night(stage: Scene) -> None:
    stage.calm_night()
    _compare(stage, "The run exited 0, but the tables differ from the source.")


def bad_delivery_night(stage: Scene) -> None:
    """Nothing has truly changed since the last run, so whatever its status, no value may."""
    stage.rough_night()
    _compare(stage, "The run may fail, but it spoilt what was loaded before.")


def ordinary_day(stage: Scene, ending: str = ".csv") -> None:
    stage.source.next_day()
    name = stage.source.deliver(stage.source.today, ending)
    stage.tell(f"A day passed. {name} arrived, and the archive added and revised readings.")


def correct(stage: Scene) -> None:
    source = stage.source
    rows = source.files[name := min(source.files)]
    flown = [row for row in rows if row["dep_time"] and 6 <= row["hour"] <= 20]
    moved, swapped, cancelled, *withdrawn = source.rng.sample(flown, 6)
    moved["hour"] -= 1
    moved["sched_dep_time"] -= 100
    moved["dep_delay"] += 60
    moved["time_hour"] -= timedelta(hours=1)
    swapped["tailnum"] = f"N{source.rng.randint(100, 999)}ZZ"
    cancelled |= dict.fromkeys(["dep_time", "dep_delay", "arr_time", "arr_delay", "air_time"])
    source.files[name] = [row for row in rows if row not in withdrawn]
    source.write(name, source.files[name])
    a, b, c = (f"{row['carrier']} {row['flight']}" for row in (moved, swapped, cancelled))
    stage.tell(
        f"{name} was corrected: {a} was rescheduled, {b} changed aircraft, {c} was cancelled, "
        f"and {len(withdrawn)} flights were withdrawn."
    )


def first_load(stage: Scene) -> None:
    source = stage.source
    names = [source.deliver(source.today - timedelta(days)) for days in (1, 0)]
    stage.tell(f"The inbox held {' and '.join(names)}. Weather was wanted from {source.start}.")
    calm_night(stage)


def next_night(stage: Scene) -> None:
    source = stage.source
    (source.inbox / (oldest := min(source.files))).unlink()
    stage.tell(f"{oldest} was cleared out of the inbox.")
    ordinary_day(stage)
    calm_night(stage)
    allowed = str(source.today - timedelta(BUDGET_DAYS))
    if "" < source.earliest_asked < allowed:
        raise Failed(
            f"The run asked for the weather from {source.earliest_asked}. "
            f"That night, the archive allowed nothing before {allowed}."
        )


def corrected_file(stage: Scene) -> None:
    correct(stage)
    calm_night(stage)


def compressed_files(stage: Scene) -> None:
    ordinary_day(stage, ".csv.zip")
    ordinary_day(stage, ".csv.gz")
    calm_night(stage)


def _bad_export(stage: Scene, name: str, rows: list[Row], fault: str) -> None:
    stage.source.write(name, rows)
    stage.tell(f"{name} was sent again, {fault}.")
    bad_delivery_night(stage)
    stage.source.write(name, stage.source.files[name])
    stage.tell("It was sent once more, whole.")
    ordinary_day(stage)
    calm_night(stage)


def missing_column(stage: Scene) -> None:
    name, lost = min(stage.source.files), stage.source.rng.choice(["dep_delay", "tailnum", "dest"])
    rows = [{c: value for c, value in row.items() if c != lost} for row in stage.source.files[name]]
    _bad_export(stage, name, rows, f"without the column {lost}")


def cut_short_file(stage: Scene) -> None:
    rows = stage.source.files[name := min(stage.source.files)]
    kept = stage.source.rng.randint(5, len(rows) // 3)
    _bad_export(stage, name, rows[:kept], f"with only the first {kept} of its {len(rows)} flights")


def null_readings(stage: Scene) -> None:
    airport = stage.source.troubled = stage.source.rng.choice(["EWR", "JFK", "LGA"])
    stage.tell(f"For one night the archive answered 200, with nulls for most hours at {airport}.")
    bad_delivery_night(stage)
    ordinary_day(stage)
    calm_night(stage)


def killed(stage: Scene) -> None:
    write, marks = stage.source.rng.randint(1, 8), [stage.database_mark()]

    def has_written() -> bool:
        if (mark := stage.database_mark()) not in marks:
            marks.append(mark)
        return len(marks) > write

    correct(stage)
    ordinary_day(stage)
    stage.tell("The power was to fail while the next run wrote to the database.")
    stage.killed_night(has_written)
    ordinary_day(stage)
    calm_night(stage)


def furnish(folder: Path) -> None:
    """Give a new project its pipeline.py, its workflow and the whole year's flights."""
    shutil.copyfile(COURSE / "projects" / "flights" / "frame.py", folder / "pipeline.py")
    shutil.copyfile(COURSE / "projects" / "flights" / "nightly.yml", folder / "nightly.yml")
    (folder / "inbox").mkdir()
    shutil.copyfile(real_data("flights.csv.zip"), folder / "inbox" / "flights.csv.zip")


CAPSTONE = "20_capstone"
SHRINKING = "Milestone 4: a source that shrinks"

PROJECT = Project(
    dataset="raw",
    tables=(FLIGHTS, WEATHER),
    source=Flights,
    data="real flights, with invented faults",
    trials=(
        Trial("first-load", CAPSTONE, "Milestone 1: a key for a flight", first_load),
        Trial("next-night", "07_incremental_loading", "Late and revised rows", next_night),
        Trial("corrected-file", CAPSTONE, "Files that change", corrected_file),
        Trial("compressed-files", CAPSTONE, "Milestone 2: a contract", compressed_files),
        Trial("missing-column", CAPSTONE, "Milestone 2: a contract", missing_column),
        Trial("cut-short-file", CAPSTONE, SHRINKING, cut_short_file),
        Trial("null-readings", CAPSTONE, SHRINKING, null_readings),
        Trial("killed", "17_when_loads_fail", "One rule for a pending package", killed),
    ),
    sample=furnish,
)
