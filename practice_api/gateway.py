"""What every request passes through: the size limits, then its sandbox's faults and log."""

import asyncio
import re
import time
from urllib.parse import parse_qsl

from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from practice_api.sandbox import CONTROL_PATHS, Sandbox

MAX_QUERY_BYTES = 4_000
MAX_BODY_BYTES = 2_000_000


class Gateway:
    def __init__(self, app: ASGIApp, sandboxes: dict[str, Sandbox]) -> None:
        self.app = app
        self.sandboxes = sandboxes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        inside = re.match(r"/practice/([^/]+)(/.*)", scope["path"])
        sandbox = self.sandboxes.get(inside[1]) if inside else None
        refusal = _over_limit(scope)
        if inside and not sandbox:
            refusal = 404, "No such sandbox; the server may have restarted. Run the set-up again"
        if refusal:
            await JSONResponse({"detail": refusal[1]}, refusal[0])(scope, receive, send)
        elif inside and sandbox:
            sandbox.last_used = time.monotonic()
            scope["sandbox"] = sandbox
            await self._in_sandbox(sandbox, inside[2], scope, receive, send)
        else:
            await self.app(scope, receive, send)

    async def _in_sandbox(
        self, sandbox: Sandbox, path: str, scope: Scope, receive: Receive, send: Send
    ) -> None:
        if path in CONTROL_PATHS:
            await self.app(scope, receive, send)
            return
        params = dict(parse_qsl(scope["query_string"].decode("latin-1")))
        entry = {"method": scope["method"], "path": path, "params": params, "status": None}
        sandbox.log.append(entry)
        striking = [fault for fault in sandbox.faults if fault.strikes(path)]

        async def send_to_client(message: Message) -> None:
            if message["type"] == "http.response.start":
                entry["status"] = int(message["status"])
            if any(fault.cut_off for fault in striking):
                message = _halved(message)
            await send(message)

        async def discard(_message: Message) -> None:
            pass

        await asyncio.sleep(max((fault.delay for fault in striking), default=0))
        failure = next((fault for fault in striking if fault.status), None)
        if failure and failure.after_handling:
            await self.app(scope, receive, discard)
        await (failure.reply(path) if failure else self.app)(scope, receive, send_to_client)


def _over_limit(scope: Scope) -> tuple[int, str] | None:
    headers = Headers(scope=scope)
    if len(scope["query_string"]) > MAX_QUERY_BYTES:
        return 414, f"A query string may hold at most {MAX_QUERY_BYTES:,} bytes"
    if "transfer-encoding" in headers:
        return 411, "A request body needs a Content-Length"
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        return 413, f"A request body may hold at most {MAX_BODY_BYTES:,} bytes"
    return None


def _halved(message: Message) -> Message:
    """Half of a reply that still looks complete to HTTP, as when a server fails mid-stream."""
    if message["type"] == "http.response.start":
        headers = [header for header in message["headers"] if header[0] != b"content-length"]
        return {**message, "headers": headers}
    return {**message, "body": message["body"][: len(message["body"]) // 2]}
