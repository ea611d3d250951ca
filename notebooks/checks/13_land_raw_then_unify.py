"""The checks of lesson 13. Each is named after the answer that it judges."""

from pathlib import Path
from typing import Any

import dlt
import duckdb
import pandas as pd

from helpers import trial_pipeline


def courier_events(answer: Any) -> None:
    """Both known words are translated, and nothing else is given a meaning."""

    def translate(action):
        with duckdb.connect() as connection:
            row = "7 AS member, 5 AS article, ?::TEXT AS action, 1741003200250 AS at_ms"
            connection.execute(f"CREATE TABLE raw_courier AS SELECT {row}", [action])
            return connection.execute(answer).df()

    got = pd.concat([translate("shown"), translate("read")])
    assert {"happened_at", "event_type"} <= set(got), "Name the columns happened_at and event_type."
    assert list(got["event_type"]) == ["impression", "click"], (
        "shown is an impression, read a click."
    )
    noon = pd.Timestamp("2025-03-03 12:00:00.25Z")
    assert got["happened_at"].iloc[0] == noon, "Give an instant with a zone, from at_ms / 1000."
    for action, hint in [("shared", "An unknown action"), (None, "A null action")]:
        try:
            translate(action)
        except duckdb.Error:
            continue
        raise AssertionError(
            f"{hint} got through. Use ELSE error(concat(...)); || gives null on null."
        )


def current_stories(answer: Any) -> None:
    """The latest version is chosen first, and only then asked whether it is withdrawn."""
    versions = pd.DataFrame(
        [(1, "Right", False, "2.0"), (1, "Wrong", False, "1.0"), (2, "Hoax", False, "1.0")]
        + [(2, "Hoax", True, "2.0"), (3, "Back", True, "1.0"), (3, "Back", False, "3.0")],
        columns=["story_id", "headline", "withdrawn", "_dlt_load_id"],
    )
    with duckdb.connect() as connection:
        got = connection.register("story_versions", versions).execute(answer).df()
    assert {"story_id", "headline"} <= set(got), "Name the columns story_id and headline."
    assert got["story_id"].is_unique, "A story appears twice. Keep only its latest load."
    current = dict(zip(got["story_id"], got["headline"], strict=True))
    assert 2 not in current, "A withdrawn story is back. Pick the latest version before you filter."
    assert current == {1: "Right", 3: "Back"}, "Take each story's own latest load, by _dlt_load_id."


def land_comments(answer: Any) -> None:
    """Each day adds a Parquet file, and the times are still the text that was sent."""
    name = trial_pipeline().pipeline_name
    folder = Path("checks", name + "_lake")
    trial = dlt.pipeline(folder.name, destination=dlt.destinations.filesystem(str(folder)))
    sent = [{"id": day, "posted": f"2025-03-0{day}T00:30:00+01:00"} for day in (1, 2)]
    for comment in sent:
        answer(trial, iter([dict(comment)]))
    files = sorted(folder.glob("*/comments/*.parquet"))
    assert files, "There is no Parquet file in the table comments. Choose the file format."
    got = pd.concat(map(pd.read_parquet, files))
    assert list(got["id"]) == [1, 2], "The second day wiped out the first. A landing zone appends."
    assert list(got["posted"]) == [row["posted"] for row in sent], "Pin posted to text."
