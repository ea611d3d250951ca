"""The checks of lesson 15. Each is named after the answer that it judges."""

from datetime import UTC, datetime
from itertools import islice
from typing import Any

import pandas as pd

from helpers import trial_pipeline


def weekday_mornings(answer: Any) -> None:
    """The schedule names its time zone, so it follows the clocks when they change."""
    from dagster._utils.schedules import schedule_execution_time_iterator

    assert isinstance(answer, dg.ScheduleDefinition), "Give a dg.ScheduleDefinition."
    start = datetime(2025, 3, 27, tzinfo=UTC).timestamp()  # the clocks change on the 30th
    zone = answer.execution_timezone or "UTC"
    ticks = schedule_execution_time_iterator(start, answer.cron_schedule, zone)
    local = [pd.Timestamp(tick).tz_convert("Europe/Copenhagen") for tick in islice(ticks, 6)]
    assert {tick.minute for tick in local} == {30}, (
        "It must fire at half past. In cron the minute comes first."
    )
    assert [tick.day for tick in local] == [27, 28, 31, 1, 2, 3], "Fire once on each weekday only."
    hours = sorted({f"{tick:%H:%M}" for tick in local})
    assert hours == ["06:30"], f"In Copenhagen it fires at {hours}. Set the hour and the time zone."


def plausible(answer: Any) -> None:
    """The check looks at every row, says how many are bad, and is not fooled by an empty table."""

    def judged(*rows):
        return answer(pd.DataFrame(rows, columns=["impressions", "clicks"]))

    sound, broken = judged((9, 2), (3, 3)), judged((90, 2), (1, 2), (0, 1))
    assert isinstance(sound, dg.AssetCheckResult), "Return a dg.AssetCheckResult."
    assert sound.passed, "A sound report failed. As many clicks as impressions is allowed."
    assert not broken.passed, "Two bad rows hid behind a good one. Compare row by row, not totals."
    count = broken.metadata.get("bad_rows")
    assert count is not None and count.value == 2, "Give the count as metadata={'bad_rows': ...}."
    assert not judged().passed, "An empty report has no bad rows, but it must not pass."


def load_sales(answer: Any) -> None:
    """Every day of the range is loaded, and each replaces only its own rows."""
    trial = trial_pipeline()

    def sales_after(amounts):
        def fetch(day):
            return [{"day": day, "amount": amount} for amount in amounts[day]]

        @dg.asset(partitions_def=dg.DailyPartitionsDefinition("2025-01-01"))
        def sales(context):
            answer(context, trial, fetch)

        days = dg.PartitionKeyRange(min(amounts), max(amounts))
        with dg.build_asset_context(partition_key_range=days) as context:
            sales(context)
        return sorted(trial.dataset().table("sales").df()["amount"])

    got = sales_after({"2025-01-01": [1, 1], "2025-01-02": [2, 3]})
    assert got != [1, 1], "Only the first day of the backfill was loaded. Use every partition key."
    assert got == [1, 1, 2, 3], "Sales were lost. Use neither a primary key nor replace."
    got = sales_after({"2025-01-02": [2]})
    assert 1 in got, "Loading one day wiped out another. Replace only that day's rows."
    assert got == [1, 1, 2], "A repeated day must replace its rows. Give the resource a merge_key."
