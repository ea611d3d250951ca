"""The checks of lesson 12. Each is named after the answer that it judges."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any
from unittest import mock

import dlt
import pandas as pd
import sqlalchemy as sa

from helpers import trial_pipeline


def arrives(answer: Any) -> None:
    """A run reads every airline, and every flight that exists and is stamped 11:00 or later."""
    is_letters = isinstance(answer, set | frozenset | list | tuple | str)
    assert is_letters and set(answer) <= set("abcdef"), "Give a set of letters from a to f."
    assert "a" in answer, "A stamp above the cursor is just what the query looks for."
    assert "b" in answer, "With lag=3600, at what time does the query start?"
    assert "c" not in answer, "Is 09:00 within an hour of the cursor?"
    assert "d" not in answer, "Can a query return a row that was deleted?"
    assert "e" in answer, "Everything within the lag is read again, and merge overwrites it."
    assert "f" in answer, "Does airlines have a cursor at all?"


def copy_crew(answer: Callable[[dlt.Pipeline, sa.Engine], object]) -> None:
    """With no key to reflect you named one, and the passports stayed where they were."""
    trial = trial_pipeline()
    engine = sa.create_engine(f"sqlite:///checks/{trial.pipeline_name}.db", poolclass=sa.NullPool)
    people = pd.DataFrame({"badge": [1, 2, 3], "name": ["Ada", "Bo", "Cy"], "passport": "P-77012"})
    people["changed_at"] = pd.to_datetime(["2020-01-01", "2021-01-01", "2022-01-01"])

    def names_after_a_run() -> dict[int, str]:
        people.to_sql("crew", engine, index=False, if_exists="replace")
        answer(trial, engine)
        has_table = trial.schema_names and "crew" in trial.dataset().tables
        assert has_table, "The copy has no table called crew. Run the pipeline, and keep that name."
        got: pd.DataFrame = trial.dataset().table("crew").df()
        assert "P-77012" not in got.to_csv(), "The passports were copied. Leave that column out."
        assert {"badge", "name", "changed_at"} <= set(got), "Copy badge, name and changed_at."
        assert got["badge"].is_unique, "A person is there twice. Merge, with badge as primary_key."
        return dict(zip(got["badge"], got["name"], strict=True))

    assert len(names_after_a_run()) == 3, "The first run should copy everybody."
    people.loc[0, ["name", "changed_at"]] = ["Adah", pd.Timestamp("2023-01-01")]
    people.loc[1, "name"] = "Unstamped"  # only a run that reads old rows can see this
    names = names_after_a_run()
    assert len(names) == 3, "The second run lost the people who had not changed. Use merge."
    assert names[1] == "Adah", "A changed name did not arrive. Use changed_at as the cursor."
    assert names[2] == "Bo", "The second run read old rows too. Give it a cursor, and merge."


def key_for(answer: Callable[[dict[str, Any]], object]) -> None:
    """The key names one version of one flight, and is the same on every attempt."""
    noon = pd.Timestamp("2013-01-01 12:00").to_pydatetime()
    sent = []  # kept, so that no two rows share an address in memory

    def key(flight_id: int = 1, dep_delay: int = 300, **later: float) -> object:
        stamp = noon + timedelta(**later)
        sent.append({"flight_id": flight_id, "dep_delay": dep_delay, "updated_at": stamp})
        return answer(sent[-1])

    first = key()
    assert isinstance(first, str), "Return the key as text."
    assert key() == first, "A retry got a new key. Build it from the row's values alone."
    with mock.patch.dict(getattr(answer, "__globals__", {}), hash=lambda value: hash((value, 1))):
        assert key() == first, "The key depends on hash(), so it can change when Python restarts."
    assert key(flight_id=2) != first, "Two flights share a key, so one would be ignored."
    assert key(dep_delay=320, minutes=5) != first, "A correction has the old key, and is ignored."
    assert key(minutes=9) != first, "A delay went from 300 to 320 and back. That is news."
    others = [key(days=1), key(seconds=1), key(milliseconds=1)]
    assert first not in others, "Two versions share a key. Use the whole of updated_at."
