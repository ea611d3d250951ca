"""Assembling and starting the practice API."""

import socket
import threading
from functools import cache
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse

from practice_api import billing, books, changes, helpdesk, inbox, sandbox, shop, weather, webhook
from practice_api.catalogue import Catalogue, read_recording
from practice_api.errors import CannotServe
from practice_api.forum import router as forum_router
from practice_api.front_page import EXAMPLE, front_page
from practice_api.gateway import Gateway
from practice_api.invented_books import invented_books
from practice_api.shop_releases import router as releases_router

REAL_SURFACE = (books.router, weather.router)
SANDBOX_ONLY = (sandbox.controls, shop.router, changes.router, inbox.router, forum_router)


def create_app(recording: Path | None = None) -> FastAPI:
    app = FastAPI(openapi_url=None)  # FastAPI's documentation pages load scripts from a CDN
    recorded = read_recording(recording) if recording else None  # a bad file must fail now
    app.state.catalogue = cache(lambda: recorded or Catalogue(invented_books()))
    app.state.sandboxes = {}
    app.add_middleware(Gateway, sandboxes=app.state.sandboxes)
    for router in (*REAL_SURFACE, sandbox.lobby):
        app.include_router(router)
    for router in (*REAL_SURFACE, *SANDBOX_ONLY):
        app.include_router(router, prefix="/practice/{sandbox_id}")
    for router in (billing.router, helpdesk.router):
        app.include_router(router)
    for router in (billing.router, billing.controls, helpdesk.router, webhook.router):
        app.include_router(router, prefix="/practice/{sandbox_id}")
    for router in (changes.router, forum_router):
        app.include_router(router, prefix=EXAMPLE)
    app.include_router(releases_router, prefix=f"{EXAMPLE}/shop")

    @app.get("/")
    async def about(request: Request) -> HTMLResponse:
        return HTMLResponse(front_page(str(request.base_url).rstrip("/"), bool(recording)))

    return app


def bind(recording: Path | None, host: str, port: int) -> tuple[uvicorn.Server, socket.socket]:
    """A server and its listening socket, which queues requests until the server runs."""
    config = uvicorn.Config(
        create_app(recording), loop="asyncio", ws="none", lifespan="off", log_config=None
    )
    try:
        listener = socket.create_server((host, port), backlog=1024)
    except (OSError, OverflowError) as error:
        raise CannotServe(f"Cannot listen on {host}, port {port}: {error}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # else 40 ms a small reply
    return uvicorn.Server(config), listener


def start_in_background(recording: Path | None = None) -> str:
    """Serve on a free loopback port for as long as this process lives."""
    server, listener = bind(recording, "127.0.0.1", 0)
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"
