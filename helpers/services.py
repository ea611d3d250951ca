"""Finding the API that a lesson reads from."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import requests

from helpers.errors import CourseError, causes
from helpers.paths import users_path
from practice_api.errors import CannotServe

USER_AGENT = "dlt-course/0.1 (a course on data ingestion)"


def reachable(url: str, advice: str = "Check your connection, or set LIVE = False.") -> str:
    """Return the URL if anything answers there; otherwise stop with the cause."""
    try:
        requests.head(url, headers={"User-Agent": USER_AGENT}, timeout=10)
    except requests.RequestException as error:
        raise CourseError(f"Cannot reach {url}: {causes(error)[-1]}. {advice}") from None
    return url.rstrip("/")


def books_file() -> Path | None:
    recording = os.environ.get("COURSE_BOOKS_FILE")
    return users_path(recording) if recording else None


def practice_api_url() -> str:
    """The server named by COURSE_API_URL, or else the practice API, started on first use."""
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if "127.0.0.1" not in bypassed and bypassed != "*":
        os.environ["no_proxy"] = f"{bypassed},127.0.0.1,localhost".lstrip(",")
    if url := os.environ.get("COURSE_API_URL"):
        return reachable(url, "Start that server, or unset COURSE_API_URL.")
    return _started(books_file())


@cache
def _started(recording: Path | None) -> str:
    from practice_api.server import start_in_background

    try:
        return start_in_background(recording)
    except CannotServe as error:
        raise CourseError(str(error)) from None


@dataclass(frozen=True)
class Sandbox:
    """One learner's corner of the practice API, with its own clock, faults and data."""

    url: str

    def set_clock(self, now: str, provisional_hours: int = 0) -> None:
        self.call("PUT", "/clock", {"now": now, "provisional_hours": provisional_hours})

    def set_faults(self, *faults: dict[str, Any]) -> None:
        """Replace the faults in force; with no argument, heal the API."""
        self.call("PUT", "/faults", faults)

    def take_requests(self) -> list[dict[str, Any]]:
        """The `path`, `params` and `status` of each request since the last call."""
        return self.call("DELETE", "/log")

    def call(self, method: str, path: str, body: Any = None) -> Any:
        reply = requests.request(method, self.url + path, json=body, timeout=30)
        if not reply.ok:
            raise CourseError(
                f"{method} {self.url}{path} was refused ({reply.status_code}): {reply.text[:300]}"
            )
        return reply.json()


def new_sandbox() -> Sandbox:
    root = practice_api_url()
    try:
        created = Sandbox(root).call("POST", "/practice")
    except CourseError as error:
        raise CourseError(f"This lesson needs the practice API's sandboxes. {error}") from None
    return Sandbox(root + created["path"])
