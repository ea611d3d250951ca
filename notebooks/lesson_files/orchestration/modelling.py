from collections.abc import Iterator

import dagster as dg
from checking import missing_days
from dagster_dbt import DbtCliResource, dbt_assets
from offline_dbt import parse_project


@dbt_assets(manifest=parse_project(), select="+daily_clicks")
def build_models(context: dg.AssetExecutionContext, dbt: DbtCliResource) -> Iterator:
    if dg.AssetKey("daily_clicks") in context.selected_asset_keys:
        for table in ("ekstrabladet", "mind"):
            if missing := missing_days(table):
                raise dg.Failure(f"No report: raw.{table} lacks {', '.join(missing)}")
    yield from dbt.cli(["build"], context=context).stream()
