"""Load the source. Exits 0 if the tables are up to date, 1 on failure, 75 if a run is under way."""

import argparse
import os
import shutil
import signal
import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path

import dlt
from dlt.common.configuration.exceptions import ConfigProviderException
from dlt.common.runtime.run_context import switch_context

import source
from job import alerts, history, redaction
from job.column_types import refuse_changed_hints
from job.indexes import index_merge_keys
from job.locks import AlreadyRunning, lock_database, lock_folder

PROJECT = Path(__file__).resolve().parent


def fresh_pipeline(environment: str, folder: Path) -> dlt.Pipeline:
    """A pipeline with an empty working directory, which takes its cursor from the destination."""
    if not source.NAME.isidentifier():
        raise ValueError("NAME in source.py must be one word, such as billing or web_shop")
    if "%" in str(folder):
        raise ValueError("dlt cannot work in a path with a % sign. Set job.state_dir")
    # The source can send a pending package's rows again, so we discard the package. Unlike
    # abort_packages(), this works wherever a run was killed, and leaves none of its rows on disk.
    if (folder / source.NAME).exists():
        shutil.rmtree(folder / source.NAME)
    dataset = dlt.config.get("job.dataset", str) or f"{source.NAME}_data"
    return dlt.pipeline(
        source.NAME,
        pipelines_dir=str(folder),
        destination=environment,
        dataset_name=dataset,
        progress=dlt.progress.tqdm(disable=not sys.stderr.isatty()),  # no bars in a log
    )


def load(pipeline: dlt.Pipeline, start: datetime | None, end: datetime | None) -> dict[str, int]:
    """Bring the tables up to date, and return the number of rows sent to each."""
    pipeline.sync_destination()
    data = source.source(start, end)
    refuse_changed_hints(pipeline, data)
    if not pipeline.destination.destination_type.endswith("duckdb"):
        pipeline.run(data)
    elif "'" in pipeline.working_dir:
        raise ValueError("dlt cannot load DuckDB from a path with an apostrophe. Set job.state_dir")
    else:
        pipeline.run(data, loader_file_format="parquet")  # a tenth of the default's memory
    index_merge_keys(pipeline)
    normalized = pipeline.last_trace and pipeline.last_trace.last_normalize_info
    counts = sorted(normalized.row_counts.items()) if normalized else []
    return {table: rows for table, rows in counts if not table.startswith("_dlt")}


def run(environment: str, start: datetime | None, end: datetime | None) -> dict[str, int]:
    """One load, under a lock and with a row in the history."""
    if not dlt.config.get(f"destination.{environment}.destination_type"):
        raise ValueError(f".dlt/config.toml has no [destination.{environment}]")
    folder = Path(dlt.config["job.state_dir"], environment).resolve()
    with lock_folder(folder), redaction.no_secret_in_traces(folder):
        pipeline = fresh_pipeline(environment, folder)
        with pipeline.sql_client() as database:
            lock_database(database)
            with history.recorded(database, start, end) as row_counts:
                row_counts.update(load(pipeline, start, end))
    return row_counts


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", type=moment, help="backfill from this ISO date or time (UTC)")
    parser.add_argument("--end", type=moment, help="up to this one, which is left out")
    parser.add_argument("--traceback", action="store_true", help="show where a failure arose")
    options = parser.parse_args(arguments)
    if bool(options.start) != bool(options.end) or (options.end and options.start >= options.end):
        parser.error("a backfill needs both --start and a later --end")
    return options


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    environment = dlt.config["job.environment"]
    label = f"{source.NAME} ({environment})"
    try:
        row_counts = run(environment, options.start, options.end)
    except (Exception, KeyboardInterrupt) as error:
        if options.traceback:
            print(redaction.redact(traceback.format_exc()), file=sys.stderr)
        alerts.send(f"{label} failed. {redaction.describe(error)}")
        return 75 if isinstance(error, AlreadyRunning) else 1
    print(f"{label} succeeded. Rows read: {row_counts or 'none'}")
    return 0


if __name__ == "__main__":
    os.chdir(PROJECT)  # a scheduler may start us anywhere
    try:
        switch_context(str(PROJECT))  # and dlt must read this project's settings
    except ConfigProviderException as unreadable:
        sys.exit(str(unreadable))
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's timeout alerts too
    redaction.redact_dlt_logs()
    sys.exit(main(sys.argv[1:]))
