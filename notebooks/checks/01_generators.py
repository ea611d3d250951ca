"""The checks of lesson 01. Each is named after the answer that it judges."""

import math
import tracemalloc
from itertools import islice
from typing import Any

import dlt

from helpers import trial_pipeline


def in_pages(answer: Any) -> None:
    """Only one page is in memory at a time, and the last few rows are not forgotten."""
    source = iter(range(1000))
    next(iter(answer(source, 3)), None)
    assert next(source, 1000) < 10, "All the rows were read for one page. Yield as you go."
    pages = list(islice(answer(iter(range(7)), 3), 9))
    assert pages != [[0, 1, 2], [3, 4, 5]], "The last, shorter page is missing."
    assert pages == [[0, 1, 2], [3, 4, 5], [6]], f"Seven rows in threes gave {pages}."
    pages = list(islice(answer([0, 1, 2, 3], 2), 9))
    assert pages[:2] != [[0, 1], [0, 1]], "islice starts a list afresh. Call iter(rows) first."
    assert pages == [[0, 1], [2, 3]], f"Four rows in twos gave {pages}."


def average_days(answer: Any) -> None:
    """One pass keeps the total and the count together, in constant memory."""
    try:
        average = answer({"days": days} for days in [1, 2, 9])
    except ZeroDivisionError:
        raise AssertionError("The first pass exhausts the rows. Do both jobs in one.") from None
    assert average is not None and math.isclose(average, 4), f"1, 2 and 9 gave {average}, not 4."
    tracemalloc.start()
    answer({"days": n} for n in range(50_000))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e6, "Right, but every row is kept in memory. Keep only a total and a count."


def shop(answer: Any) -> None:
    """The filter and the map clean the orders before either table sees them."""
    baskets = [(1, "paid", "tea,jam"), (2, "cancelled", "bun"), (3, "new", "tea")]
    page = [{"id": n, "status": s, "card": "1234", "basket": b} for n, s, b in baskets]

    @dlt.resource(primary_key="id", write_disposition="merge")
    def orders():
        yield page

    trial = trial_pipeline()
    trial.run(answer(orders))
    data = trial.dataset()
    assert {"orders", "items"} <= set(data.tables), "Return both resources, orders and items."
    kept = data.table("orders").df()
    assert sorted(kept["id"]) == [1, 3], "Filter out the cancelled orders, and only those."
    assert "card" not in kept, "The card numbers reached the database. Remove them with a map."
    hints = data.schema.tables["items"]
    assert hints["write_disposition"] == "merge", "A second load would double the items: merge."
    key = {name for name, column in hints["columns"].items() if column.get("primary_key")}
    assert {"order_id", "name"} <= key, "An item's primary key is its order_id and its name."
    items = sorted(data.table("items").select("order_id", "name").fetchall())
    assert items == [(1, "jam"), (1, "tea"), (3, "tea")], f"The items are wrong: {items}."
