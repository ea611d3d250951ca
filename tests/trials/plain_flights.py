"""A right pipeline for the flights brief that shares nothing with the solution, not even dlt."""

import gzip
import json
import os
import tempfile
import zipfile
from datetime import date, timedelta
from pathlib import Path
from urllib.request import urlopen

import duckdb

READINGS = ["temperature_2m", "precipitation", "wind_speed_10m"]

db = duckdb.connect(os.environ["DESTINATION__DEV__CREDENTIALS"])
db.execute("SET timezone = 'UTC'; BEGIN; CREATE SCHEMA IF NOT EXISTS raw")

for path in sorted(Path(os.environ["FLIGHTS_INBOX"]).iterdir()):
    content = path.read_bytes()
    if path.suffix == ".zip":
        content = zipfile.ZipFile(path).read(path.stem)
    plain = Path(tempfile.mkdtemp(), "plain.csv")
    plain.write_bytes(gzip.decompress(content) if path.suffix == ".gz" else content)
    read = "SELECT *, ? AS file FROM read_csv(?, nullstr = 'NA', all_varchar = true)"
    db.execute(f"CREATE OR REPLACE TEMP TABLE sent AS {read}", [path.name, str(plain)])
    db.execute("CREATE TABLE IF NOT EXISTS raw.flights AS FROM sent LIMIT 0")
    [(held,)] = db.execute(
        "SELECT count(*) FROM raw.flights WHERE file = ?", [path.name]
    ).fetchall()
    sent = db.table("sent")
    if len(sent.columns) == 20 and len(sent) >= 0.9 * held:  # a bad export is passed over
        db.execute("DELETE FROM raw.flights WHERE file = ?", [path.name])
        db.execute("INSERT INTO raw.flights FROM sent")

columns = ", ".join(f"{name} DOUBLE" for name in READINGS)
db.execute(f"CREATE TABLE IF NOT EXISTS raw.weather (airport TEXT, time TIMESTAMP, {columns})")
[(newest,)] = db.execute("SELECT max(time)::DATE FROM raw.weather").fetchall()
first = newest - timedelta(4) if newest else date.fromisoformat(os.environ["WEATHER_START"])
url = (
    f"{os.environ['WEATHER_URL']}/v1/archive?latitude=40.69,40.64,40.78"
    f"&longitude=-74.17,-73.78,-73.87&hourly={','.join(READINGS)}"
    f"&start_date={first}&end_date={os.environ['WEATHER_END']}"
)
for airport, report in zip(["EWR", "JFK", "LGA"], json.load(urlopen(url)), strict=True):
    lists = ", ".join(f"unnest(from_json(${n}, '[\"TEXT\"]'))" for n in range(2, 6))
    values = [json.dumps(report["hourly"][name]) for name in ["time", *READINGS]]
    db.execute(f"INSERT INTO raw.weather SELECT $1, {lists}", [airport, *values])

latest = ", ".join(f"arg_max({name}, rowid) AS {name}" for name in READINGS)  # skips nulls
db.execute(f"""
    CREATE OR REPLACE TABLE raw.weather AS
        SELECT airport, time, {latest} FROM raw.weather GROUP BY airport, time;
    CREATE OR REPLACE TABLE main.departures AS
        SELECT concat_ws('-', year, month, day)::DATE AS local_day, carrier, flight, origin,
            coalesce(dep_delay::INT >= 15, true) AS disrupted, precipitation > 0 AS wet
        FROM raw.flights
        LEFT JOIN raw.weather ON airport = origin AND time = time_hour::TIMESTAMP;
    COMMIT
""")
