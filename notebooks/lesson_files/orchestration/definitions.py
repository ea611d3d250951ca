import dagster as dg
from checking import no_gaps
from dagster_dlt import DagsterDltResource
from loading import load_news
from modelling import build_models
from offline_dbt import dbt_cli

daily_news = dg.define_asset_job("daily_news", selection=[load_news, build_models])
every_morning = dg.build_schedule_from_partitioned_job(daily_news, hour_of_day=9)

defs = dg.Definitions(
    assets=[load_news, build_models],
    asset_checks=[no_gaps("ekstrabladet"), no_gaps("mind")],
    jobs=[daily_news],
    schedules=[every_morning],
    resources={"loader": DagsterDltResource(), "dbt": dbt_cli},
    executor=dg.in_process_executor,  # one step at a time: a DuckDB file has one writer
)
