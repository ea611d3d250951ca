"""Times lesson 18's recipes, each in a process of its own."""

import dis
import inspect
import json
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
import psutil

from helpers.errors import CourseError
from waiting import still_working

LESSON_FILES = Path(__file__).parents[1]  # a recipe may import from here
FIRST_IMPORTS = "from __future__ import annotations\nfrom importlib import import_module"
# The first run, on one record, pays for the imports that libraries put off until they need them.
MAIN = """
if __name__ == "__main__":
    import json as plain_json, pathlib, sys, time
    import dlt.common.libs.pyarrow, pandas, pyarrow.parquet  # or each new worker would

    report, key, sample, *paths = sys.argv[1:]
    result = dict(seconds=[], stages=dict())
    try:
        {recipe}({new_pipeline}("warm_up"), sample, key)
        for path in paths:
            started = time.perf_counter()
            pipeline = {new_pipeline}("{recipe}")
            {recipe}(pipeline, path, key)
            result["seconds"].append(time.perf_counter() - started)
        for step in pipeline.last_trace.steps if pipeline.last_trace else []:
            result["stages"][step.step] = (step.finished_at - step.started_at).total_seconds()
    except Exception as error:
        while error.__cause__:
            error = error.__cause__
        result = dict(error=str(error))
    pathlib.Path(report).write_text(plain_json.dumps(result), encoding="utf-8")
"""
SAMPLE = {"title": "Invented", "author_name": ["Ada Moss"], "edition_count": 1}
RECIPES = ("default", "pages", "parquet", "tuned", "fast")
STAGES = ("extract", "normalize", "load")


def left_out(recipes: object) -> list[str]:
    """The lesson's recipes that the setting RECIPES does not name."""
    names = [name.strip() for name in str(recipes).split(",") if name.strip()]
    for name in names or [""]:
        if name not in RECIPES:
            raise CourseError(f"There is no recipe {name!r}. Choose from {', '.join(RECIPES)}.")
    return [name for name in RECIPES if name not in names]


class Stopwatch:
    """Runs recipes on a first file, then on a second if there is one. Keeps `timings.json`."""

    def __init__(
        self, new_pipeline: Callable, paths: Sequence[Path], key: str, skip: Sequence[str] = ()
    ) -> None:
        self.new_pipeline, self.paths, self.key, self.skip = new_pipeline, paths, key, skip
        self.timings: dict[str, dict[str, float]] = {}
        self.stages: dict[str, dict[str, float]] = {}  # of the last file's run

    def measure(self, recipe: Callable) -> None:
        """Time `recipe(pipeline, path, key)` on each file in turn, into a new `<recipe>.duckdb`."""
        name = recipe.__name__
        if name in self.skip:
            print(f"{name}: skipped, as it is not in RECIPES")
            return
        self.timings.pop(name, None)
        try:
            with still_working():
                result, peak_mb = self._run(recipe)
            if "error" in result:
                raise CourseError(f"The recipe {name} stopped: {result['error'][:400]}")
            seconds = [round(each, 3) for each in result["seconds"]]
            self.timings[name] = dict(zip(["seconds", "merge_seconds"], seconds, strict=False))
            self.timings[name]["peak_mb"] = peak_mb
        finally:
            Path("timings.json").write_text(json.dumps(self.timings, indent=2), encoding="utf-8")
        stages = {stage: result["stages"].get(stage, 0.0) for stage in STAGES}
        self.stages[name] = stages | {"other": max(seconds[-1] - sum(stages.values()), 0)}
        runs = zip(["first load", "merge"], seconds, strict=False)
        print(f"{name}: {_listed(dict(runs))} ({_listed(stages)}), {peak_mb:,} MB peak")

    def chart(self) -> None:
        """Draw each recipe's last run by stage, and its peak memory."""
        _, (left, right) = plt.subplots(1, 2, figsize=(9, 3), sharey=True, layout="constrained")
        pd.DataFrame(self.stages).T.loc[list(self.timings)].plot.barh(stacked=True, ax=left)
        pd.DataFrame(self.timings).loc["peak_mb"].plot.barh(ax=right, color="grey")
        title = "Time of the merge" if len(self.paths) > 1 else "Time of the load"
        left.set(title=title, xlabel="Seconds", ylabel="Recipe")
        right.set(title="Peak memory, libraries included", xlabel="Megabytes")
        left.invert_yaxis()
        plt.show()

    def _run(self, recipe: Callable) -> tuple[dict[str, Any], int]:
        name = recipe.__name__
        _remove_database(name)
        with tempfile.TemporaryDirectory(dir=Path.cwd(), ignore_cleanup_errors=True) as scratch:
            sample, report, log = (Path(scratch, each) for each in ("sample", "report", "log"))
            sample.write_text(json.dumps(SAMPLE | {self.key: "warm-up"}), encoding="utf-8")
            script = Path(f"recipe_{name}.py")
            main = MAIN.format(recipe=name, new_pipeline=self.new_pipeline.__name__)
            script.write_text(source_of(self.new_pipeline, recipe) + main, encoding="utf-8")
            command = [sys.executable, *map(str, [script, report, self.key, sample, *self.paths])]
            imports = os.pathsep.join(filter(None, [str(LESSON_FILES), os.getenv("PYTHONPATH")]))
            settings = {**os.environ, "DLT_DATA_DIR": scratch, "PYTHONPATH": imports}
            with log.open("wb") as output:
                process = psutil.Popen(command, env=settings, stdout=output, stderr=output)
                peak_mb = _watch(process)
            _remove_database("warm_up")
            if report.exists():
                return json.loads(report.read_text(encoding="utf-8")), peak_mb
            last_words = log.read_text(encoding="utf-8", errors="replace").strip()[-300:]
            guess = "its process was killed, perhaps for lack of memory. Try fewer ROWS."
            return {"error": last_words or guess}, peak_mb


