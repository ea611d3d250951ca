"""The ways of writing a date."""

import re
from datetime import date
from time import strptime

DATE_FORMATS = [
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%y/%m/%d"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d"),
    *("%d.%m.%Y", "%d.%m.%y"),
]
# With the year first or the month in words, a date has one meaning.
_PLAIN_FORMATS = {
    r"\d{4} \d+ \d+": "%Y %m %d",
    r"\d{8}": "%Y%m%d",
    r"\d\d? [a-z]+ \d\d": "%d %b %y",
    r"\d\d? [a-z]+ \d{4}": "%d %b %Y",
    r"[a-z]+ \d+ \d{4}": "%b %d %Y",
    r"\d{4} [a-z]+ \d+": "%Y %b %d",
}
_ORDINAL = re.compile(r"(?<=\d)(st|nd|rd|th)\b")
_MONTH_ENDING = re.compile(r"(?<=[a-z]{3})(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)\b")
_TIME_OF_DAY = re.compile(r"(T|,? )\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M| ?Z| ?[+-][\d:]+)?$", re.I)
_LONGEST = 100


def to_date(text: str, date_format: str) -> date | None:
    """The date by this format, or by its only meaning. A time of day is dropped."""
    if len(text) > _LONGEST:
        return None
    day = _TIME_OF_DAY.sub("", text)
    if found := _parsed(text, date_format) or _parsed(day, date_format):
        return found
    words = " ".join(re.findall(r"\d+|[^\W\d]+", _ORDINAL.sub("", day.lower())))
    for shape, plain_format in _PLAIN_FORMATS.items():
        if re.fullmatch(shape, words):
            return _parsed(_MONTH_ENDING.sub("", words), plain_format)
    return None


def _parsed(text: str, date_format: str) -> date | None:
    try:
        year, month, day, *_ = strptime(text, date_format)
    except ValueError:
        return None
    if "%y" in date_format and year >= 2050:  # Python's own turning point makes 65 into 2065
        year -= 100
    return date(year, month, day) if 1900 <= year < 2100 else None
