"""An invented tea shop's SQLite database, which is in use as projects/replica/BRIEF.md says."""

import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from dlt_course.trials.model import Row, Rows

CUSTOMERS_SQL = """\
CREATE TABLE customers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL,
    postcode TEXT
);
"""
ORDERS_SQL = """\
CREATE TABLE orders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    customer_id INTEGER NOT NULL,
    tea TEXT NOT NULL,
    quantity INTEGER NOT NULL,
    price NUMERIC(10, 2) NOT NULL,
    euro_rate NUMERIC(18, 12) NOT NULL,
    status TEXT NOT NULL,
    tracking TEXT,
    updated_at DATETIME
);
CREATE INDEX orders_by_stamp ON orders (updated_at);
"""
CUSTOMER_COUNT, ORDER_COUNT = 60, 600
NAMES = ("Ada", "Bo", "Chen", "Dara", "Émile", "Farah", "Gus", "Hana")
SURNAMES = ("Alder", "Birch", "Nyström", "O'Marram", "Osier", "Quay")
TEAS = ("Assam", "Chai", "Earl Grey", "Jasmine", "Oolong", "Rooibos", "Sencha")
STATUSES = ("placed", "paid", "packed", "sent")


def stamp(**from_now: float) -> str:
    return f"{datetime.now(UTC) + timedelta(**from_now):%Y-%m-%d %H:%M:%S}"


class Shop:
    file: Path
    till: sqlite3.Connection  # only while the shop is open

    def __init__(self, seed: int) -> None:
        self.seed, self.rng = seed, random.Random(seed)

    @contextmanager
    def attach(self, folder: Path, trial: str) -> Iterator[dict[str, str]]:
        self.rng.seed(f"{self.seed} {trial}")
        self.file = folder / "shop.db"
        is_new = not self.file.exists()
        self.till = sqlite3.connect(self.file, isolation_level=None)
        try:
            if is_new:
                self._fill()
            yield {"SOURCES__SHOP__FILE": str(self.file)}
        finally:
            self.till.close()
            del self.till

    def rows(self) -> Rows:
        """What has been committed."""
        with closing(sqlite3.connect(self.file)) as reader:
            reader.row_factory = sqlite3.Row
            return {
                table: [_typed(dict(row)) for row in reader.execute(f"SELECT * FROM {table}")]
                for table in ("customers", "orders")
            }

    def end_night(self) -> list[str]:
        return ["A till's transaction was open throughout."] if self.till.in_transaction else []

    def old_orders(self, count: int) -> list[int]:
        """From the older half, so that a new stamp is always later than the one before."""
        return self.rng.sample(range(1, ORDER_COUNT // 2), count)

    def customer(self) -> int:
        return self.rng.choice(self.till.execute("SELECT id FROM customers").fetchall())[0]

    def postcode(self) -> str:
        return f"{self.rng.randint(1_000, 19_999):05}"

    def add_order(self, updated_at: str | None, **values: Any) -> int:
        order = {
            "customer_id": self.customer(),
            "tea": self.rng.choice(TEAS),
            "quantity": self.rng.randint(1, 12),
            "price": self.rng.randint(250, 2_400) / 100,
            "euro_rate": self.rng.randint(110 * 10**10, 120 * 10**10) / 10**12,
            "status": self.rng.choice(STATUSES),
            "tracking": self.rng.choice([None, f"{self.rng.randrange(10**8):010}"]),
            "updated_at": updated_at,
        }
        return self._insert("orders", order | values)

    def edit_order(self, id: int, updated_at: str | None) -> None:
        sql = "UPDATE orders SET quantity = quantity + 1, updated_at = ? WHERE id = ?"
        self.till.execute(sql, (updated_at, id))

    def retype_quantity(self, kind: str) -> None:
        """SQLite cannot alter a column, so a migration makes the table anew."""
        self.till.executescript(f"""BEGIN;
            DROP INDEX orders_by_stamp;
            ALTER TABLE orders RENAME TO old_orders;
            {ORDERS_SQL.replace("quantity INTEGER", f"quantity {kind}")}
            INSERT INTO orders SELECT * FROM old_orders;
            DROP TABLE old_orders;
            COMMIT;""")

    def _fill(self) -> None:
        self.till.executescript(f"PRAGMA journal_mode = WAL; BEGIN; {CUSTOMERS_SQL}{ORDERS_SQL}")
        for _ in range(CUSTOMER_COUNT):
            name = f"{self.rng.choice(NAMES)} {self.rng.choice(SURNAMES)}"
            postcode = self.postcode() if self.rng.random() < 0.9 else None
            self._insert("customers", {"name": name, "postcode": postcode})
        ages = [self.rng.uniform(0, 120) for _ in range(ORDER_COUNT - 1)]
        for days in sorted([*ages, 0], reverse=True):
            self.add_order(stamp(days=-days))
        self.till.execute("COMMIT")

    def _insert(self, table: str, row: Row) -> int:
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.till.execute(sql, list(row.values())).lastrowid or 0


def _typed(row: Row) -> Row:
    """SQLite keeps decimals as floats, and times as text."""
    for column in row.keys() & {"quantity", "price", "euro_rate"}:
        row[column] = Decimal(str(row[column]))
    if row.get("updated_at"):
        row["updated_at"] = datetime.fromisoformat(row["updated_at"]).replace(tzinfo=UTC)
    return row
