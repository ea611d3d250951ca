"""The checks of lesson 08. Each is named after the answer that it judges."""

from collections.abc import Callable
from typing import Any

import dlt
from dlt.sources.rest_api import rest_api_source

from helpers import new_sandbox, trial_pipeline


def refunds_endpoint(answer: object) -> None:
    """The rows and the bookmark are both nested, and the bookmark goes back as after."""
    assert isinstance(answer, dict), "Give a dict with path, paginator and data_selector."
    assert str(answer.get("path")).endswith("refunds"), "The path must end in refunds."
    assert answer.get("paginator"), "Name a paginator. Which style uses a bookmark?"
    assert answer.get("data_selector"), "Name a data_selector, or dlt has to guess."
    own = new_sandbox()
    own.set_faults({"path": "/shop/refunds", "after": 20, "status": 410})  # ends an endless loop
    token = own.call("POST", "/shop/signup")["token"]
    config: Any = {
        "client": {"base_url": f"{own.url}/shop", "auth": {"token": token}},
        "resources": [{"name": "refunds", "endpoint": answer}],
    }
    try:
        rows = list(rest_api_source(config))
    finally:
        assert len(own.take_requests()) < 20, "The first page repeats. Set cursor_param."
    assert rows and "pence" in rows[0], "data_selector must lead to the list of refunds."
    assert len(rows) == 23, f"Only {len(rows)} of 23 arrived. Check the path to the bookmark."


def max_attempts(answer: object) -> None:
    """The waits double until they reach the cap, and the last attempt needs no wait after it."""
    assert isinstance(answer, int) and 0 < answer < 200, "Give a small whole number."
    waits = [min(2**n, 30) for n in range(answer - 1)]
    assert sum(waits) >= 120, f"The last attempt comes after only {sum(waits)} seconds: {waits}."
    assert sum(waits[:-1]) < 120, "That gets through, but so would fewer. Each wait doubles."


def load_customers(answer: Callable[[dlt.Pipeline, str, str], object]) -> None:
    """It pages, retries, keeps the token clean and refuses a page without rows."""
    own, trial = new_sandbox(), trial_pipeline()
    token = own.call("POST", "/shop/signup")["token"]

    def table() -> list[tuple[Any, ...]]:
        has_table = trial.schema_names and "customers" in trial.dataset().tables
        sql = "SELECT id, _dlt_load_id FROM customers ORDER BY id"
        return trial.dataset().query(sql).fetchall() if has_table else []

    def succeeds(given_token: str, *faults: dict[str, Any]) -> bool:
        own.set_faults(*faults)
        try:
            answer(trial, f"{own.url}/shop", given_token)
        except Exception as error:
            assert token not in str(error), "The token is in an error message. Strip it."
            if not faults:
                raise
            return False
        return True

    own.take_requests()  # forget the sign-up
    succeeds(token + "\n")
    assert own.take_requests(), "Read the shop at base_url, with the token given."
    assert len(table()) == 18, "The table customers needs all 18. Follow the Link header."
    survived = succeeds(token, {"after": 1, "status": 503})
    before = table()
    assert len(before) <= 18, "A second run added the customers again. Use merge on id."
    assert survived and len(before) == 18, "One 503 was too much. Use dlt's retrying client."
    for page in (1, 2, 4):
        assert not succeeds(token, {"after": page - 1, "status": 200}), (
            f"Page {page} was an error that said 200, and the job reported success."
        )
        assert table() == before, "The job failed, but only after it had changed the table."
