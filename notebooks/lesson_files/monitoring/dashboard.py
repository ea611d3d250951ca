"""The job's freshness, volume and time, on one page: `marimo run dashboard.py`."""

import marimo

app = marimo.App(width="medium", app_title="Pipeline health")

with app.setup:
    from datetime import UTC, datetime
    from html import escape

    import marimo as mo
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
    from matplotlib.figure import Figure

    # isort: split
    import health
    from job.redaction import describe


@app.function
def chart(runs: list[health.Run], now: datetime) -> Figure:
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    freshness, volume, time = figure.subplots(3, sharex=True)
    if len(runs) > 3:  # the first load reads everything, and would flatten the others
        runs = runs[1:][-60:]
    good = [run for run in runs if run.status == "succeeded"]
    starts = [run.started_at for run in good]

    moments, ages = [], []
    for start, following in zip(starts, [*starts[1:], now], strict=False):
        moments += [start, following]
        ages += [0, (following - start) / health.HOUR]
    freshness.plot(date2num(moments), ages)
    limit = health.LONGEST_SILENCE / health.HOUR
    freshness.axhline(limit, color="grey", linestyle="--", label="limit")
    freshness.set(title="Freshness", ylabel="hours since a success")

    for table in sorted({table for run in good for table in run.rows}):
        volume.plot(date2num(starts), [run.rows.get(table, 0) for run in good], "o-", label=table)
    volume.set(title="Volume", ylabel="rows read")

    time.plot(date2num(starts), [run.seconds for run in good], "o-", label="succeeded")
    bad = [run for run in runs if run.status in ("failed", "killed")]
    failed_at = date2num([run.started_at for run in bad])
    time.plot(failed_at, [run.seconds or 0 for run in bad], "rX", clip_on=False, label="failed")
    time.set(title="Time", ylabel="seconds", xlabel="start of the run (UTC)")

    time.xaxis.set_major_locator(dates := AutoDateLocator())
    time.xaxis.set_major_formatter(ConciseDateFormatter(dates))
    for panel in (freshness, volume, time):
        panel.set_ylim(0, panel.get_ylim()[1] * 1.1)
        if panel.lines:
            panel.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


@app.function
def notice(texts: list[str]) -> mo.Html:
    paragraphs = "".join(f"<p>{escape(text)}</p>" for text in texts or ["All is well."])
    return mo.callout(mo.Html(paragraphs), kind="danger" if texts else "success")


@app.function
def report(now: datetime) -> list[object]:
    try:
        runs, _ = health.read()
    except Exception as error:
        return [notice([f"The history cannot be read. {describe(error)}"])]
    parts: list[object] = [notice(list(health.problems(runs, now).values()))]
    if good := [run for run in runs if run.status == "succeeded"]:
        age = (now - good[-1].started_at) / health.HOUR
        figures = [
            mo.stat(f"{age:.1f} hours ago", "Last success"),
            mo.stat(f"{sum(good[-1].rows.values()):,} rows", "It read"),
            mo.stat(f"{good[-1].seconds:.1f} seconds", "It took"),
        ]
        parts += [mo.hstack(figures, widths="equal"), chart(runs, now)]
    lines = [f"{run.started_at:%Y-%m-%d %H:%M}  {run.status}  {run.error or ''}" for run in runs]
    if lines:
        parts += [mo.md("## Latest runs (UTC)"), mo.plain_text("\n".join(lines[::-1][:10]))]
    return parts


@app.cell
def _() -> None:
    environment = health.enter_project()
    title = mo.md(f"# {escape(health.PROJECT.name)} ({escape(environment)})")
    now = datetime.now(UTC)
    read_at = mo.md(f"Read at {now:%Y-%m-%d %H:%M} UTC. Reload the page to look again.")
    mo.vstack([title, read_at, *report(now)])
    return


if __name__ == "__main__":
    app.run()
