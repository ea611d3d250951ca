"""Telling a person that the job failed."""

import sys

import dlt
import requests


def send(text: str) -> None:
    """Print the text, and post it to the webhook if there is one, in the form that Slack takes."""
    print(text, file=sys.stderr)
    if url := dlt.secrets.get("job.webhook_url", str):
        try:
            requests.post(url.strip(), json={"text": text}, timeout=10).raise_for_status()
        except requests.RequestException as error:  # its message holds the URL, which is a secret
            cause = type(error).__name__ if error.response is None else error.response.status_code
            print(f"The alert was not delivered ({cause}).", file=sys.stderr)
