"""Save an Open Library search as JSON Lines, politely and all or nothing."""

import json
import os
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dlt.sources.helpers import requests

from helpers.errors import CourseError, causes
from helpers.services import USER_AGENT
from practice_api.catalogue import RECORDED_FOR, Work, read_recording
from practice_api.errors import CannotServe

OPEN_LIBRARY = "https://openlibrary.org"
PAGE_SIZE = 500
PAUSE_SECONDS = 1  # the published limit is one request a second
MAX_WORKS = 20_000  # beyond this, Open Library asks people to use its dumps


def fetch_page(url: str, query: str, offset: int, user_agent: str) -> dict[str, Any]:
    params: dict[str, Any] = {"q": query, "sort": "key", "limit": PAGE_SIZE, "offset": offset}
    try:  # dlt's client backs off on 429 and 5xx, and honours Retry-After
        page = requests.get(url, params=params, headers={"User-Agent": user_agent}).json()
    except requests.HTTPError as error:
        reply = error.response
        raise CourseError(f"{url} answered {reply.status_code}: {reply.text[:300]}") from None
    except requests.RequestException as error:
        raise CourseError(f"No usable reply from {url}: {causes(error)[-1]}") from None
    if not (isinstance(page, dict) and "docs" in page and "numFound" in page):
        raise CourseError(f"{url} did not send a page of books: {str(page)[:300]}")
    return page


def fetch_all(url: str, query: str, user_agent: str) -> list[Work]:
    works: dict[str, Work] = {}
    offset = 0
    while True:
        page = fetch_page(url, query, offset, user_agent)
        total = page["numFound"]
        if not 0 < total <= MAX_WORKS:
            found = f"{total:,} books match" if total else "No books match"
            raise CourseError(f"{found} {query!r}. A recording holds 1 to {MAX_WORKS:,}.")
        works.update((work["key"], work) for work in page["docs"])
        offset += len(page["docs"])
        print(f"{len(works):,} of {total:,} books")
        if not page["docs"] or offset >= total:
            break
        time.sleep(PAUSE_SECONDS)
    if len(works) != total:
        raise CourseError(f"Received {len(works):,} distinct books of {total:,}. Try again.")
    return list(works.values())


def is_our_recording(path: Path) -> bool:
    """Whether this command wrote every line. Other JSON Lines files can be served too."""
    try:
        return read_recording(path).is_as_recorded
    except CannotServe:
        return False


def main(query: str, output: Path | None, contact: str | None) -> None:
    name = "-".join(re.findall(r"\w+", query.lower()))[:80]
    if not name:
        raise CourseError("The query needs at least one word.")
    output = output or Path("recordings", f"{name}.jsonl")
    if output.exists() and not is_our_recording(output):
        raise CourseError(f"{output} is not a recording, so it will not be replaced.")
    output.parent.mkdir(parents=True, exist_ok=True)

    base_url = (os.environ.get("COURSE_API_URL") or OPEN_LIBRARY).rstrip("/")
    print(f"Recording from {base_url}")
    user_agent = f"{USER_AGENT} {contact}" if contact else USER_AGENT
    works = fetch_all(f"{base_url}/search.json", query, user_agent)

    with TemporaryDirectory(dir=output.parent) as scratch:
        draft = Path(scratch, output.name)
        lines = (json.dumps(work | {RECORDED_FOR: query}) + "\n" for work in works)
        draft.write_text("".join(lines), encoding="utf-8")
        draft.replace(output)
    print(f"Saved. To use it, set COURSE_BOOKS_FILE to {output.resolve()}")
