"""Makes sure that a reply from Open-Meteo is the forecast that lesson 02 asked for."""

import math
from typing import Any

from helpers.errors import CourseError

HOURS_IN_A_WEEK = 7 * 24
DEGREES_NEARBY = 1


def require_forecast(reply: dict[str, Any], latitude: float, longitude: float) -> None:
    """Stop if the reply holds no hours, and say so if it is short or for somewhere else."""
    hours = len(set(reply.get("hourly", {}).get("time", [])))
    if not hours:
        raise CourseError(f"Expected an hourly forecast, but got: {str(reply)[:200]}")
    if hours < HOURS_IN_A_WEEK:
        print(f"Warning: this forecast has only {hours} hours, not a week.")
    place = reply["latitude"], reply["longitude"]
    if math.dist(place, (latitude, longitude)) > DEGREES_NEARBY:
        print(f"Warning: this forecast is for another place, {place}.")
