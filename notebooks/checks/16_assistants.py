"""The checks of lesson 16. Each is named after the answer that it judges."""

from collections.abc import Callable, Iterable
from typing import Any

import dlt

from helpers import trial_pipeline
from helpers.errors import causes
from sql_answers import result_of


def audit_orders(answer: Callable[[dlt.Pipeline, int], object]) -> None:
    """Counting distinct ids stops a repeat from hiding a missing order."""
    trial = trial_pipeline("shop_data")

    def audited(more_ids: list[int], total: int) -> tuple[object, ...]:
        trial.run([{"id": n, "product_id": 1} for n in more_ids], table_name="orders")
        got = answer(trial, total)
        assert isinstance(got, tuple | list) and len(got) == 2, "Return two numbers."
        return tuple(got)

    assert audited([7, 8, 9], 3) == (0, 0), "Ids 7, 8 and 9 of a total of 3 are complete."
    missing, repeats = audited([7, 7], 6)
    assert (missing, repeats) != (2, 3), "Return the missing first, and then the repeats."
    assert missing == 3, "Ids 7, 8, 9, 7, 7 are five rows, but how many of six orders are missing?"
    assert repeats == 2, "In 7, 8, 9, 7, 7, two rows repeat an earlier one. Count those rows."


def reviewed(answer: object) -> None:
    """count(*) counts the row that a left join keeps; counting a column skips its nulls."""
    trial = trial_pipeline("shop_data")
    teas = [{"id": n, "name": name} for n, name in enumerate("ABCA")]
    sold = [{"id": n, "product_id": n // 2, "customer_id": 1} for n in range(3)]
    trial.run([dlt.resource(teas, name="products"), dlt.resource(sold, name="orders")])
    got = result_of(answer, trial)
    assert {"name", "orders"} <= set(got), "Name the columns name and orders."
    counts = sorted(zip(got["name"], got["orders"].fillna(-1), strict=True))
    assert "C" in dict(counts), "A product that never sold is missing. Keep the LEFT JOIN."
    assert dict(counts)["C"] == 0, "A product that never sold must get 0. What is being counted?"
    assert len(counts) == len(teas), "Give one row a product, even if two share a name."
    assert counts == [("A", 0), ("A", 2), ("B", 1), ("C", 0)], "Count each of a product's orders."


def reviews(answer: Callable[..., Iterable[Any]]) -> None:
    """Every page is read, and a short or repeated page ends in an error instead of a load."""

    def load(total: int, *pages: list[int]) -> list[int] | None:
        """The distinct ids that the answer yields, or None if it raises a ValueError."""

        def get(path: str, page: int = 1) -> dict[str, object]:
            assert path == "reviews/7", f"For product 7, ask for reviews/7, not {path}."
            ids = pages[page - 1] if 1 <= page <= len(pages) else []
            return {"total": total, "total_pages": len(pages), "data": [{"id": n} for n in ids]}

        try:
            return sorted({review["id"] for review in answer(7, get)})
        except Exception as error:
            if isinstance(cause := causes(error)[-1], ValueError):
                return None
            raise cause from None

    assert load(5, [1, 2], [3, 4], [5]) == [1, 2, 3, 4, 5], "Read pages 1 to total_pages, in full."
    assert load(0) == [], "A product without reviews is not an error."
    assert load(5, [1, 2], [], [5]) is None, "A page came back empty, but there was no ValueError."
    assert load(5, [1, 2], [3], [5]) is None, "A page came back short. Compare with the total."
    assert load(4, [1, 2], [2, 3]) is None, "A repeat hid a missing review. Count distinct ids."
