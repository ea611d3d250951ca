"""The checks of lesson 20. Each is named after the answer that it judges."""

from typing import Any

import duckdb
import pandas as pd

from helpers import trial_pipeline


def flight_key(answer: Any) -> None:
    """A key says which flight a row is about, and holds nothing that can be corrected later."""
    key = set(answer)
    assert key <= set(preview), f"Choose from {list(preview)}."
    assert not key & {"dep_time", "dep_delay"}, "A cancelled flight has no departure time or delay."
    assert "tailnum" not in key, "A change of aircraft would make it a second flight."
    assert not key & {"time_hour", "sched_dep_time"}, "A rescheduled flight would get a new key."
    repeats = preview.duplicated(list(key)).sum()
    assert not repeats, f"{repeats:,} flights share that key with another. What tells them apart?"
    assert "year" in key, "That is unique within 2013, but next year's file would overwrite it."


def verify(answer: Any) -> None:
    """Good data passes, nulls and all, and each kind of bad data stops the run."""
    good = pd.DataFrame({"day": [1, 1, 2], "flight": [7, 8, 7], "delay": [5, None, 5]})

    def refuses(table):
        try:
            answer(table.copy(), ["day", "flight", "delay"], ["day", "flight"])
        except ValueError:
            return True
        return False

    assert not refuses(good), "A good table was refused. Only the key must be whole and unique."
    assert not refuses(good[["delay", "flight", "day"]]), "The columns' order should not matter."
    assert refuses(good.drop(columns="delay")), "A table with a missing column got through."
    assert refuses(good.assign(gate="B4")), "A table with an unexpected column got through."
    assert refuses(good[:0]), "An empty table got through."
    assert refuses(good.assign(flight=[7, None, 7])), "A null in the key got through."
    assert refuses(good.assign(flight=7)), "A repeated key got through. Compare only its columns."


def load_weather(answer: Any) -> None:
    """Each airport has its own cursor, the lag catches revisions, and merge removes the overlap."""
    trial, newest, starts = trial_pipeline(), {"AAA": 40, "BBB": 20}, []

    def fetch(airport, since):
        starts.append(since)
        last = newest[airport]
        hours = range(max(since or 0, 0), last + 1)
        return [{"airport": airport, "hour": h, "rain": float(last - h >= 6)} for h in hours]

    answer(trial, fetch, list(newest))
    newest.update(AAA=50, BBB=30)
    answer(trial, fetch, list(newest))
    assert "weather" in trial.default_schema.tables, (
        "Set table_name, so all airports share a table."
    )
    got = trial.dataset().table("weather").df()
    assert starts[-1], "The second run asked for all of history. Pass the cursor's start_value."
    assert not got.duplicated(["airport", "hour"]).any(), "The overlap was loaded twice. Use merge."
    assert len(got) == 82, "Rows are missing. Each airport needs its own cursor, and its own keys."
    assert got["rain"].sum() == 70, "Some readings were never corrected. Add a lag of 6."


def broken_airports(answer: Any) -> None:
    """Counting both the rows and the distinct hours stops a duplicate from hiding a gap."""
    hours = {"whole": [0, 1, 2, 3], "behind": [0, 1], "gap": [0, 1, 3], "late": [2, 3]}
    hours |= {"twice": [0, 1, 1, 2], "both": [0, 1, 1, 3]}
    rows = [(airport, hour) for airport in hours for hour in hours[airport]]
    with duckdb.connect() as db:
        db.register("weather", pd.DataFrame(rows, columns=["airport", "hour"]))
        found = {row[0] for row in db.execute(answer).fetchall()}
    assert not found & {"whole", "behind"}, "A sound airport is listed. Hours 0 to 3 are four rows."
    assert "gap" in found, "A missing hour went unnoticed. Return the airport as the first column."
    assert "late" in found, "Missing first hours went unnoticed. Count from 0, not from min(hour)."
    assert "twice" in found, "An hour that is there twice went unnoticed."
    assert "both" in found, "A duplicate hid a gap. Count the distinct hours as well as the rows."


def model(answer: Any) -> None:
    """Every flight is there once: the cancelled ones, and those without a reading."""
    flights = """(1, 'A', 8, 815, 15), (2, 'B', 8, 814, 14), (3, 'A', 8, NULL, NULL),
        (4, 'A', 9, 900, 0)) AS f(flight, origin, time_hour, dep_time, dep_delay)"""
    weather = "('A', 8, 0.3), ('B', 8, 0.0)) AS w(airport, time, precipitation)"
    with duckdb.connect() as db:
        db.execute(f"CREATE TABLE flights AS FROM (VALUES {flights}")
        db.execute(f"CREATE TABLE weather AS FROM (VALUES {weather}")
        got = db.execute(answer).df()
    assert {"flight", "disrupted", "wet"} <= set(got), "Name the columns flight, disrupted and wet."
    assert got["flight"].is_unique, "A flight appears twice. Join on the airport and the hour."
    assert len(got) == 4, "A flight is missing. Use LEFT JOIN, and filter nothing out."
    known = got.set_index("flight")
    disrupted, wet = known["disrupted"].dropna().to_dict(), known["wet"].dropna().to_dict()
    assert disrupted.get(3), "A cancelled flight has a null delay, but it is disrupted."
    assert disrupted == {1: True, 2: False, 3: True, 4: False}, "15 minutes is late; 14 is not."
    assert wet == {1: True, 2: False, 3: True}, (
        "Wet is above zero, and no reading is null, not dry."
    )
