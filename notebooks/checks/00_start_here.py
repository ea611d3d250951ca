"""The check of lesson 00, named after the answer that it judges."""

from collections.abc import Callable

import dlt

from helpers import trial_pipeline


def load_menu(answer: Callable[[dlt.Pipeline, object], object]) -> None:
    """A drink and a size together identify a row, so a new price replaces the old one."""
    trial, fields = trial_pipeline(), ["drink", "size", "pence"]
    monday = [("chai", "large", 300), ("chai", "small", 240), ("mocha", "small", 350)]
    for day in (monday, [("chai", "small", 260)]):
        answer(trial, [dict(zip(fields, row, strict=True)) for row in day])
    assert trial.schema_names, "Nothing was loaded. Call run() on the pipeline that is passed in."
    assert "menu" in trial.dataset().tables, 'Name the table with table_name="menu".'
    menu = sorted(trial.dataset().table("menu").select(*fields).fetchall())
    assert len(menu) < 4, "The old price is still there. Merge, on a key that leaves out the price."
    assert len(menu) == 3, "Rows were lost. Merge, on the fields that together identify a row."
    assert menu == [monday[0], ("chai", "small", 260), monday[2]], "Keep the latest price."
