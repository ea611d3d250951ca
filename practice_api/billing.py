"""An invented billing service, which the starter project loads. It runs on the real clock."""

import hmac
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field

from practice_api.billing_ledger import Ledger
from practice_api.sandbox import OwnSandbox

MAX_PAGE = 1_000
MAX_INVOICES = 1_000_000
MAX_CHANGED = 20_000
CENTURY = 100 * 365 * 86_400

router = APIRouter(prefix="/billing")
controls = APIRouter(prefix="/billing")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    invoices: int = Field(default=2_500, ge=0, le=MAX_INVOICES)
    seed: int = Field(default=0, ge=0, le=2**32)
    token: str = Field(default="practice-billing-token", pattern=r"^[!-~]{8,200}$")


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    add: int = Field(default=0, ge=0)
    edit: int = Field(default=0, ge=0)
    delete: int = Field(default=0, ge=0)
    shift_seconds: int = Field(default=0, ge=-CENTURY, le=CENTURY)  # late, or in the future


class _Account:
    def __init__(self) -> None:
        self.reset(Settings())

    def reset(self, settings: Settings) -> None:
        self.token = settings.token
        self.ledger = Ledger(settings.invoices, settings.seed, datetime.now(UTC))


_shared_account = cache(_Account)  # outside a sandbox, where nobody can change it


async def _own_ledger(request: Request, authorization: Annotated[str, Header()] = "") -> Ledger:
    sandbox = request.scope.get("sandbox")
    account = sandbox.state(_Account) if sandbox else _shared_account()
    if not hmac.compare_digest(authorization.encode(), f"Bearer {account.token}".encode()):
        raise HTTPException(
            401, "The bearer token is missing or wrong", {"WWW-Authenticate": "Bearer"}
        )
    return account.ledger


@router.get("/invoices")
async def invoices(
    ledger: Annotated[Ledger, Depends(_own_ledger)],
    since: AwareDatetime = datetime(1900, 1, 1, tzinfo=UTC),
    after_id: Annotated[int, Query(ge=0)] = 0,
    before: AwareDatetime | None = None,
    limit: Annotated[int, Query(ge=1)] = 100,
) -> JSONResponse:
    limit = min(limit, MAX_PAGE)
    keys = islice(ledger.keys_after((since, after_id)), limit + 1)
    found = [key for key in keys if before is None or key[0] < before]
    data = [ledger.invoice(key) for key in found[:limit]]
    return JSONResponse({"data": data, "has_more": len(found) > limit})


@controls.put("/account")
async def reset(sandbox: OwnSandbox, settings: Settings) -> Settings:
    sandbox.state(_Account).reset(settings)
    return settings


@controls.post("/changes")
async def change(sandbox: OwnSandbox, changes: Changes) -> dict[str, Any]:
    ledger = sandbox.state(_Account).ledger
    if len(ledger.changed) + changes.add + changes.edit + changes.delete > MAX_CHANGED:
        raise HTTPException(422, f"An account holds at most {MAX_CHANGED:,} changed invoices")
    if changes.edit + changes.delete > ledger.last_id - len(ledger.deleted):
        raise HTTPException(422, "There are not that many invoices to edit and delete")
    stamp = datetime.now(UTC) + timedelta(seconds=changes.shift_seconds)
    return ledger.change(changes.add, changes.edit, changes.delete, stamp)
