"""The six decisions that pipeline.py is built on: the milestones of lesson 20.

Write them here, or in the lesson. It fills in only what you have not touched.
"""

from collections.abc import Callable
from datetime import datetime
from typing import Any

import dlt
import pandas as pd
import pyarrow as pa

Fetch = Callable[[str, Any], pa.Table]
DltResource = dlt.sources.DltResource

# 1. The names of the columns that say which flight a row is about.
flight_key: list[str] = []


# 2. Raise a ValueError unless the table has just these columns, some rows, and a sound key.
def verify(table: pd.DataFrame, columns: list[str], key: list[str]) -> None:
    raise NotImplementedError("Read BRIEF.md, then write verify() in milestones.py")


# 3. A resource that keeps one airport's part of the table `weather` up to date.
# fetch(airport, since) gives the columns airport, time and the readings, from a datetime on.
def weather_resource(fetch: Fetch, airport: str, start: datetime, lag_days: int) -> DltResource:
    raise NotImplementedError("Read BRIEF.md, then write weather_resource() in milestones.py")


# 4. Raise a ValueError if more than this share of the keys that we hold were not sent again.
def refuse_loss(held: set, sent: set, share: float) -> None:
    raise NotImplementedError("Read BRIEF.md, then write refuse_loss() in milestones.py")


# 5. SQL on weather(airport, hour): each airport without one row an hour, from 0 to its newest.
broken_airports = ""

# 6. SQL on flights and weather: each flight once, with all columns of both, disrupted and wet.
flights_with_weather = ""
