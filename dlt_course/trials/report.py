"""A trial's result, in words."""

import re
from pathlib import Path
from textwrap import fill, indent

from dlt_course.trials.runner import Result

LAST_LINES = 6


def listed(numbers: list[int]) -> str:
    return ", ".join(map(str, sorted(numbers)))


def describe(result: Result, command: str) -> str:
    trial = result.trial
    if not result.log:
        return f"held    {trial.name}"
    story = [fill(e, 92, initial_indent="- ", subsequent_indent="  ") for e in result.story]
    link = f"notebooks/{trial.lesson}.ipynb#{trial.heading.replace(' ', '-')}"
    paragraphs = [
        story,
        result.problem,
        _last_words(result.log),
        [
            f'Read:   lesson {trial.lesson[:2]}, "{trial.heading}" ({link})',
            f"Kept:   the database and logs, in {result.log.parent}",
            f"Repeat: {command} --only {trial.name}",
        ],
    ]
    body = "\n\n".join("\n".join(lines) for lines in paragraphs)
    return f"FAILED  {trial.name}\n{indent(body, '    ')}\n"


def _last_words(log: Path) -> list[str]:
    text = log.read_text(encoding="utf-8", errors="replace")
    lines = [line for line in text.splitlines() if line.strip()][-LAST_LINES:]
    shown = [re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line[:400]) for line in lines]
    heading = "The run's output ended:" if lines else "The run printed nothing."
    return [heading, *(f"  | {line}" for line in shown)]
