"""Time lessons from the kernel's start to its end, and find each one's longest silence."""

import argparse
import os
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from typing import Any

from nbclient import NotebookClient

from dlt_course.notebooks import QUIET_KERNEL, find_lessons, read, solved


class ListeningClient(NotebookClient):
    """Notes when a cell starts, shows something or ends."""

    signs: list[tuple[float, int]]

    def process_message(self, msg: Any, cell: Any, cell_index: int) -> Any:
        self.signs.append((time.perf_counter(), cell_index))
        return super().process_message(msg, cell, cell_index)


def measure(path: Path, solutions: bool) -> tuple[float, float, int]:
    """The seconds in all, the longest silence, and the cell in which it fell."""
    notebook = solved(read(path)) if solutions else read(path)
    client = ListeningClient(notebook, extra_arguments=QUIET_KERNEL.copy())
    client.signs, started = [], time.perf_counter()
    client.execute()
    silence, cell = max((end - start, cell) for (start, _), (end, cell) in pairwise(client.signs))
    return time.perf_counter() - started, silence, cell


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*")
    parser.add_argument("--solutions", action="store_true", help="time the checks too")
    arguments = parser.parse_args()
    print("| Lesson | Seconds | Longest silence | In cell |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as home:
        os.environ["COURSE_HOME"] = home
        for path in find_lessons(arguments.lessons):
            seconds, silence, cell = measure(path, arguments.solutions)
            print(f"| {path.stem} | {seconds:.1f} | {silence:.1f} | {cell} |", flush=True)


if __name__ == "__main__":
    main()
