"""Open Library's search: trying a lesson's QUERY, and loading it where that is not the subject."""

import time
from collections.abc import Iterator
from typing import Any

import dlt
from dlt.sources.helpers import requests

from helpers.errors import CourseError, causes
from helpers.services import USER_AGENT

FIELDS = "key,title,edition_count,first_publish_year,author_name,language"
CHILD_TABLES = ["books__author_name", "books__language"]
ADVICE = {
    "invented": "The invented books are about Harry Potter, Sherlock Holmes, the Hobbit, "
    "Frankenstein and Moomin, so search for one of those.",
    "recorded": "Search for what the recording in COURSE_BOOKS_FILE was made with.",
}


def require_matches(url: str, query: object) -> None:
    """Stop with the cause, unless the search finds at least one book."""
    reply = _search(url, query, limit=1)
    if reply.json()["numFound"] == 0:
        advice = ADVICE.get(reply.headers.get("X-Practice-Data", ""), "Try other words.")
        raise CourseError(f"No books match QUERY = {query!r}. {advice}")


def load_books(pipeline: dlt.Pipeline, url: str, query: object, pause_seconds: float = 0) -> None:
    """Load a whole search, or nothing, into a DuckDB pipeline's `books` and its child tables."""
    try:
        pipeline.run(
            _pages(url, query, pause_seconds),
            table_name="books",
            primary_key="key",
            write_disposition="merge",
            columns={"first_publish_year": {"data_type": "bigint"}},  # even if no book has one
            loader_file_format="parquet",
        )
    except Exception as error:
        known = [cause for cause in causes(error) if isinstance(cause, CourseError)]
        if not known:
            raise
        raise known[0] from None
    # dlt makes no child table for a list that no book has. DuckDB looks for a table in `main`
    # last, so empty stand-ins there keep queries working on a small search.
    with pipeline.sql_client() as client:
        for child in CHILD_TABLES:
            columns = "value TEXT, _dlt_parent_id TEXT, _dlt_list_idx BIGINT"
            client.execute_sql(f"CREATE TABLE IF NOT EXISTS main.{child} ({columns})")


def _pages(url: str, query: object, pause_seconds: float) -> Iterator[list[dict[str, Any]]]:
    keys: set[str] = set()
    totals: set[int] = set()
    offset = 0
    while True:
        time.sleep(pause_seconds)
        page = _search(url, query, fields=FIELDS, sort="key", limit=500, offset=offset).json()
        yield page["docs"]
        keys.update(book["key"] for book in page["docs"])
        totals.add(page["numFound"])
        offset += len(page["docs"])
        if not page["docs"] or offset >= page["numFound"]:
            break
    if totals != {len(keys)}:
        stated = " or ".join(map(str, sorted(totals)))
        raise CourseError(f"Received {len(keys)} distinct books of {stated}. Run this cell again.")


def _search(url: str, query: object, **params: str | int) -> requests.Response:
    """A reply that holds a page of books."""
    try:
        reply = requests.get(
            f"{url}/search.json",
            params={"q": str(query), **params},
            headers={"User-Agent": USER_AGENT},
        )
    except requests.HTTPError as error:
        refusal = f"{_reason(error.response)} (HTTP {error.response.status_code})"
        raise CourseError(f"The search for QUERY = {query!r} was refused: {refusal}.") from None
    if not {"numFound", "docs"} <= _body(reply).keys():
        raise CourseError(f"Expected a page of books from {url}, but got: {reply.text[:200]}")
    return reply


def _reason(reply: requests.Response) -> str:
    """The server's own words, without the JSON or the web page around them."""
    match _body(reply):
        case {"detail": [{"msg": str(words)}, *_]}:
            return words.removeprefix("Value error, ").rstrip(".")
        case {"detail": str(words)} | {"message": str(words)} | {"error": str(words)}:
            return words.rstrip(".")
    return reply.reason


def _body(reply: requests.Response) -> dict[str, Any]:
    try:
        body = reply.json()
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}
