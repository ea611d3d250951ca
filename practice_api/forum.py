"""An invented gardening forum: threads, their replies and their authors."""

from fastapi import APIRouter

router = APIRouter(prefix="/forum")
