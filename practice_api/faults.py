"""Faults on demand: what goes wrong with a sandbox's replies, and when."""

import json
import time
from collections import deque
from http import HTTPStatus
from typing import Any

from fastapi.responses import HTMLResponse, JSONResponse, Response
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, field_serializer, field_validator

MAX_DELAY_SECONDS = 30

_OPEN_LIBRARY_429 = "Too Many Requests. Consider using https://openlibrary.org/developers/dumps."
_OPEN_METEO_REASONS = {
    429: "Minutely API request limit exceeded. Please try again in one minute.",
    503: "The service is overloaded",
}


class Fault(BaseModel):
    model_config = ConfigDict(extra="forbid")

    # When it strikes
    path: str = "/"  # requests whose path starts with this
    after: int = Field(0, ge=0)  # let this many through first
    times: int | None = Field(1, ge=1)  # None: for ever
    above_per_second: int | None = Field(None, ge=1, le=10_000)  # only requests over this rate

    # What it does
    delay: float = Field(0, ge=0, le=MAX_DELAY_SECONDS)
    status: HTTPStatus | None = Field(None, ge=200)  # answer with this instead
    body: Any = None  # JSON to send with `status`; by default, what the real service sends
    retry_after: int | None = Field(None, ge=0)
    after_handling: bool = False  # do the work, then send `status`: the reply is lost
    cut_off: bool = False  # send half of the real reply

    _seen: int = PrivateAttr(0)
    _let_through: deque[float] = PrivateAttr(default_factory=deque)

    @field_validator("body")
    @classmethod
    def _kept_as_text(cls, body: Any) -> bytes | None:
        """As Python objects, JSON can take 25 times the memory."""
        return None if body is None else bytes(JSONResponse(body).body)

    @field_serializer("body")
    def _as_given(self, body: bytes | None) -> Any:
        return body and json.loads(body)

    def strikes(self, path: str) -> bool:
        if not path.startswith(self.path) or self._within_rate():
            return False
        self._seen += 1
        return self._seen > self.after and (not self.times or self._seen <= self.after + self.times)

    def _within_rate(self) -> bool:
        if self.above_per_second is None:
            return False
        now = time.monotonic()
        while self._let_through and self._let_through[0] <= now - 1:
            self._let_through.popleft()
        if len(self._let_through) >= self.above_per_second:
            return False
        self._let_through.append(now)
        return True

    def reply(self, path: str) -> Response:
        status = self.status or HTTPStatus.OK
        headers = {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}
        if self.body is not None:
            return Response(self.body, status.value, headers, "application/json")
        body: dict[str, Any]
        if path.startswith("/v1/"):
            body = {"error": True, "reason": _OPEN_METEO_REASONS.get(status, status.phrase)}
        elif status >= 500:
            return HTMLResponse(f"<h1>{status.value} {status.phrase}</h1>", status, headers)
        elif path == "/search.json" and status == 429:
            body = {"status": 429, "message": _OPEN_LIBRARY_429}
        else:
            body = {"error": "Something went wrong" if status == 200 else status.phrase}
        return JSONResponse(body, status.value, headers)
