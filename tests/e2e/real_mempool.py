"""Filling litecoind's mempool quickly, with transactions that need no signature."""

from __future__ import annotations

from collections.abc import Callable

from node.encoding import from_shown, little, shown
from node.transaction import Input, Output, make_bitcoin
from real_coins import open_address, reward
from real_nodes import RealNode

_ANYONE = [b"\x51"]
_COIN = 10**8


def fill_mempool(
    node: RealNode, count: int, padding: int = 0, before: Callable[[], object] | None = None
) -> list[str]:
    """Send `count` unrelated transactions, each paying more than the last, and return their ids.

    Each has `padding` more outputs of 43 bytes. `before` is called right before the first.
    """
    coin = reward(node, node.mine(101, open_address(node, witness=True))[0])
    script, share = bytes.fromhex(coin.script), int(coin.value * _COIN) // count
    spent = Input(from_shown(coin.txid) + little(0), b"")
    source = make_bitcoin(spent, [Output(share, script)] * count, _ANYONE)
    node.rpc("generateblock", node.address, [source.raw.hex()])
    if before:
        before()
    ids = []
    for index in range(count):
        each = share // (padding + 1) - 2000 - index
        spent = Input(source.id + little(index), b"")
        transaction = make_bitcoin(spent, [Output(each, script)] * (padding + 1), _ANYONE)
        node.rpc("sendrawtransaction", transaction.raw.hex(), 0)
        ids.append(shown(transaction.id))
    return ids
