"""`adit generate` on litecoind's regtest, beside the node's own generatetoaddress."""

from __future__ import annotations

import contextlib
import functools
import statistics
import subprocess
import time
from collections.abc import Callable

from benchmarks.table import heading, row
from harness import Adit
from real_nodes import LITECOIN, LITECOIND, RealNode

ROUNDS = 7


def _milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def _round(adit: Adit, count: int, number: int) -> tuple[float, float]:
    with contextlib.closing(RealNode(LITECOIN, adit.home / f"node-{count}-{number}")) as node:
        node.start()
        command = [str(adit.path), "generate", str(count), "-q", *node.args, *node.payout]
        ours = functools.partial(
            subprocess.run, command, env=adit.env, check=True, stdout=subprocess.DEVNULL
        )
        own = functools.partial(node.rpc, "generatetoaddress", count, node.address)
        times = _milliseconds(ours), _milliseconds(own)
        assert node.rpc.height() == 2 * count
        return times


def measure(adit: Adit) -> None:
    """Medians, each round on a fresh chain. adit's time is that of its whole process."""
    if not LITECOIND.exists():
        print("Not measured: the litecoind package is not installed.")
        return
    heading("Blocks", "adit generate, ms", "generatetoaddress, ms", "Ratio")
    for count in (1, 400):
        rounds = [_round(adit, count, number) for number in range(ROUNDS)]
        ours, own = (statistics.median(times) for times in zip(*rounds, strict=True))
        row(count, f"{ours:.0f}", f"{own:.0f}", f"{ours / own:.1f}")
