from time import time

import pytest
import requests

from helpers.errors import CourseError
from helpers.services import Sandbox
from practice_api import shop_auth

GUARDED = ["orders", "v2/orders", "products", "reviews/1", "customers", "refunds"]


@pytest.fixture
def account(sandbox):
    return sandbox.call("POST", "/shop/signup")


@pytest.fixture
def neighbour(api_url):
    return Sandbox(api_url + Sandbox(api_url).call("POST", "/practice")["path"])


@pytest.fixture
def get(sandbox, account):
    def get(path, token=account["token"], **params):
        url = path if "://" in path else f"{sandbox.url}/shop/{path}"
        return requests.get(url, params, headers={"Authorization": f"Bearer {token}"}, timeout=30)

    return get


def ids(reply):
    return [row["id"] for row in reply.json()["data"]]


def trade(sandbox, account, **changes):
    form = {"grant_type": "client_credentials", **account, **changes}
    return requests.post(f"{sandbox.url}/shop/oauth/token", form, timeout=30)


def test_offset_pages_are_capped_silently(get):
    reply = get("orders", limit=100, offset=10)
    assert ids(reply) == list(range(240, 190, -1))
    assert reply.json()["total"] == 250
    assert ids(get("orders", offset=250)) == []


def test_the_cursor_is_the_last_id_and_ends_as_null(get):
    assert get("v2/orders", limit=100).json()["next_cursor"] == 201
    last = get("v2/orders", cursor=51)
    assert ids(last) == list(range(50, 0, -1))
    assert last.json()["next_cursor"] is None


def test_pages_count_from_one(get):
    pages = [ids(get("products", page=page)) for page in range(5)]
    assert pages == [[], [1, 2, 3, 4, 5], [6, 7, 8, 9, 10], [11, 12], []]
    assert get("products").json()["total_pages"] == 3


def test_reviews_belong_to_a_product(get):
    assert sum(get(f"reviews/{product}").json()["total"] for product in range(1, 13)) == 50
    assert ids(get("reviews/4", page=3)) == [410]
    assert get("reviews/3").json() == {"total": 0, "total_pages": 0, "data": []}
    assert get("reviews/13").status_code == 404


def test_links_lead_through_every_customer(get):
    replies = [get("customers")]
    while "next" in replies[-1].links:
        replies.append(get(replies[-1].links["next"]["url"]))
    assert [n for reply in replies for n in ids(reply)] == list(range(1, 19))


def test_refunds_resume_after_a_bookmark(get):
    assert get("refunds").json()["meta"] == {"resume": 5}
    last = get("refunds", after=20).json()
    assert [refund["id"] for refund in last["result"]["refunds"]] == [21, 22, 23]
    assert last["meta"] == {"resume": None}


def test_churn_starts_after_the_first_page_and_can_be_undone(sandbox, get):
    sandbox.call("PUT", "/shop/churn", {"delete": [249], "insert": 2})
    assert ids(get("orders", limit=4)) == [250, 249, 248, 247]
    assert ids(get("orders", limit=4)) == ids(get("v2/orders", limit=4)) == [252, 251, 250, 248]
    sandbox.call("PUT", "/shop/churn", {})
    assert [get("orders").json()["total"] for _ in range(2)] == [250, 250]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("churn", {"insert": 21}),
        ("churn", {"delete": list(range(1, 22))}),
        ("churn", {"delete": [251]}),
        ("churn", {"remove": [1]}),
        ("release", {"number": 3}),
    ],
)
def test_a_change_past_the_limits_is_refused(sandbox, path, body):
    with pytest.raises(CourseError, match="422"):
        sandbox.call("PUT", f"/shop/{path}", body)


@pytest.mark.parametrize(
    "path", ["orders?limit=0", "orders?offset=-1", "v2/orders?cursor=x", "products?page=-1"]
)
def test_bad_paging_is_refused(get, path):
    assert get(path).status_code == 422


