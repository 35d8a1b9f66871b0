"""Reading rewards from a real node's chain, and spending them without a wallet."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from real_nodes import RealNode

FEE = 0.001

# The script OP_TRUE, which anyone can spend: as an input script, and as a witness.
_ANYONE = "51"
_ANYONE_INPUT = "020151"
_ANYONE_WITNESS = "010151"


@dataclass(frozen=True)
class Coin:
    """The first output of a transaction. `value` is in whole coins."""

    txid: str
    value: float
    script: str


def transactions(node: RealNode, block_id: str) -> list[dict[str, Any]]:
    """A block's transactions as the node decodes them, coinbase first."""
    return list(node.rpc("getblock", block_id, 2)["tx"])


def _first_output(transaction: dict[str, Any]) -> Coin:
    output = transaction["vout"][0]
    return Coin(transaction["txid"], output["value"], output["scriptPubKey"]["hex"])


def reward(node: RealNode, block_id: str) -> Coin:
    """What a block pays its miner."""
    return _first_output(transactions(node, block_id)[0])


def open_address(node: RealNode, *, witness: bool = False) -> str:
    """An address that anyone can spend from: P2SH, or P2WSH."""
    script = node.rpc("decodescript", _ANYONE)
    return str(script["segwit"]["addresses"][0] if witness else script["p2sh"])


def _unsigned(node: RealNode, coin: Coin, address: str) -> str:
    inputs = [{"txid": coin.txid, "vout": 0}]
    return str(node.rpc("createrawtransaction", inputs, {address: f"{coin.value - FEE:.8f}"}))


def _send(node: RealNode, transaction: str) -> Coin:
    node.rpc("sendrawtransaction", transaction)
    return _first_output(node.rpc("decoderawtransaction", transaction))


def spend_legacy(node: RealNode, coin: Coin, address: str) -> Coin:
    """Send on a coin that was paid to the P2SH open address."""
    outpoint = bytes.fromhex(coin.txid)[::-1].hex() + "00000000"
    unsigned = _unsigned(node, coin, address)
    return _send(node, unsigned.replace(outpoint + "00", outpoint + _ANYONE_INPUT))


def spend_witness(node: RealNode, coin: Coin, address: str) -> Coin:
    """Send on a coin that was paid to the P2WSH open address."""
    unsigned = _unsigned(node, coin, address)
    version, body, lock_time = unsigned[:8], unsigned[8:-8], unsigned[-8:]
    return _send(node, version + "0001" + body + _ANYONE_WITNESS + lock_time)


def spend_signed(node: RealNode, coin: Coin, address: str) -> Coin:
    """Send on a coin that was paid to the node's `address`. For the Zcash family."""
    unsigned = _unsigned(node, coin, address)
    signed = node.rpc("signrawtransaction", unsigned, [], [node.software.key])
    return _send(node, signed["hex"])
