"""An inbox that receives rows, and ignores one whose idempotency key it has seen before."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Response

from practice_api.sandbox import OwnSandbox

MAX_ROWS = 5_000
MAX_BYTES = 1_000_000

router = APIRouter()


@dataclass
class Inbox:
    rows: list[str] = field(default_factory=list)  # as ASCII JSON, so that length is size
    keys: set[str] = field(default_factory=set)


@router.post("/inbox")
async def receive(
    sandbox: OwnSandbox, rows: Annotated[list[dict[str, Any]], Body()]
) -> dict[str, int]:
    inbox = sandbox.state(Inbox)
    new = Inbox()
    for row in rows:
        key = row.get("idempotency_key")
        if "idempotency_key" in row and not (isinstance(key, str) and key):
            raise HTTPException(422, "An idempotency_key must be text, and not empty")
        if key in inbox.keys or key in new.keys:
            continue
        try:
            new.rows.append(json.dumps(row, allow_nan=False))
        except ValueError:
            raise HTTPException(422, "JSON has no NaN or Infinity. Send null instead") from None
        if key:
            new.keys.add(key)
    held = inbox.rows + new.rows
    if len(held) > MAX_ROWS or sum(map(len, held)) > MAX_BYTES:
        limit = f"An inbox holds at most {MAX_ROWS:,} rows and {MAX_BYTES:,} bytes"
        raise HTTPException(413, f"{limit}. Nothing was stored. Empty it with DELETE /inbox")
    inbox.rows = held
    inbox.keys |= new.keys
    return {"stored": len(new.rows), "ignored": len(rows) - len(new.rows)}


@router.get("/inbox")
async def read(sandbox: OwnSandbox) -> Response:
    return Response(f"[{','.join(sandbox.state(Inbox).rows)}]", media_type="application/json")


@router.delete("/inbox")
async def empty(sandbox: OwnSandbox) -> dict[str, int]:
    inbox = sandbox.state(Inbox)
    deleted = len(inbox.rows)
    inbox.rows.clear()
    inbox.keys.clear()
    return {"deleted": deleted}
