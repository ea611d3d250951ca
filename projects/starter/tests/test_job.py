"""What the job promises, whatever it loads. These tests bring a source of their own."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import dlt
import pytest

import source
from conftest import Query
from fake_api import TOKEN, FakeApi
from job.locks import lock_folder
from pipeline import main

RUNS = "SELECT status FROM {runs} ORDER BY started_at"


def use_source(monkeypatch: pytest.MonkeyPatch, *items: Any, kind: Any = "bigint") -> None:
    """Replace the source with these rows. An exception among them is raised."""

    @dlt.resource(primary_key="id", write_disposition="merge", columns={"n": {"data_type": kind}})
    def things() -> Iterator[Any]:
        for item in items:
            if isinstance(item, Exception):
                raise item
            yield item

    stand_in = dlt.source(lambda *_: things, name="stub", schema_contract={"data_type": "freeze"})
    monkeypatch.setattr(source, "source", stand_in)


def test_a_package_that_cannot_load_does_not_block_the_next_run(
    monkeypatch: pytest.MonkeyPatch, api: FakeApi, query: Query
) -> None:
    use_source(monkeypatch, {"id": 1, "n": "not a number"})
    assert main([]) == 1
    use_source(monkeypatch, {"id": 1, "n": 5})
    assert main([]) == 0
    assert query("SELECT id, n FROM things") == [(1, 5)]
    assert query(RUNS) == [("failed",), ("succeeded",)]
    assert len(api.alerts) == 1


def test_a_failure_shows_no_secret(
    monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str], api: FakeApi, query: Query
) -> None:
    use_source(monkeypatch, ValueError(f"{TOKEN} was refused"))
    assert main(["--traceback"]) == 1
    ((recorded,),) = query("SELECT error FROM {runs}")
    for text in (capsys.readouterr().err, api.alerts[0], recorded):
        assert "*** was refused" in text and TOKEN not in text


def test_a_second_run_at_the_same_time_is_refused(api: FakeApi) -> None:
    with lock_folder(Path(os.environ["JOB__STATE_DIR"], "test")):
        assert main([]) == 75
    assert "Another run" in api.alerts[0]


def test_a_changed_hint_is_refused_instead_of_rounding(
    monkeypatch: pytest.MonkeyPatch, api: FakeApi
) -> None:
    use_source(monkeypatch, {"id": 1, "n": 10})
    assert main([]) == 0
    use_source(monkeypatch, {"id": 1, "n": 10.5}, kind="decimal")
    assert main([]) == 1
    assert "things.n was loaded as bigint" in api.alerts[0]
