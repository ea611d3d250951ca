"""Each test gets its own API, webhook and database, whatever this machine's settings say."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from threading import Thread
from typing import Any
from uuid import uuid4

import dlt
import pytest

from fake_api import TOKEN, FakeApi

Query = Callable[[str], list[tuple[Any, ...]]]

os.environ["DLT_PROJECT_DIR"] = str(Path(__file__).parents[1])
os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
DESTINATIONS = ["duckdb", "postgres"] if os.environ.get("TEST_POSTGRES_URL") else ["duckdb"]


@pytest.fixture(autouse=True)
def api(monkeypatch: pytest.MonkeyPatch) -> Iterator[FakeApi]:
    with FakeApi() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("SOURCES__API__BASE_URL", server.url)
        monkeypatch.setenv("SOURCES__API__TOKEN", TOKEN)
        monkeypatch.setenv("JOB__WEBHOOK_URL", f"{server.url}/webhook")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.fixture(autouse=True, params=DESTINATIONS)
def query(
    request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> Iterator[Query]:
    """Point the job at an empty dataset, and run SQL there. `{runs}` is its history table."""
    dataset = f"test_{uuid4().hex}"
    on_duckdb = request.param == "duckdb"
    address = str(tmp_path / "test.duckdb") if on_duckdb else os.environ["TEST_POSTGRES_URL"]
    monkeypatch.setenv("JOB__ENVIRONMENT", "test")
    monkeypatch.setenv("JOB__DATASET", dataset)
    monkeypatch.setenv("JOB__STATE_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("DESTINATION__TEST__DESTINATION_TYPE", request.param)
    monkeypatch.setenv("DESTINATION__TEST__CREDENTIALS", address)
    reader = dlt.pipeline("reader", str(tmp_path), destination="test", dataset_name=dataset)

    def run(sql: str) -> list[tuple[Any, ...]]:
        with reader.sql_client() as database:
            rows = database.execute_sql(sql.replace("{runs}", f"{dataset}_history.runs"))
        return [tuple(row) for row in rows or []]

    yield run
    if not on_duckdb:
        run(f"DROP SCHEMA IF EXISTS {dataset}, {dataset}_staging, {dataset}_history CASCADE")
