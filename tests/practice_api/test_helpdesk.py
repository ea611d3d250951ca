"""The helpdesk that `dlt-course serve` offers, as its brief describes it."""

import pytest
import requests

TOKEN = "practice-helpdesk-token"


@pytest.fixture
def get(api_url):
    session = requests.post(f"{api_url}/helpdesk/sessions", params={"token": TOKEN}).json()
    headers = {"Authorization": f"Bearer {session['session']}"}
    return lambda path, **params: requests.get(
        f"{api_url}/helpdesk/{path}", params, headers=headers
    )


def test_the_sample_shows_each_shape_of_ticket(get):
    first = get("tickets", limit=100).json()
    assert first["total"] == 120 and len(first["tickets"]) < 100
    deleted, abroad, widened = get("tickets", offset=117).json()["tickets"]
    assert set(deleted) == {"id", "updated_at", "deleted"}
    assert get(f"tickets/{deleted['id']}/comments").json()["error"] == "no_such_ticket"
    assert (widened["hours"], widened["order_ref"]) == (1.25, "00417")
    assert abroad["updated_at"].endswith("+09:00")
    assert get("tickets", updated_since=abroad["updated_at"]).json()["tickets"] == [abroad, widened]


def test_bad_requests_are_refused(api_url, get):
    assert requests.post(f"{api_url}/helpdesk/sessions", params={"token": "é"}).status_code == 401
    unsigned = requests.get(f"{api_url}/helpdesk/tickets", headers={"Authorization": TOKEN})
    assert (unsigned.status_code, unsigned.json()["error"]) == (401, "no_session")
    for params in ({"updated_since": "2026-01-01T00:00"}, {"offset": -1}, {"limit": 0}):
        assert get("tickets", **params).status_code == 422
