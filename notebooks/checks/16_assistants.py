"""The checks of lesson 16. Each is named after the answer that it judges."""

from typing import Any

import dlt

from helpers import trial_pipeline


def audit(answer: Any) -> None:
    """Counting distinct ids stops a repeat from hiding a missing record."""
    assert tuple(answer([7, 8, 9], 3)) == (0, 0), "Ids 7, 8 and 9 of a total of 3 are complete."
    missing, repeats = answer([7, 7, 7, 8, 9], 5)
    assert missing == 2, "7, 7, 7, 8, 9 are five rows, but how many of the five records?"
    assert repeats == 2, "In 7, 7, 7, 8, 9, two rows repeat an earlier one. Count rows, not ids."
    assert tuple(answer([], 4)) == (4, 0), "An empty table misses every record, and repeats none."
    assert tuple(answer([1, 2, 1], 2)) == (0, 1), "Ids 1, 2, 1 of 2: none missing, one repeat."


def reviewed(answer: Any) -> None:
    """count(*) counts the row that a left join keeps; counting a column skips its nulls."""
    trial, teas = trial_pipeline(), [{"id": n, "name": name} for n, name in enumerate("ABCA")]
    sold = [{"id": n, "product_id": n // 2, "customer_id": 1} for n in range(3)]
    trial.run([dlt.resource(teas, name="products"), dlt.resource(sold, name="orders")])
    got = trial.dataset().query(answer).df()
    assert {"name", "orders"} <= set(got), "Name the columns name and orders."
    counts = sorted(zip(got["name"], got["orders"].fillna(-1), strict=True))
    assert "C" in dict(counts), "A product that never sold is missing. Keep the LEFT JOIN."
    assert dict(counts)["C"] == 0, "A product that never sold must get 0. What is being counted?"
    expected = [("A", 0), ("A", 2), ("B", 1), ("C", 0)]
    assert counts == expected, "Give one row a product, even if two share a name."


def reviews(answer: Any) -> None:
    """Every page is read, and a short or repeated page ends in an error instead of a load."""
    from helpers.errors import causes

    def load(total, *pages):
        def fake_get(path, page=1):
            ids = pages[page - 1] if 1 <= page <= len(pages) else []
            return {"total": total, "total_pages": len(pages), "data": [{"id": n} for n in ids]}

        try:
            return sorted({review["id"] for review in answer(1, fake_get)})
        except Exception as error:
            if not isinstance(causes(error)[-1], ValueError):
                raise

    assert load(5, [1, 2], [3, 4], [5]) == [1, 2, 3, 4, 5], "Read pages 1 to total_pages, in full."
    assert load(0) == [], "A product without answer is not an error."
    assert load(5, [1, 2], [], [5]) is None, "A page came back empty, but there was no ValueError."
    assert load(4, [1, 2], [2, 3]) is None, "A repeat hid a missing review. Count distinct ids."
