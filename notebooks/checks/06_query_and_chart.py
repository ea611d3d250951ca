"""The checks of lesson 06. Each is named after the answer that it judges."""

from collections.abc import Callable
from typing import Any

import dlt
import pandas as pd

from helpers import trial_pipeline
from sql_answers import result_of


def _catalogue(*books: tuple[str, int, list[str], list[str]]) -> dlt.Pipeline:
    """The lesson's tables, from each book's title, editions, authors and languages."""
    fields = ["title", "edition_count", "author_name", "language"]
    records = [
        {"key": f"/works/{number:02}", **dict(zip(fields, book, strict=True))}
        for number, book in enumerate(books)
    ]
    trial = trial_pipeline("book_data")
    trial.run(records, table_name="books", primary_key="key", write_disposition="merge")
    return trial


def per_language(answer: object) -> None:
    """Editions are added up before the authors can multiply them."""
    trial = _catalogue(
        ("Fog", 7, ["Mo", "Zoë"], ["eng", "fre"]),
        ("Fog", 7, ["Mo", "Ida", "Ben"], ["eng"]),
        ("Oak", 2, [], ["eng", "ger"]),
    )
    got = result_of(answer, trial)
    columns = {"language", "editions", "authors"}
    assert columns <= set(got), "Name the columns language, editions and authors."
    assert got["language"].is_unique, "A language appears twice. Group by the language alone."
    editions, authors = (dict(got[["language", name]].values) for name in ("editions", "authors"))
    assert {"eng", "fre"} <= set(editions), "A book counts for each of its languages, not just one."
    assert "ger" in editions, "A language whose books have no author is missing. Use LEFT JOIN."
    assert editions["eng"] <= 16, "A book counts once per author. Sum without that join."
    assert editions == {"eng": 16, "fre": 7, "ger": 2}, (
        "Editions were lost. Add up every book's edition_count, even if two books look alike."
    )
    assert got["authors"].notna().all(), "A language without authors has 0 of them, not a null."
    assert authors == {"eng": 4, "fre": 2, "ger": 0}, "Count the distinct names in each language."


def biggest_books(answer: object) -> None:
    """The window restarts for each author, and the title settles a tie."""
    # In a tie, the right title is neither first nor last by key, or by position among the authors.
    trial = _catalogue(
        ("Oak", 20, [], ["eng"]),
        ("Fog", 9, ["Mina", "Mina"], ["eng"]),
        ("Ice", 4, ["Mina", "Zoë"], ["eng"]),
        ("Elm", 4, ["Zoë", "Noor"], ["eng"]),
        ("Fir", 4, ["Zoë", "Noor"], ["eng"]),
        ("Bay", 4, ["Noor"], ["eng"]),
        ("Yew", 4, ["Noor"], ["eng"]),
        ("Ash", 1, ["Mina", "Zoë", "Ida"], ["eng"]),
    )
    got = result_of(answer, trial)
    assert {"author", "title"} <= set(got), "Name the columns author and title."
    assert got["author"].notna().all(), "A book without an author needs no row. Use a plain JOIN."
    assert got["author"].is_unique, "An author appears twice. row_number() picks one in a tie."
    titles = dict(got[["author", "title"]].values)
    assert set(titles) == {"Ida", "Mina", "Noor", "Zoë"}, (
        "An author is missing. Keep all of a book's authors, and partition the window by author."
    )
    assert titles["Mina"] == "Fog", "Order each author's books by edition_count, descending."
    tied = titles["Noor"], titles["Zoë"]
    assert tied == ("Bay", "Elm"), "Settle a tie by the title that comes first in the alphabet."


def daily_report(answer: Callable[[dlt.Pipeline, list[dict[str, Any]]], object]) -> None:
    """A loan that is sent twice counts once, and the query names the library's own zone."""
    trial = trial_pipeline("loan_data")
    times = [
        "2025-01-09T13:30Z",  # just after midnight in Sydney, on summer time
        "2025-06-01T13:30Z",  # just before midnight, in winter
        "2025-06-01T23:00Z",
        "2025-06-01T23:00Z",
        "2025-06-02T05:00Z",
    ]
    sent = [{"id": number, "lent_at": lent_at} for number, lent_at in enumerate(times)]
    answer(trial, sent[:3])
    report = answer(trial, sent[1:])
    assert isinstance(report, pd.DataFrame), "Return the report as a DataFrame, with .df()."
    report = report.rename(columns=str.lower)
    assert {"day", "loans"} <= set(report), "Keep the columns day and loans."
    total = report["loans"].sum()
    assert total <= len(sent), "A loan that is sent twice counts twice. Merge on its id."
    assert total == len(sent), "Loans were lost. Keep every id, from earlier batches too."
    days = {str(day)[:10]: loans for day, loans in report[["day", "loans"]].values}
    assert len(days) == len(report), "A day has several rows. Group by the date, not the instant."
    expected = {"2025-01-10": 1, "2025-06-01": 1, "2025-06-02": 3}
    assert days == expected, "These are not Sydney's days. Name the zone: its offset changes."
