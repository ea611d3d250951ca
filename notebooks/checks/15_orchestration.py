"""The checks of lesson 15. Each is named after the answer that it judges."""

from collections.abc import Callable
from datetime import UTC, datetime

import dagster as dg
import pandas as pd

from helpers import trial_pipeline
from sql_answers import result_of

COPENHAGEN = "Europe/Copenhagen"


def _ticks_in_2025(schedule: dg.ScheduleDefinition) -> pd.DatetimeIndex:
    """When the schedule fires, on Copenhagen's clocks."""
    crons = schedule.cron_schedule
    ticks: set[str] = set()
    for cron in [crons] if isinstance(crons, str) else crons:
        assert cron.split()[0].isdigit(), "It must fire at half past. The minute comes first."
        windows = dg.TimeWindowPartitionsDefinition(
            start="2024-12-30T00:00+0000",
            fmt="%Y-%m-%dT%H:%M%z",
            cron_schedule=cron,
            timezone=schedule.execution_timezone or "UTC",
        )
        ticks.update(windows.get_partition_keys(datetime(2026, 2, 1, tzinfo=UTC)))
    local = pd.to_datetime(sorted(ticks), utc=True).tz_convert(COPENHAGEN)
    return local[local.year == 2025]


def weekday_mornings(answer: object) -> None:
    """The schedule names its time zone, so it follows the clocks when they change."""
    assert isinstance(answer, dg.ScheduleDefinition), "Give a dg.ScheduleDefinition."
    assert answer.job_name == "daily_news", "Schedule the lesson's job: pass job=job."
    ticks = _ticks_in_2025(answer)
    assert set(ticks.minute) == {30}, "It must fire at half past. The minute comes first."
    times = sorted(set(ticks.strftime("%H:%M")))
    assert times == ["06:30"], f"In Copenhagen it fires at {times}. Set the hour and the time zone."
    weekdays = pd.bdate_range("2025-01-01", "2025-12-31")
    assert set(ticks.date) == set(weekdays.date), "Fire on every weekday, and on no other day."


def plausible(answer: Callable[[pd.DataFrame], dg.AssetCheckResult]) -> None:
    """The check looks at every row, says how many are bad, and is not fooled by an empty table."""

    def judged(*rows: tuple[int, int]) -> dg.AssetCheckResult:
        table = pd.DataFrame(rows, columns=["impressions", "clicks"], dtype=int)
        result = answer(table.assign(day=pd.Timestamp("2025-03-03"), publisher="mind"))
        assert isinstance(result, dg.AssetCheckResult), "Return a dg.AssetCheckResult."
        return result

    sound, broken = judged((9, 2), (3, 3)), judged((90, 2), (1, 5), (0, 1), (4, 4), (7, 0))
    assert sound.passed, "A sound report failed. As many clicks as impressions is allowed."
    assert not broken.passed, "Two bad rows hid behind good ones. Compare row by row, not totals."
    assert not judged((9, 2), (1, 2)).passed, "One bad row is enough to fail."
    for result, expected in ((broken, 2), (sound, 0)):
        count = result.metadata.get("bad_rows")
        assert count is not None, "Always give the count, as metadata={'bad_rows': ...}."
        assert count.value == expected, f"bad_rows is {count.value} where {expected} rows are bad."
    assert not judged().passed, "An empty report has no bad rows, but it must not pass."


def load_sales(answer: Callable[..., object]) -> None:
    """Every day of the range is loaded, and each replaces only its own rows."""
    trial = trial_pipeline()

    def sales_after(amounts: dict[str, list[int]]) -> list[int]:
        def fetch(day: str) -> list[dict[str, object]]:
            return [{"day": day, "amount": amount} for amount in amounts[day]]

        @dg.asset(partitions_def=dg.DailyPartitionsDefinition("2025-01-01"))
        def sales(context: dg.AssetExecutionContext) -> None:
            answer(context, trial, fetch)

        days = dg.PartitionKeyRange(min(amounts), max(amounts))
        with dg.build_asset_context(partition_key_range=days) as context:
            sales(context)
        assert trial.schema_names and "sales" in trial.dataset().tables, "Load the table sales."
        return sorted(result_of("SELECT amount FROM sales", trial)["amount"])

    got = sales_after({"2025-01-01": [1, 1], "2025-01-02": [2, 3], "2025-01-03": [4]})
    assert 4 in got or {2, 3} & set(got), "Only the first day was loaded. Use every partition key."
    assert 1 in got and 4 in got and {2, 3} & set(got), (
        "A day of the backfill is missing. Load every partition key, and do not use replace."
    )
    assert len(got) >= 5, "Sales were lost. Two can be alike, so they have no primary key."
    assert got == [1, 1, 2, 3, 4], "Some sales were loaded more than once."
    got = sales_after({"2025-01-02": [2]})
    assert 1 in got, "Loading one day wiped out another. Replace only that day's rows."
    assert got.count(2) == 1, "A repeated day must replace its rows. Merge, with a merge_key."
    assert got == [1, 1, 2, 4], "A cancelled sale stayed. The merge_key must be the whole day."
