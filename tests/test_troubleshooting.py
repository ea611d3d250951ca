"""Every text that docs/troubleshooting.md quotes is one that a user can really meet."""

import ast
import logging
import re
import subprocess
import sys
from functools import partial
from unittest import mock

import dlt
import duckdb
import pytest
import requests
from dlt.common.storages import LoadStorage
from dlt.pipeline.exceptions import PipelineStepFailed

from crashes import open_in_a_viewer
from dlt_course.notebooks import lesson_paths, read
from helpers.paths import COURSE
from support import lesson, output_text

PAGE = (COURSE / "docs" / "troubleshooting.md").read_text(encoding="utf-8")
ERRORS = PAGE.partition("## Errors from dlt and DuckDB\n")[2].partition("\n## ")[0]


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path / "state"))
    monkeypatch.setenv("DLT_PROJECT_DIR", str(tmp_path))
    yield
    dlt.pipeline("idle").deactivate()


def dlt_command(*arguments):
    command = [sys.executable, "-X", "utf8", "-m", "dlt", "pipeline", *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", input="y\n")
    return done.stdout + done.stderr


def provoked_errors(sandbox):
    """The text of each error that lesson 17 does not print itself."""
    pipeline = dlt.pipeline("errors", destination="duckdb", dataset_name="data")
    nested = [{"id": 1, "tags": ["a"]}]
    pipeline.run(nested, table_name="books")

    @dlt.resource
    def cursor_missing(cursor=dlt.sources.incremental("at")):
        yield nested

    @dlt.resource
    def secret_missing(token=dlt.secrets.value):
        yield nested

    def during(timeout=60, **fault):
        sandbox.set_faults(fault)
        requests.get(f"{sandbox.url}/search.json", timeout=timeout).raise_for_status()

    attempts = [
        lambda: pipeline.run(nested, table_name="books", write_disposition="merge"),
        lambda: pipeline.run([{"n": 1}], table_name="keyless", primary_key="id"),
        lambda: pipeline.run([{"new": 1}], table_name="books", schema_contract="freeze"),
        lambda: pipeline.run(cursor_missing()),
        lambda: pipeline.run(secret_missing()),
        lambda: requests.get(sandbox.url, headers={"Authorization": "Bearer x\n"}),
        *(partial(during, status=status) for status in (401, 403, 404, 429, 503)),
        partial(during, timeout=0.2, delay=2),
        lambda: dlt.attach("unknown"),
        lambda: __import__("not_installed"),
    ]
    for attempt in attempts:
        with pytest.raises(Exception) as raised:
            attempt()
        yield f"{raised.typename}: {raised.value}"
        pipeline.abort_packages()
    try:
        pipeline.dataset().table("books").arrow()
    except AttributeError as error:
        yield str(error)

    with open_in_a_viewer("errors.duckdb"), pytest.raises(PipelineStepFailed) as raised:
        pipeline.run(nested, table_name="books")
    yield str(raised.value)

    with mock.patch.object(logging.getLogger("dlt"), "handle") as log:
        pipeline.run(nested, table_name="books")
    yield from (call.args[0].getMessage() for call in log.call_args_list)

    filing = mock.patch.object(LoadStorage, "get_loaded_package_path", side_effect=SystemExit)
    with filing, pytest.raises((SystemExit, PipelineStepFailed)):
        pipeline.run([{"id": 1}], table_name="filed")
    with pytest.raises(PipelineStepFailed) as raised:
        pipeline.abort_packages()
    yield str(raised.value)
    pipeline = pipeline.drop()
    pipeline.run([{"id": 2}], table_name="filed")
    assert sorted(pipeline.dataset().table("filed").df()["id"]) == [1, 2]
    yield dlt_command("errors", "mcp", "--stdio")


def test_every_quoted_error_is_a_real_one(empty_folder, sandbox):
    real = "\n".join([*map(output_text, lesson("17").cells), *provoked_errors(sandbox)])
    quoted = re.findall("`(.+?)`", "\n".join(re.findall("^### .*", ERRORS, re.MULTILINE)))
    quoted.append("Please check if you configured the credentials")
    quoted.remove("infer_schema")  # needs a version of sqlglot that the course forbids
    if sys.platform == "win32":
        quoted.remove("Could not set lock on file")
    if duckdb.__version__ < "2":
        quoted.remove("object has no attribute 'fetch_arrow_table'")
    assert len(quoted) > 15
    assert [text for text in quoted if text not in real] == []


def test_every_quoted_course_message_is_a_real_one():
    folders = ("helpers", "dlt_course", "practice_api", "notebooks/lesson_files")
    modules = [path for folder in folders for path in (COURSE / folder).rglob("*.py")]
    trees = [ast.parse(path.read_bytes()) for path in modules]
    nodes = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    source = "\n".join(str(node.value) for node in nodes)
    source += "".join(cell.source for path in lesson_paths() for cell in read(path).cells)
    rows = PAGE.partition("## Messages from the course")[2].splitlines()
    quoted = [text for row in rows for text in re.findall("`(.+?)`", "".join(row.split("|")[1:2]))]
    assert len(quoted) > 20
    assert [text for text in quoted if text not in source] == []


def test_every_entry_has_a_cause_a_cure_and_a_lesson():
    for entry in ERRORS.split("\n### ")[1:]:
        assert "**Cause:**" in entry and "**Cure:**" in entry and "](../notebooks/" in entry
    links = set(re.findall(r"\]\(\.\./(notebooks/.+?)\)", PAGE))
    assert [link for link in links if not (COURSE / link).exists()] == []
