"""The solution holds, and each trial catches the solution with one precaution removed."""

from every_project import EXITED_0, EveryProject

ORDERS, CUSTOMERS = EXITED_0 + "Rows of orders: ", EXITED_0 + "Rows of customers: "

REMOVED = {
    "first-load": [
        r"should exit 0, not 1.*Rescaling Decimal value",
        ("source.py", "incremental=cursor,", 'incremental=cursor, reflection_level="minimal",'),
    ],
    "read-budget": ["fetched 602 of 602 orders", ("source.py", "incremental=cursor,", "")],
    "slow-commit": [ORDERS + r"1 missing, 1 different\.", ("source.py", "2 * 3600", "600")],
    "null-stamps": [ORDERS + r"3 missing\.", ("source.py", " OR updated_at IS NULL", "")],
    "future-stamp": [
        ORDERS + r"2 missing, \d different\.",
        ("source.py", "updated_at <= CURRENT_TIMESTAMP", "updated_at IS NOT NULL"),
    ],
    "deleted-rows": [
        CUSTOMERS + r"1 extra\..*Rows of orders: \d+ extra\.",
        ("source.py", "copied_ids(name) - present", "[]"),
    ],
    "new-column": [
        ORDERS + r"59\d different.*got +(wrapping|shipping)=NULL",
        ("source.py", "return now != before", "return False"),
    ],
    "wider-type": [
        r"should exit 0, not 1.*orders.quantity was loaded as bigint",
        ("source.py", 'column.name == "quantity"', "False"),
    ],
}


class TestReplica(EveryProject):
    name, removed = "replica", REMOVED
