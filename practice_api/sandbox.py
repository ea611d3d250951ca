"""Sandboxes: each has its own clock, faults, request log and data, under /practice/<id>."""

import secrets
import time
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator

from practice_api.faults import Fault

MAX_SANDBOXES = 10_000
MAX_FAULTS = 100
MAX_FAULTS_BYTES = 200_000
LOG_LENGTH = 2_000
IDLE_SECONDS = 12 * 3600

State = TypeVar("State")
_FAULTS: TypeAdapter[list[Fault]] = TypeAdapter(
    Annotated[list[Fault], Field(max_length=MAX_FAULTS)]
)


class Clock(BaseModel):
    model_config = ConfigDict(extra="forbid")

    now: datetime = datetime(2025, 6, 2, 6, tzinfo=UTC)
    provisional_hours: int = Field(default=0, ge=0, le=24 * 30)

    @field_validator("now")
    @classmethod
    def _in_utc(cls, now: datetime) -> datetime:
        if not 1941 <= now.year <= 2200:
            raise ValueError("The clock runs from 1941 to 2200")
        return now.astimezone(UTC) if now.tzinfo else now.replace(tzinfo=UTC)


@dataclass
class Sandbox:
    clock: Clock = field(default_factory=Clock)
    faults: list[Fault] = field(default_factory=list)
    log: deque[dict[str, Any]] = field(default_factory=lambda: deque(maxlen=LOG_LENGTH))
    last_used: float = field(default_factory=time.monotonic)
    _states: dict[type, Any] = field(default_factory=dict)

    def state(self, kind: type[State]) -> State:
        """This sandbox's one instance of a class, made on first use."""
        if kind not in self._states:
            self._states[kind] = kind()
        return self._states[kind]


async def _own_sandbox(request: Request) -> Sandbox:
    # Outside /practice/<id> the clock stands still and nothing fails.
    return request.scope.get("sandbox") or Sandbox()


OwnSandbox = Annotated[Sandbox, Depends(_own_sandbox)]

lobby = APIRouter()
controls = APIRouter()
CONTROL_PATHS = ("/clock", "/faults", "/log")


@lobby.post("/practice", status_code=201)
async def create_sandbox(request: Request) -> dict[str, str]:
    sandboxes: dict[str, Sandbox] = request.app.state.sandboxes
    if len(sandboxes) >= MAX_SANDBOXES:
        idle_since = time.monotonic() - IDLE_SECONDS
        for name in [name for name, box in sandboxes.items() if box.last_used < idle_since]:
            del sandboxes[name]
    if len(sandboxes) >= MAX_SANDBOXES:
        raise HTTPException(429, f"The server holds its limit of {MAX_SANDBOXES:,} sandboxes")
    name = secrets.token_hex(8)
    sandboxes[name] = Sandbox()
    return {"path": f"/practice/{name}"}


@controls.put("/clock")
async def set_clock(sandbox: OwnSandbox, clock: Clock) -> Clock:
    sandbox.clock = clock
    return clock


@controls.put("/faults")
async def set_faults(sandbox: OwnSandbox, request: Request) -> Response:
    if len(body := await request.body()) > MAX_FAULTS_BYTES:  # refused before it is parsed
        raise HTTPException(413, f"A list of faults may hold at most {MAX_FAULTS_BYTES:,} bytes")
    try:
        sandbox.faults = _FAULTS.validate_json(body)
    except ValidationError as error:
        reasons = error.errors(include_url=False, include_context=False, include_input=False)
        raise HTTPException(422, reasons) from None
    return Response(_FAULTS.dump_json(sandbox.faults), media_type="application/json")


@controls.delete("/log")
async def take_log(sandbox: OwnSandbox) -> list[dict[str, Any]]:
    entries = list(sandbox.log)
    sandbox.log.clear()
    return entries
