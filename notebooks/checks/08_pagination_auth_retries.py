"""The checks of lesson 08. Each is named after the answer that it judges."""

from typing import Any

from dlt.sources.rest_api import rest_api_source

from helpers import new_sandbox, trial_pipeline


def refunds_endpoint(answer: Any) -> None:
    """The rows and the bookmark are both nested, and the bookmark goes back as after."""
    assert isinstance(answer, dict), "Give a dict with path, paginator and data_selector."
    assert answer.get("paginator"), "Name a paginator. Which style uses a bookmark?"
    own = new_sandbox()
    own.set_faults({"path": "/shop/refunds", "after": 20, "status": 410})  # ends an endless loop
    login = {"token": own.call("POST", "/shop/signup")["token"]}
    config = {"client": {"base_url": f"{own.url}/shop", "auth": login}}
    resources = [{"name": "refunds", "endpoint": answer}]
    try:
        rows = list(rest_api_source({**config, "resources": resources}))
    finally:
        assert len(own.take_requests()) < 20, "The first page repeats. Set cursor_param."
    assert rows and "pence" in rows[0], "data_selector must lead to the list of refunds."
    assert len(rows) == 23, f"Only {len(rows)} of 23 arrived. Check the path to the bookmark."


def max_attempts(answer: Any) -> None:
    """The waits double until they reach the cap, and the last attempt needs no wait after it."""
    assert isinstance(answer, int) and 0 < answer < 200, "Give a small whole number."
    waits = [min(2**n, 30) for n in range(answer - 1)]
    assert sum(waits) >= 120, f"The last attempt comes after only {sum(waits)} seconds: {waits}."
    assert sum(waits[:-1]) < 120, "That gets through, but so would fewer. Each wait doubles."


def load_customers(answer: Any) -> None:
    """It pages, retries, keeps the token clean and refuses a page without rows."""
    own, trial = new_sandbox(), trial_pipeline()
    token = own.call("POST", "/shop/signup")["token"]

    def attempt(token, *faults):
        own.set_faults(*faults)
        try:
            answer(trial, f"{own.url}/shop", token)
        except Exception as error:
            assert token.strip() not in str(error), "The token is in an error message. Strip it."
            if not faults:
                raise
            return "failed", len(trial.dataset().table("customers").df())
        return "loaded", len(trial.dataset().table("customers").df())

    assert attempt(token + "\n")[1] == 18, "There are 18 customers. Follow the Link header."
    assert len(own.take_requests()) > 1, "Read the shop at base_url, with the token given."
    outcome, rows = attempt(token, {"after": 1, "status": 503})
    assert rows <= 18, "A second run added the customers again. Use merge on id."
    assert (outcome, rows) == ("loaded", 18), "One 503 was too much. Use dlt's retrying client."
    outcome, rows = attempt(token, {"after": 1, "status": 200})
    assert outcome == "failed", "Page 2 was an error that said 200, and the job reported success."
    assert rows == 18, "The job failed, but only after it had changed the table."
