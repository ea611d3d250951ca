"""Copies, shows and runs the Dagster project in `orchestration/` from a notebook."""

import io
import shutil
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from importlib import import_module, invalidate_caches
from pathlib import Path
from uuid import uuid4

import dagster as dg
from pygraphviz import AGraph

from helpers import show_graph
from terminal import show_command
from waiting import still_working

SHIPPED = Path(__file__).parent
QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def open_project() -> dg.Definitions:
    """Copy the dbt project and Dagster's files into the current folder, and import them anew."""
    for project in (SHIPPED / "dbt_project", SHIPPED / "orchestration"):
        leftovers = shutil.ignore_patterns("__pycache__", ".ipynb_checkpoints")
        shutil.copytree(project, ".", ignore=leftovers, dirs_exist_ok=True)
    for file in (SHIPPED / "orchestration").glob("*.py"):
        sys.modules.pop(file.stem, None)
    sys.path.insert(0, str(Path.cwd()))
    invalidate_caches()
    for module, tool in (("loading", "dlt"), ("offline_dbt", "dbt")):
        print(f"Connecting Dagster to {tool}")
        import_module(module)
    print("Reading the dbt project")
    return import_module("definitions").defs


def show(name: str, start: str = "", stop: str | None = None) -> None:
    """Print a file, or the part of it from the text `start` up to the text `stop`."""
    text = Path(name).read_text(encoding="utf-8")
    print(text[text.index(start) : text.index(stop) if stop else None].strip())


def show_assets(defs: dg.Definitions) -> None:
    picture = AGraph(directed=True, rankdir="LR", ranksep=0.35)
    picture.node_attr.update(
        shape="box", style="filled,rounded", fontname="DejaVu Sans", fontsize=11
    )
    for asset in sorted(defs.resolve_asset_graph().asset_nodes, key=lambda asset: asset.key):
        tool, colour = ("dlt", "#fff6dc") if "dlt" in asset.kinds else ("dbt", "#e3f3e6")
        if not asset.is_materializable:
            tool, colour = "only read", "white"
        name = asset.key.to_user_string()
        checks = "".join(f"\ncheck: {key.name}" for key in sorted(asset.check_keys))
        picture.add_node(name, label=f"{name}\n({tool}){checks}", fillcolor=colour)
        picture.add_edges_from((key.to_user_string(), name) for key in sorted(asset.parent_keys))
    alt = "Assets: two dlt tables feed dbt's staging model, news_events and daily_clicks."
    show_graph(picture, alt)


def _outcome(event: dg.DagsterEvent) -> str | None:
    """How a step ended, with the root cause of any error; or that dbt, which is slow, has begun."""
    if event.is_step_start and event.step_key == "build_models":
        return "started"
    if event.is_step_success:
        return "succeeded"
    if not (event.is_step_failure or event.is_step_up_for_retry):
        return None
    error = event.event_specific_data.error  # type: ignore[union-attr]
    while error and error.cause:
        error = error.cause
    cause = error.message.splitlines()[0].partition(": ")[2].rstrip(":") if error else "no reason"
    return f"{'failed' if event.is_step_failure else 'will be retried'} ({cause})"


def run_days(
    job: dg.JobDefinition, first: str, last: str, only: Sequence[str] = ()
) -> dg.ExecuteInProcessResult:
    """Run the job, or `only` some of its assets, and print a line for each step in place of logs.

    The run is recorded in the current folder, where `dagster dev` finds it.
    """
    warnings.filterwarnings("ignore", "coroutine 'BaseEventLoop.shutdown_asyncgens'")
    tags = {"dagster/asset_partition_range_start": first, "dagster/asset_partition_range_end": last}
    assets = [dg.AssetKey.from_user_string(name) for name in only] or None
    run_id, screen, waiting = str(uuid4()), sys.stdout, ExitStack()

    def report(entry: dg.EventLogEntry) -> None:
        if entry.dagster_event and (outcome := _outcome(entry.dagster_event)):
            waiting.close()
            print(f"{entry.step_key:27}{outcome}", file=screen, flush=True)
            if outcome == "started":
                waiting.enter_context(still_working(screen))

    with dg.DagsterInstance.from_config(str(Path.cwd())) as instance:
        instance.add_event_listener(run_id, report)
        with waiting, redirect_stdout(io.StringIO()):
            return job.execute_in_process(
                QUIET,
                instance,
                raise_on_error=False,
                asset_selection=assets,
                run_id=run_id,
                tags=tags,
            )


def show_terminal_command() -> None:
    show_command(script=Path("start_dagster.py"), folder_name="lesson.folder")
