"""The invoices arrive whole and right. Rewrite these, and fake_api.py, for a new source."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

import pytest

from conftest import Query
from fake_api import FakeApi
from pipeline import main

IDS = "SELECT id FROM invoices ORDER BY id"


def test_every_page_loads_and_twice_is_the_same_as_once(api: FakeApi, query: Query) -> None:
    for id in range(1, 6):
        api.put(id, updated_at="2025-03-01T12:00+01:00", lines=[{"price": 1}])
    assert main([]) == main([]) == 0
    assert query(IDS) == [(1,), (2,), (3,), (4,), (5,)]
    assert query("SELECT count(*) FROM invoices__lines") == [(5,)]


def test_edits_and_deletes_reach_the_nested_table(api: FakeApi, query: Query) -> None:
    api.put(1, total=10, customer={"postcode": 10115}, lines=[{"price": 4}, {"price": 6}])
    api.put(2, total=7, lines=[{"price": 7}])
    assert main([]) == 0
    api.put(1, total=9.99, customer={"postcode": "01067"}, lines=[{"price": 9.99}])
    api.put(2, deleted=True)
    assert main([]) == 0
    price = Decimal("9.99")
    assert query("SELECT id, total, customer__postcode FROM invoices") == [(1, price, "01067")]
    assert query("SELECT price FROM invoices__lines") == [(price,)]


def test_a_late_row_loads_even_after_a_stamp_in_the_future(api: FakeApi, query: Query) -> None:
    api.put(1, updated_at="2152-01-01T00:00Z")
    assert main([]) == 0
    api.put(2, hours_ago=0.5)
    assert main([]) == 0
    assert query(IDS) == [(1,), (2,)]


def test_a_backfill_loads_its_range_and_leaves_the_cursor(api: FakeApi, query: Query) -> None:
    for id, hours_ago in enumerate([72, 48, 24], start=1):
        api.put(id, hours_ago)
    start, end = (datetime.now(UTC) - timedelta(hours=hours) for hours in (60, 36))
    assert main(["--start", start.isoformat(), "--end", end.isoformat()]) == 0
    assert query(IDS) == [(2,)]
    assert main([]) == 0
    assert query(IDS) == [(1,), (2,), (3,)]


@pytest.mark.parametrize("reply", [{"error": "Try later"}, {"data": [], "has_more": True}])
def test_a_bad_reply_with_status_200_fails_the_run(api: FakeApi, reply: Any) -> None:
    api.replies.append(reply)
    assert main([]) == 1
