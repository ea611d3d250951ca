"""The checks of lesson 10. Each is named after the answer that it judges."""

from typing import Any

from dlt.pipeline.exceptions import PipelineStepFailed
from pydantic import ValidationError

from helpers import trial_pipeline


def finance_contract(answer: Any) -> None:
    """Each of the three parts has its own mode."""
    trial = trial_pipeline()
    trial.extract([{"id": 1, "fee": 1}], table_name="fees")
    trial.normalize()

    def accepts(row):
        trial.extract([{"id": 2, **row}], table_name="fees", schema_contract=answer)
        try:
            return trial.normalize().row_counts.get("fees") == 1
        except PipelineStepFailed:
            return None

    assert accepts({"bank": "X"}), "A row with a new field must load. Look at columns."
    assert "bank" in trial.default_schema.get_table_columns("fees"), "The new field was dropped."
    assert accepts({"tags": ["a"]}), "A new list stopped the load. Discard it instead."
    assert "fees__tags" not in trial.default_schema.data_table_names(), "A new table got in."
    assert accepts({"fee": 1.5}) is None, "A fee of 1.5 did not stop the run. Look at data_type."


def review_model(answer: Any) -> None:
    """Limits refuse bad values, a default makes a field optional, and extras are dropped."""
    review = {"id": 1, "stars": 3, "written_on": "2025-02-28", "comment": "Fine"}

    def parsed(without=None, **changes):
        row = {name: value for name, value in {**review, **changes}.items() if name != without}
        try:
            return answer.model_validate(row).model_dump()
        except ValidationError:
            return None

    assert set(parsed() or ()) == set(review), "List id, stars, written_on and comment."
    assert parsed(stars=1) and parsed(stars=5), "1 and 5 are allowed: ge and le include the limit."
    assert not any(parsed(stars=n) for n in (0, 6, 2.5)), "Refuse 0, 6 and 2.5 stars."
    assert not parsed(written_on="2025-02-30"), "30 February got in. Use the type date."
    assert not any(map(parsed, ("id", "stars", "written_on"))), "Only comment may be absent."
    assert parsed(comment=None), "A null comment is allowed: str | None."
    assert parsed("comment"), "A comment may be absent, so it needs a default."
    assert parsed(likes=3) == parsed(), "Other fields should be ignored, not refused or kept."


def load_members(answer: Any) -> None:
    """The hash is keyed, the reasons quote no input, and both tables are replaced."""
    trial = trial_pipeline()
    rows = [{"id": 1, "phone": "+447700900101"}, {"id": 2, "phone": "+447700900102"}]
    rows += [{"id": "+447700900103", "phone": "3"}, *[{"id": 4, "phone": "07700900104"}] * 2]

    def tables_after(key):
        answer(trial, [dict(row) for row in rows], key)
        names = trial.default_schema.data_table_names()
        tables = {name: trial.dataset().table(name).df() for name in names}
        text = "".join(table.to_csv() for table in tables.values())
        assert "7700900" not in text, "A phone number was saved. Look at what the quarantine keeps."
        counts = len(tables["members"]), len(tables.get("quarantine", ()))
        assert counts == (2, 3), f"Each run should leave 2 loaded and 3 quarantined, not {counts}."
        assert tables["quarantine"]["reason"].str.contains("phone").all(), "Name the bad field."
        return set(tables["members"]["member"])

    first = tables_after("one key")
    assert len(first) == 2, "Two members need two different pseudonyms."
    assert not first & tables_after("another key"), "The pseudonyms do not depend on the key."
    assert first == tables_after("one key"), "The same key must give the same pseudonyms."
    answer(trial, rows[:2], "one key")
    left = len(trial.dataset().table("quarantine").df())
    assert left == 0, "A run with no bad rows must empty the quarantine."
