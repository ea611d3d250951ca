import dagster as dg
import duckdb
import pandas as pd


def missing_days(table: str) -> list[str]:
    sql = f"""
        SELECT DISTINCT delivery FROM raw.{table}
        WHERE _dlt_load_id IN (SELECT load_id FROM raw._dlt_loads WHERE status = 0)
    """
    with duckdb.connect("warehouse.duckdb") as connection:
        days = connection.execute(sql).df()["delivery"]
    expected = pd.date_range(days.min(), days.max()).strftime("%Y-%m-%d")
    return sorted(set(expected) - set(days))


def no_gaps(table: str) -> dg.AssetChecksDefinition:
    @dg.asset_check(asset=["raw", table], name="no_gaps", blocking=True)
    def check() -> dg.AssetCheckResult:
        missing = missing_days(table)
        return dg.AssetCheckResult(passed=not missing, metadata={"missing": missing})

    return check
