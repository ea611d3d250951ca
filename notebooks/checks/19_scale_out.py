"""The checks of lesson 19. Each is named after the answer that it judges."""

from pathlib import Path
from secrets import token_hex
from typing import Any

import pandas as pd

from helpers import trial_pipeline


def id_ranges(answer: Any) -> None:
    """Each range starts where the one before stops, so there is no gap and no overlap."""
    for first, last, parts in [(1, 12, 3), (0, 9, 4), (101, 200, 7)]:
        ranges = [range(start, stop) for start, stop in answer(first, last, parts)]
        ids, sizes = sorted(n for one in ranges for n in one), [len(one) for one in ranges]
        case = f"With {first} to {last} in {parts} parts"
        assert len(ranges) == parts, f"{case}, you made {len(ranges)} ranges."
        assert last in ids, (
            f"{case}, the last id is lost. Mind the remainder, and stop is left out."
        )
        assert ids == list(range(first, last + 1)), f"{case}, an id is missed, extra or repeated."
        assert max(sizes) - min(sizes) <= 1, f"{case}, the sizes are uneven: {sizes}."


def superseded(answer: Any) -> None:
    """An attempt is answer once a later attempt at the same week has finished."""
    rows = [("c", 1, 30, True), ("a", 1, 10, True), ("b", 1, 20, False), ("d", 1, 40, False)]
    rows += [("e", 2, 5, True), ("f", 3, 7, False)]
    fields = ("name", "week", "began", "finished")
    names = set(answer([dict(zip(fields, row, strict=True)) for row in rows]))
    assert "c" not in names, "You would delete the attempt that readers use: the latest finished."
    assert "e" not in names, "Compare attempts only within one week."
    assert not names & {"d", "f"}, "An attempt with no finished one after it may still be running."
    assert names == {"a", "b"}, "All that began before the latest finished attempt can go."


def publish(answer: Any) -> None:
    """Only finished attempts are read, and a corrected week takes the place of the old one."""
    trial, folder = trial_pipeline(), Path("checks", token_hex(4)).resolve()

    def land(week, load_id, ids, finished=True):
        attempt = folder / f"week_{week}" / f"attempt_{load_id}"
        for name in ("flights", "_dlt_loads"):
            (attempt / name).mkdir(parents=True)
        pd.DataFrame({"id": ids, "week": week}).to_parquet(attempt / "flights" / "rows.parquet")
        if finished:
            (attempt / "_dlt_loads" / f"attempt__{load_id}.jsonl").touch()

    def published():
        answer(trial, *open_bucket(folder.as_posix()))
        return sorted(trial.dataset().table("flights").df()["id"])

    land(1, 1, [1, 2]), land(2, 2, [3]), land(2, 3, [99], finished=False)
    assert published() == [1, 2, 3], "Read each week's latest finished attempt, and no other."
    land(1, 4, [1])
    ids = published()
    assert len(ids) == len(set(ids)), "A second run repeats the rows. Appending is not enough."
    assert ids == [1, 3], "A flight that left the corrected week is still there. Merge by week."
