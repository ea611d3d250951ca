from datetime import UTC, datetime, timedelta

import pytest
import requests

AUTH = {"Authorization": "Bearer practice-billing-token"}


def get(url, headers=AUTH, **params):
    return requests.get(f"{url}/billing/invoices", params, headers=headers)


def read_all(url, limit, between_pages=lambda: None):
    rows, position = [], {}
    while True:
        page = get(url, limit=limit, **position).json()
        rows += page["data"]
        if not page["has_more"]:
            return rows
        position = {"since": rows[-1]["updated_at"], "after_id": rows[-1]["id"]}
        between_pages()


def test_pages_are_capped_and_end_near_the_real_clock(api_url):
    assert len(get(api_url, limit=5000).json()["data"]) == 1000
    rows = read_all(api_url, 1000)
    assert [row["id"] for row in rows] == list(range(1, 2501))
    assert rows[999]["updated_at"] == rows[1000]["updated_at"]  # a tie across two pages
    age = datetime.now(UTC) - datetime.fromisoformat(rows[-1]["updated_at"])
    assert timedelta(0) <= age < timedelta(hours=2)
    for row in rows:
        assert row["total"] == pytest.approx(sum(x["price"] * x["quantity"] for x in row["lines"]))


def test_changes_while_paging_hide_no_invoice(sandbox):
    sandbox.call("PUT", "/billing/account", {"invoices": 60})
    changes = {"add": 1, "edit": 2, "delete": 1}
    seen = read_all(sandbox.url, 10, lambda: sandbox.call("POST", "/billing/changes", changes))
    final = read_all(sandbox.url, 1000)
    assert {row["id"]: row for row in seen} == {row["id"]: row for row in final}
    assert len(seen) > len(final) > 60


def test_a_night_of_changes_to_a_large_account(sandbox):
    sandbox.call("PUT", "/billing/account", {"invoices": 500_000})
    evening = datetime.now(UTC).isoformat()
    ids = sandbox.call("POST", "/billing/changes", {"add": 150, "edit": 800, "delete": 50})
    page = get(sandbox.url, since=evening, limit=1000).json()
    assert [row["id"] for row in page["data"]] == sorted(sum(ids.values(), []))
    assert len(page["data"]) == 1000 and not page["has_more"]
    tombstones = [row for row in page["data"] if set(row) == {"id", "updated_at", "deleted"}]
    assert [row["id"] for row in tombstones if row["deleted"]] == ids["deleted"]
    assert get(sandbox.url, since=evening, before=evening).json()["data"] == []


def test_each_sandbox_has_its_own_token_and_size(api_url, sandbox):
    sandbox.call("PUT", "/billing/account", {"invoices": 0, "token": "a-token-of-my-own"})
    own = {"Authorization": "Bearer a-token-of-my-own"}
    assert get(sandbox.url, own).json() == {"data": [], "has_more": False}
    assert get(sandbox.url).status_code == get(api_url, own).status_code == 401
    assert requests.put(f"{api_url}/billing/account", json={}).status_code == 404


@pytest.mark.parametrize(
    "method, path, body",
    [
        ("PUT", "account", {"invoices": 1_000_001}),
        ("POST", "changes", {"delete": 2501}),
        ("POST", "changes", {"add": 20_001}),
        ("GET", "invoices?since=2025-01-01T00:00", None),
        ("GET", "invoices?limit=0", None),
    ],
)
def test_bad_requests_are_refused(sandbox, method, path, body):
    reply = requests.request(method, f"{sandbox.url}/billing/{path}", json=body, headers=AUTH)
    assert reply.status_code == 422


def test_the_webhook_puts_one_message_in_the_inbox(sandbox):
    for _ in range(2):
        sandbox.call("POST", "/webhook", {"text": "It failed", "idempotency_key": "tonight"})
    assert [message["text"] for message in sandbox.call("GET", "/inbox")] == ["It failed"]
