"""The solution holds, and each trial catches the solution with one precaution removed."""

from every_project import EXITED_0, EveryProject

FIRST_PAGE = '    first = api.get("tickets", updated_since=since.isoformat())\n'
PAGE_PAST_THE_STAMP = """\
    while page := api.get("tickets", updated_since=since.isoformat())["tickets"]:
        since = datetime.fromisoformat(page[-1]["updated_at"]) + datetime.resolution
        yield from page
    return
"""
COMMENTS_MERGED_BY_ID = """\
    @dlt.transformer(primary_key="id", write_disposition="merge")
    def comments(ticket):
        yield ticket.get("comments", [])

    parents = tickets(Api(base_url, token), cursor)
    return parents, parents | comments
"""
KEEP_WORKING_DIRECTORY = ("pipeline.py", "shutil.rmtree(folder / source.NAME)", "pass")
TICKETS, COMMENT_ROWS = EXITED_0 + "Rows of tickets: ", EXITED_0 + "Rows of comments: "

REMOVED = {
    "first-load": [TICKETS + r"\d+ missing", ("source.py", 'len(first["tickets"]) or 1', "100")],
    "second-run": [TICKETS + r"3 repeated", ("source.py", '="merge"', '="append"')],
    "request-budget": [
        r"made 1\d\d requests",
        ("source.py", "changed_since(api, since):", "changed_since(api, BEGINNING):"),
    ],
    "late-stamps": [TICKETS + "2 different", ("source.py", "3 * 3600", "3600")],
    "tied-stamps": [TICKETS + r"\d+ different", ("source.py", FIRST_PAGE, PAGE_PAST_THE_STAMP)],
    "future-stamp": [
        TICKETS + "2 missing, 4 different",
        ("source.py", "time if time <= now else since", "time"),
    ],
    "mixed-offsets": [
        TICKETS + r"3 different",
        ("source.py", '(ticket["updated_at"])', '(ticket["updated_at"][:26] + "Z")'),
    ],
    "edits-while-paging": [TICKETS + r"\d different", ("source.py", "reversed(", "list(")],
    "deleted-tickets": [TICKETS + "3 extra", ("source.py", ', "hard_delete": True', "")],
    "deleted-comments": [
        COMMENT_ROWS + r"\d extra",
        ("source.py", "    return tickets(Api(base_url, token), cursor)\n", COMMENTS_MERGED_BY_ID),
    ],
    "wider-types": [
        r"should exit 0, not 1.*hours__v_double",
        ("source.py", '"hours": {"data_type": "double"},', ""),
    ],
    "outage": [
        COMMENT_ROWS + r"\d missing",
        (
            "source.py",
            "    if not response.ok or",
            '    if not response.ok:\n        return {"comments": []}\n    if',
        ),
    ],
    "error-with-200": [
        COMMENT_ROWS + r"\d missing",
        ("source.py", ' or "error" in response.json()', ""),
        ("source.py", ')["comments"]', ').get("comments", [])'),
    ],
    "expired-token": [
        r"should exit 0, not 1.*session_expired",
        ("source.py", "response.status_code == 401", "False"),
    ],
    "killed": [TICKETS + "2 missing, 4 different", KEEP_WORKING_DIRECTORY],
    "locked-database": [
        TICKETS + "2 missing, 4 different",
        ("pipeline.py", "AlreadyRunning) else 1", "AlreadyRunning) else 0"),
    ],
    "new-machine": [
        r"made 1\d\d requests",
        KEEP_WORKING_DIRECTORY,
        ("pipeline.py", "pipeline.sync_destination()", ""),
        (".dlt/config.toml", "\n[job]", "\nrestore_from_destination = false\n[job]"),
    ],
    "leaked-secret": [
        r"can be read in:\n  night-2.log",
        ("pipeline.py", "redaction.describe(error)", "error"),
    ],
}


class TestHelpdesk(EveryProject):
    name, removed = "helpdesk", REMOVED
