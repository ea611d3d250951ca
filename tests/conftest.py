import shutil
import socket

import pytest

from helpers.services import Sandbox
from postgres import new_database
from practice_api.server import start_in_background


@pytest.fixture(scope="session")
def api_url():
    return start_in_background()


@pytest.fixture
def sandbox(api_url):
    return Sandbox(api_url + Sandbox(api_url).call("POST", "/practice")["path"])


@pytest.fixture
def postgres():
    with new_database() as url:
        yield url


@pytest.fixture
def dead_url():
    """A loopback port that the test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no browser: neither chromium nor google-chrome is on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        # Tall enough that JupyterLab draws every cell.
        yield browser.new_page(viewport={"width": 1200, "height": 14000})
