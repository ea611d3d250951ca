"""Open the learner's copy of the course in JupyterLab."""

import os
from pathlib import Path

from dlt_course.copy.files import find_copy
from dlt_course.copy.progress import left_off, read_progress
from dlt_course.copy.update import update_copy
from helpers.paths import COURSE

# No news prompt; docs open rendered; and a kernel that follows the order of a lesson's cells.
JUPYTER_FILES = Path(__file__).parents[1] / "jupyter_config"
OFFLINE = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
]


def main(
    folder: Path | None, port: int | None, no_browser: bool, jupyter_options: list[str]
) -> None:
    copy = find_copy(folder)
    for line in update_copy(COURSE, copy):
        print(line)
    for setting in ("COURSE_HOME", "COURSE_BOOKS_FILE"):  # kernels start in another folder
        if path := os.environ.get(setting):
            os.environ[setting] = str(Path(path).expanduser().resolve())
    for setting in ("JUPYTER_CONFIG_PATH", "JUPYTER_PATH"):
        paths = [os.environ.get(setting, ""), str(JUPYTER_FILES)]
        os.environ[setting] = os.pathsep.join(filter(None, paths))

    lesson = left_off(read_progress(copy)).path.name
    options = [f"--LabApp.default_url=/lab/tree/notebooks/{lesson}", *OFFLINE]
    if port is not None:
        options.append(f"--port={port}")
    if no_browser:
        options.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers
        options.append("--allow-root")

    from jupyterlab.labapp import LabApp

    os.chdir(copy)
    LabApp.launch_instance([f"--ServerApp.root_dir={copy}", *options, *jupyter_options])
