"""Open-Meteo's /v1/forecast and /v1/archive."""

import time
from datetime import datetime
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from starlette.datastructures import QueryParams

from practice_api import weather_data, weather_query
from practice_api.sandbox import Clock, OwnSandbox
from practice_api.weather_query import BadQuery

MAX_VALUES = 300_000  # a year of every variable at the three airports is 263,000

router = APIRouter()


@router.get("/v1/forecast")
def forecast(request: Request, sandbox: OwnSandbox) -> JSONResponse:
    return _reply(request.query_params, sandbox.clock, archive=False)


@router.get("/v1/archive")
def archive(request: Request, sandbox: OwnSandbox) -> JSONResponse:
    return _reply(request.query_params, sandbox.clock, archive=True)


def _reply(params: QueryParams, clock: Clock, archive: bool) -> JSONResponse:
    body: Any
    try:
        places = weather_query.coordinates(params)
        share = MAX_VALUES // len(places)
        reports = [_report(params, *place, clock, archive, share) for place in places]
    except BadQuery as error:
        status, body = 400, {"error": True, "reason": str(error)}
    else:
        for number, report in enumerate(reports[1:], start=1):
            report["location_id"] = number
        status, body = 200, reports if len(reports) > 1 else reports[0]
    headers = {"X-Practice-Data": "observed" if archive else "modelled"}
    return JSONResponse(body, status, headers, media_type="application/json; charset=utf-8")


def _report(
    params: QueryParams, latitude: float, longitude: float, clock: Clock, archive: bool, most: int
) -> dict[str, Any]:
    started = time.perf_counter()
    names = weather_query.variables(params)
    zone_name, offset = weather_query.zone(params, longitude, clock.now)
    instants = weather_query.instants(params, clock.now, offset, archive)
    if len(instants) * (len(names) + 1) > most:
        raise BadQuery(f"The practice API sends at most {MAX_VALUES:,} values in one reply")
    locate = weather_data.nearest_airport if archive else weather_data.grid_cell
    if (place := locate(latitude, longitude)) is None:
        raise BadQuery("The practice archive holds only New York's airports: EWR, JFK and LGA")

    value_of = weather_data.observed if archive else weather_data.modelled
    unixtime = params.get("timeformat") == "unixtime"
    labels = (datetime.fromtimestamp(instant, offset).isoformat()[:16] for instant in instants)
    hourly: dict[str, list[Any]] = {"time": list(instants) if unixtime else list(labels)}
    units = {"time": "unixtime" if unixtime else "iso8601"}
    for name in names:
        hourly[name] = [value_of(place, name, instant, clock) for instant in instants]
        units[name] = weather_data.VARIABLES[name].unit

    seconds = int(offset.utcoffset(None).total_seconds())
    return {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "generationtime_ms": (time.perf_counter() - started) * 1000,
        "utc_offset_seconds": seconds,
        "timezone": zone_name,
        "timezone_abbreviation": _abbreviation(seconds),
        "elevation": place.elevation,
    } | ({"hourly_units": units, "hourly": hourly} if names else {})


def _abbreviation(offset_seconds: int) -> str:
    hours, minutes = divmod(abs(offset_seconds) // 60, 60)
    shift = f"{'+' if offset_seconds > 0 else '-'}{hours}" + (f":{minutes:02}" if minutes else "")
    return f"GMT{shift if offset_seconds else ''}"
