"""The command line of scripts/bench."""

from __future__ import annotations

import argparse
import contextlib
import json
import signal
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import blocks, devices, dram, generate, latency, recall, stratum
from harness import Adit


def present_devices(adit: Adit) -> list[str]:
    """Every GPU by every API, or the CPU if there is none."""
    listed = json.loads(adit.run("devices", "--json").expect().out)
    return [each["id"] for each in listed if each["pci"] or each["default"]]


def main() -> None:
    """Run the parts that were named."""
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("--seconds", type=float, default=20, help="for each rate (default 20)")
    parser.add_argument("--devices", help="such as cuda:0,cpu (default: every GPU by every API)")
    parser.add_argument(
        "parts",
        nargs="*",
        help="search, geometry, mining, recall, dram, latency, generate, blocks, stratum or rig",
    )
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no adit is left running

    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        adit = Adit(Path(folder))
        stack.callback(adit.kill)
        chosen = args.devices.split(",") if args.devices else present_devices(adit)
        parts: dict[str, Callable[[], None]] = {
            "search": lambda: devices.search(adit, chosen, args.seconds),
            "geometry": lambda: devices.geometry(adit, chosen[0], args.seconds),
            "mining": lambda: devices.mining(adit, chosen, args.seconds),
            "recall": lambda: recall.measure(adit, chosen),
            "dram": lambda: dram.measure(adit, chosen),
            "latency": lambda: latency.measure(adit),
            "generate": lambda: generate.measure(adit),
            "blocks": lambda: blocks.measure(adit),
            "stratum": lambda: stratum.server(adit),
            "rig": lambda: stratum.rig(adit, chosen, args.seconds),
        }
        if unknown := set(args.parts) - set(parts):
            parser.error(f"there is no part named {unknown.pop()}")
        for name in args.parts or parts:
            print(f"\n## {name}\n", flush=True)
            parts[name]()


main()
