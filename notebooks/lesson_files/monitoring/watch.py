"""The watchdog: alerts once for each change in the job's health. Exits 1 while there is trouble."""

import json
import sys
from datetime import UTC, datetime
from pathlib import Path
from textwrap import shorten

import dlt
import requests

# isort: split
import health
from job.locks import AlreadyRunning, lock_folder
from job.redaction import describe


def deliver(text: str) -> bool:
    url = dlt.secrets.get("watch.webhook_url", str) or dlt.secrets.get("job.webhook_url", str)
    if not url:
        print(f"Not delivered (no webhook_url is set): {text}")
        return False
    try:
        requests.post(url.strip(), json={"text": text}, timeout=10).raise_for_status()
    except requests.RequestException as error:  # its message holds the URL, which is a secret
        cause = type(error).__name__ if error.response is None else error.response.status_code
        print(f"Not delivered ({cause}): {text}")
        return False
    print(f"Sent: {text}")
    return True


def watch(label: str, memory: Path) -> int:
    try:
        told, known_columns = json.loads(memory.read_bytes())
    except (FileNotFoundError, ValueError):  # the first look, or a damaged file
        told, known_columns = {}, []
    try:
        runs, columns = health.read()
        problems = health.problems(runs, datetime.now(UTC))
    except health.Busy:
        raise
    except Exception as error:  # nothing can be seen, so what was wrong still counts as wrong
        problems = told | {"unreadable": f"The history cannot be read. {describe(error)}"}
        columns = set()

    news = [text for kind, text in problems.items() if kind not in told]
    if told and not problems:
        news.append("All is well again.")
    added = columns - set(known_columns)
    if known_columns and added:
        news.append(shorten(f"New columns: {', '.join(sorted(added))}.", 500))
    if not news:
        print(f"Nothing new. Problems: {', '.join(problems) or 'none'}.")
    elif not deliver(f"{label}: {' '.join(news)}"):
        return 1  # and remember nothing, so that the next look tries again

    memory.write_text(json.dumps([problems, sorted(columns.union(known_columns))]), "utf-8")
    return 1 if problems else 0


if __name__ == "__main__":
    environment = health.enter_project()
    folder = Path(dlt.config["job.state_dir"], f"{environment}-watch")
    try:
        with lock_folder(folder):
            sys.exit(watch(f"{health.PROJECT.name} ({environment})", folder / "told.json"))
    except (AlreadyRunning, health.Busy) as reason:
        print(reason)
        sys.exit(75)