def _listed(seconds: dict[str, float]) -> str:
    return ", ".join(f"{name} {took:.2f} s" for name, took in seconds.items())


def _remove_database(name: str) -> None:
    for suffix in (".duckdb", ".duckdb.wal"):
        Path(name + suffix).unlink(missing_ok=True)


def _watch(process: psutil.Popen) -> int:
    """Wait for a process. Returns the most memory that it and its workers held at once, in MB."""
    peak, workers, next_census = 0, 0, 0.0
    try:
        while process.poll() is None:
            with suppress(psutil.Error):
                if time.monotonic() > next_census:  # a census is slow, so it is taken less often
                    workers = sum(map(_own_memory, process.children(recursive=True)))
                    next_census = time.monotonic() + 0.25
                peak = max(peak, process.memory_info().rss + workers)
            time.sleep(0.02)
    finally:
        with suppress(psutil.Error):  # still running only if the cell was interrupted
            for each in [*process.children(recursive=True), process]:
                each.kill()
        with suppress(psutil.Error, subprocess.SubprocessError):
            process.wait()
    return round(peak / 1e6)


def _own_memory(worker: psutil.Process) -> int:
    """Leaves out the pages that a worker shares with its parent, where the system tells."""
    try:
        return worker.memory_full_info().uss
    except psutil.AccessDenied:
        return worker.memory_info().rss


def source_of(*functions: Callable) -> str:
    """A script with these functions, and the imports, constants and functions that they use."""
    header: dict[str, str] = {}
    bodies: dict[str, str] = {}
    waiting = list(functions)
    while waiting:
        function = waiting.pop()
        if function.__name__ in bodies:
            continue
        bodies[function.__name__] = inspect.getsource(function).strip()
        for name in _global_names(function.__code__):
            if name not in function.__globals__:
                continue
            value = function.__globals__[name]
            plain = inspect.unwrap(value)  # the function inside a resource
            if isinstance(value, ModuleType):
                header[name] = f"{name} = import_module({value.__name__!r})"
            elif inspect.isfunction(plain) and plain.__globals__ is function.__globals__:
                waiting.append(plain)
            elif hasattr(value, "__name__"):
                header[name] = f"from {value.__module__} import {value.__name__} as {name}"
            elif isinstance(value, int | str | bytes):
                header[name] = f"{name} = {value!r}"
            else:
                header[name] = f"{name} = import_module('pickle').loads({pickle.dumps(value)!r})"
    imports = "\n".join([FIRST_IMPORTS, *sorted(header.values())])
    return "\n\n\n".join([imports, *bodies.values(), ""])


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (op.argval for op in dis.get_instructions(code) if op.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
