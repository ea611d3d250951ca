"""A few days of the real flights in an inbox, and the real weather, for a trial to disturb."""

import csv
import gzip
import io
import json
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, time, timedelta
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from typing import Any
from zipfile import ZipFile

from fastapi import Request

from dlt_course.trials.model import Row, Rows
from practice_api import weather, weather_data
from practice_api.flights_data import real_data
from practice_api.sandbox import Clock, Sandbox

READINGS = ("temperature_2m", "precipitation", "wind_speed_10m")
TEXT = ("carrier", "tailnum", "origin", "dest")
NOT_FOUND = {"error": True, "reason": "The only path is /v1/archive"}
FLIGHTS_A_DAY, DAYS_OF_WEATHER, PROVISIONAL_HOURS = 150, 21, 72
# On each of these Saturdays, one carrier used a flight number at two airports.
SATURDAYS = [date(2013, 6, 8) + timedelta(weeks=week) for week in range(7)]


@cache
def _summer() -> list[str]:
    """The header, and the lines of June and July."""
    wanted = ("year,", "2013,6,", "2013,7,")
    with ZipFile(real_data("flights.csv.zip")) as archive, archive.open("flights.csv") as file:
        return [line for line in io.TextIOWrapper(file, "utf-8") if line.startswith(wanted)]


def _value(column: str, text: str) -> object:
    if text == "NA":
        return None
    if column == "time_hour":
        return datetime.fromisoformat(text)
    return text if column in TEXT else int(text)


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%SZ}"
    return "NA" if value is None else str(value)


def _some_flights(day: date, rng: random.Random) -> list[Row]:
    """A sample of the day, with some cancelled flights and all that share a number."""
    header, *lines = _summer()
    lines = [line for line in lines if line.startswith(f"2013,{day.month},{day.day},")]
    rows = [{c: _value(c, text) for c, text in r.items()} for r in csv.DictReader([header, *lines])]
    numbers = [(row["carrier"], row["flight"]) for row in rows]
    chosen = {n for n, number in enumerate(numbers) if numbers.count(number) > 1}
    chosen.update([n for n, row in enumerate(rows) if row["dep_time"] is None][:3])
    chosen.update(rng.sample(range(len(rows)), FLIGHTS_A_DAY))
    return [rows[n] for n in sorted(chosen)]


class Flights:
    def __init__(self, seed: int) -> None:
        self.seed, self.rng = seed, random.Random(seed)
        self.today = self.rng.choice(SATURDAYS)
        self.start = self.today - timedelta(DAYS_OF_WEATHER)
        self.files: dict[str, list[Row]] = {}  # the truth, whatever the inbox holds
        self.inbox = Path()
        self.env: dict[str, str] = {}
        self.troubled: str | None = None  # the airport whose readings the next run cannot get
        self.asked_from: list[str] = []  # the first day of each request
        self.earliest_asked = ""  # in the last run

    @property
    def clock(self) -> Clock:
        evening = datetime.combine(self.today, time(23, 30), UTC)
        return Clock(now=evening, provisional_hours=PROVISIONAL_HOURS)

    @contextmanager
    def attach(self, folder: Path, trial: str) -> Iterator[dict[str, str]]:
        self.rng.seed(f"{self.seed} {trial}")
        self.inbox = folder / "inbox"
        self.inbox.mkdir(exist_ok=True)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Archive, self)) as server:
            Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            self.env = {
                "FLIGHTS_INBOX": str(self.inbox),
                "WEATHER_URL": f"http://127.0.0.1:{server.server_port}",
                "WEATHER_START": str(self.start),
                "WEATHER_END": str(self.today),
            }
            try:
                yield self.env
            finally:
                server.shutdown()

    def next_day(self) -> None:
        self.today += timedelta(1)
        self.env["WEATHER_END"] = str(self.today)

    def deliver(self, day: date, ending: str = ".csv") -> str:
        name = f"flights_{day}{ending}"
        self.files[name] = _some_flights(day, self.rng)
        self.write(name, self.files[name])
        return name

    def write(self, name: str, rows: list[Row]) -> None:
        lines = [",".join(rows[0]), *(",".join(map(_text, row.values())) for row in rows)]
        content, path = "".join(f"{line}\n" for line in lines).encode(), self.inbox / name
        if path.suffix == ".zip":
            with ZipFile(path, "w") as archive:
                archive.writestr(path.stem, content)
        else:
            path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)

    def rows(self) -> Rows:
        return {
            "flights": [dict(row) for rows in self.files.values() for row in rows],
            "weather": [row for place in weather_data.AIRPORTS for row in self._hours(place)],
        }

    def end_night(self) -> list[str]:
        asked, self.asked_from, self.troubled = self.asked_from, [], None
        self.earliest_asked = min(filter(None, asked), default="")
        return [f"The archive got {len(asked)} request{'' if len(asked) == 1 else 's'}."]

    def answer(self, query: str) -> tuple[int, Any]:
        request = Request({"type": "http", "query_string": query.encode()})
        params = request.query_params
        self.asked_from.append(params.get("start_date") or params.get("start_hour", "")[:10])
        reply = weather.archive(request, Sandbox(self.clock))
        body = json.loads(bytes(reply.body))
        for report in body if isinstance(body, list) else [body]:
            if "hourly" in report:
                place = weather_data.nearest_airport(report["latitude"], report["longitude"])
                if place and place.airport == self.troubled:
                    _blank_most(report["hourly"])
        return reply.status_code, body

    def _hours(self, place: weather_data.Place) -> list[Row]:
        clock, hour, rows = self.clock, datetime.combine(self.start, time(), UTC), []
        while hour <= clock.now:
            instant = int(hour.timestamp())
            values = {name: weather_data.observed(place, name, instant, clock) for name in READINGS}
            rows.append({"airport": place.airport, "time": hour} | values)
            hour += timedelta(hours=1)
        while all(rows[-1][name] is None for name in READINGS):
            rows.pop()
        return rows


def _blank_most(hourly: dict[str, list[Any]]) -> None:
    for name in hourly.keys() - {"time"}:
        hourly[name] = [value if n % 8 == 7 else None for n, value in enumerate(hourly[name])]


class _Archive(BaseHTTPRequestHandler):
    def __init__(self, source: Flights, *connection: Any) -> None:
        self.source = source
        with suppress(ConnectionError):  # the run was killed
            super().__init__(*connection)

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        status, body = self.source.answer(query) if path == "/v1/archive" else (404, NOT_FOUND)
        content = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: object) -> None:
        pass
