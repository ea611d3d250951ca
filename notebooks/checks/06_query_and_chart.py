"""The checks of lesson 06. Each is named after the answer that it judges."""

from typing import Any

import dlt

from helpers import trial_pipeline


def per_language(answer: Any) -> None:
    """Editions are added up before the authors can multiply them."""
    trial = trial_pipeline()
    records = [
        {"key": "X", "edition_count": 7, "language": ["eng", "fre"], "author_name": ["Mo", "Zoë"]},
        {"key": "Y", "edition_count": 7, "language": ["eng"], "author_name": ["Mo", "Ida"]},
        {"key": "Z", "edition_count": 2, "language": ["eng", "ger"]},
    ]
    catalogue = dlt.source(lambda: dlt.resource(records, name="books"), name="s", root_key=True)
    trial.run(catalogue())
    with trial.sql_client() as client, client.execute_query(answer) as cursor:
        got = cursor.df()
    assert {"language", "editions", "authors"} <= set(got), "Name the columns as the task does."
    editions, authors = (dict(got[["language", name]].values) for name in ("editions", "authors"))
    assert "ger" in editions, "A language whose books have no author is missing. Use LEFT JOIN."
    assert editions.get("eng", 0) <= 16, "A book counts once per author. Sum without that join."
    assert editions == {"eng": 16, "fre": 7, "ger": 2}, "Editions were lost, as with sum(DISTINCT)."
    assert authors == {"eng": 3, "fre": 2, "ger": 0}, "Count distinct names, and 0 for none."


def biggest_books(answer: Any) -> None:
    """The window restarts for each author, and the title settles a tie."""
    trial = trial_pipeline()
    records = [
        {"key": "V", "title": "Oak", "edition_count": 2},
        {"key": "W", "title": "Fog", "edition_count": 9, "author_name": ["Mina", "Mina"]},
        {"key": "X", "title": "Ice", "edition_count": 4, "author_name": ["Mina", "Zoë"]},
        {"key": "Y", "title": "Elm", "edition_count": 4, "author_name": ["Zoë"]},
        {"key": "Z", "title": "Ash", "edition_count": 1, "author_name": ["Mina", "Zoë"]},
    ]
    catalogue = dlt.source(lambda: dlt.resource(records, name="books"), name="s", root_key=True)
    trial.run(catalogue())
    with trial.sql_client() as client, client.execute_query(answer) as cursor:
        got = cursor.df()
    assert {"author", "title"} <= set(got), "Name the columns author and title."
    assert got["author"].notna().all(), "A book without an author needs no row. Use a plain JOIN."
    assert got["author"].is_unique, "An author appears twice. row_number() picks one in a tie."
    titles = dict(got[["author", "title"]].values)
    assert set(titles) == {"Mina", "Zoë"}, "An author is missing. Partition the window by author."
    assert titles["Mina"] == "Fog", "Order each author's books by edition_count, descending."
    assert titles["Zoë"] == "Elm", "Settle a tie by the title."


def daily_report(answer: Any) -> None:
    """A loan that is sent twice counts once, and the query names the library's own zone."""
    trial = trial_pipeline()
    times = ["2025-01-09T13:30Z", "2025-06-01T13:30Z", "2025-06-01T23:00Z", "2025-06-01T23:00Z"]
    sent = [{"id": n, "lent_at": lent_at} for n, lent_at in enumerate(times)]
    answer(trial, sent[:3])
    report = answer(trial, sent[1:])
    assert report["loans"].sum() <= 4, "A loan that is sent twice counts twice. Merge on its id."
    assert report["loans"].sum() == 4, "Loans were lost. Keep earlier batches: merge on the id."
    days = {str(day)[:10]: loans for day, loans in report[["day", "loans"]].values}
    expected = {"2025-01-10": 1, "2025-06-01": 1, "2025-06-02": 2}
    assert days == expected, "These are not Sydney's days. Name the zone: its offset changes."
