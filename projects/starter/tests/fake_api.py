"""A stand-in for the source's API and for the webhook, on this machine."""

import json
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

TOKEN = "token-of-the-tests"
PAGE_SIZE = 2


class FakeApi(HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.invoices: dict[int, dict[str, Any]] = {}
        self.replies: list[Any] = []  # sent first, in place of real pages
        self.alerts: list[str] = []

    def put(self, id: int, hours_ago: float = 0, **fields: Any) -> None:
        stamp = datetime.now(UTC) - timedelta(hours=hours_ago)
        self.invoices[id] = {"id": id, "updated_at": stamp.isoformat(), "deleted": False, **fields}

    def page(self, since: str, after_id: str = "0", **_ignored: str) -> dict[str, Any]:
        def place(row: dict[str, Any]) -> tuple[datetime, int]:
            return datetime.fromisoformat(row["updated_at"]), row["id"]

        after = datetime.fromisoformat(since), int(after_id)
        rows = sorted((row for row in self.invoices.values() if place(row) > after), key=place)
        return {"data": rows[:PAGE_SIZE], "has_more": len(rows) > PAGE_SIZE}


class Handler(BaseHTTPRequestHandler):
    server: FakeApi

    def do_GET(self) -> None:
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            self.reply(401, {})
        elif self.server.replies:
            self.reply(200, self.server.replies.pop(0))
        else:
            self.reply(200, self.server.page(**dict(parse_qsl(urlsplit(self.path).query))))

    def do_POST(self) -> None:
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.alerts.append(message["text"])
        self.reply(200, {})

    def reply(self, status: int, body: Any) -> None:
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
