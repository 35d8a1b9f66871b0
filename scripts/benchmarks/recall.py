"""The share of Equihash solutions that each GPU finds, against the CPU's exhaustive search."""

from __future__ import annotations

import json
import random

from benchmarks.table import heading, row
from harness import Adit

NONCES = 500
SIZES = ("144,5", "192,7", "200,9")


def solutions(adit: Adit, size: str, device: str) -> set[str]:
    """The verified solutions of the same made-up headers each time."""
    source = random.Random(size)
    headers = "".join(source.randbytes(140).hex() + "\n" for _ in range(NONCES))
    result = adit.run("solve", "-a", size, "-d", device, stdin=headers, timeout=24 * 3600).expect()
    return {each for line in result.lines for each in json.loads(line)["solutions"]}


def measure(adit: Adit, devices: list[str]) -> None:
    """The CPU's part takes up to half an hour of one core."""
    heading("Size", "Device", "Found", "Of", "Recall", "Missed by the CPU")
    for size in SIZES:
        complete = solutions(adit, size, "cpu")
        for device in devices:
            found = complete if device == "cpu" else solutions(adit, size, device)
            share = len(found & complete) / len(complete)
            row(size, device, len(found), len(complete), f"{share:.1%}", len(found - complete))
