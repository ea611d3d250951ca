from collections.abc import Iterator, Sequence

import dagster as dg
import dlt
import feeds
from dagster_dlt import DagsterDltResource, DagsterDltTranslator, build_dlt_asset_specs
from dagster_dlt.translator import DltResourceTranslatorData
from dlt.extract import DltResource


def deliveries(publisher: str, days: Sequence[str]) -> Iterator[list[dict]]:
    for day in days:
        events = feeds.fetch(publisher, day)
        yield [event | {"delivery": day} for event in events]


@dlt.source
def news(days: Sequence[str]) -> Iterator[DltResource]:
    pinned = {"ekstrabladet": ["happened_at", "reader_id", "story_id"], "mind": ["ts"]}
    for publisher, as_text in pinned.items():
        yield dlt.resource(
            deliveries(publisher, days),
            name=publisher,
            columns={name: {"data_type": "text"} for name in as_text},
            write_disposition="merge",
            merge_key="delivery",
            file_format="parquet",
        )


def ingest() -> dlt.Pipeline:
    warehouse = dlt.destinations.duckdb("warehouse.duckdb")
    return dlt.pipeline("ingest", "pipelines", destination=warehouse, dataset_name="raw")


class NamedLikeDbtSources(DagsterDltTranslator):
    def get_asset_spec(self, data: DltResourceTranslatorData) -> dg.AssetSpec:
        key = dg.AssetKey(["raw", data.resource.name])
        return super().get_asset_spec(data).replace_attributes(key=key, deps=[])


@dg.multi_asset(
    specs=build_dlt_asset_specs(news([]), ingest(), NamedLikeDbtSources()),
    partitions_def=dg.DailyPartitionsDefinition(start_date="2025-03-03", end_date="2025-03-17"),
    backfill_policy=dg.BackfillPolicy.single_run(),
    retry_policy=dg.RetryPolicy(max_retries=2, delay=0.5, backoff=dg.Backoff.EXPONENTIAL),
    can_subset=True,
)
def load_news(context: dg.AssetExecutionContext, loader: DagsterDltResource) -> Iterator:
    yield from loader.run(context, dlt_source=news(context.partition_keys), dlt_pipeline=ingest())
