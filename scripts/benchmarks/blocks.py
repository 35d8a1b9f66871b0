"""`adit blocks` with a long journal, checked against litecoind."""

from __future__ import annotations

import contextlib
import json
import os
import statistics
import subprocess
import time

from benchmarks.table import heading, row
from harness import Adit
from real_nodes import LITECOIN, LITECOIND, RealNode

ROUNDS = 5
RECORDS = 10_000
CHAIN = 1000  # blocks; the other records are their orphaned rivals
BLOCK_BYTES = 20_000


def _write_journal(adit: Adit, node: RealNode) -> None:
    node.mine(CHAIN)
    ids = [node.rpc("getblockhash", height) for height in range(CHAIN + 1)]
    folder = adit.home / "long-journal" / "settled"
    folder.mkdir(parents=True)
    for number in range(RECORDS):
        height = number % CHAIN + 1
        own = ids[height] if number < CHAIN else f"{number:064x}"
        head = {"format": 1, "chain": "litecoin", "network": "regtest", "genesis": ids[0]}
        head |= {"height": height, "id": own, "parent": ids[height - 1], "time": number}
        head |= {"reward": 1, "reward_text": "1 LTC", "payee": node.address, "node": node.rpc.url}
        states = ({"state": each, "reason": "", "time": number} for each in ("pending", "accepted"))
        lines = [head, {"block": "00" * BLOCK_BYTES}, *states]
        text = "\n".join(json.dumps(line, separators=(",", ":")) for line in lines)
        (folder / f"{own}.jsonl").write_text(text)
    os.sync()


def _seconds(adit: Adit, *args: str) -> float:
    command = [str(adit.path), "blocks", "--state-dir", str(adit.home / "long-journal"), *args]
    start = time.perf_counter()
    out = subprocess.run(command, env=adit.env, check=True, capture_output=True).stdout
    seconds = time.perf_counter() - start
    assert out.count(b"orphaned") == RECORDS - CHAIN
    return seconds


def measure(adit: Adit) -> None:
    """Medians of the whole process, with the journal in the page cache."""
    if not LITECOIND.exists():
        print("Not measured: the litecoind package is not installed.")
        return
    with contextlib.closing(RealNode(LITECOIN, adit.home / "node-blocks")) as node:
        node.start()
        _write_journal(adit, node)
        heading("Records", "As text, ms", "As JSON, ms")
        times = (
            statistics.median(_seconds(adit, *node.args, *form) for _ in range(ROUNDS))
            for form in ((), ("--json",))
        )
        row(f"{RECORDS:,}", *(f"{1000 * each:.0f}" for each in times))
