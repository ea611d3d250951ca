"""One rate limit that many threads share."""

import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any


def rate_limited(function: Callable, per_second: int) -> Callable:
    """A call needs a ticket, which can be used again one second after that call has ended."""
    tickets: SimpleQueue[float] = SimpleQueue()  # each is the time from which it may be used
    for _ in range(per_second):
        tickets.put(0)

    def limited(*arguments: Any, **keywords: Any) -> Any:
        time.sleep(max(0, tickets.get() - time.monotonic()))
        try:
            return function(*arguments, **keywords)
        finally:
            tickets.put(time.monotonic() + 1)

    return limited
