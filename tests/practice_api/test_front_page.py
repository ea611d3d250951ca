import re

import pytest
import requests
from bs4 import BeautifulSoup

from practice_api.front_page import front_page
from practice_api.server import create_app


@pytest.fixture(scope="module")
def front(api_url):
    return BeautifulSoup(requests.get(api_url).text, "html.parser")


def test_it_lists_every_endpoint_and_no_other(front):
    served = {
        f"{method.upper()} {re.sub('^/practice/{sandbox_id}|^/example', '', path)}"
        for path, methods in create_app().openapi()["paths"].items()
        for method in methods
    }
    assert {code.text for code in front.select("dt code")} == served - {"GET /"}


def test_every_link_returns_data(front, api_url):
    links = [link["href"] for link in front.select("a")]
    assert len(links) > 5
    for link in links:
        reply = requests.get(api_url + link)
        assert reply.ok and re.search(r'\[[{"]', reply.text), link  # a list that is not empty


def test_every_script_runs_as_shown(front, capsys):
    for script in front.select("pre"):
        exec(script.text, {})
    invoices, tickets, struck, recovered, orders = capsys.readouterr().out.splitlines()
    assert "'has_more': True" in invoices and "'subject'" in tickets and "'total': 250" in orders
    assert (struck, recovered) == ("429", "200")


def test_it_says_which_books_it_serves_and_keeps_an_address_as_text():
    assert "Invented books" in front_page("http://127.0.0.1", is_recording=False)
    page = front_page("http://<b>", is_recording=True)
    assert "Books from a recording" in page and "<b>" not in page
