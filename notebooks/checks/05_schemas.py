"""The checks of lesson 05. Each is named after the answer that it judges."""

from collections.abc import Callable, Collection
from decimal import Decimal

import dlt

from helpers import trial_pipeline

TRIP = {
    "tripId": 4,
    "driver": {"name": "Oona", "languages": ["fi", "en"]},
    "stops": [{"place": {"city": "Turku"}, "minutes": 5}],
}


def expected_columns(answer: object) -> None:
    """Objects become columns and lists become tables, wherever in the record they are."""
    trial = trial_pipeline()
    trial.extract([TRIP], table_name="trips")
    trial.normalize()
    tables = {table["name"]: table["columns"] for table in trial.default_schema.data_tables()}
    assert isinstance(answer, dict), "Give a dict from table name to a set of columns."
    assert len(answer) == len(tables), "Expect trips, and a table for each list but no object."
    assert set(answer) == set(tables), "A child's name is the whole path to its list, from trips."
    for name, columns in tables.items():
        assert not isinstance(answer[name], str), f"Give the columns of {name} as a set."
        assert not any(c.startswith("_dlt") for c in answer[name]), "Leave out the _dlt columns."
        assert set(answer[name]) == {c for c in columns if not c.startswith("_dlt")}, (
            f"Look at {name} again. Names are in snake_case, two underscores mark a step into "
            "an object, and plain elements go in value."
        )


def invoices(answer: Callable[[object], object]) -> None:
    """Money is a decimal, the day is a date, and only the unruly field stays JSON."""
    rows = [
        {"id": n, "amount": amount, "due": "2025-07-01", "lines": [{"sku": "pen"}]}
        | {"extra": {f"campaign_{n}": True}}
        for n, amount in enumerate([20, 0.1, 19.99])
    ]
    trial = trial_pipeline()
    trial.run(answer(rows), table_name="tried")
    table = trial.default_schema.get_table("tried")
    kind = {name: column.get("data_type") for name, column in table["columns"].items()}
    assert "amount__v_double" not in kind, "Some amounts went to a variant column. Hint the type."
    assert kind.get("amount") == "decimal", "Only a decimal holds an amount such as 19.99 exactly."
    ((total,),) = trial.dataset().query("SELECT sum(amount) FROM tried").fetchall()
    assert total == Decimal("40.09"), (
        f"20, 0.1 and 19.99 should sum to 40.09, not {total}. Cents need two decimal places."
    )
    assert kind.get("due") == "date", "Make due a date. Without a hint, it stays text."
    assert kind.get("extra") in ("json", "text"), "Keep extra whole, in a single column."
    assert "tried__lines" in trial.default_schema.tables, (
        "The child table for lines is gone. Keep only extra whole, with a hint on that one field."
    )
    key = [name for name, column in table["columns"].items() if column.get("primary_key")]
    assert table["write_disposition"] == "merge" and key == ["id"], "Keep the merge on id."


def new_columns(answer: Callable[[dlt.Schema, dlt.Schema], Collection[str]]) -> None:
    """It finds new columns, variant columns and the columns of new tables."""
    trial, versions = trial_pipeline(), []
    for row in ({"id": 1, "fee": 2}, {"id": 2, "fee": 2.5, "note": "x", "legs": [{"id": 1}]}):
        trial.extract([row], table_name="rides")
        trial.normalize()
        versions.append(trial.default_schema.clone())
    before, after = versions
    try:
        returned = answer(before, after)
    except KeyError:
        raise AssertionError("A table can be new too, and then before does not have it.") from None
    assert returned is not None, "Return the set of names. This function returns nothing."
    got, expected = set(returned), {"rides.fee__v_double", "rides.note", "rides__legs.id"}
    assert all("." in name for name in got), "Write each name as table.column."
    assert not any("._dlt" in name for name in got), "Leave out the columns that start with _dlt."
    assert "rides.id" not in got, "A column that both schemas have is not new."
    assert "rides.note" in got, "A new column of an old table is missing."
    assert "rides__legs.id" in got, "Every column of a new table is new, whatever its name."
    assert got == expected, f"Expected {sorted(expected)}, but got {sorted(got)}."
    assert not answer(after, before), "A column that only before has is not new."
