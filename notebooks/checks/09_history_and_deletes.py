"""The checks of lesson 09. Each is named after the answer that it judges."""

from typing import Any

import duckdb

from helpers import trial_pipeline


def withdrawn(answer: Any) -> None:
    """A book is answer if its latest version is retired."""
    rows = """
        ('same', 5, 1, NULL), ('repriced', 5, 1, 2), ('repriced', 6, 2, NULL),
        ('back', 5, 1, 2), ('back', 5, 3, NULL),
        ('gone', 9, 1, 2), ('gone', 7, 3, 4), ('gone', 4, 2, 3)
    """
    with duckdb.connect() as connection:
        connection.execute(f"""
            CREATE TABLE history AS SELECT key, key AS title, price,
                make_timestamptz(2025, 6, a, 6, 0, 0) AS _dlt_valid_from,
                make_timestamptz(2025, 6, b, 6, 0, 0) AS _dlt_valid_to
            FROM (VALUES {rows}) AS versions(key, price, a, b)
        """)
        got = connection.execute(answer).df()
    assert {"key", "last_price"} <= set(got), "Name the columns key and last_price."
    assert "gone" in set(got["key"]), "A book whose versions are all retired is missing."
    assert set(got["key"]) == {"gone"}, "A book with a current version is still on sale."
    assert list(got["last_price"]) == [7], "Give one row, with the price of the latest version."


def members(answer: Any) -> None:
    """Only real deletes are flagged, and the last change to each member counts."""
    first = [(1, "insert"), (2, "insert"), (3, "insert")]
    second = [(1, "delete"), (2, "delete"), (3, "update"), (2, "insert"), (3, "update")]
    changes = [
        {"id": i, "position": n, "op": op, "name": f"name {n}"}
        for n, (i, op) in enumerate([*first, *second, (4, "insert"), (4, "delete")])
    ]
    trial = trial_pipeline()
    for batch in (changes[:3], changes[3:]):
        trial.run(answer(batch), table_name="tried")
    got = sorted(trial.dataset().query("SELECT id, name FROM tried").fetchall())
    assert got, "Every row counted as a delete. Give dlt a flag that is true only for deletes."
    assert 1 not in dict(got), "A deleted member is still there. Pass the tombstone on, flagged."
    assert got == [(2, "name 6"), (3, "name 7")], (
        "When a member changes twice in one batch, the highest position must count."
    )


def branch_prices(answer: Any) -> None:
    """The branch is what each load covers in full, and the time of the fetch is not hashed."""
    loads = [("York", {"A": 1, "B": 2, "C": 3}), ("Bath", {"D": 4}), ("York", {"A": 1, "B": 5})]
    trial = trial_pipeline()
    for n, (branch, prices) in enumerate(loads):
        rest = {"branch": branch, "fetched_at": f"2025-06-02T06:00:0{n}Z"}
        rows = [{"key": key, "price": price, **rest} for key, price in prices.items()]
        trial.run(answer(rows), table_name="tried")
    got = trial.dataset().table("tried").df()
    assert "_dlt_valid_to" in got, "Keep the scd2 strategy."
    current = sorted(got[got["_dlt_valid_to"].isna()]["key"])
    assert "D" in current, "York's load retired Bath's books. Say what part a load covers."
    assert "C" not in current, "A book that York dropped is still current. A load covers a branch."
    assert list(got["key"]).count("A") == 1, "An unchanged book got a new version. What differed?"
    assert current == ["A", "B", "D"] and len(got) == 5, "A new price must start a new version."