@pytest.mark.parametrize("path", GUARDED)
def test_a_token_is_needed(sandbox, get, path):
    assert get(path).ok
    assert requests.get(f"{sandbox.url}/shop/{path}", timeout=30).status_code == 401
    refusal = get(path, token="mistypé")
    assert refusal.status_code == 401 and "mistyp" not in refusal.text


def test_an_access_token_works_until_it_expires(sandbox, account, get, monkeypatch):
    grant = trade(sandbox, account).json()
    assert (grant["token_type"], grant["expires_in"]) == ("Bearer", 3600)
    assert get("orders", token=grant["access_token"]).ok
    assert get("orders", token=grant["access_token"] + "0").status_code == 401
    monkeypatch.setattr(shop_auth, "time", lambda: time() + 3601)
    assert get("orders", token=grant["access_token"]).status_code == 401
    assert get("orders", token=trade(sandbox, account).json()["access_token"]).ok


@pytest.mark.parametrize(
    ("change", "status", "error"),
    [
        ({"client_secret": "wrong"}, 401, "invalid_client"),
        ({"client_id": "wrong"}, 401, "invalid_client"),
        ({"grant_type": "password"}, 400, "unsupported_grant_type"),
    ],
)
def test_a_bad_grant_is_refused(sandbox, account, change, status, error):
    reply = trade(sandbox, account, **change)
    assert (reply.status_code, reply.json()) == (status, {"error": error})


def test_release_2_adds_a_type_a_column_and_a_list(sandbox):
    before = sandbox.call("GET", "/shop/payments")["data"]
    sandbox.call("PUT", "/shop/release", {"number": 2})
    after = sandbox.call("GET", "/shop/payments")["data"]
    assert after[:2] == before
    assert {type(row["amount"]) for row in before} == {int}
    assert {type(row["amount"]) for row in after} == {int, float}
    assert {name for row in after for name in row} == {"id", "amount", "coupon", "refunds"}


def test_release_2_damages_nine_sales(sandbox):
    before = sandbox.call("GET", "/shop/sales")
    sandbox.call("PUT", "/shop/release", {"number": 2})
    after = sandbox.call("GET", "/shop/sales")
    assert before["total"] == after["total"] == 200
    assert sum(a != b for a, b in zip(before["data"], after["data"], strict=True)) == 9


def test_sandboxes_share_nothing(sandbox, account, neighbour, get):
    theirs = neighbour.call("POST", "/shop/signup")
    neighbour.call("PUT", "/shop/churn", {"insert": 1})
    neighbour.call("PUT", "/shop/release", {"number": 2})
    assert sandbox.call("POST", "/shop/signup") == account
    assert get("orders", token=theirs["token"]).status_code == 401
    assert get("orders", token=trade(neighbour, theirs).json()["access_token"]).status_code == 401
    assert [get("orders").json()["total"] for _ in range(2)] == [250, 250]
    assert sandbox.call("GET", "/shop/payments")["total"] == 2


def sign_in(sandbox, token):
    headers = {"Authorization": f"Bearer {token}"}
    return requests.post(f"{sandbox.url}/shop/sessions", headers=headers, timeout=30)


def test_each_session_is_good_for_three_requests(sandbox, account, get):
    sessions = [sign_in(sandbox, account["token"]).json()["session"] for _ in range(2)]
    for session in sessions:
        assert [get("orders", session).status_code for _ in range(5)] == [200, 200, 200, 401, 401]


def test_only_the_lasting_token_opens_a_session(sandbox, account):
    session = sign_in(sandbox, account["token"]).json()["session"]
    assert [sign_in(sandbox, token).status_code for token in ("wrong", session)] == [401, 401]


def test_the_oldest_session_makes_room(sandbox, account, get, monkeypatch):
    monkeypatch.setattr(shop_auth, "MAX_SESSIONS", 2)
    sessions = [sign_in(sandbox, account["token"]).json()["session"] for _ in range(3)]
    assert [get("orders", session).status_code for session in sessions] == [401, 200, 200]
