"""`adit mine`, watched through its status server."""

from __future__ import annotations

import contextlib
import json
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from harness.program import CPU, Adit
from harness.waiting import TIMEOUT, free_port, wait_until


class Miner:
    """Mines on one CPU thread unless `args` name other devices. `run` is its process."""

    def __init__(self, adit: Adit, *args: object) -> None:
        self._port = free_port()
        devices = () if "-d" in args else CPU
        self.run = adit.start("mine", *devices, "--api-bind", self._port, *args)

    def fetch(self, path: str) -> str:
        """A page of the status server, once that is up."""

        def attempt() -> str | None:
            assert self.run.alive, "adit ended"
            connection = HTTPConnection("127.0.0.1", self._port, timeout=TIMEOUT)
            with contextlib.closing(connection), contextlib.suppress(ConnectionError):
                connection.request("GET", path)
                return connection.getresponse().read().decode()
            return None

        return wait_until(attempt, "the status server")

    def status(self) -> dict[str, Any]:
        """The present status."""
        return dict(json.loads(self.fetch("/status")))

    def attempts(self) -> int:
        """Hashes or nonces tried so far."""
        return sum(device["attempts"] for device in self.status()["devices"])

    def wait_for_hashing(self, height: int | None = None) -> None:
        """Wait until the devices work, and on a block of this height if one is given."""
        if height is not None:
            wait_until(lambda: self.status()["height"] == height, f"work at height {height}")
        before = self.attempts()
        wait_until(lambda: self.attempts() > before, "hashing")

    def wait_for_rest(self) -> None:
        """Wait until the miner says that it is not mining, and a second passes with no attempt."""

        def rests() -> bool:
            first, before = self.status(), self.attempts()
            if first["state"] in ("mining", "starting"):
                return False
            later = first["uptime_seconds"] + 1
            wait_until(lambda: self.status()["uptime_seconds"] > later, "a later status")
            return self.attempts() == before

        wait_until(rests, "the devices to rest")

    def kibibytes(self, name: str) -> int:
        """A memory figure of the process, such as VmRSS."""
        text = Path(f"/proc/{self.run.process.pid}/status").read_text()
        return int(text.partition(f"{name}:")[2].split()[0])

    def descriptors(self) -> int:
        """How many files and sockets the process has open."""
        return len(list(Path(f"/proc/{self.run.process.pid}/fd").iterdir()))
