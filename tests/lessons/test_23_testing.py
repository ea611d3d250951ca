"""Lesson 23's test file in projects of a learner's own, and pytest as the lesson runs it."""

import gzip
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from dlt_course.commands.new import create
from helpers.errors import CourseError
from helpers.services import Sandbox
from pytest_in_notebook import Project
from support import recipe

FILE = "tests/test_recorded.py"
RECORD = [FILE, "--record-mode=rewrite"]
# Has a secret in a header, an address, a sign-in's body and that sign-in's reply.
SHOP_SOURCE = """
import dlt
from dlt.sources.helpers.rest_client import RESTClient
from dlt.sources.helpers.rest_client.auth import OAuth2ClientCredentials

NAME = "shop"

@dlt.source(name=NAME, section="api")
def source(
    start, end, base_url=dlt.config.value, token=dlt.secrets.value, secret=dlt.secrets.value
):
    url = f"{base_url}/shop"
    oauth = OAuth2ClientCredentials(
        access_token_url=f"{url}/oauth/token", client_id="course", client_secret=secret
    )
    pages = RESTClient(url, auth=oauth).paginate("customers", params={"unusual_name": token})
    return dlt.resource(pages, name="customers", primary_key="id", write_disposition="merge")
"""


def project_with(folder, tests, url="http://127.0.0.1:8000"):
    create(folder)
    (folder / FILE).write_text(tests + "\n", encoding="utf-8")
    config = folder / ".dlt" / "config.toml"
    config.write_text(config.read_text("utf-8").replace("http://127.0.0.1:8000", url), "utf-8")
    return Project(folder)


def cassettes(project):
    return "".join(file.read_text("utf-8") for file in project.folder.rglob("*.yaml"))


@pytest.fixture(scope="module")
def recording(api_url, tmp_path_factory):
    sandbox = Sandbox(api_url + Sandbox(api_url).call("POST", "/practice")["path"])
    sandbox.call("PUT", "/billing/account", {"invoices": 6})
    project = project_with(tmp_path_factory.mktemp("recorded") / "p", recipe("23"), sandbox.url)
    assert "3 passed" in (report := project.report(RECORD)), report
    assert sandbox.take_requests()
    return project, sandbox


@pytest.fixture
def recorded(recording, tmp_path):
    return Project(shutil.copytree(recording[0].folder, tmp_path / "copy"))


def test_a_fresh_clone_replays_and_lints_with_no_secret_or_server(recording, recorded):
    assert "billing/invoices" in cassettes(recorded)
    assert "practice-billing-token" not in cassettes(recorded)
    (recorded.folder / ".dlt" / "secrets.toml").unlink()
    env = {name: value for name, value in os.environ.items() if name != "TEST_POSTGRES_URL"}
    for command in ("pytest --block-network", "ruff check", "ruff format --check"):
        arguments = [sys.executable, "-m", *command.split(), FILE]
        done = subprocess.run(arguments, cwd=recorded.folder, env=env, capture_output=True)
        assert done.returncode == 0, done.stdout.decode()
    assert not recording[1].take_requests()


@pytest.mark.parametrize(
    ("old", "new", "test", "message"),
    [
        ('"merge"', '"append"', "second_run", "changed the number of rows"),
        ('"note": {"data_type": "text"},', "", "columns", "The schema has changed"),
        ('"limit": 1000', '"limit": 5', "columns", "CannotOverwriteExistingCassetteException"),
    ],
)
def test_the_recipe_catches_a_planted_bug(recorded, old, new, test, message):
    with recorded.edited(old, new):
        report = recorded.report([FILE, "-k", test])
    assert "1 failed" in report and message in report, report


@pytest.mark.parametrize("written", ["a+b/c=secret", "a%2Bb%2Fc%3Dsecret"])
def test_the_recipe_finds_a_secret_and_does_not_print_it(recorded, monkeypatch, written):
    monkeypatch.setenv("SOURCES__API__TOKEN", "a+b/c=secret")
    (recorded.folder / "tests/cassettes/test_recorded/leak.yaml").write_text(written, "utf-8")
    report = recorded.report([FILE, "-k", "no_secret", "--tb=long"])
    assert "1 failed" in report and "['sources.api.token']" in report and written not in report


def test_another_source_that_signs_in_is_recorded_without_a_secret(sandbox, tmp_path):
    account = sandbox.call("POST", "/shop/signup")
    tests = recipe("23").replace('"sources.api.token"', '"sources.api.token", "sources.api.secret"')
    project = project_with(tmp_path / "shop", tests, sandbox.url)
    (project.folder / "source.py").write_text(SHOP_SOURCE, encoding="utf-8")
    secrets = project.folder / ".dlt" / "secrets.toml"
    values = f'[sources.api]\ntoken = "{account["token"]}"\nsecret = "{account["client_secret"]}"'
    secrets.write_text(values, encoding="utf-8")
    assert "3 passed" in (report := project.report(RECORD)), report
    text = cassettes(project)
    assert "access_token" in text and "unusual_name" in text
    assert not [kind for kind in ("token", "secret", "access") if f"shop_{kind}_" in text]
    secrets.unlink()
    assert "3 passed" in (report := project.report([FILE, "--block-network"])), report


def test_a_cookie_and_a_token_in_a_compressed_reply_are_hidden(recorded):
    reply = gzip.compress(b'{"refresh_token": "handed-out", "n": 1}')
    probe = f"""
import vcr as vcrpy

def test_probe(vcr_config):
    headers = {{"Set-Cookie": ["handed-out"], "content-encoding": ["gzip"], "Link": ["kept"]}}
    scrub = vcrpy.VCR().get_merged_config(**vcr_config)["before_record_response"]
    assert scrub({{"headers": headers, "body": {{"string": {reply!r}}}}}) == {{
        "headers": {{"Link": ["kept"]}},
        "body": {{"string": b'{{"refresh_token": "hidden", "n": 1}}'}},
    }}
"""
    (recorded.folder / FILE).write_text(recipe("23") + probe, encoding="utf-8")
    assert "1 passed" in (report := recorded.report([FILE, "-k", "probe"])), report


def test_nothing_from_outside_reaches_a_run_and_nothing_stays_behind(tmp_path, monkeypatch):
    (tmp_path / "conftest.py").write_text("raise SystemExit('outer')", encoding="utf-8")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --outer", encoding="utf-8")
    monkeypatch.setenv("PYTEST_ADDOPTS", "--outer")
    monkeypatch.setenv("TEST_POSTGRES_URL", "not for the lesson")
    project = project_with(tmp_path / "a project", "import source\ndef test_it(api): pass")
    before = dict(os.environ), list(sys.path), sys.modules.get("conftest"), Path.cwd()
    assert project.report([FILE]).splitlines()[-1].startswith("1 passed in")
    assert (os.environ, sys.path, sys.modules.get("conftest"), Path.cwd()) == before


def test_an_interrupt_stops_the_cell_and_the_bug_is_taken_out(tmp_path):
    project = project_with(tmp_path / "p", "def test_it(): raise KeyboardInterrupt")
    original = (project.folder / "source.py").read_text("utf-8")
    with pytest.raises(KeyboardInterrupt), project.edited('"merge"', '"append"'):
        project.report([FILE])
    assert (project.folder / "source.py").read_text("utf-8") == original
    with pytest.raises(CourseError, match="0 times"), project.edited("not in the file", ""):
        pass
