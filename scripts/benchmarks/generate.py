"""`adit generate` and its controls on litecoind's regtest, beside the node's own calls."""

from __future__ import annotations

import contextlib
import functools
import statistics
import subprocess
import time
from collections.abc import Callable

from benchmarks.table import heading, row
from harness import Adit
from real_mempool import fill_mempool
from real_nodes import LITECOIN, LITECOIND, RealNode

ROUNDS = 7
CONTROL_ROUNDS = 5
MEMPOOLS = (10, 5000)


def _milliseconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return 1000 * (time.perf_counter() - start)


def _generate(adit: Adit, node: RealNode, *args: object) -> Callable[[], object]:
    command = [str(word) for word in (adit.path, "generate", *args, "-q", *node.args, *node.payout)]
    return functools.partial(
        subprocess.run, command, env=adit.env, check=True, stdout=subprocess.DEVNULL
    )


def _round(adit: Adit, count: int, number: int) -> tuple[float, float]:
    with contextlib.closing(RealNode(LITECOIN, adit.home / f"node-{count}-{number}")) as node:
        node.start()
        ours = _generate(adit, node, count)
        own = functools.partial(node.rpc, "generatetoaddress", count, node.address)
        times = _milliseconds(ours), _milliseconds(own)
        assert node.rpc.height() == 2 * count
        return times


def _time_controls(adit: Adit, count: int) -> dict[str, float]:
    """One block each way, with `count` transactions in the mempool and no template cached."""
    with contextlib.closing(RealNode(LITECOIN, adit.home / f"mempool-{count}")) as node:
        node.start()
        ids = fill_mempool(node, count)
        ours = functools.partial(_generate, adit, node, 1)
        own = functools.partial(functools.partial, node.rpc)
        fork = node.rpc("getbestblockhash")
        # Each with the transactions that it must leave in the mempool.
        ways: dict[str, tuple[Callable[[], object], int]] = {
            "The node's `generatetoaddress`": (own("generatetoaddress", 1, node.address), 0),
            "The node's `generateblock`, all by id": (own("generateblock", node.address, ids), 0),
            "Plain": (ours(), 0),
            "`--wait`": (ours("--wait"), 0),
            "`--empty`": (ours("--empty"), count),
            "`--tx`, all by id": (ours(*(f"--tx={each}" for each in ids)), 0),
            "`--no-submit`": (ours("--no-submit"), count),
            "`--parent`": (ours("--parent", fork), count),
            "`--seed`, `--block-time`": (
                ours("--seed=1", "--block-time", int(time.time()) + 999),
                0,
            ),
        }
        times: dict[str, list[float]] = {name: [] for name in ways}
        for _ in range(CONTROL_ROUNDS):
            for name, (action, left) in ways.items():
                node.rpc("generateblock", node.address, [])
                times[name].append(_milliseconds(action))
                assert node.rpc("getmempoolinfo")["size"] == left, name
                if left == 0:
                    node.rpc("invalidateblock", node.rpc("getbestblockhash"))
        return {name: statistics.median(each) for name, each in times.items()}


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
    print()
    heading("One block", *(f"{count:,} in the mempool, ms" for count in MEMPOOLS))
    columns = [_time_controls(adit, count) for count in MEMPOOLS]
    for name in columns[0]:
        row(name, *(f"{column[name]:.0f}" for column in columns))
