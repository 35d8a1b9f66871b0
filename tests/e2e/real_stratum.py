"""Other projects' miners and pools, from the folder that ADIT_NODES names; and a wiretap."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path

from harness import PracticeNode, free_port, wait_until
from harness.stratum import Pool


def program(name: str) -> Path | None:
    """The executable of that name, if it is there."""
    path = Path(os.environ.get("ADIT_NODES", os.devnull), name)
    return path if path.exists() else None


@contextlib.contextmanager
def running(*command: object, output: int | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Run a program, and afterwards end it with whatever it has started."""
    words = [str(each) for each in command]
    with subprocess.Popen(words, stdout=output, start_new_session=True) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def nomp_pool(
    path: Path, node: PracticeNode, url: str, login: str, difficulty: float = 1.001 / 8192
) -> Iterator[tuple[int, int]]:
    """NOMP's pool or s-nomp's; by default any Equihash solution is a share. Gives port and pid."""
    port = free_port()
    with running(
        path, url, login, port, difficulty, node.address, output=subprocess.DEVNULL
    ) as process:

        def listens() -> bool:
            assert process.poll() is None, f"{path.name} ended"
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        wait_until(listens, f"{path.name} to listen")
        yield port, process.pid


class Wiretap(Pool):
    """Passes connections on to a port, and keeps the first one's lines with who sent them."""

    def __init__(self, port: int) -> None:
        super().__init__()
        self._lines: list[tuple[str, str]] = []
        threading.Thread(target=self._serve, args=(port,), daemon=True).start()

    def _serve(self, port: int) -> None:
        lines = self._lines
        with contextlib.suppress(OSError):
            while True:
                miner = self.listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", port))
                for way in (("miner", miner, server), ("server", server, miner)):
                    threading.Thread(target=self._pass, args=(lines, *way), daemon=True).start()
                lines = []

    @staticmethod
    def _pass(
        lines: list[tuple[str, str]], sender: str, source: socket.socket, sink: socket.socket
    ) -> None:
        with contextlib.suppress(OSError):
            for line in source.makefile("rb"):
                lines.append((sender, line.decode()))
                sink.sendall(line)
            sink.shutdown(socket.SHUT_WR)

    def transcript(self) -> dict[str, str]:
        """The lines up to the first share, as members named `3 miner` and the like."""
        last = next(
            at
            for at, (_, line) in enumerate(self._lines)
            if json.loads(line).get("method") == "mining.submit"
        )
        return {f"{at} {sender}": line for at, (sender, line) in enumerate(self._lines[: last + 1])}
