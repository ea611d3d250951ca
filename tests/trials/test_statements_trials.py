"""The solution holds, and each trial catches the solution with one precaution removed."""

from every_project import EXITED_0, EveryProject

ROWS = EXITED_0 + "Rows of transactions: "
WITH_FILE_TIME = (
    "source.py",
    '"file_name": file["file_name"]',
    '"time": file["modification_date"]',
)
FLAT_AND_MERGED_BY_REFERENCE = """\
    @dlt.transformer(primary_key="reference", write_disposition="merge")
    def transactions(statement):
        yield statement["transactions"]

    return statements(files) | transactions
"""

REMOVED = {
    "first-load": [
        ROWS + r"\d+ missing, \d+ extra",
        ("source.py", 'record["Reference"]', 'int(record["Reference"])'),
    ],
    "awkward-values": [
        ROWS + r"4 different.*Möller",
        ("source.py", 'decode("cp1252")', 'decode(errors="replace")'),
    ],
    "moved-columns": [
        ROWS + r"\d+ different",
        (
            "source.py",
            "dict(zip(headings, row, strict=True))",
            'dict(zip(["Reference", "Booked", "Counterparty", "Country", "Memo"], row), '
            "Amount=row[-1])",
        ),
    ],
    "corrected-file": [
        ROWS + r"(1 different, )?\d+ extra",
        ("source.py", "    return statements(files)\n", FLAT_AND_MERGED_BY_REFERENCE),
    ],
    "repeated-file": [
        ROWS + r"1 different\.",
        WITH_FILE_TIME,
        ("source.py", '{"revision": {"data_type": "bigint"', '{"time": {"data_type": "timestamp"'),
    ],
    "late-file": [
        ROWS + r"\d+ missing\.",
        WITH_FILE_TIME,
        ("source.py", "[FileItemDict])", '[FileItemDict], new=dlt.sources.incremental("time"))'),
    ],
    "half-written": [
        r"should exit 0, not 1.*\.part cannot be read",
        ("source.py", ' if file["file_name"].endswith((".csv", ".xlsx"))', ""),
    ],
    "cut-short": [
        ROWS + r"\d+ missing",
        ("source.py", '[str(field) for field in last[:2]] != ["END", str(len(rows))]', "False"),
    ],
    "empty-folder": [ROWS + r"\d+ missing\.", ("source.py", "if not files:", "if False:")],
    "cleared-files": [ROWS + r"\d+ missing\.", ("source.py", '="merge"', '="replace"')],
}


class TestStatements(EveryProject):
    name, removed = "statements", REMOVED
