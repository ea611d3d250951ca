"""The checks of lesson 03. Each is named after the answer that it judges."""

from collections.abc import Callable

import dlt

from helpers import trial_pipeline
from sql_answers import result_of

FILMS = [
    {"title": "Fog", "genres": ["drama", "mystery"], "cast": [{"name": "Ada"}, {"name": "Dov"}]},
    {"title": "Ice", "genres": ["drama"], "cast": []},
]


def expected_rows(answer: object) -> None:
    """Each list is a child table with a row for each element, and an empty list adds none."""
    trial = trial_pipeline()
    trial.extract(FILMS, table_name="films")
    actual = {name: n for name, n in trial.normalize().row_counts.items() if name[0] != "_"}
    assert isinstance(answer, dict), "Give a dict from table name to number of rows."
    assert len(answer) == len(actual), "Expect the top table, plus one for each list field."
    assert set(answer) == set(actual), "A child's name is parent, two underscores, field."
    assert answer["films"] == actual["films"], "Count films again: a row for each record."
    for name, rows in actual.items():
        assert answer[name] == rows, f"Count {name} again: a row for each list element."


def first_authors(answer: object) -> None:
    """The position is in _dlt_list_idx, and the left join keeps books without authors."""
    trial = trial_pipeline("tiny_data")
    books = [
        {"key": "X", "title": "Three", "author_name": ["Mina", "Zoë", "Ada"]},
        {"key": "Y", "title": "None"},
        {"key": "Z", "title": "Three", "author_name": ["Noor"]},
    ]
    trial.run(books, table_name="books", primary_key="key", write_disposition="merge")
    got = result_of(answer, trial)
    assert {"title", "first_author"} <= set(got), "Name the columns title and first_author."
    assert len(got) <= 3, "A book appears more than once. Join on its id, and keep position 0."
    anonymous, others = (got[got["title"] == title]["first_author"] for title in ("None", "Three"))
    assert len(anonymous), "A book without authors is missing. Use LEFT JOIN, and filter in its ON."
    assert anonymous.isna().all(), "A book without authors should get a null."
    assert len(others) == 2, "Two books can share a title, and each needs its own row."
    assert set(others) == {"Mina", "Noor"}, "First means first in the list: _dlt_list_idx is 0."


def nightly(answer: Callable[[dlt.Pipeline, object], object]) -> None:
    """The pending package is finished first, and then the new rows get a run of their own."""
    trial = trial_pipeline()

    def loaded() -> list[int]:
        has_table = trial.schema_names and "loans" in trial.dataset().tables
        rows = trial.dataset().table("loans").select("id").fetchall() if has_table else []
        return sorted(number for (number,) in rows)

    answer(trial, iter([{"id": 0}]))
    assert loaded() == [0], "With nothing pending, the night's rows must still reach loans."
    trial.extract([{"id": 1}], table_name="loans", primary_key="id", write_disposition="merge")
    answer(trial, iter([{"id": 0}, {"id": 2}]))
    ids = loaded()
    assert 2 in ids, "Tonight's rows were ignored: run() loaded only the pending package."
    assert 1 in ids, "Last night's rows were discarded. Finish the pending package, and merge."
    assert ids == [0, 1, 2], f"The ids should be 0, 1 and 2, not {ids}. Keep the merge on id."
