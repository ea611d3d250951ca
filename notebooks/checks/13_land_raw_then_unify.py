"""The checks of lesson 13. Each is named after the answer that it judges."""

from collections.abc import Callable
from pathlib import Path
from secrets import token_hex

import dlt
import duckdb
import pandas as pd


def _result_of(answer: object, table: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The answer's rows, away from UTC, so that a query which leans on the time zone shows it."""
    kind = type(answer).__name__
    assert isinstance(answer, str), f"Give the SQL itself, as a string. This is a {kind}."
    with duckdb.connect() as connection:
        connection.execute("SET timezone = 'Asia/Tokyo'")
        connection.from_df(rows).create(table)
        return connection.execute(answer).df().rename(columns=str.lower)


def courier_events(answer: object) -> None:
    """Both known words are translated, and nothing else is given a meaning."""
    noon = pd.Timestamp("2025-03-03 12:00:00.25Z")

    def translate(*actions: str | None) -> pd.DataFrame:
        rows = {"member": 7, "article": 5, "action": actions, "at_ms": noon.value // 1_000_000}
        return _result_of(answer, "raw_courier", pd.DataFrame(rows))

    got = translate("shown", "read", "read")
    assert {"happened_at", "event_type"} <= set(got), "Name the columns happened_at and event_type."
    assert len(got) == 3, "Give one row for each row of raw_courier."
    kinds = sorted(map(str, got["event_type"]))
    assert kinds == ["click", "click", "impression"], "shown is an impression, and read a click."
    when = got["happened_at"].iloc[0]
    assert getattr(when, "tzinfo", None), "Give an instant with a zone, as to_timestamp() does."
    assert when == noon, f"Expected {noon}, not {when}. Use at_ms / 1000, with its fraction."
    for action, hint in [
        ("shared", "An unknown action got through, or was dropped. Use ELSE error(...)."),
        (None, "A null action got through. With || its message is null too, so use concat()."),
    ]:
        try:
            translate("shown", action)
        except duckdb.Error:
            continue
        raise AssertionError(hint)


def current_stories(answer: object) -> None:
    """The latest version is chosen first, and only then asked whether it is withdrawn."""
    versions = pd.DataFrame(
        [
            (1, "Right", False, "1700000002.0"),
            (1, "Wrong", False, "1700000001.0"),
            (2, "Hoax", False, "1700000001.0"),
            (2, "Hoax", True, "1700000002.0"),
            (3, "Away", True, "1700000001.0"),
            (3, "Back", False, "1700000003.0"),
        ],
        columns=["story_id", "headline", "withdrawn", "_dlt_load_id"],
    )
    got = _result_of(answer, "story_versions", versions)
    assert {"story_id", "headline"} <= set(got), "Name the columns story_id and headline."
    assert got["story_id"].is_unique, "A story appears twice. Keep only its latest load."
    current = dict(zip(got["story_id"], got["headline"], strict=True))
    assert 2 not in current, "A withdrawn story is there. Pick the latest version, and then filter."
    assert 3 in current, "A story was withdrawn and then restored. Only its latest version counts."
    assert current == {1: "Right", 3: "Back"}, "Take each story's own latest load, by _dlt_load_id."


def land_comments(answer: Callable[[dlt.Pipeline, object], object]) -> None:
    """Each day adds a Parquet file, and the times are still the text that was sent."""
    folder = Path("checks", f"lake_{token_hex(4)}")
    lake = dlt.destinations.filesystem(str(folder))
    trial = dlt.pipeline(folder.name, str(folder.resolve() / "state"), destination=lake)
    posted = [f"2025-03-0{day}T00:30:00+01:00" for day in (1, 2)]
    for number, time in enumerate(posted, 1):
        answer(trial, iter([{"id": number, "posted": time}]))
    files = sorted(folder.glob("*/comments/*.parquet"))
    assert files, "There is no Parquet file in the table comments. Choose the file format."
    got = pd.concat(map(pd.read_parquet, files))
    assert {"id", "posted"} <= set(got), "Land every field, under its own name."
    assert len(got) > 1, "The second day wiped out the first. A landing zone appends."
    assert list(map(str, got["id"])) == ["1", "2"], "Land each comment once, with its own id."
    assert list(got["posted"]) == posted, "The times were changed. Pin posted to text."
