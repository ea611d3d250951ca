"""The checks of lesson 21. Each is named after the answer that it judges."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import mkdtemp
from typing import Any
from unittest.mock import patch

import dlt
import duckdb
from dlt.common.configuration.exceptions import ConfigurationException
from dlt.pipeline.exceptions import PipelineStepFailed

from helpers import new_sandbox, trial_pipeline
from project_runner import Project

Row = dict[str, Any]


def _new_folder() -> Path:
    Path("checks").mkdir(exist_ok=True)
    return Path(mkdtemp(dir="checks")).resolve()


def preview(answer: object) -> None:
    """A whole new environment, and not a line of the project has changed."""
    assert isinstance(answer, dict), "Give a dict from each variable's name to its value."
    texts = [*answer, *answer.values()]
    assert all(isinstance(text, str) for text in texts), "A variable's name and value are text."
    assert not any("." in name or name != name.upper() for name in answer), (
        "A variable's name is in capitals, with two underscores for each dot."
    )
    assert not any("/" in text or "\\" in text for text in texts), (
        "No address or folder is needed: give the file by its name alone."
    )
    api = new_sandbox()
    api.call("PUT", "/billing/account", {"invoices": 3, "token": "preview-token"})
    project = Project(_new_folder(), api.url)
    with redirect_stdout(io.StringIO()) as screen:
        project.run("pipeline.py", env=answer)
    said = screen.getvalue()
    assert "(preview)" in said, "The job did not choose preview. Override `environment` of [job]."
    assert "[destination.preview]" not in said, "The destination preview needs a destination_type."
    assert "401 Client" not in said, "The API refused the token. Override `token` of [sources.api]."
    assert "succeeded" in said, f"The job said: {said}"
    file = project.folder / "review.duckdb"
    assert file.exists(), "There is no review.duckdb. A DuckDB file is its `credentials`."
    with duckdb.connect(file) as database:
        schemas = database.execute("SELECT schema_name FROM duckdb_tables()").fetchall()
    assert ("draft_data",) in schemas, "The tables are not in draft_data. Set `dataset` of [job]."


def pipeline_for(answer: Callable[[str, Path], dlt.Pipeline]) -> None:
    """Each environment has a working directory, and so a cursor, of its own."""
    folder = _new_folder()

    @dlt.resource(primary_key="id", write_disposition="merge")
    def sales(last_id: int, cursor: Any = dlt.sources.incremental("id")) -> Iterator[list[Row]]:
        yield [{"id": number} for number in range(1, last_id + 1)]

    for environment, last_id in [("dev", 1), ("prod", 1), ("dev", 2), ("prod", 3)]:
        pipeline = answer(environment, folder)
        assert isinstance(pipeline, dlt.Pipeline), "Return the pipeline."
        assert pipeline.pipeline_name == "shop", "Keep the name shop: the cursor is saved under it."
        assert pipeline.dataset_name == "shop_data", "Keep the dataset shop_data, without dev_mode."
        assert Path(pipeline.working_dir).resolve().is_relative_to(folder), (
            "Keep the working directories inside `folder`."
        )
        pipeline.run(sales(last_id))

    for environment, expected in [("dev", [1, 2]), ("prod", [1, 2, 3])]:
        file = folder / f"{environment}.duckdb"
        assert file.exists(), f"There is no {file.name} in the folder. Keep the destinations."
        with duckdb.connect(file) as database:
            rows = database.execute("SELECT id FROM shop_data.sales ORDER BY id").fetchall()
        ids = [number for (number,) in rows]
        assert ids == expected, (
            f"{environment} holds the ids {ids}, not {expected}: it used the other's cursor."
        )


def library(answer: Callable[..., Any]) -> None:
    """The token comes from outside the code, and a backfill leaves the cursor where it was."""
    trial, asked = trial_pipeline(), list[tuple[str, int]]()

    def fetch(token: str, first_day: int) -> list[Row]:
        asked.append((token, first_day))
        return [{"id": day, "day": day} for day in range(first_day, 7)]

    def days_after_a_run(*days: int) -> list[int]:
        with patch.dict(os.environ, SOURCES__API__TOKEN="the-real-token"):
            os.environ.pop("TOKEN", None)
            trial.run(answer(fetch, *days))
        has_table = "loans" in trial.dataset().tables
        rows = trial.dataset().table("loans").select("day").fetchall() if has_table else []
        return sorted(day for (day,) in rows)

    days = days_after_a_run(3, 5)
    assert asked and asked[0][0] == "the-real-token", (
        "fetch did not get the token of [sources.api]. Let dlt fill in an argument `token`."
    )
    assert days[:1] == [3], f"A backfill from day 3 loaded the days {days}. Start at `start`."
    assert days == [3, 4], f"A backfill up to day 5 loaded the days {days}. Give an end_value."
    days = days_after_a_run()
    assert days == [1, 2, 3, 4, 5, 6], (
        f"The first ordinary run should leave the days 1 to 6, once each, not {days}."
    )
    days_after_a_run()
    assert asked[-1][1] == 6, "An ordinary run should go on from the cursor, and not start again."
    with dlt.config.values({"sources.api.token": "committed"}), patch.dict(os.environ):
        os.environ.pop("TOKEN", None)
        try:
            trial.extract(answer(fetch))
        except (ConfigurationException, PipelineStepFailed):
            return
    raise AssertionError("The token was accepted from config.toml. Ask for it as a secret.")
