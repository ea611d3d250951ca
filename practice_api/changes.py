"""An invented bookshop's catalogue, as a change feed and as snapshots. The clock drives both."""

import random
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Query

from practice_api.sandbox import OwnSandbox

Book = dict[str, Any]
Genre = Literal["crime", "history", "nature", "poetry", "travel"]

OPENED = datetime(2025, 6, 1, 9, tzinfo=UTC)
FIRST_BOOKS = 200
DAYS_OF_CHANGES = 14
MAX_LIMIT = 500

_SUBJECTS = "Tides Lanterns Moths Embers Orchards Ferries Comets Hedges Bells Rivers"
_PLACES = """Ashby Birchley Coldmere Dunwick Elmstow Fernhope Gorsedale Hazelby Inkford Larkmoor
Mossgate Quillon Reedham Thornby Umberley Vetchley Wrenfield Yarrow Aldmoor Brackwater Cinderby
Dovecote Eelbrook Foxmere Gullhaven"""

# The first five books have stories of their own: (day, hour, book, price or None to delete).
_STORIES = [
    (1, 10, 2, 9),  # a sale, which ends two days later
    (3, 15, 2, 12),
    (2, 11, 3, None),  # withdrawn for good
    (1, 14, 4, None),  # withdrawn, then back at a new price
    (3, 9, 4, 18),
    (2, 10, 5, 5),  # a mistake, corrected on the same day
    (2, 12, 5, 20),
]
_STORY_PRICES = {1: 10, 2: 12, 3: 8, 4: 16, 5: 20}

router = APIRouter(prefix="/changes")


@router.get("/feed")
async def feed(
    sandbox: OwnSandbox,
    after: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_LIMIT)] = 100,
) -> dict[str, Any]:
    waiting = _changes_until(sandbox.clock.now)[after:]
    return {"changes": waiting[:limit], "has_more": len(waiting) > limit}


@router.get("/snapshot")
async def snapshot(sandbox: OwnSandbox, genre: Genre | None = None) -> dict[str, Any]:
    latest = {change["key"]: change for change in _changes_until(sandbox.clock.now)}
    books = [
        {field: change[field] for field in ("key", "title", "price", "genres")}
        for _, change in sorted(latest.items())
        if not change["deleted"] and (genre is None or genre in change["genres"])
    ]
    return {"taken_at": sandbox.clock.now, "total": len(books), "books": books}


def _changes_until(now: datetime) -> list[dict[str, Any]]:
    return [change for change in _all_changes() if change["changed_at"] <= now]


@cache
def _all_changes() -> list[dict[str, Any]]:
    """Every change there will ever be, oldest first. A delete carries only its book's key."""
    rng = random.Random(602)
    books = {number: _new_book(rng, number) for number in range(1, FIRST_BOOKS + 1)}
    events: list[tuple[datetime, int, Book | None]] = [(OPENED, *item) for item in books.items()]
    for day, hour, number, price in _STORIES:
        book = None if price is None else books[number] | {"price": price}
        events.append((_at(day, hour), number, book))

    on_sale = [number for number in books if number not in _STORY_PRICES]
    for day in range(1, DAYS_OF_CHANGES + 1):
        for hour in range(9, 17):
            number = rng.choice(on_sale)
            price = books[number]["price"] + rng.choice([-1, 1, 2])
            books[number] = books[number] | {"price": price}
            events.append((_at(day, hour), number, books[number]))
        for number in rng.sample(on_sale, 3):
            on_sale.remove(number)
            events.append((_at(day, 17), number, None))
        for number in (len(books) + 1, len(books) + 2):
            books[number] = _new_book(rng, number)
            on_sale.append(number)
            events.append((_at(day, 18), number, books[number]))

    events.sort(key=lambda event: event[0])
    return [
        {"seq": seq, "changed_at": at, "deleted": book is None, "key": _key(number), **(book or {})}
        for seq, (at, number, book) in enumerate(events, start=1)
    ]


def _new_book(rng: random.Random, number: int) -> Book:
    subjects, places = _SUBJECTS.split(), _PLACES.split()
    place, subject = divmod(number - 1, len(subjects))
    return {
        "title": f"{subjects[subject]} of {places[place]}",
        "price": _STORY_PRICES.get(number) or rng.randint(8, 30),
        "genres": sorted(rng.sample(get_args(Genre), rng.randint(1, 2))),
    }


def _key(number: int) -> str:
    return f"B{number:03}"


def _at(day: int, hour: int) -> datetime:
    return OPENED.replace(hour=hour) + timedelta(days=day)
