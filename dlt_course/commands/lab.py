"""Open the course in JupyterLab."""

import os
import shutil
from pathlib import Path

from helpers.paths import COURSE, IN_CHECKOUT

JUPYTERLAB_OFFLINE = [
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
]

FIRST_LESSON = "notebooks/00_start_here.ipynb"
JUPYTER_CONFIG = Path(__file__).parents[1] / "jupyter_config"  # no news prompt; docs open rendered
NOT_COPIED = {"__pycache__", ".ipynb_checkpoints", "course_work"}


def copy_course(folder: Path) -> int:
    """Copy the lessons and docs that the folder lacks, and return how many that was."""
    copied = 0
    for source in [*COURSE.glob("notebooks/**/*"), *COURSE.glob("docs/*")]:
        relative = source.relative_to(COURSE)
        target = folder / relative
        if source.is_dir() or NOT_COPIED & set(relative.parts) or os.path.lexists(target):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
        copied += 1
    return copied


def main(
    folder: Path | None, port: int | None, no_browser: bool, jupyter_options: list[str]
) -> None:
    root = (folder or (COURSE if IN_CHECKOUT else Path("dlt-course-lessons"))).resolve()
    if copied := copy_course(root):
        print(f"Copied {copied} files to {root}")
    for setting in ("COURSE_HOME", "COURSE_BOOKS_FILE"):  # kernels start in another folder
        if path := os.environ.get(setting):
            os.environ[setting] = str(Path(path).expanduser().resolve())
    config_path = [os.environ.get("JUPYTER_CONFIG_PATH", ""), str(JUPYTER_CONFIG)]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, config_path))

    options = [f"--LabApp.default_url=/lab/tree/{FIRST_LESSON}", *JUPYTERLAB_OFFLINE]
    if port is not None:
        options.append(f"--port={port}")
    if no_browser:
        options.append("--no-browser")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers
        options.append("--allow-root")

    from jupyterlab.labapp import LabApp

    os.chdir(root)
    LabApp.launch_instance([f"--ServerApp.root_dir={root}", *options, *jupyter_options])
