"""A pretend machine: a copy of the learner's code, with none of their data or settings."""

import os
import re
import shutil
import site
import sys
from fnmatch import fnmatch
from pathlib import Path

from helpers.privacy import NO_TELEMETRY

LEFT_OUT = [
    "*secrets.toml", ".env*", "*.duckdb", "*.duckdb.*", ".state", ".git", "__pycache__", ".*_cache",
]  # fmt: skip
# Variables that could point dlt at the learner's own database, or send a request elsewhere.
OWN_SETTINGS = re.compile(
    r".+__.+|DLT_.*|XDG_.*|DESTINATION.*|CREDENTIALS|DATASET_NAME|PIPELINES_DIR|.*_PROXY",
    re.IGNORECASE,
)


def install(code: Path, machine: Path) -> None:
    def left_out(folder: str, names: list[str]) -> list[str]:
        return [
            name
            for name in names
            if any(fnmatch(name, pattern) for pattern in LEFT_OUT)
            or Path(folder, name, "pyvenv.cfg").exists()
            or not (Path(folder, name).is_file() or Path(folder, name).is_dir())
        ]

    # A link is copied as what it points to, so that no write goes through to the original.
    shutil.copytree(code, machine / "project", ignore=left_out)
    for name in ("home", "tmp"):
        (machine / name).mkdir()


def python_of(code: Path) -> Path:
    """The project's own Python if it has one, with whatever the learner added; else ours."""
    own = code.absolute() / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    return own if own.exists() else Path(sys.executable)


def environment(machine: Path, database: Path, dataset: str) -> dict[str, str]:
    inherited = {name: v for name, v in os.environ.items() if not OWN_SETTINGS.fullmatch(name)}
    return {
        **inherited,
        **NO_TELEMETRY,
        **dict.fromkeys(["HOME", "USERPROFILE"], str(machine / "home")),
        **dict.fromkeys(["TMPDIR", "TEMP", "TMP"], str(machine / "tmp")),
        "NO_PROXY": "127.0.0.1",
        "PYTHONUSERBASE": site.getuserbase(),  # packages installed under the real home
        "PYTHONUNBUFFERED": "1",
        "PYTHONIOENCODING": "utf-8",
        "DLT_DATA_DIR": str(machine / "home" / ".dlt"),
        "JOB__ENVIRONMENT": "dev",
        "JOB__DATASET": dataset,
        "JOB__STATE_DIR": str(machine / "project" / ".state"),
        "DESTINATION__DEV__DESTINATION_TYPE": "duckdb",
        "DESTINATION__DEV__CREDENTIALS": str(database),
        "DESTINATION__DUCKDB__CREDENTIALS": str(database),  # for a plain destination="duckdb"
    }
