"""The checks of lesson 09. Each is named after the answer that it judges."""

from collections.abc import Callable

from helpers import trial_pipeline
from sql_answers import result_of

HISTORY = """
    CREATE TABLE shop.history AS
    SELECT key, 'Tides' AS title, price, key || price AS _dlt_id, first::TEXT AS _dlt_load_id,
        make_timestamptz(2025, 6, first, 6, 0, 0) AS _dlt_valid_from,
        make_timestamptz(2025, 6, last, 6, 0, 0) AS _dlt_valid_to
    FROM (VALUES
        ('same', 5, 1, NULL), ('repriced', 5, 1, 2), ('repriced', 6, 2, NULL),
        ('back', 5, 1, 2), ('back', 5, 3, NULL),
        ('gone', 9, 1, 2), ('gone', 7, 3, 4), ('gone', 4, 2, 3), ('gone early', 8, 1, 2)
    ) AS versions(key, price, first, last)
"""


def withdrawn(answer: object) -> None:
    """A book is withdrawn if its latest version is retired."""
    trial = trial_pipeline("shop")
    with trial.sql_client() as client:
        client.create_dataset()
        client.execute_sql(HISTORY)
    got, expected = result_of(answer, trial), {"gone": 7, "gone early": 8}
    assert {"key", "last_price"} <= set(got), "Name the columns key and last_price."
    assert set(got["key"]) <= set(expected), "A book with a current version is still on sale."
    assert set(got["key"]) == set(expected), "A book whose versions are all retired is missing."
    assert got["key"].is_unique, "Give one row for each book, not for each version."
    assert dict(zip(got["key"], got["last_price"], strict=True)) == expected, (
        "Give the price of the latest version."
    )


def members(answer: Callable[[object], object]) -> None:
    """Only real deletes are flagged, and the last change to each member counts."""
    first = [(1, "insert"), (2, "insert"), (3, "insert"), (5, "insert")]
    second = [(1, "delete"), (2, "delete"), (3, "update"), (2, "insert"), (3, "update")]
    changes = [
        {"id": member, "position": position, "op": op, "name": f"name {20 - position}"}
        for position, (member, op) in enumerate([*first, *second, (4, "insert"), (4, "delete")])
    ]
    latest = {change["id"]: change["name"] for change in changes}
    trial = trial_pipeline()
    for batch in (changes[: len(first)], changes[len(first) :]):
        trial.run(answer(batch), table_name="tried")
    rows = trial.dataset().query("SELECT id, name FROM tried").fetchall()
    got = {member: name for member, name in rows}
    assert got, "Every row counted as a delete. Give dlt a flag that is true only for deletes."
    assert len(got) == len(rows), "A member is there twice. Keep the merge on id."
    assert 5 in got, "A member who was inserted and never changed again is missing."
    assert 1 not in got, "A deleted member is still there. Pass the tombstone on, flagged."
    assert got.keys() & {2, 3, 4} != {2}, "An updated member is missing. Flag only the deletes."
    assert got == {member: latest[member] for member in (2, 3, 5)}, (
        "When a member changes twice in one batch, the highest position must count."
    )


def branch_prices(answer: Callable[[object], object]) -> None:
    """The branch is what each load covers in full, and the time of the fetch is not hashed."""
    loads = [("York", {"A": 1, "B": 2, "C": 3}), ("Bath", {"A": 1}), ("York", {"A": 1, "B": 5})]
    trial = trial_pipeline()
    for second, (branch, prices) in enumerate(loads):
        rest = {"branch": branch, "fetched_at": f"2025-06-02T06:00:0{second}Z"}
        rows = [{"key": key, "price": price, **rest} for key, price in prices.items()]
        trial.run(answer(rows), table_name="tried")
    got = result_of("SELECT * FROM tried", trial)
    assert "_dlt_valid_to" in got, "Keep the scd2 strategy."
    assert {"branch", "key", "price"} <= set(got), "Keep the branch, the key and the price."
    books = got["branch"] + " " + got["key"]
    versions, current = list(books), list(books[got["_dlt_valid_to"].isna()])
    assert "Bath A" in current, "York's load retired Bath's book. Say what part a load covers."
    assert "York C" not in current, (
        "A book that York dropped is still current. A load covers a branch."
    )
    assert versions.count("York A") == 1, "An unchanged book got a new version. What differed?"
    assert versions.count("York B") == 2, "A new price must start a new version."
