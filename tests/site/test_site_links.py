"""The build's own checks, on pages made for the purpose."""

import pytest
import requests
from bs4 import BeautifulSoup

from helpers.errors import CourseError
from helpers.paths import COURSE


@pytest.fixture
def page_with(monkeypatch):
    monkeypatch.syspath_prepend(COURSE / "scripts")
    from course_site.contents import Page

    return lambda html: Page("docs/a.md", "Manual", "A", body=BeautifulSoup(html, "html.parser"))


@pytest.mark.parametrize("link", ["gone.md", "a.md#gone", "#gone", "../notebooks", "../../a.md"])
def test_a_broken_link_fails_the_build(page_with, link):
    from course_site.links import connect

    with pytest.raises(CourseError, match=f"docs/a.md has a broken link: {link}"):
        connect([page_with(f'<a href="{link}">x</a>')], set())


def test_a_linked_file_joins_the_site_and_a_remote_picture_does_not(page_with):
    from course_site.links import connect

    page = page_with('<img src="../images/lesson.png"><img src="https://x.invalid/b" alt="Badge">')
    connect([page], set())
    assert list(page.files) == ["images/lesson.png"]
    assert len(page.body.find_all("img")) == 1 and page.body.text == "Badge"


def test_a_dead_outside_link_is_named(page_with, api_url, monkeypatch):
    from course_site.links import dead_outside_links

    get = requests.get
    monkeypatch.setattr(
        requests, "get", lambda url, timeout: get(url.replace("https://x.invalid", api_url))
    )
    links = ["https://x.invalid/", "https://x.invalid/gone", f"{api_url}/the-readers-own"]
    (dead,) = dead_outside_links([page_with("".join(f'<a href="{a}">x</a>' for a in links))])
    assert dead.startswith("docs/a.md links to https://x.invalid/gone: 404")
