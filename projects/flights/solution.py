"""The six decisions that pipeline.py is built on: the milestones of lesson 20."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import dlt
import pandas as pd
import pyarrow as pa
from dlt.extract import DltResource

Fetch = Callable[[str, Any], pa.Table]

flight_key = ["year", "month", "day", "carrier", "flight", "origin"]


def verify(table: pd.DataFrame, columns: list[str], key: list[str]) -> None:
    if odd := set(table.columns) ^ set(columns):
        raise ValueError(f"Missing or unexpected columns: {sorted(odd)}")
    if table.empty:
        raise ValueError("There are no rows")
    if table[key].isna().any(axis=None) or table.duplicated(key).any():
        raise ValueError("A key is incomplete or repeated")


def weather_resource(fetch: Fetch, airport: str, start: datetime, lag_days: int) -> DltResource:
    since = dlt.sources.incremental("time", initial_value=start, lag=lag_days * 24 * 3600)

    @dlt.resource(table_name="weather", primary_key=["airport", "time"], write_disposition="merge")
    def readings(cursor: Any = since) -> Any:
        yield fetch(airport, cursor.start_value)

    return readings.with_name(f"weather_{airport.lower()}")


def refuse_loss(held: set, sent: set, share: float) -> None:
    lost = held - sent
    if len(lost) > share * len(held):
        raise ValueError(f"{len(lost):,} of the {len(held):,} rows that we hold would be lost")


broken_airports = """
    SELECT airport FROM weather GROUP BY airport
    HAVING count(*) <> max(hour) + 1 OR count(DISTINCT hour) <> count(*)
"""

flights_with_weather = """
    SELECT
        *,
        f.dep_time IS NULL OR f.dep_delay >= 15 AS disrupted,
        w.precipitation > 0 AS wet
    FROM flights AS f
    LEFT JOIN weather AS w ON w.airport = f.origin AND w.time = f.time_hour
"""
