"""The practice API's helpdesk, as a source that a trial can change and disturb."""

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from uuid import uuid4

from fastapi.responses import Response

from dlt_course.trials.model import Rows
from practice_api.helpdesk import Account, error
from practice_api.helpdesk_data import Desk
from practice_api.sandbox import Sandbox
from practice_api.server import bind

MAX_REQUESTS = 2_000  # in a run, so that paging in a circle ends soon

Disturbance = Callable[[str], Response | None]


@cache
def _server() -> tuple[str, dict[str, Sandbox]]:
    server, listener = bind(None, "127.0.0.1", 0)
    sandboxes = server.config.app.state.sandboxes  # type: ignore[union-attr]
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}", sandboxes


class Helpdesk:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.account = Account(Desk(seed), f"hd{random.Random(seed).getrandbits(96):024x}")
        self.desk = self.account.desk
        self.disturb: Disturbance | None = None  # sees each request of the next run
        self.events: list[str] = []
        self.requests = self.last_nights_requests = 0

    @contextmanager
    def attach(self, folder: Path, trial: str) -> Iterator[dict[str, str]]:
        self.desk.rng.seed(f"{self.seed} {trial}")
        self.account.intercept = self._intercept
        (url, sandboxes), name = _server(), uuid4().hex
        sandboxes[name] = Sandbox(_states={Account: self.account})
        try:
            yield {
                "SOURCES__API__BASE_URL": f"{url}/practice/{name}",
                "SOURCES__API__TOKEN": self.account.token,
            }
        finally:
            del sandboxes[name]

    def rows(self) -> Rows:
        tickets = [ticket for ticket in self.desk.tickets.values() if not ticket["deleted"]]
        return {
            "tickets": [ticket | {"order_ref": str(ticket["order_ref"])} for ticket in tickets],
            "comments": [dict(row) for rows in self.desk.comments.values() for row in rows],
        }

    def end_night(self) -> list[str]:
        noun = "request" if self.requests == 1 else "requests"
        events = [f"The API got {self.requests:,} {noun}.", *dict.fromkeys(self.events)]
        self.last_nights_requests = self.requests
        self.disturb, self.events, self.requests = None, [], 0
        return events

    def refuse(self, path: str, statuses: list[int], code: str, message: str) -> None:
        """In the next run, answer the first requests for this path with these statuses."""

        def disturb(asked: str) -> Response | None:
            if asked != path or not statuses:
                return None
            self.events.append(f'{path} answered {statuses[0]} with {{"error": "{code}"}}.')
            return error(statuses.pop(0), code, message)

        self.disturb = disturb

    def _intercept(self, path: str) -> Response | None:
        self.requests += 1
        if self.requests > MAX_REQUESTS:
            self.events.append(f"It refused all after the first {MAX_REQUESTS:,}.")
            return error(403, "runaway", f"Over {MAX_REQUESTS:,} requests in one run")
        return self.disturb(path) if self.disturb else None
