"""The replica's trials. None may ask for more than projects/replica/BRIEF.md says."""

from dataclasses import replace
from pathlib import Path

from dlt_course.trials.model import Failed, Project, Table, Trial
from dlt_course.trials.replica_source import CUSTOMER_COUNT, ORDER_COUNT, Shop, stamp
from dlt_course.trials.report import listed
from dlt_course.trials.stage import Stage

Scene = Stage[Shop]

CUSTOMERS = Table("customers", ("id",), {"id": "BIGINT", "name": "TEXT", "postcode": "TEXT"})
ORDERS = Table(
    "orders",
    ("id",),
    {
        "id": "BIGINT",
        "customer_id": "BIGINT",
        "tea": "TEXT",
        "quantity": "DECIMAL(18, 3)",
        "price": "DECIMAL(18, 2)",
        "euro_rate": "DECIMAL(18, 12)",
        "status": "TEXT",
        "tracking": "TEXT",
        "updated_at": "TIMESTAMPTZ",
    },
)


def ordinary_day(stage: Scene) -> None:
    shop = stage.source
    for id in (edited := shop.old_orders(3)):
        shop.edit_order(id, stamp())
    added = [shop.add_order(stamp()) for _ in range(2)]
    moved = shop.customer()
    shop.till.execute("UPDATE customers SET postcode = ? WHERE id = ?", (shop.postcode(), moved))
    stage.tell(
        f"Orders {listed(edited)} were changed, {listed(added)} were added, "
        f"and customer {moved} moved house."
    )


def first_load(stage: Scene) -> None:
    stage.tell(f"The shop had {CUSTOMER_COUNT} customers and {ORDER_COUNT} orders.")
    stage.calm_night()


def read_budget(stage: Scene) -> None:
    """SQLite keeps no log of queries. So mark every row, and count the marks in the copy."""
    ordinary_day(stage)
    stage.source.till.execute("UPDATE orders SET tracking = 'fetched'")
    stage.tell("To see which orders the run fetched, the trial marked each one's tracking.")
    unmarked = {name: kind for name, kind in ORDERS.columns.items() if name != "tracking"}
    stage.compared = (CUSTOMERS, replace(ORDERS, columns=unmarked))
    stage.calm_night()
    copy = stage.read(ORDERS)
    if (fetched := sum(row["tracking"] == "fetched" for row in copy)) > len(copy) / 10:
        raise Failed(f"The run fetched {fetched} of {len(copy)} orders. It may fetch a tenth.")


def slow_commit(stage: Scene) -> None:
    shop = stage.source
    stage.tell(f"Order {shop.add_order(stamp())} was added.")
    minutes, (edited,) = shop.rng.randint(40, 50), shop.old_orders(1)
    shop.till.execute("BEGIN")
    shop.edit_order(edited, stamp(minutes=-minutes))
    added = shop.add_order(stamp(minutes=-minutes))
    stage.tell(f"A till changed order {edited} and added {added}, stamped {minutes} minutes ago.")
    stage.calm_night()
    shop.till.execute("COMMIT")
    stage.tell("Then the till committed.")
    stage.calm_night()


def null_stamps(stage: Scene) -> None:
    shop = stage.source
    imported = [shop.add_order(None) for _ in range(3)]
    stage.tell(f"The importer added orders {listed(imported)}, with no updated_at.")
    stage.calm_night()
    shop.edit_order(edited := shop.rng.choice(imported), None)
    stage.tell(f"The importer changed order {edited}, which still had no updated_at.")
    stage.calm_night()


def future_stamp(stage: Scene) -> None:
    shop = stage.source
    future = stamp(days=shop.rng.randint(400, 9_000))
    stage.tell(f"A till with a wrong clock stamped order {shop.add_order(future)} {future}.")
    stage.calm_night()
    ordinary_day(stage)
    stage.calm_night()


def deleted_rows(stage: Scene) -> None:
    shop = stage.source
    mistake, other = shop.old_orders(2)
    forgotten = next(row["customer_id"] for row in shop.rows()["orders"] if row["id"] == other)
    shop.till.execute("DELETE FROM customers WHERE id = ?", (forgotten,))
    sql = "DELETE FROM orders WHERE id = ? OR customer_id = ?"
    count = shop.till.execute(sql, (mistake, forgotten)).rowcount
    for _ in range(count):
        shop.add_order(stamp())
    stage.tell(f"Order {mistake} was deleted, and so was customer {forgotten} with their orders.")
    stage.tell(f"That made {count} orders, and as many new ones were added.")
    stage.calm_night()


def new_column(stage: Scene) -> None:
    shop, tables = stage.source, []
    for table, names in ((CUSTOMERS, ["segment", "tier"]), (ORDERS, ["wrapping", "shipping"])):
        name, default = shop.rng.choice(names), shop.rng.choice(["standard", "basic", "plain"])
        shop.till.execute(f"ALTER TABLE {table.name} ADD {name} TEXT DEFAULT '{default}'")
        stage.tell(f"A migration added {table.name}.{name}, with the default '{default}'.")
        tables.append(replace(table, columns=table.columns | {name: "TEXT"}))
    stage.compared = tuple(tables)
    ordinary_day(stage)
    stage.calm_night()


def wider_type(stage: Scene) -> None:
    shop = stage.source
    shop.retype_quantity("NUMERIC(10, 3)")
    stage.tell("A migration changed orders.quantity from INTEGER to NUMERIC(10, 3).")
    for quantity in (shop.rng.randint(1, 12) + 0.5, shop.rng.choice([0.125, 0.375])):
        stage.tell(f"Order {shop.add_order(stamp(), quantity=quantity)} was for {quantity} kg.")
    stage.calm_night()


def sample(project: Path) -> None:
    (project / "sample").mkdir()
    with (shop := Shop(seed=0)).attach(project / "sample", "sample"):
        shop.add_order(None)


DATABASES = "12_databases"

PROJECT = Project(
    dataset="replica_data",
    tables=(CUSTOMERS, ORDERS),
    source=Shop,
    trials=(
        Trial("first-load", DATABASES, "Ask the database what it holds", first_load),
        Trial("read-budget", DATABASES, "The second night", read_budget),
        Trial("slow-commit", DATABASES, "The first night", slow_commit),
        Trial("null-stamps", DATABASES, "Take it with you", null_stamps),
        Trial("future-stamp", DATABASES, "A stamp from the future", future_stamp),
        Trial("deleted-rows", DATABASES, "Changes made by hand", deleted_rows),
        Trial("new-column", DATABASES, "Changes made by hand", new_column),
        Trial("wider-type", "05_schemas", "When the guess is wrong", wider_type),
    ),
    sample=sample,
)
