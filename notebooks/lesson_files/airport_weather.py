"""Lesson 07's readings from a weather archive, and how a loaded table compares with them."""

from datetime import UTC, date, datetime
from typing import Any

import dlt
import matplotlib.pyplot as plt
import pandas as pd
from dlt.sources.helpers import requests

from helpers.services import USER_AGENT

AIRPORTS = {"EWR": (40.69, -74.17), "JFK": (40.64, -73.78), "LGA": (40.78, -73.87)}


def readings(url: str, airport: str, first: date, last: date) -> list[dict[str, Any]]:
    """A row for each hour that has a reading, from the day `first` to the day `last`, in UTC."""
    latitude, longitude = AIRPORTS[airport]
    params = {
        "latitude": str(latitude),
        "longitude": str(longitude),
        "hourly": "temperature_2m",
        "start_date": str(first),
        "end_date": str(last),
    }
    reply = requests.get(f"{url}/v1/archive", params=params, headers={"User-Agent": USER_AGENT})
    hourly = reply.json()["hourly"]
    hours = 24 * ((last - first).days + 1)
    if len(hourly["time"]) != hours:
        raise ValueError(f"The archive sent {len(hourly['time'])} of {hours} hours for {airport}")
    return [
        {
            "airport": airport,
            "time": datetime.fromisoformat(label).replace(tzinfo=UTC),
            "temperature": float(degrees),
        }
        for label, degrees in zip(hourly["time"], hourly["temperature_2m"], strict=True)
        if degrees is not None
    ]


def compare(source_rows: list[dict[str, Any]], pipeline: dlt.Pipeline) -> pd.DataFrame:
    """The source's rows, each with a verdict on the table `weather`: right, stale or missing."""
    table = pipeline.dataset().table("weather").df()
    hours = pd.DataFrame(source_rows).merge(
        table, "left", on=["airport", "time"], suffixes=("_source", "_table")
    )
    hours["verdict"] = "right"
    hours.loc[hours["temperature_table"] != hours["temperature_source"], "verdict"] = "stale"
    hours.loc[hours["temperature_table"].isna(), "verdict"] = "missing"
    return hours


def plot_verdicts(hours: pd.DataFrame, title: str) -> None:
    """Draw the last three days of what `compare` returned."""
    recent = hours.tail(3 * 24)
    _, axes = plt.subplots(figsize=(9, 3.4), layout="constrained")
    axes.plot(recent["time"], recent["temperature_source"], color="grey", label="the source now")
    marks = [("right", "table", "C0."), ("stale", "table", "C1s"), ("missing", "source", "C3x")]
    for verdict, side, style in marks:
        some = recent[recent["verdict"] == verdict]
        axes.plot(some["time"], some[f"temperature_{side}"], style, label=f"{verdict} in the table")
    axes.set(title=title, xlabel="Month, day and hour (UTC)", ylabel="Temperature (°C)")
    axes.legend()
    plt.show()
