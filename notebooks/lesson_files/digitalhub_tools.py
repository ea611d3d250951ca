"""What the appendix needs around DigitalHub's SDK: its database, its inputs and its failures."""

import logging
import os
import re
import shutil
from importlib.util import find_spec
from pathlib import Path
from secrets import token_hex
from typing import Any

import pandas as pd
import sqlalchemy as sa

from file_reader import Settings, read_employees
from helpers.errors import CourseError

COLUMNS = ["employee_id", "last_name", "email", "salary", "department_id"]


def prepare_sdk(postgres_url: str) -> None:
    """Try the database, hand its address to the SDK, and switch off the log of every step."""
    if not find_spec("digitalhub_runtime_dbt"):
        raise CourseError("The appendix needs its own environment. Run the commands at its top.")
    os.environ.update(_database_variables(postgres_url))
    os.environ.update(DBT_LOG_LEVEL="none", DBT_LOG_LEVEL_FILE="error")
    logging.getLogger("digitalhub-core").disabled = True


def _database_variables(postgres_url: str) -> dict[str, str]:
    advice = CourseError("Set POSTGRES_URL to postgresql://user:password@host:5432/database.")
    try:
        url = sa.make_url(postgres_url).set(drivername="postgresql+psycopg2")
    except (ValueError, sa.exc.ArgumentError):
        raise advice from None
    parts = {
        "DB_HOST": url.host,
        "DB_PORT": url.port or 5432,
        "DB_DATABASE": url.database,
        "DB_USERNAME": url.username,
        "DB_PASSWORD": url.password,
    }
    if not all(parts.values()):
        raise advice
    engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args={"connect_timeout": 10})
    try:
        engine.connect().close()
    except sa.exc.DBAPIError as error:
        raise CourseError(f"Cannot connect to POSTGRES_URL: {error.orig}") from None
    return {name: str(value) for name, value in parts.items()}


def parquet_copy(export: str | Path, settings: Settings | None = None) -> str:
    """A new Parquet file with the export's COLUMNS, as text in one standard spelling."""
    rows = read_employees(export, settings, COLUMNS).to_pylist()
    copy = Path(f"employees_{token_hex(4)}.parquet").resolve()
    pd.DataFrame(rows, dtype=object).map(str, na_action="ignore").to_parquet(copy)
    return str(copy)


def transform(function: Any, dataitem: Any, output: str) -> Any:
    """Run a dbt function on this machine, and say why if it fails."""
    inputs, outputs = {"employees": dataitem.key}, {"output_table": output}
    try:
        return function.run("transform", inputs=inputs, outputs=outputs, local_execution=True)
    except (RuntimeError, TypeError) as error:
        log = "".join(path.read_text("utf-8") for path in Path("runtime_dbt").glob("logs/dbt.log"))
        reasons = re.findall(r"(?:Database|Compilation) Error.*\n(.*)", log) or [str(error)]
        raise RuntimeError(f"The run failed: {reasons[-1].strip()}") from None
    finally:  # the SDK's dbt project holds the password, and a broken model fails later runs
        shutil.rmtree("runtime_dbt", ignore_errors=True)
