"""Waiting for things to happen, and ports for them to happen on."""

from __future__ import annotations

import os
import socket
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Seconds. Only a failing test waits this long, so it allows for a heavily loaded machine.
TIMEOUT = float(os.environ.get("ADIT_TEST_TIMEOUT", "90"))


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
    """A loopback port that nothing uses now."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
