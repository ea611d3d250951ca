"""Runs `dagster dev` in this file's folder, with its history and without usage statistics."""

import os
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).resolve().parent
    os.chdir(folder)
    os.environ.update(
        DAGSTER_HOME=str(folder),
        DAGSTER_DISABLE_TELEMETRY="1",
        RUNTIME__DLTHUB_TELEMETRY="false",
        DO_NOT_TRACK="1",  # dbt
    )
    sys.argv[1:1] = ["dev", "-f", "definitions.py"]
    runpy.run_module("dagster", run_name="__main__")
