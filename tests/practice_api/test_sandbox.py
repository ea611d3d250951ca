import json
import tracemalloc

import pytest
import requests

from helpers.errors import CourseError
from helpers.services import Sandbox
from practice_api import sandbox as sandbox_module
from practice_api.server import start_in_background

BOOKS = "/search.json?limit=1"
FORECAST = "/v1/forecast?latitude=1&longitude=1&hourly=temperature_2m"


def statuses(url, count):
    return [requests.get(url).status_code for _ in range(count)]


def test_a_fault_strikes_its_path_for_its_turns(sandbox):
    sandbox.set_faults({"path": "/search.json", "after": 1, "times": 2, "status": 502})
    assert statuses(sandbox.url + FORECAST, 2) == [200, 200]
    assert statuses(sandbox.url + BOOKS, 4) == [200, 502, 502, 200]
    log = sandbox.take_requests()
    assert [entry["status"] for entry in log] == [200, 200, 200, 502, 502, 200]
    assert log[-1]["params"] == {"limit": "1"} and sandbox.take_requests() == []


def test_faults_look_like_each_services_own(sandbox):
    sandbox.set_faults({"status": 429, "times": None})
    books, weather = requests.get(sandbox.url + BOOKS), requests.get(sandbox.url + FORECAST)
    assert books.json()["status"] == 429 and "developers/dumps" in books.json()["message"]
    assert weather.json()["reason"].startswith("Minutely API request limit exceeded")
    assert "retry-after" not in books.headers and "retry-after" not in weather.headers

    sandbox.set_faults({"status": 503, "times": None, "retry_after": 2})
    books, weather = requests.get(sandbox.url + BOOKS), requests.get(sandbox.url + FORECAST)
    assert books.headers["content-type"].startswith("text/html")
    assert weather.json() == {"error": True, "reason": "The service is overloaded"}
    assert books.headers["retry-after"] == "2"


def test_a_failure_while_streaming_is_a_200_that_is_not_json(sandbox):
    sandbox.set_faults({"cut_off": True})
    reply = requests.get(sandbox.url + FORECAST)
    assert reply.status_code == 200
    with pytest.raises(requests.JSONDecodeError):
        reply.json()


def test_a_delay_can_time_a_client_out(sandbox):
    sandbox.set_faults({"delay": 5})
    with pytest.raises(requests.Timeout):
        requests.get(sandbox.url + BOOKS, timeout=0.2)


def test_a_rate_limit_lets_the_first_through(sandbox):
    sandbox.set_faults({"above_per_second": 1, "status": 429, "times": None})
    first, *others = statuses(sandbox.url + BOOKS, 10)
    assert first == 200 and 429 in others


def test_controls_exist_only_inside_a_sandbox(api_url):
    assert requests.put(f"{api_url}/faults", json=[]).status_code == 404
    assert "No such sandbox" in requests.get(f"{api_url}/practice/gone{BOOKS}").text


@pytest.mark.parametrize(
    "faults", [[{"delay": 31}], [{"status": 99}], [{"stauts": 500}], [{"status": 500}] * 101]
)
def test_bad_faults_are_refused(sandbox, faults):
    with pytest.raises(CourseError, match="422"):
        sandbox.set_faults(*faults)


def test_oversized_requests_are_refused(sandbox):
    assert requests.get(sandbox.url + BOOKS, {"q": "x" * 4001}).status_code == 414
    assert requests.put(f"{sandbox.url}/faults", data=b" " * 2_000_001).status_code == 413
    assert requests.put(f"{sandbox.url}/faults", data=iter([b"[]"])).status_code == 411


def test_faults_hold_little_memory(sandbox):
    def faults(lists):
        return json.dumps([{"status": 200, "body": [[]] * lists}], separators=(",", ":"))

    refusal = requests.put(f"{sandbox.url}/faults", data=faults(600_000))
    assert refusal.status_code == 413 and "at most 200,000 bytes" in refusal.text

    largest = faults(66_000)
    tracemalloc.start()
    assert requests.put(f"{sandbox.url}/faults", data=largest).ok
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 2_000_000  # as Python's lists, they take over 4 MB
    assert requests.get(sandbox.url + BOOKS).json() == [[]] * 66_000


@pytest.mark.parametrize("text", ["[{", '[{"body": NaN}]', "{}", ""])
def test_faults_that_are_not_a_json_list_are_refused(sandbox, text):
    assert requests.put(f"{sandbox.url}/faults", data=text).status_code == 422


def test_a_full_server_frees_only_idle_sandboxes(monkeypatch):
    monkeypatch.setattr(sandbox_module, "MAX_SANDBOXES", 1)
    lobby = Sandbox(start_in_background())
    first = lobby.call("POST", "/practice")["path"]
    with pytest.raises(CourseError, match="limit of 1 sandboxes"):
        lobby.call("POST", "/practice")
    assert statuses(lobby.url + first + BOOKS, 1) == [200]
    monkeypatch.setattr(sandbox_module, "IDLE_SECONDS", -1)
    assert lobby.call("POST", "/practice")["path"] != first
