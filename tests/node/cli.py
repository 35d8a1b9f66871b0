"""The practice node's command line."""

from __future__ import annotations

import argparse
import dataclasses
import signal
import sys
from pathlib import Path

from node.chains import CHAINS
from node.consensus import ALGORITHM_BITS
from node.server import Node
from node.settings import Settings


def _size(text: str) -> tuple[int, int]:
    n, k = map(int, text.split(","))
    return n, k


def _hexadecimal(text: str) -> int:
    return int(text, 16)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 tests/node",
        description="A node to mine against, on loopback. Prints its URL when it is ready. "
        "SIGUSR1 adds another miner's block.",
    )
    add = parser.add_argument
    add("--chain", required=True, choices=CHAINS)
    add("--network", choices=["main", "test", "regtest"], help="default: regtest")
    add("--port", type=int, default=0, help="default: any free port")
    add("--cookie", type=Path, metavar="FILE", help="write a cookie to this file")
    add("--user", default="", help="with --password, instead of a cookie")
    add("--password")
    add("--zmq", action="store_true", help="publish hashblock")
    add("--height", type=int, help="of the tip at the start")
    add("--bits", type=_hexadecimal, help="difficulty, such as 1e0fffff")
    add("--algorithm", choices=ALGORITHM_BITS, help="of Myriadcoin's templates")
    add("--equihash", type=_size, metavar="N,K")
    add("--pers", dest="personalization", metavar="TEXT")
    add("--transactions", type=int, metavar="COUNT", help="in each template")
    add("--transaction-size", type=int, metavar="BYTES", help="of padding in each transaction")
    add("--payee", metavar="ADDRESS", help="of coinbases that the node builds")
    add("--shielded", action="store_true", help="pay those to a shielded address")
    add("--coinbase-version", type=int, choices=[4, 5, 6])
    add("--nu5", action=argparse.BooleanOptionalAction, help="Zebra's commitment era")
    add("--tip-every", type=float, metavar="SECONDS", help="add other miners' blocks")
    return parser


def main() -> None:
    """Serve until SIGINT or SIGTERM."""
    parser = _parser()
    options = parser.parse_args()
    if (options.cookie is None) == (options.password is None):
        parser.error("give either --cookie, or --user and --password")
    names = {field.name for field in dataclasses.fields(Settings)}
    chosen = {k: v for k, v in vars(options).items() if k in names and v is not None}

    new_tip = {signal.SIGALRM, signal.SIGUSR1}
    awaited = {signal.SIGINT, signal.SIGTERM, *new_tip}
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    credentials = options.cookie or f"{options.user}:{options.password}"
    node = Node(Settings(**chosen), credentials, options.port)
    print(f"practice node: a valid payout address is {node.address}", file=sys.stderr)
    print(node.url, flush=True)
    if options.tip_every:
        signal.setitimer(signal.ITIMER_REAL, options.tip_every, options.tip_every)
    while signal.sigwait(awaited) in new_tip:
        node.mine()
    node.close()
