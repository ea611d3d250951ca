"""What to load: invented invoices from the practice API. For a new source, edit this file.

pipeline.py needs NAME and source(start, end). It relies on two things: the source can send
any row again, and loading a row twice does no harm, as with a merge on a primary key.
"""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import dlt
from dlt.extract import DltResource
from dlt.sources.helpers.rest_client import RESTClient
from dlt.sources.helpers.rest_client.auth import BearerTokenAuth

Row = dict[str, Any]

NAME = "billing"  # the pipeline's name; its tables go in the dataset billing_data

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
LAG_SECONDS = 3600  # each run reads this far back, for rows that appeared late


@dlt.source(name=NAME, section="api", schema_contract={"data_type": "freeze"})
def source(
    start: datetime | None = None,
    end: datetime | None = None,
    base_url: str = dlt.config.value,
    token: str = dlt.secrets.value,
) -> DltResource:
    """Everything since the last run; or, for a backfill, from `start` up to `end`."""
    client = RESTClient(base_url, auth=BearerTokenAuth(token.strip()))  # retries 429 and 5xx
    cursor = dlt.sources.incremental("bookmark", start or BEGINNING, end_value=end, lag=LAG_SECONDS)
    return invoices(client, cursor)


@dlt.resource(
    primary_key="id",
    write_disposition="merge",
    columns={  # hint before the first load: money, codes, and whatever may start out null
        "updated_at": {"data_type": "timestamp", "dedup_sort": "desc"},
        "deleted": {"data_type": "bool", "hard_delete": True},
        "total": {"data_type": "decimal"},
        "note": {"data_type": "text"},
        "customer__postcode": {"data_type": "text"},
    },
    nested_hints={"lines": dlt.mark.make_nested_hints(columns={"price": {"data_type": "decimal"}})},
)
def invoices(client: RESTClient, cursor: dlt.sources.incremental[datetime]) -> Iterator[list[Row]]:
    now, since = datetime.now(UTC), cursor.start_value or BEGINNING
    for rows in pages(client, since, cursor.end_value):
        for row in rows:
            time = row["updated_at"] = datetime.fromisoformat(row["updated_at"])
            # A stamp in the future must not carry the cursor past the rows still to come.
            row["bookmark"] = time if time <= now else since
        yield rows


def pages(client: RESTClient, since: datetime, before: datetime | None) -> Iterator[list[Row]]:
    """Ask again from the last row received, so that a change meanwhile hides no row."""
    params: Row = {"since": since.isoformat(), "before": before and before.isoformat()}
    while True:
        response = client.get("billing/invoices", params | {"limit": 1000})
        response.raise_for_status()
        page = response.json()
        if "data" not in page or "has_more" not in page:  # such as an error with status 200
            raise ValueError(f"Expected data and has_more, but the reply has {list(page)}")
        rows = page["data"]
        if not page["has_more"]:
            yield rows
            return
        position = {"since": rows[-1]["updated_at"], "after_id": rows[-1]["id"]} if rows else {}
        if params | position == params:
            raise ValueError("The API says that there is more, but its pages do not advance")
        params |= position
        yield rows
