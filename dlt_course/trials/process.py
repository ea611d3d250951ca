"""Running a script that may hang, crash or flood its output, and leaving no process behind."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from threading import Event

import psutil

from dlt_course.trials.model import Failed

MAX_OUTPUT_BYTES = 5_000_000


def interrupt_when_terminated() -> None:
    """Take a kill or a closed terminal as Ctrl+C, so that the scripts under way are ended too."""
    for ending in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, ending)) != signal.SIG_IGN:  # as under nohup
            signal.signal(getattr(signal, ending), signal.default_int_handler)


def run_script(
    script: Path,
    python: Path,
    env: dict[str, str],
    log: Path,
    seconds: float,
    cancelled: Event,
    kill_when: Callable[[], bool] | None = None,
) -> int | None:
    """The exit status, or None if `kill_when` came true first."""
    with log.open("wb") as output:
        process = psutil.Popen(
            [python, script.name],
            cwd=script.parent,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    family: set[psutil.Process] = set()  # remembered, as a child can leave the process group
    started = counted = time.monotonic()
    try:
        while True:
            status = process.poll()
            if log.stat().st_size > MAX_OUTPUT_BYTES:
                raise Failed(f"The run printed over {MAX_OUTPUT_BYTES // 10**6} MB.")
            if status is not None or (kill_when and kill_when()):
                return status
            if time.monotonic() - started > seconds:
                raise Failed(f"The run had not ended after {seconds:g} s, and was stopped.")
            if time.monotonic() - counted > 0.25:
                family |= _descendants(process)
                counted = time.monotonic()
            if cancelled.wait(0.002 if kill_when else 0.02):
                raise CancelledError
    finally:
        with suppress(psutil.Error):
            process.suspend()  # at once, since finding its children takes a moment
        for member in family | _descendants(process) | {process}:
            with suppress(psutil.Error):
                member.kill()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        if log.stat().st_size > MAX_OUTPUT_BYTES:
            os.truncate(log, MAX_OUTPUT_BYTES)


def _descendants(process: psutil.Process) -> set[psutil.Process]:
    try:
        return set(process.children(recursive=True))
    except psutil.Error:
        return set()
