"""The shop's credentials: a bearer token, short sessions, and OAuth 2.0 client credentials."""

import hmac
from dataclasses import dataclass, field
from secrets import token_hex
from time import time
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Header, HTTPException, Request
from fastapi.responses import JSONResponse

from practice_api.sandbox import OwnSandbox

CLIENT_ID = "course"
TOKEN_SECONDS = 3600
SESSION_REQUESTS = 3
MAX_SESSIONS = 1_000

router = APIRouter()


def _same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())


@dataclass
class _Account:
    token: str = field(default_factory=lambda: f"shop_token_{token_hex(16)}")
    client_secret: str = field(default_factory=lambda: f"shop_secret_{token_hex(16)}")
    sessions: dict[str, int] = field(default_factory=dict)  # how many requests each has left

    def access_token(self, expiry: str) -> str:
        """Signed rather than stored, so that issuing any number of them takes no memory."""
        signature = hmac.new(self.client_secret.encode(), expiry.encode(), "sha256").hexdigest()
        return f"shop_access_{signature}.{expiry}"

    def accepts(self, token: str) -> bool:
        """Whether a request may use this token. That uses up one of a session's requests."""
        if self.sessions.get(token):
            self.sessions[token] -= 1
            return True
        expiry = token.rpartition(".")[2]
        is_signed = expiry.isdecimal() and _same(token, self.access_token(expiry))
        return _same(token, self.token) or (is_signed and time() < float(expiry))


async def require_token(sandbox: OwnSandbox, authorization: Annotated[str, Header()] = "") -> None:
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or not sandbox.state(_Account).accepts(token):
        raise HTTPException(
            401, "The bearer token is missing, wrong or expired", {"WWW-Authenticate": "Bearer"}
        )


@router.post("/signup")
async def sign_up(sandbox: OwnSandbox) -> dict[str, str]:
    account = sandbox.state(_Account)
    return {"token": account.token, "client_id": CLIENT_ID, "client_secret": account.client_secret}


@router.post("/sessions")
async def open_session(
    sandbox: OwnSandbox, authorization: Annotated[str, Header()] = ""
) -> dict[str, str]:
    """Trade the lasting token for a session, which is good for three requests."""
    account = sandbox.state(_Account)
    scheme, _, token = authorization.partition(" ")
    if scheme.lower() != "bearer" or not _same(token, account.token):
        raise HTTPException(401, "Send the token from /signup", {"WWW-Authenticate": "Bearer"})
    if len(account.sessions) >= MAX_SESSIONS:
        del account.sessions[next(iter(account.sessions))]
    session = f"shop_session_{token_hex(16)}"
    account.sessions[session] = SESSION_REQUESTS
    return {"session": session}


@router.post("/oauth/token")
async def issue_access_token(sandbox: OwnSandbox, request: Request) -> JSONResponse:
    form = dict(parse_qsl((await request.body()).decode("latin-1")))
    account = sandbox.state(_Account)
    if form.get("grant_type") != "client_credentials":
        return JSONResponse({"error": "unsupported_grant_type"}, 400)
    secret = form.get("client_secret", "")
    if form.get("client_id") != CLIENT_ID or not _same(secret, account.client_secret):
        return JSONResponse({"error": "invalid_client"}, 401)
    token = account.access_token(str(int(time()) + TOKEN_SECONDS))
    reply = {"access_token": token, "token_type": "Bearer", "expires_in": TOKEN_SECONDS}
    return JSONResponse(reply, headers={"Cache-Control": "no-store"})
