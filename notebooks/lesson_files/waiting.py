"""A sign of life while another program works in silence."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from threading import Event, Thread
from typing import TextIO


@contextmanager
def still_working(screen: TextIO | None = None, after: int = 1) -> Iterator[None]:
    """Count the seconds on one line. Whatever is printed next takes that line's place."""
    done = Event()

    def tick() -> None:
        for seconds in count(1):
            if done.wait(1):
                return
            if seconds >= after:
                print(f"Working, {seconds} s", end="\r", file=screen or sys.stdout, flush=True)

    (ticker := Thread(target=tick)).start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
