"""What to load: the invented helpdesk of BRIEF.md.

pipeline.py needs NAME and source(start, end). It relies on two things: the source can send
any row again, and loading a row twice does no harm, as with a merge on a primary key.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import dlt
from dlt.extract import DltResource
from dlt.sources.helpers.rest_client import RESTClient
from requests import Response

Row = dict[str, Any]

NAME = "helpdesk"  # the pipeline's name; its tables go in the dataset helpdesk_data

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
LAG_SECONDS = 3 * 3600  # the vendor's two hours, and one to spare


class NoSuchTicket(Exception):
    pass


class Api:
    def __init__(self, base_url: str, token: str) -> None:
        self.client = RESTClient(base_url)  # retries 429 and 5xx
        self.token = token.strip()
        self.sign_in()

    def sign_in(self) -> None:
        response = self.client.post("helpdesk/sessions", headers={"X-Api-Token": self.token})
        self.headers = {"Authorization": f"Bearer {checked(response)['session']}"}

    def get(self, path: str, **params: Any) -> Row:
        response = self.client.get(f"helpdesk/{path}", params, headers=self.headers)
        if response.status_code == 401:  # the session has expired
            self.sign_in()
            response = self.client.get(f"helpdesk/{path}", params, headers=self.headers)
        return checked(response)


def checked(response: Response) -> Row:
    if response.status_code == 404 and "no_such_ticket" in response.text:
        raise NoSuchTicket
    if not response.ok or "error" in response.json():  # an error can come with status 200
        raise ValueError(f"The API answered {response.status_code}: {response.text[:300]}")
    return response.json()


@dlt.source(name=NAME, section="api", schema_contract={"data_type": "freeze"})
def source(
    start: datetime | None = None,
    end: datetime | None = None,
    base_url: str = dlt.config.value,
    token: str = dlt.secrets.value,
) -> DltResource:
    """Everything since the last run; or, for a backfill, from `start` up to `end`."""
    cursor = dlt.sources.incremental("bookmark", start or BEGINNING, end_value=end, lag=LAG_SECONDS)
    return tickets(Api(base_url, token), cursor)


@dlt.resource(
    primary_key="id",
    write_disposition="merge",
    columns={
        "updated_at": {"data_type": "timestamp", "dedup_sort": "desc"},
        "deleted": {"data_type": "bool", "hard_delete": True},
        "assignee": {"data_type": "text"},
        "order_ref": {"data_type": "text"},
        "hours": {"data_type": "double"},
    },
)
def tickets(api: Api, cursor: dlt.sources.incremental[datetime]) -> Iterator[Row]:
    now, since = datetime.now(UTC), cursor.start_value or BEGINNING
    for ticket in changed_since(api, since):
        time = ticket["updated_at"] = datetime.fromisoformat(ticket["updated_at"])
        # A stamp in the future must not carry the cursor past the rows still to come.
        ticket["bookmark"] = time if time <= now else since
        if not ticket["deleted"]:
            try:
                # Nested, so that a merge replaces all of a ticket's comments, even with none.
                ticket["comments"] = api.get(f"tickets/{ticket['id']}/comments")["comments"]
            except NoSuchTicket:
                ticket["deleted"] = True  # since it was listed
        yield ticket


def changed_since(api: Api, since: datetime) -> Iterator[Row]:
    """Read the last page first. An edit then shifts rows towards the pages still to be read."""
    first = api.get("tickets", updated_since=since.isoformat())
    page_size = len(first["tickets"]) or 1
    for offset in reversed(range(0, first["total"], page_size)):
        yield from api.get("tickets", updated_since=since.isoformat(), offset=offset)["tickets"]
