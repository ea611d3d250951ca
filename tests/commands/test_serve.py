import socket
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from types import SimpleNamespace

import psutil
import requests

from dlt_course.commands.serve import greeting
from helpers.services import Sandbox
from support import DLT_COURSE, dlt_course, serving


def learner(url, number):
    """Pages through every book with a clock of its own; every fifth learner breaks the weather."""
    sandbox = Sandbox(url + Sandbox(url).call("POST", "/practice")["path"])
    today = date(2024, 1, 1) + timedelta(number)
    sandbox.set_clock(f"{today}T00:00Z")
    if number % 5 == 0:
        sandbox.set_faults({"path": "/v1", "status": 503, "times": None})

    keys = set()
    with requests.Session() as session:
        for offset in range(0, 2400, 300):
            params = {"q": "harry potter", "sort": "key", "limit": 300, "offset": offset}
            page = session.get(f"{sandbox.url}/search.json", params=params, timeout=60).json()
            keys.update(doc["key"] for doc in page["docs"])
        params = {"latitude": 0, "longitude": 0, "hourly": "temperature_2m"}
        weather = session.get(f"{sandbox.url}/v1/forecast", params=params, timeout=60)
    assert len(keys) == 2400 and len(sandbox.take_requests()) == 9
    if number % 5 == 0:
        assert weather.status_code == 503
    else:
        assert weather.json()["hourly"]["time"][0] == f"{today}T00:00"
    return number


def test_fifty_learners_page_at_once_without_affecting_each_other():
    with serving([DLT_COURSE, "serve", "--port", "0"]) as url, ThreadPoolExecutor(50) as room:
        assert list(room.map(learner, [url] * 50, range(50))) == list(range(50))


def test_a_port_in_use_gets_one_line(api_url):
    result = dlt_course("serve", "--port", api_url.rsplit(":", 1)[1])
    assert result.returncode == 1 and result.stderr.startswith("dlt-course: Cannot listen on")


def test_a_server_for_the_room_prints_the_addresses_that_others_can_use(monkeypatch):
    def interface(address, family=socket.AF_INET):
        return SimpleNamespace(address=address, family=family)

    addresses = {
        "loopback": [interface("127.0.0.1")],
        "wifi": [interface("192.0.2.7"), interface("fe80::1", socket.AF_INET6)],
        "cable": [interface("198.51.100.4")],
    }
    states = {name: SimpleNamespace(isup=name != "cable") for name in addresses}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: states)
    lines = greeting("0.0.0.0", 8000).splitlines()
    assert lines[1:-1] == ["Others reach it at:", "  http://192.0.2.7:8000 (wifi)"]
    assert "192.0.2.7" not in greeting("127.0.0.1", 8000)
    states["wifi"].isup = False
    assert "It is on no network." in greeting("0.0.0.0", 8000)
