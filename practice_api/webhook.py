"""A webhook like a chat service's: it takes one message, and puts it in the sandbox's inbox."""

from typing import Annotated, Any

from fastapi import APIRouter, Body

from practice_api import inbox
from practice_api.sandbox import OwnSandbox

router = APIRouter()


@router.post("/webhook")
async def receive(
    sandbox: OwnSandbox, message: Annotated[dict[str, Any], Body()]
) -> dict[str, int]:
    return await inbox.receive(sandbox, [message])
