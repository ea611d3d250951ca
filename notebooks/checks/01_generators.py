"""The checks of lesson 01. Each is named after the answer that it judges."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import dlt
from dlt.extract import DltResource, DltSource
from dlt.pipeline.exceptions import PipelineStepFailed

from helpers import trial_pipeline

MORE_ROWS_THAN_DLT_HOLDS = 12_000  # it writes them to disk 5,000 at a time

Job = Callable[[dlt.Pipeline, Iterable[dict[str, int]]], object]


def in_pages(answer: Callable[[Iterable[int], int], Any]) -> None:
    """Only one page is in memory at a time, and the last few rows are not forgotten."""

    def pages_of(rows: Iterable[int], size: int) -> list[Any]:
        return list(islice(answer(rows, size), 9))

    source = iter(range(1000))
    lazy_pages = answer(source, 3)
    assert isinstance(lazy_pages, Iterable), "Hand back each page with yield."
    first = next(iter(lazy_pages), None)
    assert next(source, 1000) < 10, "Far more rows were read than one page needs. Yield as you go."
    assert isinstance(first, list), "Yield each page as a list: that is what dlt unpacks into rows."
    pages = pages_of(iter(range(7)), 3)
    is_reused = len(pages) > 1 and pages[0] is pages[1]
    assert not is_reused, "Every page is the same list. Start a new one after each yield."
    assert pages != [[0, 1, 2], [3, 4, 5]], "The last, shorter page is missing."
    assert pages == [[0, 1, 2], [3, 4, 5], [6]], f"Seven rows in threes gave {pages}."
    pages = pages_of([0, 1, 2, 3], 2)
    assert pages[:2] != [[0, 1], [0, 1]], "islice starts a list afresh. Call iter(rows) first."
    assert pages == [[0, 1], [2, 3]], f"Four rows in twos gave {pages}."


def load_and_count(answer: Job) -> None:
    """The rows are read once, a few at a time, and counted on their way to the table."""
    trial = trial_pipeline()

    def loaded() -> list[int]:
        has_table = trial.schema_names and "loans" in trial.dataset().tables
        rows = trial.dataset().table("loans").select("id").fetchall() if has_table else []
        return sorted(row[0] for row in rows)

    number = answer(trial, iter([{"id": 1}, {"id": 2}, {"id": 3}]))
    assert loaded(), "Nothing reached loans. Lazy rows can be read only once: let dlt read them."
    assert number == 3, f"The job was given 3 rows, but it returned {number!r}."
    number = answer(trial, [{"id": 3}, {"id": 4}])
    assert (ids := loaded()) == [1, 2, 3, 4], f"Two runs left the ids {ids}. Keep the merge on id."
    assert number == 2, f"Given 2 rows, a second run returned {number!r}. Count only that run's."
    assert not _keeps_rows(answer), "Right, but every row is kept in memory. Let dlt count them."


def _keeps_rows(job: Job) -> bool:
    """Whether an early row is still in memory many rows later."""

    class Row(dict[str, int]):
        """A plain dict cannot be watched."""

    class SeenEnough(Exception):
        pass

    is_kept = False

    def rows() -> Iterator[Row]:
        nonlocal is_kept
        for number in range(MORE_ROWS_THAN_DLT_HOLDS):
            row = Row(id=number)
            if number == 100:
                early_row = weakref.ref(row)
            yield row
        is_kept = early_row() is not None
        raise SeenEnough

    with suppress(SeenEnough, PipelineStepFailed):
        job(trial_pipeline(), rows())
    return is_kept


def shop(answer: Callable[[DltResource], DltSource]) -> None:
    """The filter and the map clean the orders before either table sees them."""
    baskets = [(1, "paid", "tea,jam"), (2, "cancelled", "bun"), (3, "new", "tea")]

    @dlt.resource(primary_key="id", write_disposition="merge")
    def orders() -> Iterator[list[dict[str, object]]]:
        yield [{"id": n, "status": s, "card": "4000 0000", "basket": b} for n, s, b in baskets]

    trial = trial_pipeline()
    trial.run(answer(orders))
    data = trial.dataset()
    assert {"orders", "items"} <= set(data.tables), "Return both resources, orders and items."
    kept: Any = data.table("orders").df()
    items: Any = data.table("items").df()
    assert sorted(kept["id"]) == [1, 3], "Filter out the cancelled orders, and only those."
    has_card = "card" in kept or "card" in items
    assert not has_card, "A card column reached the database. Remove the field with a map."
    assert {"order_id", "name"} <= set(items), "An item has an order_id and a name."
    hints = data.schema.tables["items"]
    assert hints["write_disposition"] == "merge", "Load items with merge, as orders is."
    key = {name for name, column in hints["columns"].items() if column.get("primary_key")}
    assert key == {"order_id", "name"}, "An item's primary key is its order_id and its name."
    got = sorted(zip(items["order_id"], items["name"], strict=True))
    assert (2, "bun") not in got, "A cancelled order has items. Feed them from the filtered orders."
    assert got == [(1, "jam"), (1, "tea"), (3, "tea")], f"Expected a row for each thing, not {got}."
