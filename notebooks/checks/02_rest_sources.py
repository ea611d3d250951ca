"""The checks of lesson 02. Each is named after the answer that it judges."""

from datetime import datetime
from typing import Any

from dlt.sources.helpers import requests
from dlt.sources.rest_api import rest_api_source

from helpers import trial_pipeline


def hourly_rows(answer: Any) -> None:
    """These times were instants already, so the offset had to be left alone."""
    hourly = {"wind": [4.5, None], "time": [0, 3600], "cloud": [0, 80]}
    rows = list(answer({"utc_offset_seconds": -18000, "hourly": hourly}))
    assert len(rows) == 2, "Yield one row for each hour, even if it has a missing value."
    assert all(isinstance(row.get("time_utc"), datetime) for row in rows), "time_utc is a datetime."
    assert rows[0]["time_utc"].tzinfo, "The time has no zone. Pass UTC to fromtimestamp."
    seconds = [row["time_utc"].timestamp() for row in rows]
    assert seconds == [0, 3600], "The instants moved. These times are in UTC: apply no offset."
    values = [(row.get("wind", "absent"), row.get("cloud")) for row in rows]
    assert values == [(4.5, 0), (None, 80)], "Copy every variable of hourly, whatever its name."


def objects(answer: Any) -> None:
    """The description alone was enough to fetch all 45 answer, each once."""
    from json import dumps
    from urllib.parse import parse_qsl, urlsplit

    class Museum(requests.Session):
        def send(self, request, **options):
            asked = dict(parse_qsl(urlsplit(request.url).query))
            assert urlsplit(request.url).path == "/objects", "The path is answer."
            assert {"skip", "take"} <= set(asked), "The paginator must send skip and take."
            numbers = range(45)[int(asked["skip"]) :][: min(int(asked["take"]), 20)]
            page = {"meta": {"count": 45}, "result": {"items": [{"number": n} for n in numbers]}}
            response = requests.Response()
            response.status_code, response._content = 200, dumps(page).encode()
            return response

    client = {"base_url": "http://127.0.0.1", "session": Museum(raise_for_status=False)}
    (resource,) = rest_api_source({"client": client, "resources": [answer]}).resources.values()
    numbers = [row.get("number") for row in resource.add_limit(100)]
    assert numbers and None not in numbers, "No answer arrived. Where does data_selector point?"
    assert numbers == list(range(45)), f"Got {len(numbers)} of 45. How many can a page hold?"
    table = resource.compute_table_schema()
    key = [name for name, column in table["columns"].items() if column.get("primary_key")]
    assert table["name"] == "objects", "Name the resource answer."
    assert (table["write_disposition"], key) == ("merge", ["number"]), "Merge on the key number."


def load_readings(answer: Any) -> None:
    """Each label is moved by its own offset, and the city is part of the key."""
    trial = trial_pipeline()
    lima = {"city": "Lima", "label": "1970-01-01T07:00", "offset_seconds": -18000, "celsius": 2.5}
    pune = {"city": "Pune", "label": "1970-01-01T17:30", "offset_seconds": 19800, "celsius": 3.5}
    answer(trial, [lima, {**lima, "label": "1970-01-01T08:00"}, pune])
    answer(trial, [{**pune, "celsius": 4.5}])
    sql = "SELECT city, epoch(time_utc) / 3600, celsius FROM readings ORDER BY 1, 2"
    rows = trial.dataset().query(sql).fetchall()
    assert len(rows) >= 3, "A reading vanished. Two cities can share an instant: widen the key."
    assert len(rows) == 3, "A revised reading was added beside the old one. Merge on city and time."
    assert [row[1] for row in rows] == [12, 13, 12], "The times are not UTC. Use each offset."
    assert rows[2][2] == 4.5, "The later reading should replace the earlier one."
