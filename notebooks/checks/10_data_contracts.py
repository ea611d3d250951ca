"""The checks of lesson 10. Each is named after the answer that it judges."""

from collections.abc import Callable
from datetime import date
from typing import Any

import dlt
import pandas as pd
from dlt.pipeline.exceptions import PipelineStepFailed
from pydantic import BaseModel, ValidationError

from helpers import trial_pipeline

MEMBERS = [{"id": 1, "phone": "+447700900101"}, {"id": 2, "phone": "+447700900102"}]
BAD_PHONE = {"id": 4, "phone": "07700900104"}
BAD_ID = {"id": "call 07700900103", "phone": "+447700900105"}
KEYS = ("walrus-41-lantern", "copper-87-thistle")


def finance_contract(answer: Any) -> None:
    """Each of the three parts has its own mode."""
    is_dict = isinstance(answer, dict)
    assert is_dict, "One word sets all three parts alike. Give a dict."
    trial = trial_pipeline()
    trial.extract([{"id": 1, "fee": 1}], table_name="fees")
    trial.normalize()

    def rows_loaded(row: dict[str, Any]) -> int | None:
        """None if the run stops."""
        trial.extract([{"id": 2, **row}], table_name="fees", schema_contract=answer)
        try:
            return trial.normalize().row_counts.get("fees", 0)
        except PipelineStepFailed:
            return None

    assert rows_loaded({"bank": "X"}), "A row with a new field must load. Look at columns."
    assert "bank" in trial.default_schema.get_table_columns("fees"), "The new field was dropped."
    assert rows_loaded({"tags": ["a"]}), "A new list stopped the load. Discard it instead."
    assert "fees__tags" not in trial.default_schema.data_table_names(), "A new table got in."
    stops = rows_loaded({"fee": 1.5}) is None
    assert stops, "A fee of 1.5 did not stop the run. Look at data_type."


def review_model(answer: Any) -> None:
    """Limits refuse bad values, a default makes a field optional, and extras are dropped."""
    is_model = isinstance(answer, type) and issubclass(answer, BaseModel)
    assert is_model, "Set review_model to the class itself, without brackets."
    review = {"id": 1, "stars": 3, "written_on": "2025-02-28", "comment": "Fine"}

    def parsed(without: str = "", **changes: object) -> dict[str, Any]:
        """Empty if the review is refused."""
        row = {name: value for name, value in {**review, **changes}.items() if name != without}
        try:
            return answer.model_validate(row).model_dump()
        except ValidationError:
            return {}

    assert set(answer.model_fields) == set(review), "List id, stars, written_on and comment."
    assert parsed(), f"This sound review was refused: {review}"
    assert not parsed(id=1.5) and not parsed(id="one"), "An id must be a whole number."
    assert parsed(stars=1) and parsed(stars=5), "1 and 5 are allowed: ge and le include the limit."
    for stars in (0, 6, 2.5):
        assert not parsed(stars=stars), f"A review with {stars} stars got in."
    assert parsed()["written_on"] == date(2025, 2, 28), "Give written_on the type date."
    for name in ("id", "stars", "written_on"):
        assert not parsed(name), f"Only comment may be absent, and {name} was not missed."
        assert not parsed("", **{name: None}), f"Only comment may be null, not {name}."
    assert not parsed(comment=["Fine"]), "A comment must be text, and a list got in."
    assert parsed(comment=None), "A null comment is allowed: str | None."
    assert parsed("comment"), "A comment may be absent, so it needs a default."
    assert parsed(likes=3) == parsed(), "Other fields should be ignored, not refused or kept."


def load_members(answer: Callable[[dlt.Pipeline, list[Any], str], object]) -> None:
    """The hash is keyed, the reasons quote no input, and both tables are replaced."""
    trial = trial_pipeline()

    def pseudonyms_after(key: str, bad: list[Any]) -> list[str]:
        answer(trial, [dict(row) for row in MEMBERS + bad], key)
        names = trial.default_schema.data_table_names(seen_data_only=True)
        assert {"members", "quarantine"} <= set(names), "Load both members and quarantine."
        tables: dict[str, pd.DataFrame] = {name: trial.dataset().table(name).df() for name in names}
        saved = "".join(table.to_csv() for table in tables.values())
        assert "7700900" not in saved, "A phone number was saved. Any field of a row may hold one."
        assert key not in saved, "The secret key was saved. Use it inside the hash, with hmac.new."
        members, quarantine = tables["members"], tables["quarantine"]
        counts = len(members), len(quarantine)
        assert counts == (2, len(bad)), (
            f"This run should leave 2 loaded and {len(bad)} quarantined, not {counts}."
        )
        assert {"id", "member"} <= set(members), "Keep the columns id and member."
        reasons = quarantine.get("reason", pd.Series(dtype=str)).astype(str)
        for field, row in [("phone", BAD_PHONE), ("id", BAD_ID)]:
            naming = reasons.str.contains(rf"\b{field}\b", case=False).sum()
            assert naming == bad.count(row), "Each reason should name its own field at fault."
        return list(members.sort_values("id")["member"].astype(str))

    ada, bram = pseudonyms_after(KEYS[0], [BAD_ID, BAD_PHONE, BAD_PHONE])
    assert ada != bram, "Two members need two different pseudonyms."
    other_ada, _ = pseudonyms_after(KEYS[1], [BAD_ID, BAD_PHONE, BAD_PHONE])
    assert ada != other_ada, "The pseudonyms do not depend on the key."
    pieces = [ada[start : start + 8] for start in range(len(ada) - 7)]
    assert not [piece for piece in pieces if piece in other_ada and piece not in bram], (
        "Part of a pseudonym does not depend on the key, so it can be guessed. Use hmac.new."
    )
    assert pseudonyms_after(KEYS[0], []) == [ada, bram], "The same key must give the same result."
