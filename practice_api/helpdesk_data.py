"""An invented helpdesk's tickets and comments, and the ways in which they change."""

import random
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

Row = dict[str, Any]

_THINGS = ["kettle", "lamp", "radio", "doorbell", "café grinder", "toaster", "fan"]
_TROUBLES = ["won't start", "arrived dented", "hums", "is the wrong colour", "never came"]
_REMARKS = ["Any news?", "It's on its way.", 'The label says "B-2".', "Danke schön!", "See\nabove."]
_AGENTS = ["Amara", "Björn", "Chen", "Dara", None]
_STATUSES = ["open", "pending", "solved"]


class Desk:
    def __init__(self, seed: int, size: int = 120) -> None:
        self.rng = random.Random(seed)
        self.page_size = self.rng.randint(20, 30)
        self.tickets: dict[int, Row] = {}
        self.comments: dict[int, list[Row]] = {}  # by ticket; a deleted ticket has no entry
        self._last_ticket = self.rng.randint(1_000, 5_000)
        self._last_comment = self.rng.randint(10_000, 50_000)
        self._last_stamp = now = datetime.now(UTC)
        minutes_ago = [self.rng.uniform(300, 180 * 24 * 60) for _ in range(size - 3)] + [40, 9, 0]
        for minutes in sorted(minutes_ago, reverse=True):
            self.add(now - timedelta(minutes=minutes))

    def now(self) -> datetime:
        """The real time, and never the same twice."""
        self._last_stamp = max(datetime.now(UTC), self._last_stamp + timedelta(microseconds=1))
        return self._last_stamp

    def since(self, moment: datetime) -> list[Row]:
        found = [ticket for ticket in self.tickets.values() if ticket["updated_at"] >= moment]
        return sorted(found, key=lambda ticket: (ticket["updated_at"], ticket["id"]))

    def pick(self, count: int) -> list[int]:
        """Tickets that have comments, and that nobody has touched for some hours."""
        before = self.now() - timedelta(hours=4)
        quiet = [n for n, said in self.comments.items() if said]
        return self.rng.sample([n for n in quiet if self.tickets[n]["updated_at"] < before], count)

    def add(self, at: datetime | None = None) -> int:
        number = self._last_ticket = self._last_ticket + self.rng.randint(1, 3)
        self.tickets[number] = {
            "id": number,
            "subject": f"My {self.rng.choice(_THINGS)} {self.rng.choice(_TROUBLES)}",
            "status": self.rng.choice(_STATUSES),
            "assignee": self.rng.choice(_AGENTS),
            "order_ref": self.rng.randint(10_000, 99_999),
            "hours": self.rng.randint(0, 6),
            "updated_at": at or self.now(),
            "deleted": False,
        }
        self.comments[number] = []
        for _ in range(self.rng.choice([0, 1, 2, 2, 3, 4])):
            self._comment_on(number)
        return number

    def edit(self, number: int, at: datetime | None = None, **fields: Any) -> None:
        """Change a ticket's status, and any other fields given."""
        ticket = self.tickets[number]
        status = self.rng.choice([other for other in _STATUSES if other != ticket["status"]])
        ticket.update(status=status, updated_at=at or self.now(), **fields)

    def reply(self, number: int, at: datetime | None = None) -> None:
        self._comment_on(number)
        self.edit(number, at, assignee=self.rng.choice(_AGENTS))

    def reword_comment(self, number: int) -> None:
        self.rng.choice(self.comments[number])["body"] += " (edited)"
        self.tickets[number]["updated_at"] = self.now()

    def delete_comments(self, number: int, count: int) -> None:
        del self.comments[number][:count]
        self.tickets[number]["updated_at"] = self.now()

    def delete(self, number: int) -> None:
        self.tickets[number] = {"id": number, "updated_at": self.now(), "deleted": True}
        del self.comments[number]

    def now_at_offset(self, hours: float) -> datetime:
        return self.now().astimezone(timezone(timedelta(hours=hours)))

    def _comment_on(self, number: int) -> None:
        self._last_comment += 1
        author, body = self.rng.choice(_AGENTS) or "customer", self.rng.choice(_REMARKS)
        comment = {"id": self._last_comment, "ticket_id": number, "author": author, "body": body}
        self.comments[number].append(comment)


def sample_desk() -> Desk:
    """The desk to develop against, with an example of each shape that a ticket can take."""
    desk = Desk(seed=0)
    deleted, abroad, widened = desk.pick(3)
    desk.delete(deleted)
    desk.reply(abroad, desk.now_at_offset(9))
    desk.edit(widened, hours=1.25, order_ref="00417")
    return desk
