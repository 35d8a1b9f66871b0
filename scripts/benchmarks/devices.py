"""Search rates: alone, in each kernel geometry, and while mining against a node."""

from __future__ import annotations

import contextlib
import json
import os
import time
from pathlib import Path
from typing import Any

from benchmarks.table import heading, row
from harness import HARD, Adit, Miner, PracticeNode
from node.settings import Settings

# A chain for each algorithm, with a target that is never met.
CHAINS = {
    "myr-gr": Settings("myriadcoin", bits=HARD, transactions=200),
    "144,5": Settings("bitcoin-gold", bits=HARD, transactions=200, equihash=(144, 5)),
    "192,7": Settings("bitcoinz", bits=HARD, transactions=200, equihash=(192, 7)),
    "200,9": Settings("zcash", bits=HARD, transactions=200, equihash=(200, 9)),
}
GEOMETRIES = (48, 64, 99, 227)
TIP_INTERVAL = 5


def bench(adit: Adit, algorithm: str, device: str, seconds: float, *args: object) -> dict[str, Any]:
    """One verified measurement."""
    command = ("bench", "--json", "-a", algorithm, "-d", device, "--seconds", seconds, *args)
    return dict(json.loads(adit.run(*command, timeout=seconds + 600).expect().out)[0])


def shown(algorithm: str, rate: float) -> str:
    """A rate in the algorithm's usual unit."""
    return f"{rate / 1e6:,.1f} MH/s" if algorithm == "myr-gr" else f"{rate:,.2f} nonces/s"


def search(adit: Adit, devices: list[str], seconds: float) -> None:
    """`adit bench` for each algorithm on each device."""
    heading("Algorithm", "Device", "Rate", "Sol/s", "MiB", "W", "J a result")
    for algorithm in CHAINS:
        for device in devices:
            result = bench(adit, algorithm, device, seconds)
            row(
                algorithm,
                device,
                shown(algorithm, result["attempts_per_second"]),
                "" if algorithm == "myr-gr" else f"{result['solutions_per_second']:,.1f}",
                f"{result['memory_bytes'] / 2**20:,.0f}",
                f"{result['watts']:.0f}" if result["watts"] else "",
                f"{result['joules_per_result']:.3g}" if result["watts"] else "",
            )


def geometry(adit: Adit, device: str, seconds: float) -> None:
    """The same with each geometry forced that the device has the shared memory for."""

    def forced(algorithm: str, kib: int) -> str:
        try:
            result = bench(adit, algorithm, device, seconds, "--shared-memory", kib)
        except AssertionError as failure:
            return str(failure).splitlines()[-1]
        return shown(algorithm, result["attempts_per_second"])

    heading(device, *(f"{kib} KiB" for kib in GEOMETRIES))
    for algorithm in CHAINS:
        row(algorithm, *(forced(algorithm, kib) for kib in GEOMETRIES))


def sample(miner: Miner) -> tuple[float, int, float]:
    """Just after a status is published: the time, the attempts so far, and the CPU seconds."""
    before = miner.status()["uptime_seconds"]
    while (status := miner.status())["uptime_seconds"] == before:
        time.sleep(0.02)
    fields = Path(f"/proc/{miner.run.process.pid}/stat").read_text().rpartition(")")[2].split()
    used = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return status["uptime_seconds"], status["devices"][0]["attempts"], used


def watch(miner: Miner, node: PracticeNode, seconds: float) -> tuple[float, float]:
    """The miner's rate while tips change, and the share of a core that it uses. It is stopped."""
    miner.wait_for_hashing()
    first = sample(miner)
    for _ in range(max(1, round(seconds / TIP_INTERVAL))):
        node.mine()
        time.sleep(TIP_INTERVAL)
    span, attempts, used = (b - a for a, b in zip(first, sample(miner), strict=True))
    miner.run.stop().expect()
    return attempts / span, used / span


def mine(adit: Adit, algorithm: str, device: str, seconds: float) -> tuple[float, float]:
    """The same for `adit mine` at a node of its own."""
    with contextlib.closing(PracticeNode(CHAINS[algorithm], "bench:mark")) as node:
        return watch(Miner(adit, *node.args, "-a", algorithm, "-d", device), node, seconds)


def mining(adit: Adit, devices: list[str], seconds: float) -> None:
    """`adit mine` beside `adit bench`."""
    heading("Algorithm", "Device", "bench", "mine", "mine / bench", "Share of a core")
    for algorithm in CHAINS:
        for device in devices:
            alone = bench(adit, algorithm, device, seconds)["attempts_per_second"]
            rate, core = mine(adit, algorithm, device, seconds)
            rates = (shown(algorithm, alone), shown(algorithm, rate))
            row(algorithm, device, *rates, f"{rate / alone:.1%}", f"{core:.1%}")
