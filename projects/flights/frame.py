"""Load flights from files and hourly weather from an API into DuckDB, check both, and join them.

Exits with 0 only once the tables are reconciled and `main.departures` is rebuilt.
After a failure or a kill, run it again. The decisions are in milestones.py.
"""

import argparse
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import dlt
import duckdb
import pandas as pd
import pyarrow as pa
from dlt.common.exceptions import DltException
from dlt.common.schema.typing import TSchemaContractDict
from dlt.extract import DltResource
from dlt.sources.helpers import requests

# isort: split
import milestones

Database = duckdb.DuckDBPyConnection

KEY = list(milestones.flight_key)
COLUMNS = {
    **dict.fromkeys(["year", "month", "day", "hour", "minute", "flight"], "int64[pyarrow]"),
    **dict.fromkeys(["sched_dep_time", "dep_time", "dep_delay", "distance"], "int64[pyarrow]"),
    **dict.fromkeys(["sched_arr_time", "arr_time", "arr_delay", "air_time"], "int64[pyarrow]"),
    **dict.fromkeys(["carrier", "tailnum", "origin", "dest"], "string[pyarrow]"),
    "time_hour": "timestamp[us, tz=UTC][pyarrow]",
}
WITHDRAWN_SHARE = 0.05  # the most that a correction may take out of a file
AIRPORTS = {"EWR": (40.69, -74.17), "JFK": (40.64, -73.78), "LGA": (40.78, -73.87)}
UNITS = {"temperature_2m": "°C", "precipitation": "mm", "wind_speed_10m": "km/h"}
FROZEN: TSchemaContractDict = {"columns": "freeze", "data_type": "freeze"}


@contextmanager
def blaming(culprit: str) -> Iterator[None]:
    """Say which file or reply an error is about."""
    try:
        yield
    except Exception as error:
        raise ValueError(f"{culprit}: {error}") from error


def held(db: Database, sql: str, *values: object) -> list[tuple]:
    try:
        return db.execute(sql, values).fetchall()
    except duckdb.CatalogException:  # before the first load there is no table
        return []


def for_dlt(rows: pd.DataFrame, key: list[str]) -> pa.Table:
    """An Arrow table whose key is marked as never null. Without the mark, dlt logs a warning."""
    table = pa.Table.from_pandas(rows, preserve_index=False)
    return table.cast(pa.schema([f.with_nullable(f.name not in key) for f in table.schema]))


def read_flights(path: Path) -> pd.DataFrame:
    with blaming(path.name):
        fingerprint = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
        table = pd.read_csv(path, dtype=COLUMNS, engine="pyarrow", dtype_backend="pyarrow")
        milestones.verify(table, list(COLUMNS), KEY)
    return table.assign(file_name=path.name, fingerprint=fingerprint)


def read_inbox(inbox: Path) -> list[pd.DataFrame]:
    files = [read_flights(path) for path in sorted(inbox.glob("[!.]*"))]
    if not files:
        raise ValueError(f"There is no file in {inbox}")
    with blaming("A flight is in two files"):
        milestones.verify(pd.concat([file[KEY] for file in files], ignore_index=True), KEY, KEY)
    return files


def is_loaded(db: Database, file: pd.DataFrame) -> bool:
    sql = "SELECT fingerprint, count(*) FROM raw.flights WHERE file_name = ? GROUP BY ALL"
    return held(db, sql, file["file_name"][0]) == [(file["fingerprint"][0], len(file))]


def flights_resource(db: Database, files: list[pd.DataFrame]) -> DltResource:
    changed = [file for file in files if not is_loaded(db, file)]
    for file in changed:
        name = file["file_name"][0]
        sql = f"SELECT {', '.join(KEY)} FROM raw.flights WHERE file_name = ?"
        if before := held(db, sql, name):
            with blaming(name):
                sent = set(file[KEY].itertuples(index=False, name=None))
                milestones.refuse_loss(set(before), sent, WITHDRAWN_SHARE)
    tables = [for_dlt(file, KEY) for file in changed]
    return dlt.resource(tables, name="flights", primary_key=KEY, write_disposition="merge")


def ask_archive(url: str, airport: str, first: date, last: date) -> pd.DataFrame:
    """The hours of these UTC days, up to the newest reading."""
    latitude, longitude = AIRPORTS[airport]
    place = {"latitude": str(latitude), "longitude": str(longitude), "hourly": ",".join(UNITS)}
    days = {"start_date": str(first), "end_date": str(last)}
    client = requests.Client(raise_for_status=False)  # retries 429, 5xx and lost connections
    reply = client.get(f"{url.rstrip('/')}/v1/archive", params=place | days)
    if not reply.ok or reply.json().get("hourly_units") != {"time": "iso8601", **UNITS}:
        raise ValueError(f"Not readings in {UNITS}. Status {reply.status_code}: {reply.text[:400]}")
    table = pd.DataFrame(reply.json()["hourly"]).astype(dict.fromkeys(UNITS, float))
    if len(table) != 24 * ((last - first).days + 1):
        raise ValueError(f"{len(table)} hours came for the days from {first} to {last}")
    # Empty hours at the end may yet be filled, so the cursor must stay before them.
    table = table[table[list(UNITS)].bfill().notna().any(axis="columns")]
    if table[list(UNITS)].isna().mean().max() > 0.5:
        raise ValueError("The reply is mostly nulls")
    instants = pd.to_datetime(table["time"], utc=True).dt.as_unit("us")
    return table.assign(time=instants, airport=airport)


