"""The checks of lesson 04. Each is named after the answer that it judges."""

from typing import Any

import dlt

from helpers import trial_pipeline


def total_stock(answer: Any) -> None:
    """Merge keeps the latest whole row for each key, so c lost its stock."""
    hints = {
        "replace": "Only the last delivery survives a replace.",
        "append": "Append keeps every row of every delivery, whatever its key.",
        "merge": "Merge keeps the latest whole row of each sku. What is left of c's stock?",
    }
    assert isinstance(answer, dict) and set(answer) == set(hints), (
        "Give a dict with the keys replace, append and merge."
    )
    trial = trial_pipeline()
    for rows in deliveries:
        trial.run(
            [
                dlt.resource(rows, name=how, write_disposition=how, primary_key="sku")
                for how in hints
            ]
        )
    for how, hint in hints.items():
        assert answer[how] == trial.dataset().table(how).df()["stock"].sum(), hint


def city_forecast(answer: Any) -> None:
    """The key is the city and the hour together, and dedup_sort picks the newest issue."""
    first = [("Oslo", 1, 1), ("Oslo", 2, 1), ("Lima", 2, 1)]
    second = [("Oslo", 2, 3), ("Oslo", 2, 4), ("Oslo", 2, 2), ("Oslo", 3, 2)]
    trial = trial_pipeline()
    for batch in (first, second):
        rows = [{"city": c, "hour": h, "celsius": 9.5, "issue": i} for c, h, i in batch]
        trial.run(answer(rows), table_name="tried")
    got = trial.dataset().query("SELECT city, hour, issue FROM tried").fetchall()
    issues = {(city, hour): issue for city, hour, issue in got}
    assert len(got) == len(issues), "An hour is there twice. Merge, on a key without the issue."
    assert len(issues) == 4, "Rows were lost. Merge, on the columns that together identify a row."
    assert issues["Oslo", 2] == 4, "An older issue won within a batch. Tell dlt how to choose."


def load_menu(answer: Any) -> None:
    """Replace drops the old dishes, and an empty menu is refused before it can do harm."""
    trial = trial_pipeline()

    def menu_after(*names):
        answer(trial, iter([{"dish": name, "price": 5} for name in names]))
        assert trial.default_schema_name and trial.default_schema.data_table_names(True), (
            "Nothing was loaded. Was the iterator used up before the run?"
        )
        return sorted(trial.dataset().table("menu").df()["dish"])

    assert menu_after("pie", "soup") == ["pie", "soup"], "A dish was lost: iterators are read once."
    assert menu_after("soup", "tart") == ["soup", "tart"], "Yesterday's dishes are still there."
    try:
        menu_after()
    except Exception:
        assert len(trial.dataset().table("menu").df()) == 2, (
            "The error came too late: no rows left."
        )
    else:
        raise AssertionError("An empty menu raised no error. Even an empty iterator is truthy.")
