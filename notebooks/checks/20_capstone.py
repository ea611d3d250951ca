"""The checks of lesson 20. Each is named after the answer that it judges."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cache

import dlt
import pandas as pd
import pyarrow as pa
from dlt.extract import DltResource

from helpers import real_data, trial_pipeline
from sql_answers import result_of

PLANNED = ["year", "month", "day", "carrier", "flight", "origin", "sched_dep_time", "time_hour"]
PREVIEWED = [*PLANNED, "tailnum", "dep_time", "dep_delay"]
HOUR = timedelta(hours=1)
READINGS = pa.schema(
    [
        pa.field("airport", pa.string(), nullable=False),
        pa.field("time", pa.timestamp("us", tz="UTC"), nullable=False),
        pa.field("precipitation", pa.float64()),
    ]
)


@cache
def _flights() -> pd.DataFrame:
    return pd.read_csv(real_data("flights.csv.zip"), usecols=PLANNED)


def flight_key(answer: object) -> None:
    """A key says which flight a row is about, and holds nothing that can be corrected later."""
    assert isinstance(answer, list | tuple | set) and answer, "Give a list of column names."
    key = set(answer)
    assert key <= set(PREVIEWED), f"Choose from {PREVIEWED}."
    assert not key & {"dep_time", "dep_delay"}, "A cancelled flight has no departure time or delay."
    assert "tailnum" not in key, "A change of aircraft would make it a second flight."
    assert not key & {"time_hour", "sched_dep_time"}, "A rescheduled flight would get a new key."
    repeats = _flights().duplicated(list(key)).sum()
    assert not repeats, f"{repeats:,} flights share that key with another. What tells them apart?"
    assert "year" in key, "That is unique within 2013, but next year's file would overwrite it."


def verify(answer: Callable[[pd.DataFrame, list[str], list[str]], object]) -> None:
    """Good data passes, nulls and all, and each kind of bad data stops the run."""
    good = pd.DataFrame({"day": [1, 1, 2], "flight": [7, 8, 7], "delay": [5, None, 5]})

    def refuses(table: pd.DataFrame) -> bool:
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


def weather_resource(answer: Callable[..., object]) -> None:
    """Each airport has its own cursor, the lag catches revisions, and merge removes the overlap."""
    trial, start, lag_days = trial_pipeline(), datetime(2013, 1, 1, tzinfo=UTC), 3
    newest, asked = {"AAA": 500, "BBB": 250}, {}  # in hours from the start

    def fetch(airport: str, since: datetime) -> pa.Table:
        assert isinstance(since, datetime), "fetch got no datetime. Make start the initial_value."
        first = asked[airport] = (since - start) // HOUR
        hours = range(max(first, 0), newest[airport] + 1)
        settled = [float(newest[airport] - hour >= 24 * lag_days) for hour in hours]
        columns = [[airport] * len(hours), [start + hour * HOUR for hour in hours], settled]
        return pa.table(columns, schema=READINGS)

    def night() -> None:
        made = [answer(fetch, airport, start, lag_days) for airport in newest]
        resources = [each for each in made if isinstance(each, DltResource)]
        assert len(resources) == 2, "Return the resource. The script runs it."
        assert resources[0].name != resources[1].name, (
            "The airports would share a cursor. Give each resource a name of its own."
        )
        trial.run(resources, loader_file_format="parquet")

    night()
    assert asked == dict.fromkeys(newest, 0), "The first run must fetch its airport from start."
    assert "weather" in trial.default_schema.tables, "Set table_name, so all airports share it."
    newest.update(AAA=510, BBB=260)
    night()
    got = result_of("FROM weather", trial)
    assert all(asked.values()), "The second run asked for all of history. Pass the start_value."
    assert not got.duplicated(["airport", "time"]).any(), "The overlap was loaded twice. Use merge."
    hours = sum(last + 1 for last in newest.values())
    assert len(got) == hours, "Rows are missing. Merge on both the airport and the time."
    assert got["precipitation"].sum() == hours - 2 * 24 * lag_days, (
        "Some readings were never corrected. On a time, lag is in seconds."
    )
    assert 500 - asked["AAA"] <= 24 * (lag_days + 1), "That reaches back too far. Use lag_days."


def refuse_loss(answer: Callable[..., object]) -> None:
    """It looks at which keys are gone, so new rows cannot hide a loss."""

    def refuses(held: range, sent: range, share: float) -> bool:
        try:
            answer(set(held), set(sent), share)
        except ValueError:
            return True
        return False

    assert not refuses(range(0), range(8), 0), "A first load was refused. It has nothing to lose."
    assert not refuses(range(8), range(99), 0), "New rows were refused. They are no loss."
    assert not refuses(range(8), range(6), 0.25), "A loss of exactly the share is allowed."
    assert refuses(range(8), range(5), 0.25), "3 of 8 were lost, which is over a share of 0.25."
    assert refuses(range(8), range(0), 0.25), "Nothing at all was sent, and that got through."
    assert refuses(range(99), range(98), 0), "With a share of 0, even one lost row is too many."
    assert refuses(range(8), range(3, 99), 0.25), (
        "New rows hid a loss. Count the held keys that were not sent, as a share of those held."
    )


def broken_airports(answer: object) -> None:
    """Counting both the rows and the distinct hours stops a duplicate from hiding a gap."""
    hours = {"whole": [0, 1, 2, 3], "behind": [0, 1], "gap": [0, 1, 3], "late": [2, 3]}
    hours |= {"twice": [0, 1, 1, 2], "both": [0, 1, 1, 3]}
    rows = [{"airport": airport, "hour": hour} for airport in hours for hour in hours[airport]]
    trial = trial_pipeline("raw")
    trial.run(rows, table_name="weather")
    got = result_of(answer, trial)
    found = set(got.get("airport", got.iloc[:, 0]))
    assert not found & {"whole", "behind"}, (
        "A sound airport is listed. Hours 0 to 3 are four rows, and each has its own newest hour."
    )
    assert "gap" in found, "A missing hour went unnoticed. Return a column airport."
    assert "late" in found, "Missing first hours went unnoticed. Count from 0, not from min(hour)."
    assert "twice" in found, "An hour that is there twice went unnoticed."
    assert "both" in found, "A duplicate hid a gap. Count the distinct hours as well as the rows."


def flights_with_weather(answer: object) -> None:
    """Every flight is there once: the cancelled ones, and those without a reading."""
    eight, nine = (datetime(2013, 1, 1, hour, tzinfo=UTC) for hour in (8, 9))
    flights = pd.DataFrame(
        [
            (1, "A", eight, 815, 15),
            (2, "B", eight, 814, 14),
            (3, "A", eight, None, None),
            (4, "A", nine, 900, 0),
            (5, "C", eight, 930, 90),  # waits out the rain
        ],
        columns=["flight", "origin", "time_hour", "dep_time", "dep_delay"],
    ).astype({"dep_time": "Int64", "dep_delay": "Int64"})
    weather = pd.DataFrame(
        [("A", eight, 0.3), ("B", eight, 0.0), ("C", eight, 2.0), ("C", nine, 0.0)],
        columns=["airport", "time", "precipitation"],
    )
    flights["carrier"], weather["wind_speed_10m"] = "UA", 10.0
    trial = trial_pipeline("raw")
    trial.run([dlt.resource([flights], name="flights"), dlt.resource([weather], name="weather")])
    got = result_of(answer, trial)
    assert {*flights, *weather} <= set(got), "Keep every column of both tables, with SELECT *."
    assert {"disrupted", "wet"} <= set(got), "Name the two new columns disrupted and wet."
    assert got["flight"].is_unique, "A flight appears twice. Join on the airport and the hour."
    assert len(got) == 5, "A flight is missing. Use LEFT JOIN, and filter nothing out."
    known = got.set_index("flight")
    disrupted, wet = known["disrupted"].dropna().to_dict(), known["wet"].dropna().to_dict()
    assert disrupted.get(3), "A cancelled flight has a null delay, but it is disrupted."
    assert disrupted == {1: True, 2: False, 3: True, 4: False, 5: True}, (
        "15 minutes is late; 14 is not."
    )
    assert wet.pop(5, None), "A flight that waited out the rain is wet. Join on its time_hour."
    assert wet == {1: True, 2: False, 3: True}, "Wet is above zero, and no reading is null."
