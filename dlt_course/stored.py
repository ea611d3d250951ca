"""Lessons as plain JSON, which loads in a tenth of the time that nbformat takes to import."""

import json
import re
from typing import Any

Json = dict[str, Any]

LESSON_NAME = r"(\d\d|appendix)_\w+"  # not the copies that a learner makes beside a lesson
NO_SOLUTIONS = "This copy of the course was handed out without solutions."


def parse(content: bytes) -> Json | None:
    """A notebook with each cell's source as one string, or None if this is not a notebook."""
    try:
        notebook = json.loads(content)
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
            cell["metadata"] = {**cell["metadata"]}
        notebook["metadata"] = {**notebook["metadata"]}
    except (ValueError, KeyError, TypeError):
        return None
    return notebook


def serialise(notebook: Json) -> bytes:
    cells = [cell | {"source": cell["source"].splitlines(True)} for cell in notebook["cells"]]
    text = json.dumps(notebook | {"cells": cells}, indent=1, sort_keys=True, ensure_ascii=False)
    return f"{text}\n".encode(errors="backslashreplace")


def has_tag(cell: Json, tag: str) -> bool:
    return tag in cell["metadata"].get("tags", [])


def answer_name(check_cell: Json) -> str:
    """An exercise is known by the name that its answer has."""
    found = re.search(r'check\("?(\w+)', check_cell["source"])
    return found[1] if found else ""


def verdict(check_cell: Json) -> str:
    """What an executed check said."""
    last = (check_cell.get("outputs") or [{}])[-1]
    return "".join(last.get("data", {}).get("text/plain", ""))
