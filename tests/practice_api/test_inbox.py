import pytest
import requests

from helpers.services import Sandbox
from practice_api.inbox import MAX_BYTES, MAX_ROWS


def post(sandbox, rows):
    return requests.post(f"{sandbox.url}/inbox", json=rows, timeout=30)


def test_rows_without_a_key_are_stored_each_time_and_in_order(sandbox):
    rows = [{"name": "Zoë", "tags": [1, None]}, {"name": "Ada"}]
    for _ in range(2):
        assert post(sandbox, rows).json() == {"stored": 2, "ignored": 0}
    assert sandbox.call("GET", "/inbox") == rows * 2


def test_the_first_row_with_a_key_wins(sandbox):
    first, again, other = ({"idempotency_key": key, "n": n} for n, key in enumerate("aab"))
    assert post(sandbox, [first, again]).json() == {"stored": 1, "ignored": 1}
    assert post(sandbox, [again, other]).json() == {"stored": 1, "ignored": 1}
    assert sandbox.call("GET", "/inbox") == [first, other]


@pytest.mark.parametrize(("after_handling", "stored"), [(True, 1), (False, 0)])
def test_only_a_lost_reply_leaves_the_rows_stored(sandbox, after_handling, stored):
    sandbox.set_faults({"path": "/inbox", "status": 503, "after_handling": after_handling})
    assert post(sandbox, [{"n": 1}]).status_code == 503
    assert len(sandbox.call("GET", "/inbox")) == stored


def test_emptying_forgets_the_keys(sandbox):
    post(sandbox, [{"idempotency_key": "a"}])
    assert sandbox.call("DELETE", "/inbox") == {"deleted": 1}
    assert sandbox.call("GET", "/inbox") == []
    assert post(sandbox, [{"idempotency_key": "a"}]).json()["stored"] == 1


def test_each_sandbox_has_its_own_inbox(sandbox, api_url):
    other = Sandbox(api_url + Sandbox(api_url).call("POST", "/practice")["path"])
    post(sandbox, [{"idempotency_key": "a"}])
    assert other.call("GET", "/inbox") == []
    assert post(other, [{"idempotency_key": "a"}]).json()["stored"] == 1


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        ([{"idempotency_key": 7}], 422),
        ([{"idempotency_key": None}], 422),
        ([{"idempotency_key": ""}], 422),
        (["not an object"], 422),
        ([{}] * MAX_ROWS, 413),
        ([{"text": "x" * MAX_BYTES}], 413),
    ],
)
def test_a_refused_batch_leaves_neither_rows_nor_keys(sandbox, rest, status):
    good = {"idempotency_key": "a"}
    assert post(sandbox, [good, *rest]).status_code == status
    assert sandbox.call("GET", "/inbox") == []
    assert post(sandbox, [good]).json()["stored"] == 1


def test_nan_is_refused(sandbox):
    headers = {"Content-Type": "application/json"}
    reply = requests.post(f"{sandbox.url}/inbox", '[{"n": NaN}]', headers=headers, timeout=30)
    assert reply.status_code == 422 and "null" in reply.text


def test_a_full_inbox_still_accepts_a_retry(sandbox):
    rows = [{"idempotency_key": str(n)} for n in range(MAX_ROWS)]
    post(sandbox, rows)
    assert post(sandbox, rows[:3]).json() == {"stored": 0, "ignored": 3}
    assert post(sandbox, [{}]).status_code == 413
