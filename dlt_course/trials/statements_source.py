"""An invented bank, which delivers statements to a folder as projects/statements/BRIEF.md says."""

import csv
import io
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from openpyxl import Workbook

from dlt_course.trials.model import Row, Rows

ACCOUNTS = {"current": "csv", "savings": "csv", "card": "xlsx"}
HEADINGS = ("Reference", "Booked", "Counterparty", "Country", "Memo", "Amount")
AGES = range(40, 0, -5)  # in days, of the statements that are there on the first night
COUNTERPARTIES = {
    "Alder Paper": "GB", "Quay Hotels": "PT", "Birchway Freight": "NL", "Lumen Works": "DE",
    "Marram Foods": "IE", "Osier Print": "FR",
}  # fmt: skip
AWKWARD: tuple[Row, ...] = (
    {"counterparty": "Dune Route Tours", "country": "NA"},
    {"counterparty": "Möller & Söhne", "memo": "Deposit of €50"},
    {"counterparty": 'Café "Zinnia"; Porto', "memo": "Two lunches\nand a cake"},
    {"memo": "007"},
    {"memo": "null"},
)


@dataclass(frozen=True)
class Statement:
    account: str
    written: datetime
    day: date
    transactions: tuple[Row, ...]
    revision: int = 1
    headings: tuple[str, ...] = HEADINGS

    @property
    def name(self) -> str:
        return f"{self.account}_{self.day}_r{self.revision}.{ACCOUNTS[self.account]}"

    def corrected(self, *transactions: Row) -> "Statement":
        now = datetime.now(UTC)
        return replace(self, transactions=transactions, revision=self.revision + 1, written=now)

    def content(self) -> bytes:
        body = [[row.get(name.lower()) for name in self.headings] for row in self.transactions]
        rows: list[list[Any]] = [list(self.headings), *body, ["END", len(body)]]
        return _workbook(rows) if self.name.endswith(".xlsx") else _csv(rows)


def _workbook(rows: list[list[Any]]) -> bytes:
    book, file = Workbook(), io.BytesIO()
    for row in rows:
        book.worksheets[0].append(row)
    book.save(file)
    return file.getvalue()


def _csv(rows: list[list[Any]]) -> bytes:
    def written(value: Any) -> Any:
        if isinstance(value, Decimal):
            return f"{value:,.2f}".translate(str.maketrans(",.", ".,"))
        return f"{value:%d/%m/%Y}" if isinstance(value, date) else value

    file = io.StringIO()
    csv.writer(file, delimiter=";").writerows(map(written, row) for row in rows)
    return file.getvalue().encode("cp1252")


class Bank:
    folder: Path

    def __init__(self, seed: int) -> None:
        self.seed, self.rng, self.began = seed, random.Random(seed), datetime.now(UTC)
        self.last_reference = self.rng.randint(100_000, 800_000)
        self.received: dict[tuple[str, date], Statement] = {}  # the highest revision of each

    @contextmanager
    def attach(self, folder: Path, trial: str) -> Iterator[dict[str, str]]:
        self.rng.seed(f"{self.seed} {trial}")
        self.folder = folder / "share"
        if not self.folder.exists():
            self.fill(self.folder)
        yield {"SOURCES__BANK__FOLDER": str(self.folder)}

    def rows(self) -> Rows:
        statements = self.received.values()
        return {"transactions": [row for each in statements for row in each.transactions]}

    def end_night(self) -> list[str]:
        return [f"The folder held {len(list(self.folder.iterdir()))} files."]

    def fill(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir()
        for age in AGES:
            for account in ACCOUNTS:
                self.deliver(self.issue(account, age))

    def issue(self, account: str, age: int = 0, *special: Row) -> Statement:
        """A statement from `age` days ago, whose first transactions have the `special` values."""
        written = self.began - timedelta(days=age)
        values = [*special, *[{}] * self.rng.randint(4, 9)]
        rows = tuple(self.transaction(account, written.date()) | each for each in values)
        return Statement(account, written, written.date(), rows)

    def transaction(self, account: str, day: date) -> Row:
        self.last_reference += self.rng.randint(1, 9)
        counterparty, country = self.rng.choice(list(COUNTERPARTIES.items()))
        return {
            "reference": f"{self.last_reference:08}",
            "account": account,
            "booked": day - timedelta(days=self.rng.randint(0, 4)),
            "counterparty": counterparty,
            "country": country,
            "memo": self.rng.choice([None, f"Invoice {self.rng.randint(1000, 9999)}"]),
            "amount": self.amount(1, 999),
        }

    def amount(self, least: int, most: int) -> Decimal:
        cents = self.rng.randint(least * 100, most * 100) * self.rng.choice([-1, 1])
        return Decimal(cents).scaleb(-2)

    def recent(self, account: str) -> Statement:
        """One that is still young enough to be corrected or sent again."""
        age = self.rng.choice([age for age in AGES if age < 14])
        return self.received[account, (self.began - timedelta(days=age)).date()]

    def deliver(self, statement: Statement, name: str | None = None) -> str:
        key = statement.account, statement.day
        if statement.revision >= self.received.get(key, statement).revision:
            self.received[key] = statement
        return self.write(name or statement.name, statement.content(), statement.written)

    def write(self, name: str, content: bytes, time: datetime) -> str:
        (self.folder / name).write_bytes(content)
        os.utime(self.folder / name, (time.timestamp(), time.timestamp()))
        return name
