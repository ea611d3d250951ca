"""The checks of lesson 12. Each is named after the answer that it judges."""

from datetime import timedelta
from typing import Any

import pandas as pd
import sqlalchemy as sa

from helpers import trial_pipeline


def arrives(answer: Any) -> None:
    """A run reads every airline, and every flight that exists and is stamped 11:00 or later."""
    assert set(answer) <= set("abcdef"), "Give a set of letters from a to f."
    assert "a" in answer, "A stamp above the cursor is just what the query looks for."
    assert "b" in answer, "With lag=3600, at what time does the query start?"
    assert "c" not in answer, "Is 09:00 within an hour of the cursor?"
    assert "d" not in answer, "Can a query return a row that was deleted?"
    assert "e" in answer, "Everything within the lag is read again, and merge overwrites it."
    assert "f" in answer, "Does airlines have a cursor at all?"


def copy_crew(answer: Any) -> None:
    """With no key to reflect you named one, and the passports stayed where they were."""
    trial = trial_pipeline()
    crew = sa.create_engine(f"sqlite:///checks/{trial.pipeline_name}.db", poolclass=sa.NullPool)
    people = pd.DataFrame({"badge": [1, 2, 3], "name": ["Ada", "Bo", "Cy"], "passport": "X1"})
    people["changed_at"] = pd.to_datetime(["2020-01-01", "2021-01-01", "2022-01-01"])
    for name in ["Ada", "Adah"]:
        people.loc[0, "name"] = name
        people.to_sql("crew", crew, index=False, if_exists="replace")
        answer(trial, crew)
        people.loc[0, "changed_at"] += timedelta(days=1000)
    read = trial.last_trace.last_normalize_info.row_counts.get("crew", 0)
    got = trial.dataset().table("crew").df()
    assert "passport" not in got, "The passports were copied. Leave that column out."
    assert got["badge"].is_unique, "A person is there twice. Merge needs a primary_key: name one."
    assert sorted(got["name"]) == ["Adah", "Bo", "Cy"], "The copy should hold each latest name."
    assert read < 3, "The second run read every row. Give it a cursor."


def key_for(answer: Any) -> None:
    """The key names one version of one flight, and is the same on every attempt."""

    def key(flight_id, dep_delay, minute):
        stamp = pd.Timestamp(2013, 1, 1, 12, minute).to_pydatetime()
        return answer({"flight_id": flight_id, "dep_delay": dep_delay, "updated_at": stamp})

    first = key(1, 300, minute=0)
    assert isinstance(first, str), "Return the key as text."
    assert key(1, 300, minute=0) == first, "A retry got a new key. Build it from the row alone."
    assert key(2, 300, minute=0) != first, "Two flights share a key, so one would be ignored."
    assert key(1, 320, minute=5) != first, "A correction has the old key, so it would be ignored."
    assert key(1, 300, minute=9) != first, "A delay went from 300 to 320 and back. That is news."
