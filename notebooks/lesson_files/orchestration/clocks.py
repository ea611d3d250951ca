"""Writes an event's time in the form that the dbt models expect of its publisher."""

from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo


def with_usual_time(publisher: str, event: dict[str, Any]) -> dict[str, Any]:
    """MIND's times are read off a clock in Los Angeles. Ekstra Bladet's state their offset.

    MIND's form cannot tell apart the two hours that repeat when the clocks go back.
    """
    field = "ts" if publisher == "mind" else "happened_at"
    time = datetime.fromisoformat(event[field])
    if publisher == "mind" and time.tzinfo:
        time = time.astimezone(ZoneInfo("America/Los_Angeles")).replace(tzinfo=None)
    elif publisher == "ekstrabladet" and not time.tzinfo:
        time = time.replace(tzinfo=ZoneInfo("Europe/Copenhagen"))
    else:
        return event
    return event | {field: time.isoformat()}
