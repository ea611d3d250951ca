"""One build and one browser, for all the tests of the site."""

import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup

from helpers.paths import COURSE


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a site")
    subprocess.run([sys.executable, COURSE / "scripts" / "build_site.py", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def pages(site):
    """Each page's HTML, by its address."""
    return {
        path.relative_to(site).as_posix(): BeautifulSoup(path.read_bytes(), "html.parser")
        for path in sorted(site.rglob("*.html"))
    }


@pytest.fixture(scope="module")  # no longer, because a thread can hold only one Playwright
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("no browser: neither chromium nor google-chrome is on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def visit(browser, site):
    """Opens a page from the folder, as from a USB stick, for a visitor who is new."""
    faults = []

    def open_page(address, width=1280, **options):
        for earlier in browser.contexts:
            earlier.close()
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent))
        page.goto(f"{site.as_uri()}/{address}")
        return page

    yield open_page
    assert faults == []
