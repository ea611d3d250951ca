"""Run lessons and store their outputs. One that shows the same as before is left as it is."""

import argparse
import os
import re
import sys
import tempfile
import time
from copy import deepcopy
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from nbval.plugin import get_sanitize_patterns

from dlt_course.notebooks import QUIET_KERNEL, find_lessons, read
from dlt_course.stored import has_tag

SANITIZE = Path(__file__).parents[1] / "tests" / "sanitize.cfg"


def essence(notebook: NotebookNode) -> list[object]:
    """What the cells show, without the ids and measurements that differ in every run."""
    patterns = get_sanitize_patterns(SANITIZE.read_text(encoding="utf-8"))
    shown: list[object] = []
    for cell in notebook.cells:
        shown.append(cell.get("execution_count"))
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            text = output.get("text") or data.get("text/plain", "")
            for pattern, replacement in patterns:
                text = re.sub(pattern, replacement, text)
            picture = data.get("image/png", "").strip()
            shown += [text, sorted(data), not has_tag(cell, "measured") and picture]
    return shown


def refresh(path: Path, force: bool) -> bool:
    stored = read(path)
    notebook = NotebookClient(
        deepcopy(stored),
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
        extra_arguments=QUIET_KERNEL.copy(),
    ).execute()
    if not force and essence(notebook) == essence(stored):
        return False
    notebook.metadata["language_info"] = {"name": "python", "pygments_lexer": "ipython3"}
    nbformat.write(notebook, path)
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lessons", nargs="*", help="default: all but the appendix")
    parser.add_argument("--force", action="store_true", help="store new ids and measurements too")
    arguments = parser.parse_args()
    for setting in ("COURSE_API_URL", "COURSE_BOOKS_FILE"):  # stored outputs show the defaults
        os.environ.pop(setting, None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["COURSE_HOME"] = home
        for path in find_lessons(arguments.lessons):
            started = time.perf_counter()
            try:
                outcome = "stored" if refresh(path, arguments.force) else "unchanged"
            except CellExecutionError as error:
                sys.exit(f"{path.stem} failed and was left unchanged.\n{error}")
            print(f"{path.stem}: {outcome}, {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
