"""Tries a lesson's QUERY before the lesson relies on it."""

import requests

from helpers.errors import CourseError
from helpers.services import USER_AGENT

ADVICE = {
    "invented": "The invented books are about Harry Potter, Sherlock Holmes, the Hobbit, "
    "Frankenstein and Moomin, so search for one of those.",
    "recorded": "Search for what the recording in COURSE_BOOKS_FILE was made with.",
}


def require_matches(url: str, query: object) -> None:
    params = {"q": str(query), "limit": "1"}
    reply = requests.get(
        f"{url}/search.json", params=params, headers={"User-Agent": USER_AGENT}, timeout=30
    )
    if reply.status_code in (400, 422):
        raise CourseError(f"The search for QUERY = {query!r} was refused: {reply.text[:300]}")
    if reply.ok and reply.json().get("numFound") == 0:
        advice = ADVICE.get(reply.headers.get("X-Practice-Data", ""), "Try other words.")
        raise CourseError(f"No books match QUERY = {query!r}. {advice}")
