"""Print what a pipeline's stages did."""

from collections import Counter
from collections.abc import Mapping
from typing import Any


def show_metrics(info: Any, dlt_tables: bool = False) -> None:
    """Show the result of `extract()`, `normalize()` or `load()`, or all three from a trace."""
    from dlt.common.pipeline import ExtractInfo, NormalizeInfo
    from dlt.pipeline.trace import PipelineTrace

    if isinstance(info, PipelineTrace):
        for stage in (info.last_extract_info, info.last_normalize_info, info.last_load_info):
            if stage is not None:
                show_metrics(stage, dlt_tables)
        return

    counts: dict[str, Mapping[str, int | None]]
    if isinstance(info, ExtractInfo):
        name, counts = "Extract", {"resource": _rows(info, "resource"), "table": _rows(info)}
    elif isinstance(info, NormalizeInfo):
        name, counts = "Normalize", {"table": _rows(info)}
    else:
        name, counts = "Load", {"table": _loaded_rows(info)}
    if not info.loads_ids or not info.started_at or not info.finished_at:
        print(f"{name}: nothing to do")
        return

    print(f"{name}: {(info.finished_at - info.started_at).total_seconds():.2f} s")
    lines = [
        (kind, item, rows)
        for kind, rows_of in counts.items()
        for item, rows in sorted(rows_of.items())
        if dlt_tables or not item.startswith("_dlt")
    ]
    width = max((len(item) for _, item, _ in lines), default=0)
    for kind, item, rows in lines:
        amount = "loaded" if rows is None else f"{rows:>7,} row{'' if rows == 1 else 's'}"
        print(f"  {kind:<9}{item:<{width}} {amount}")


def _rows(info: Any, kind: str = "table", load_ids: list[str] | None = None) -> Counter[str]:
    rows: Counter[str] = Counter()
    for load_id in load_ids or info.metrics:
        for metrics in info.metrics[load_id]:
            rows.update({name: m.items_count for name, m in metrics[f"{kind}_metrics"].items()})
    return rows


def _loaded_rows(info: Any) -> Mapping[str, int | None]:
    """Load counts files, not rows, so the rows are those that normalize wrote to these files."""
    jobs = [job for package in info.load_packages for job in package.jobs["completed_jobs"]]
    tables = {job.job_file_info.table_name for job in jobs}
    trace = getattr(info.pipeline, "last_trace", None)
    normalized = trace and trace.last_normalize_info
    if info.has_failed_jobs or not normalized or set(info.loads_ids) - set(normalized.metrics):
        return dict.fromkeys(tables)
    rows = _rows(normalized, load_ids=info.loads_ids)
    return {table: rows[table] for table in tables if table in rows}
