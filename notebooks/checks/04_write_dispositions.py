"""The checks of lesson 04. Each is named after the answer that it judges."""

from collections.abc import Callable

import dlt

from helpers import trial_pipeline
from helpers.errors import causes

SLIPS = (NameError, AttributeError, TypeError)  # errors that nobody raises for an empty menu


def total_stock(answer: object) -> None:
    """Merge keeps the latest whole row for each key, so c lost its stock."""
    assert isinstance(answer, dict) and set(answer) == {"replace", "append", "merge"}, (
        "Give a dict with the keys replace, append and merge."
    )
    assert answer["replace"] == 100, "Only the last delivery survives a replace."
    assert answer["append"] == 137, "Append keeps every row of every delivery, whatever its key."
    assert answer["merge"] != 115, "Merge swaps the whole row. What is left of c's stock?"
    assert answer["merge"] == 111, "Merge keeps one row for each of the four skus: its latest."


def city_forecast(answer: Callable[[object], object]) -> None:
    """The key is the city and the hour together, and dedup_sort picks the newest issue."""
    first = [("Oslo", 1, 1), ("Oslo", 2, 1), ("Lima", 2, 1)]
    second = [("Oslo", 2, 3), ("Oslo", 2, 4), ("Oslo", 2, 2), ("Oslo", 3, 2)]
    trial = trial_pipeline()
    for batch in (first, second):
        rows = [{"city": c, "hour": h, "celsius": 20.5 - i, "issue": i} for c, h, i in batch]
        trial.run(answer(rows), table_name="tried")
    got = trial.dataset().query("SELECT city, hour, issue FROM tried").fetchall()
    issues = {(city, hour): issue for city, hour, issue in got}
    assert len(issues) == 4, "Rows were lost. Merge, on the columns that together identify a row."
    assert len(got) == 4, "An hour is there twice. Merge, on a key of the city and the hour alone."
    assert issues["Oslo", 2] == 4, "An older issue won within a batch. Have dlt keep the highest."


def load_menu(answer: Callable[[dlt.Pipeline, object], object]) -> None:
    """Replace drops the old dishes, and an empty menu is refused before it can do harm."""
    trial = trial_pipeline()

    def send(*dishes: str) -> None:
        answer(trial, iter([{"dish": dish, "price": 5} for dish in dishes]))

    def menu() -> list[str]:
        return sorted(dish for (dish,) in trial.dataset().query("SELECT dish FROM menu").fetchall())

    send("pie", "soup")
    tables = trial.default_schema.data_table_names(True) if trial.schema_names else []
    assert tables, "Nothing was loaded. Was the iterator used up before the run?"
    assert "menu" in tables, f"Load into the table menu, not {tables[0]}."
    assert menu() == ["pie", "soup"], "A dish was lost: an iterator hands over each row once."
    send("tart")
    assert menu() == ["tart"], "Yesterday's dishes are still there."
    try:
        send()
    except Exception as error:
        if slips := [cause for cause in causes(error) if isinstance(cause, SLIPS)]:
            raise slips[-1] from None
    else:
        raise AssertionError("An empty menu raised no error. Even an empty iterator is truthy.")
    assert menu() == ["tart"], "The error came too late: the table had been emptied."
    assert not trial.has_pending_data, "The empty menu is pending, and the next run would load it."
