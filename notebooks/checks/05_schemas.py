"""The checks of lesson 05. Each is named after the answer that it judges."""

from typing import Any

import dlt

from helpers import trial_pipeline


def expected_columns(answer: Any) -> None:
    """Objects become columns and lists become tables, wherever in the record they are."""
    trial = trial_pipeline()
    trial.extract([trip], table_name="trips")
    trial.normalize()
    tables = {table["name"]: table["columns"] for table in trial.default_schema.data_tables()}
    assert isinstance(answer, dict), "Give a dict from table name to a set of columns."
    assert len(answer) == len(tables), "Each list makes a table, and an object does not."
    assert set(answer) == set(tables), "A child's name is the whole path to its list."
    for name, columns in tables.items():
        assert set(answer[name]) == {c for c in columns if not c.startswith("_dlt")}, (
            f"Look at {name} again. Names are in snake_case, two underscores mark a step into "
            "an object, and plain elements go in value."
        )


def invoices(answer: Any) -> None:
    """Money is a decimal, the day is a date, and only the unruly field stays JSON."""
    rest = {"due": "2025-07-01", "lines": [{"sku": "pen"}]}
    rows = [
        {"id": i, "amount": a, "extra": {f"k{i}": 1}, **rest} for i, a in enumerate([20, 0.1, 0.2])
    ]
    trial = trial_pipeline()
    trial.run(answer(rows), table_name="tried")
    columns = trial.default_schema.get_table_columns("tried")
    kind = {name: column["data_type"] for name, column in columns.items()}
    assert "amount__v_double" not in kind, "Some amounts went to a variant column. Hint the type."
    assert kind.get("amount") == "decimal", "Only a decimal holds an amount such as 0.1 exactly."
    (total,) = trial.dataset().query("SELECT sum(amount) FROM tried").fetchall()[0]
    assert total * 10 == 203, f"20, 0.1 and 0.2 should sum to 20.3, not {total}."
    assert kind.get("due") == "date", "A date without a time stays text unless you hint it."
    assert kind.get("extra") in ("json", "text"), "Keep extra whole, in a single column."
    assert "tried__lines" in trial.default_schema.tables, (
        "The child table for lines is gone. max_table_nesting affects every field: hint just one."
    )


def new_columns(answer: Any) -> None:
    """It finds new columns, variant columns and the columns of new tables."""
    assert not answer(dlt.Schema("a"), dlt.Schema("a")), "Empty schemas have no new columns."
    trial, versions = trial_pipeline(), []
    for row in ({"id": 1, "fee": 2}, {"id": 2, "fee": 2.5, "note": "x", "legs": [{"id": 1}]}):
        trial.extract([row], table_name="rides")
        trial.normalize()
        versions.append(trial.default_schema.clone())
    try:
        got = set(answer(*versions))
    except KeyError:
        raise AssertionError("A table can be new too, and then before does not have it.") from None
    expected = {"rides.fee__v_double", "rides.note", "rides__legs.id"}
    assert all("." in name for name in got), "Write each name as table.column."
    assert not any("._dlt" in name for name in got), "Leave out the columns that start with _dlt."
    assert "rides__legs.id" in got, "Every column of a new table is new, whatever its name."
    assert got == expected, f"Expected {sorted(expected)}, but got {sorted(got)}."
    assert not answer(versions[1], versions[0]), "A column that only before has is not new."
