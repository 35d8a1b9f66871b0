"""The same random faults around `adit mine`, whose blocks come from a miner by Stratum."""

from __future__ import annotations

import contextlib
import signal

from harness.program import Running
from harness.random_faults import Run
from harness.stratum import RemoteMiner
from harness.waiting import free_port, wait_until


class RemoteRun(Run):
    """Every block that the server acknowledges must get a verdict, through kills too."""

    def _promised(self) -> list[str]:
        return [*super()._promised(), *set(self._acknowledged) - self._excused]

    def _serve(self, port: int) -> Running:
        """The server, started again if it has been killed."""
        if self._running and self._running.alive:
            return self._running
        if self._running:
            self._running.wait().expect(-signal.SIGKILL)
            # The one gap: a kill between an acknowledgement and the journal.
            self._excused.update(self._acknowledged[-1:])
        self._in_contact, self._running = False, None
        self._running = self._start("mine", "-d", "none", "--stratum-bind", port)
        return self._running

    def _find_block(self, port: int) -> bool:
        self._serve(port)
        with contextlib.suppress(OSError), contextlib.closing(RemoteMiner(port)) as miner:
            if miner.subscribe()["error"]:
                return False
            share = miner.log_in("rig").jobs[-1].block(self._random.getrandbits(30))
            if miner.submit(share) is None:
                self._acknowledged.append(share.id)
                return True
        return False

    def _is_settled(self, port: int) -> bool:
        self._serve(port)
        states = {found: each["state"] for found, each in self._adit.blocks().items()}
        is_recorded = set(self._acknowledged) - self._excused <= states.keys()
        return is_recorded and "pending" not in states.values()

    def play(self) -> None:
        """Submit blocks, rivals among them, and wait until each has its verdict."""
        self._acknowledged: list[str] = []
        self._excused: set[str] = set()
        self._proxy.inject(self._intercept)
        port = free_port()
        for _ in range(self._count):
            wait_until(lambda: self._find_block(port), "a block to be acknowledged")
        wait_until(lambda: self._is_settled(port), "every block to be recorded and judged")
        self._proxy.clear()
        self._adit.kill()
        for timer in self._timers:
            timer.join()

    def check(self) -> None:
        """Fail if a block was lost or reported falsely."""
        self._check_records()