def fetch(db: Database, url: str, end: date, airport: str, since: datetime) -> pa.Table:
    first = min(since.astimezone(UTC).date(), end)
    with blaming(f"The weather at {airport}"):
        table = ask_archive(url, airport, first, end)
        for name in UNITS:
            sql = f"""SELECT time FROM raw.weather
                WHERE airport = ? AND time::DATE BETWEEN ? AND ? AND {name} IS NOT NULL"""
            before = {hour for (hour,) in held(db, sql, airport, first, end)}
            milestones.refuse_loss(before, set(table.dropna(subset=name)["time"]), 0)
    return for_dlt(table, ["airport", "time"])


def load(db: Database, resources: list[DltResource]) -> dict[str, int]:
    """Run dlt in an empty working directory, and return the rows sent to each table."""
    with TemporaryDirectory() as folder:
        destination = dlt.destinations.duckdb(db, supports_transactions=True)
        pipeline = dlt.pipeline("nightly", folder, destination=destination, dataset_name="raw")
        pipeline.run(resources, schema_contract=FROZEN, loader_file_format="parquet")
        normalized = pipeline.last_trace and pipeline.last_trace.last_normalize_info
        return normalized.row_counts if normalized else {}


def drop_withdrawn(db: Database, files: list[pd.DataFrame]) -> None:
    """Delete the flights that a corrected file no longer has: merge left their old fingerprint."""
    sql = "DELETE FROM raw.flights WHERE file_name = ? AND fingerprint <> ?"
    db.executemany(sql, [(file["file_name"][0], file["fingerprint"][0]) for file in files])


def reconcile(db: Database, files: list[pd.DataFrame], start: datetime) -> None:
    if short := [file["file_name"][0] for file in files if not is_loaded(db, file)]:
        raise ValueError(f"The table differs from {short}")
    sql = "SELECT airport, date_diff('hour', $1, time) FROM raw.weather WHERE time >= $1"
    hours = pd.DataFrame(held(db, sql, start), columns=["airport", "hour"])
    with duckdb.connect() as scratch:
        scratch.register("hours", hours)
        scratch.execute("CREATE SCHEMA raw; USE raw; CREATE TABLE weather AS FROM hours")
        broken = [row[0] for row in scratch.execute(milestones.broken_airports).fetchall()]
    if broken := broken or sorted(set(AIRPORTS) - set(hours["airport"])):
        raise ValueError(
            f"The weather since {start.date()} is incomplete for {broken}. "
            "Check the dates, or read it all again with --lag-days 9999."
        )


def build_model(db: Database) -> None:
    db.execute("USE raw")
    db.register("joined", db.sql(milestones.flights_with_weather))
    db.execute("""
        CREATE OR REPLACE TABLE main.departures AS
        SELECT
            make_date(year, month, day) AS local_day, hour AS local_hour,
            carrier, flight, origin, dep_delay, dep_time IS NULL AS cancelled,
            disrupted, wet, precipitation, temperature_2m,
            CASE WHEN wind_speed_10m <= 250 THEN wind_speed_10m END AS wind_speed_10m
        FROM joined
    """)


def update(database: Path, inbox: Path, api_url: str, start: date, end: date, lag_days: int) -> str:
    files = read_inbox(inbox)
    midnight = datetime.combine(start, time(), UTC)
    database.parent.mkdir(parents=True, exist_ok=True)
    with duckdb.connect(database) as db:
        db.execute("SET timezone = 'UTC'")
        ask = partial(fetch, db, api_url, end)
        weather = [milestones.weather_resource(ask, each, midnight, lag_days) for each in AIRPORTS]
        rows = load(db, [flights_resource(db, files), *weather])
        drop_withdrawn(db, files)
        reconcile(db, files, midnight)
        build_model(db)
        [(newest,)] = db.execute("SELECT max(time)::TIMESTAMP FROM raw.weather").fetchall()
    return (
        f"Loaded {rows.get('flights', 0):,} flights and {rows.get('weather', 0):,} hours of "
        f"weather. Reconciled; the newest reading is from {newest} UTC."
    )


def main(arguments: list[str]) -> int:
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    parser = argparse.ArgumentParser(description=__doc__)
    day, today = date.fromisoformat, str(datetime.now(UTC).date())
    flags: list[tuple[str, Callable, str, str | None, str]] = [
        ("--inbox", Path, "FLIGHTS_INBOX", None, "a folder of CSV files, which may be compressed"),
        ("--api-url", str, "WEATHER_URL", None, "the base URL of the weather archive"),
        ("--database", Path, "DESTINATION__DEV__CREDENTIALS", "flights.duckdb", "a DuckDB file"),
        ("--start", day, "WEATHER_START", None, "the first UTC day of weather, as YYYY-MM-DD"),
        ("--end", day, "WEATHER_END", today, "the last; by default today"),
        ("--lag-days", int, "WEATHER_LAG_DAYS", "7", "days to read again; by default 7"),
    ]
    for flag, kind, variable, default, meaning in flags:
        value, text = os.environ.get(variable) or default, f"{meaning} (or set {variable})"
        parser.add_argument(flag, type=kind, default=value, required=not value, help=text)
    given = parser.parse_args(arguments)
    if given.start > given.end or given.lag_days < 0:
        parser.error("--start must not be after --end, and --lag-days must not be negative")
    try:
        print(update(**vars(given)))
    except (DltException, duckdb.Error, OSError, ValueError) as error:
        cause: BaseException = error
        while isinstance(cause, DltException) and cause.__cause__:  # dlt wraps the real error
            cause = cause.__cause__
        print(f"Failed: {cause}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
