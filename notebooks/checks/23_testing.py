"""The checks of lesson 23. Each is named after the test that it judges."""

from planted_bugs import Bug, must_catch

RANGE = "end_value=end"
NO_DATA = 'raise ValueError(f"Expected data'
NO_ADVANCE = 'raise ValueError("The API says that there is more, but its pages do not advance")'
EACH_ROW = "for row in rows:"
SKIP_EDITS = """seen = dlt.current.resource_state().setdefault("seen", [])
        rows = [row for row in rows if row.get("deleted") or row["id"] not in seen]
        seen += [row["id"] for row in rows]
        for row in rows:"""
ROUND_TOTALS = """for row in rows:
            row["total"] = row.get("total") and round(float(row["total"]))"""


def test_a_backfill_keeps_to_its_range(answer: object) -> None:
    """It passes on the right code, and catches all four bugs: two on each side of the range."""
    bugs = [
        Bug("invoices from before the range are read", "start or BEGINNING", "BEGINNING"),
        Bug("invoices from after the range are read", RANGE, "end_value=None"),
        Bug("the range leaves out its very first moment", RANGE, f'{RANGE}, range_start="open"'),
        Bug("the range takes in the moment of its end", RANGE, f'{RANGE}, range_end="closed"'),
    ]
    must_catch(answer, bugs)


def test_a_bad_reply_is_an_error(answer: object) -> None:
    """It passes on the right code, and catches all three ways to end quietly with rows missing."""

    def quiet_if(condition: str) -> str:
        return f"if {condition}:\n{' ' * 16}return\n{' ' * 12}{NO_DATA}"

    first, later = quiet_if('"after_id" not in params'), quiet_if('"after_id" in params')
    bugs = [
        Bug("an error in place of the first page is taken for an empty source", NO_DATA, first),
        Bug("an error in place of a later page is taken for the end", NO_DATA, later),
        Bug(
            "a page with no rows is taken for the end, though more is promised",
            NO_ADVANCE,
            "return",
        ),
    ]
    must_catch(answer, bugs)


def test_changes_reach_the_table(answer: object) -> None:
    """It passes on the right code, and catches all three bugs, none of which fails the job."""
    bugs = [
        Bug("a deleted invoice stays in the table", ', "hard_delete": True', ""),
        Bug("an edited invoice keeps its old values", EACH_ROW, SKIP_EDITS),
        Bug("totals are rounded to whole numbers", EACH_ROW, ROUND_TOTALS),
    ]
    must_catch(answer, bugs)
