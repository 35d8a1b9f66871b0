"""Waiting for things to happen, and ports for them to happen on."""

from __future__ import annotations

import collections
import os
import socket
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Seconds. Only a failing test waits this long, so it allows for a heavily loaded machine.
TIMEOUT = float(os.environ.get("ADIT_TEST_TIMEOUT", "90"))

_RESERVATIONS_MAX = 32  # more ports than any one test takes
_reservations: collections.deque[socket.socket] = collections.deque()


def wait_until(check: Callable[[], T | None], what: str, timeout: float = TIMEOUT) -> T:
    """Return the first true value of `check()`; fail, naming `what`, if none comes in time."""
    deadline = time.monotonic() + timeout
    pause = 0.002
    while not (value := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.05)
    return value


def free_port() -> int:
    """A loopback port on which nothing listens, for a server that sets SO_REUSEADDR.

    It stays bound here, so that the kernel gives it to nobody else who asks for any port.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    _reservations.append(reservation)
    if len(_reservations) > _RESERVATIONS_MAX:
        _reservations.popleft().close()
    return int(reservation.getsockname()[1])
