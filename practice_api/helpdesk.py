"""An invented helpdesk service, on the real clock. projects/helpdesk/BRIEF.md is its manual."""

import secrets
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import JSONResponse, Response
from pydantic import AwareDatetime

from practice_api.helpdesk_data import Desk, Row, sample_desk

SESSION_REQUESTS = 200
MAX_SESSIONS = 1_000

router = APIRouter(prefix="/helpdesk")


def error(status: int, code: str, message: str) -> Response:
    headers = {"Retry-After": "1"} if status in (429, 503) else {}
    return JSONResponse({"error": code, "message": message}, status, headers)


class Account:
    def __init__(self, desk: Desk | None = None, token: str = "practice-helpdesk-token") -> None:
        self.desk, self.token = desk or sample_desk(), token
        self.sessions: dict[str, int] = {}  # how many requests each has left
        self.last_page: list[int] = []
        # A trial sees each request's path first, and may answer in the service's place.
        self.intercept: Callable[[str], Response | None] = lambda path: None

    def refusal(self, request: Request) -> Response | None:
        scheme, _, session = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or session not in self.sessions:
            return error(401, "no_session", "Send a session from POST /helpdesk/sessions")
        if not self.sessions[session]:
            return error(401, "session_expired", "This session has expired. Open a new one")
        self.sessions[session] -= 1
        return None


_shared_account = cache(Account)


async def _own_account(request: Request) -> Account:
    sandbox = request.scope.get("sandbox")
    return sandbox.state(Account) if sandbox else _shared_account()


OwnAccount = Annotated[Account, Depends(_own_account)]


@router.post("/sessions")
async def open_session(account: OwnAccount, request: Request, token: str = "") -> Response:
    if refusal := account.intercept("/sessions"):
        return refusal
    token = request.headers.get("X-Api-Token", token)
    if not secrets.compare_digest(token.encode(), account.token.encode()):
        return error(401, "bad_token", f"The API token {token!r} is not valid")
    if len(account.sessions) >= MAX_SESSIONS:
        del account.sessions[next(iter(account.sessions))]
    session = secrets.token_hex(12)
    account.sessions[session] = SESSION_REQUESTS
    return JSONResponse({"session": session})


@router.get("/tickets")
async def tickets(
    account: OwnAccount,
    request: Request,
    updated_since: AwareDatetime = datetime(1900, 1, 1, tzinfo=UTC),
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1)] = 100,
) -> Response:
    if refusal := account.refusal(request) or account.intercept("/tickets"):
        return refusal
    found = account.desk.since(updated_since)
    page = found[offset : offset + min(limit, account.desk.page_size)]
    account.last_page = [ticket["id"] for ticket in page]
    return JSONResponse({"total": len(found), "tickets": [_as_sent(ticket) for ticket in page]})


@router.get("/tickets/{number}/comments")
async def comments(account: OwnAccount, request: Request, number: int) -> Response:
    if refusal := account.refusal(request) or account.intercept(f"/tickets/{number}/comments"):
        return refusal
    if number not in account.desk.comments:
        return error(404, "no_such_ticket", f"Ticket {number} is deleted, or never existed")
    return JSONResponse({"comments": account.desk.comments[number]})


def _as_sent(ticket: Row) -> Row:
    return ticket | {"updated_at": ticket["updated_at"].isoformat(timespec="microseconds")}
