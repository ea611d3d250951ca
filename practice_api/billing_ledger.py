"""Invented invoices. Each is computed from its id, so only the changes take memory."""

import heapq
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

Key = tuple[datetime, int]  # an invoice's stamp and id: its place in the feed

HISTORY = timedelta(days=365)
TIED = 3  # so many invoices share each stamp

_TOWNS = [("Ashby", "01067"), ("Dunwick", "10115"), ("Fernhope", "00420"), ("Yarrow", "73301")]
_TRADES = ["Bakery", "Bindery", "Boatyard", "Café", "Joiner's", "Nursery", "Pottery"]
_ITEMS = [("Paper", 450), ("Ink", 1200), ("Twine", 199), ("Labels", 1000), ("Crates", 2335)]


class Ledger:
    def __init__(self, size: int, seed: int, now: datetime) -> None:
        self.last_id = size
        self.changed: dict[int, datetime] = {}
        self.deleted: set[int] = set()
        self._first_ids = range(1, size + 1)
        self._seed = seed
        self._opened = now.replace(microsecond=0) - HISTORY
        self._edits: Counter[int] = Counter()
        self._changed_keys: list[Key] = []
        self._rng = random.Random(seed)

    def keys_after(self, key: Key) -> Iterator[Key]:
        ids = self._first_ids[bisect_right(self._first_ids, key, key=self._first_key) :]
        untouched = (self._first_key(number) for number in ids if number not in self.changed)
        return heapq.merge(untouched, self._changed_keys[bisect_right(self._changed_keys, key) :])

    def _first_key(self, number: int) -> Key:
        share = (number - (number - 1) % TIED) / len(self._first_ids)
        return self._opened + timedelta(seconds=int(HISTORY.total_seconds() * share)), number

    def change(self, add: int, edit: int, delete: int, stamp: datetime) -> dict[str, list[int]]:
        drawn = min(self.last_id, edit + delete + len(self.deleted))
        chosen = self._rng.sample(range(1, self.last_id + 1), drawn)
        chosen = [number for number in chosen if number not in self.deleted]
        edited, deleted = sorted(chosen[:edit]), sorted(chosen[edit : edit + delete])
        added = list(range(self.last_id + 1, self.last_id + add + 1))
        self.last_id += add
        self._edits.update(edited)
        self.deleted.update(deleted)
        self.changed.update(dict.fromkeys(added + edited + deleted, stamp))
        self._changed_keys = sorted((at, number) for number, at in self.changed.items())
        return {"added": added, "edited": edited, "deleted": deleted}

    def invoice(self, key: Key) -> dict[str, Any]:
        stamp, number = key
        head = {"id": number, "updated_at": stamp.isoformat(), "deleted": number in self.deleted}
        if head["deleted"]:
            return head
        own = (number + self._seed) * 2_654_435_761 >> 12
        edits = self._edits[number]
        town, postcode = _TOWNS[own % len(_TOWNS)]
        lines = [
            (*_ITEMS[(own + line) % len(_ITEMS)], 1 + (own + line + edits) % 7)
            for line in range(1 + (own + edits) % 3)
        ]
        return head | {
            "reference": f"INV-{number:07}",
            "status": ("sent", "paid", "overdue", "paid")[(own // 4 + edits) % 4],
            "total": _money(sum(cents * quantity for _, cents, quantity in lines)),
            "note": f"Revision {edits}" if edits else None,
            "customer": {"name": f"{town} {_TRADES[own % len(_TRADES)]}", "postcode": postcode},
            "lines": [
                {"item": item, "quantity": quantity, "price": _money(cents)}
                for item, cents, quantity in lines
            ],
        }


def _money(cents: int) -> int | float:
    """As JavaScript writes it: 10, not 10.0."""
    return cents / 100 if cents % 100 else cents // 100
