"""The checks of lesson 02. Each is named after the answer that it judges."""

import json
from collections.abc import Callable, Iterable
from datetime import datetime
from io import BytesIO
from secrets import token_hex
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import dlt
import requests
from dlt.sources.rest_api import rest_api_source

from helpers import trial_pipeline

OBJECTS, PAGE_SIZE = 45, 20


def hourly_rows(answer: Callable[[dict[str, Any]], Any]) -> None:
    """These times were instants already, so the offset had to be left alone."""
    variables: dict[str, list[float | None]] = {
        "rain": [0.2, None],
        "snowfall": [0, 1.5],
        f"sensor_{token_hex(2)}": [7, 8],
    }
    hourly = {"rain": variables["rain"], "time": [0, 3600], **variables}
    result = answer({"utc_offset_seconds": -18000, "hourly": hourly})
    is_lazy = isinstance(result, Iterable) and not isinstance(result, list | dict)
    assert is_lazy, "Write a generator: hand back each row with yield."
    rows = list(result)
    is_dict_per_hour = len(rows) == 2 and all(isinstance(row, dict) for row in rows)
    assert is_dict_per_hour, "Yield one dict for each hour, even if it has a missing value."
    assert rows[0] is not rows[1], "Every row is the same dict. Make a new one for each hour."
    times = [row.get("time_utc") for row in rows]
    assert all(isinstance(time, datetime) for time in times), "Give a datetime as time_utc."
    assert all(time.tzinfo for time in times), "The time has no zone. Pass UTC to fromtimestamp."
    seconds = [time.timestamp() for time in times]
    assert seconds == [0, 3600], "The instants moved. These times are in UTC: apply no offset."
    for name, values in variables.items():
        assert name in rows[0].keys() | rows[1].keys(), (
            f"The variable {name} is missing. Take the names from the reply itself."
        )
        got = [row.get(name) for row in rows]
        assert got == values, f"The reply's {name} is {values}, but the rows have {got}."


class _Museum(requests.Session):
    """Answers as the museum's API would, without a network."""

    def __init__(self) -> None:
        super().__init__()
        self.paths: set[str] = set()
        self.parameters: set[str] = set()

    def send(self, request: requests.PreparedRequest, **_: Any) -> requests.Response:
        url = urlsplit(str(request.url))
        asked = dict(parse_qsl(url.query))
        self.paths.add(url.path.strip("/"))
        self.parameters.update(asked)
        size = min(int(asked.get("take", PAGE_SIZE)), PAGE_SIZE)
        numbers = range(OBJECTS)[int(asked.get("skip", 0)) :][:size]
        items = [{"number": number, "name": "Vase"} for number in numbers]
        page = {"meta": {"count": OBJECTS}, "result": {"items": items}}
        response = requests.Response()
        response.request, response.url = request, str(request.url)
        response.status_code, response.raw = 200, BytesIO(json.dumps(page).encode())
        return response


def objects(answer: Any) -> None:
    """The description alone was enough to fetch all 45 objects."""
    assert isinstance(answer, dict), "Give one entry of resources, as a dict."
    museum = _Museum()
    client = {"base_url": "http://127.0.0.1", "session": museum}
    config: Any = {"client": client, "resources": [answer]}
    (resource,) = rest_api_source(config).resources.values()
    numbers = [row.get("number") for row in resource.add_limit(2 * OBJECTS)]
    assert museum.paths == {"objects"}, "The endpoint's path is objects."
    assert {"skip", "take"} <= museum.parameters, "The paginator must send skip and take."
    assert numbers and None not in numbers, "No objects arrived. Where does data_selector point?"
    assert len(set(numbers)) == OBJECTS, (
        f"Got {len(set(numbers))} of {OBJECTS}. The paginator must start at 0, "
        "and step by no more than a page can hold."
    )
    table = resource.compute_table_schema()
    key = [name for name, column in table["columns"].items() if column.get("primary_key")]
    assert table["name"] == "objects", "Name the resource objects: its table takes that name."
    assert key == ["number"], "An object's primary key is its number."
    assert table["write_disposition"] == "merge", "Set the write disposition to merge."


def load_readings(answer: Callable[[dlt.Pipeline, list[dict[str, Any]]], object]) -> None:
    """Each label is moved by its own offset, and the key is the city with the instant."""
    trial = trial_pipeline()

    def after_loading(*readings: tuple[str, str, float, float]) -> list[tuple[Any, ...]]:
        sent = [
            {
                "city": city,
                "label": f"1970-01-01T{at}",
                "offset_seconds": int(hours * 3600),
                "celsius": celsius,
            }
            for city, at, hours, celsius in readings
        ]
        answer(trial, sent)
        sql = "SELECT city, epoch(time_utc) / 3600, celsius FROM readings ORDER BY 1, 2"
        return trial.dataset().query(sql).fetchall()

    rows = after_loading(
        ("Lima", "07:00", -5, 1.5),
        ("Oslo", "02:00", 2, 2.5),
        ("Oslo", "02:00", 1, 3.5),  # the clocks have gone back
        ("Pune", "17:30", 5.5, 4.5),  # the same instant as in Lima
    )
    right = [("Lima", 12, 1.5), ("Oslo", 0, 2.5), ("Oslo", 1, 3.5), ("Pune", 12, 4.5)]
    assert {row[:2] for row in rows} <= {row[:2] for row in right}, (
        "The times are not UTC. Convert each label by its own offset, which may not be whole hours."
    )
    assert len(rows) == 4, "A reading vanished. Only the city and the instant together are unique."
    assert rows == right, "Keep each reading's celsius as it came."
    rows = after_loading(("Pune", "17:30", 5.5, 9.5))
    assert len(rows) >= 4, "The second list wiped out earlier readings. Keep the merge."
    assert len(rows) == 4, "A revised reading was added beside the old one. Merge on city and time."
    assert rows[3][2] == 9.5, "The later reading should replace the earlier one."
