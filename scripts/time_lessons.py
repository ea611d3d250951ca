"""Time `dlt-course run` on lessons, and on a notebook that only imports their libraries."""

import argparse
import os
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil

from dlt_course.notebooks import find_lessons, read

DLT_COURSE = shutil.which("dlt-course", path=sysconfig.get_path("scripts")) or "dlt-course"


def measure(notebook: Path) -> tuple[float, float]:
    """The command's seconds, and the peak MB of the kernel with all that it starts."""
    started, peak = time.perf_counter(), 0
    command = psutil.Popen([DLT_COURSE, "run", notebook], stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in command.children(recursive=True)))
            command.wait(timeout=0.2)
    if command.returncode:
        raise SystemExit(f"{notebook.stem} failed")
    return time.perf_counter() - started, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--runs", type=int, default=3, help="default: 3")
    arguments = parser.parse_args()
    lessons = find_lessons(arguments.lessons)
    with tempfile.TemporaryDirectory() as home:
        os.environ["COURSE_HOME"] = home
        imports = read(lessons[0])
        imports.cells = [nbformat.v4.new_code_cell("import dlt, pandas, matplotlib.pyplot")]
        nbformat.write(imports, imports_path := Path(home, "imports.ipynb"))
        baselines, runs = [], {}
        for path in lessons:  # taken in turn, since a machine's speed drifts
            baselines.append(measure(imports_path)[0])
            runs[path.stem] = [measure(path) for _ in range(arguments.runs)]

    baseline = statistics.median(baselines)
    print(f"The imports alone: {baseline:.1f} s\n")
    print("| Lesson | Seconds | Times the imports | Peak MB |\n|---|--:|--:|--:|")
    for name, results in runs.items():
        seconds = statistics.median(took for took, _ in results)
        peak = max(megabytes for _, megabytes in results)
        print(f"| {name} | {seconds:.1f} | {seconds / baseline:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
