"""Open-Meteo's query parameters, and the reasons it gives for refusing them."""

from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from starlette.datastructures import QueryParams

from practice_api.weather_data import HOUR, VARIABLES

_NOT_IMITATED = ("daily", "current", "minutely_15", "models")
_DEFAULT_UNITS = {
    "temperature_unit": "celsius",
    "wind_speed_unit": "kmh",
    "precipitation_unit": "mm",
}


class BadQuery(Exception):
    pass


def _listed(params: QueryParams, name: str) -> list[str]:
    return [part for value in params.getlist(name) for part in value.split(",") if part]


def coordinates(params: QueryParams) -> list[tuple[float, float]]:
    try:
        latitudes = [float(text) for text in _listed(params, "latitude")]
        longitudes = [float(text) for text in _listed(params, "longitude")]
    except ValueError:
        raise BadQuery("Parameter 'latitude' and 'longitude' must be numbers") from None
    if not latitudes and not longitudes:
        raise BadQuery("Give a place, as in ?latitude=40.64&longitude=-73.78")
    if len(latitudes) != len(longitudes):
        raise BadQuery("Parameter 'latitude' and 'longitude' must have the same number of elements")
    for name, values, most in (("Latitude", latitudes, 90), ("Longitude", longitudes, 180)):
        for value in values:
            if not -most <= value <= most:
                raise BadQuery(f"{name} must be in range of -{most} to {most}°. Given: {value}.")
    return list(zip(latitudes, longitudes, strict=True))


def variables(params: QueryParams) -> list[str]:
    other_units = [name for name, unit in _DEFAULT_UNITS.items() if params.get(name, unit) != unit]
    if unsupported := other_units + [name for name in _NOT_IMITATED if name in params]:
        raise BadQuery(f"The practice API does not imitate the parameter '{unsupported[0]}'")
    names = list(dict.fromkeys(_listed(params, "hourly")))
    for name in names:
        if name not in VARIABLES:
            raise BadQuery(f"Cannot initialize ForecastVariable from invalid String value {name}")
    return names


def zone(params: QueryParams, longitude: float, now: datetime) -> tuple[str, timezone]:
    """The zone's name, and the one offset of the whole reply: the one in force now."""
    name = params.get("timezone", "GMT")
    if name == "auto":  # there is no map of zones here, so the longitude decides
        name = f"Etc/GMT{-round(longitude / 15):+d}"
    try:
        rules: tzinfo = UTC if name == "GMT" else ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise BadQuery("Invalid timezone") from None
    return name, timezone(now.astimezone(rules).utcoffset() or timedelta())


def instants(params: QueryParams, now: datetime, offset: timezone, archive: bool) -> range:
    """The epoch second of each hour that was asked for."""
    today = now.date()
    earliest = date(1940, 1, 1) if archive else today - timedelta(93)
    latest = today if archive else today + timedelta(15)
    past_days, forecast_days = _days(params, "past_days", 93), _days(params, "forecast_days", 16)

    for unit, layout, last_hour in (("hour", "%Y-%m-%dT%H:%M", 0), ("date", "%Y-%m-%d", 23)):
        names = f"start_{unit}", f"end_{unit}"
        both = f"'{names[0]}' and '{names[1]}'"
        if not any(name in params for name in names):
            continue
        if not all(name in params for name in names):
            raise BadQuery(f"Parameter {both} must have the same number of elements")
        try:
            ends = [
                datetime.strptime(params[name], layout).replace(tzinfo=offset) for name in names
            ]
        except ValueError:
            raise BadQuery("Invalid date format. Make sure to use 'YYYY-MM-DD'") from None
        if ends[1] < ends[0]:
            raise BadQuery("End-date must be larger or equals than start-date")
        for name, days in (("past_days", past_days), ("forecast_days", forecast_days)):
            if days:
                raise BadQuery(f"Parameter '{name}' is mutually exclusive with {both}")
        for name, end in zip(names, ends, strict=True):
            if not earliest <= end.date() <= latest:
                allowed = f"from {earliest} to {latest}"
                raise BadQuery(f"Parameter '{name}' is out of allowed range {allowed}")
        return range(
            int(ends[0].timestamp()), int(ends[1].timestamp()) + last_hour * HOUR + 1, HOUR
        )

    midnight = int(now.astimezone(offset).replace(hour=0, minute=0, second=0).timestamp())
    days_ahead = 1 if archive else 7 if forecast_days is None else forecast_days
    return range(midnight - (past_days or 0) * 24 * HOUR, midnight + days_ahead * 24 * HOUR, HOUR)


def _days(params: QueryParams, name: str, most: int) -> int | None:
    if name not in params:
        return None
    if not params[name].isdecimal() or int(params[name]) > most:
        raise BadQuery(f"Parameter '{name}' is invalid. Allowed range 0 to {most}.")
    return int(params[name])
