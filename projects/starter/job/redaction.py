"""Keeping secrets out of errors, logs and dlt's trace."""

import logging
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus, unquote

import dlt
from dlt.pipeline.exceptions import PipelineStepFailed

SECRET_NAME = re.compile(r"TOKEN|SECRET|PASSWORD|KEY$|CREDENTIALS$|WEBHOOK", re.IGNORECASE)
# A driver may quote a piece of the password in an address, above all in a mistyped one.
PASSWORDS = [r"://[^:]*:(.+)@", r"^postgres\w*://[^:@]*:([^@]+)$", r"password=([^&\s]+)"]
SHORTEST = 4  # hiding shorter words would garble every message


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [text for item in items for text in _texts(item)]
    return [value] if isinstance(value, str) else []


def secrets() -> list[str]:
    """Each text in secrets.toml, or in a variable named like a secret, as an error may spell it."""
    texts = [value for name, value in os.environ.items() if SECRET_NAME.search(name)]
    for provider in dlt.secrets.config_providers:
        for file in provider.present_locations:
            if file.endswith("secrets.toml"):
                texts += _texts(tomllib.loads(Path(file).read_text(encoding="utf-8")))
    for text in list(texts):
        for password in (match[1] for p in PASSWORDS if (match := re.search(p, text))):
            texts += [password, unquote(password), *re.split("[@/]", password)]
    words = {word for text in texts for word in text.split() if len(word) >= SHORTEST}
    forms = {form for w in words for form in (w, quote(w), quote_plus(w), repr(w)[1:-1])}
    return sorted(forms, key=len, reverse=True)


def redact(text: str) -> str:
    for secret in secrets():
        text = text.replace(secret, "***")
    return text


def describe(error: BaseException) -> str:
    """An error in one line, without secrets."""
    while isinstance(error, PipelineStepFailed):
        error = error.exception
    line = " ".join(redact(f"{type(error).__name__}: {error}").split())
    return line if len(line) <= 1200 else f"{line[:600]} ... {line[-600:]}"


def redact_dlt_logs() -> None:
    def clean(record: logging.LogRecord) -> bool:
        record.msg = redact(logging.Formatter().format(record))  # with its traceback
        record.args = record.exc_info = record.exc_text = None
        return True

    logging.getLogger("dlt").addFilter(clean)


@contextmanager
def no_secret_in_traces(folder: Path) -> Iterator[None]:
    """dlt saves an error word for word in its trace. Remove a trace that holds a secret."""
    try:
        yield
    except BaseException:
        for trace in folder.glob("*/trace.pickle"):
            content = trace.read_bytes()
            if any(secret.encode() in content for secret in secrets()):
                trace.unlink()
        raise
