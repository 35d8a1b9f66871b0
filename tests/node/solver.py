"""Makes blocks from templates without adit, for tests of the nodes themselves. Easy work only."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator

from node.block import Block, Layout
from node.encoding import (
    counted,
    from_shown,
    height_push,
    little,
    merkle_root,
    sha256d,
    shown,
    sized,
)
from node.proof import HASHES, Equihash, Proof
from node.template import Json
from node.transaction import NULL_OUTPOINT, Input, Output, make_bitcoin


def solutions(proof: Equihash, header: bytes) -> Iterator[bytes]:
    """Wagner's algorithm, plainly."""
    width = proof.digit_bits
    rows = [(proof.leaf(header, index), [index]) for index in range(2 << width)]
    for depth in range(1, proof.k + 1):
        buckets = collections.defaultdict(list)
        for bits, indices in rows:
            buckets[bits >> proof.n - depth * width].append((bits, indices))
        rows = [
            (a ^ b, min(left, right) + max(left, right))
            for bucket in buckets.values()
            for (a, left), (b, right) in itertools.combinations(bucket, 2)
            if not set(left) & set(right)
        ]
    for bits, indices in rows:
        if bits == 0:
            digits = "".join(f"{index:0{width + 1}b}" for index in indices)
            yield int(digits, 2).to_bytes(proof.solution_size, "big")


def _headers(start: bytes, proof: Proof, first_nonce: int) -> Iterator[tuple[bytes, bytes]]:
    """Whole headers, each with the hash that must meet the target."""
    for nonce in itertools.count(first_nonce):
        if isinstance(proof, Equihash):
            unsolved = start + little(nonce, 32)
            for header in (unsolved + sized(each) for each in solutions(proof, unsolved)):
                yield header, sha256d(header)
        else:
            yield start + little(nonce), HASHES[proof](start + little(nonce))


def _coinbase(template: Json) -> tuple[bytes, bytes]:
    """Its bytes and its id."""
    if offered := template.get("coinbasetxn"):
        return bytes.fromhex(offered["data"]), from_shown(offered["hash"])
    outputs = [
        Output(template["coinbasevalue"], b"\x51"),
        Output(0, bytes.fromhex(template["default_witness_commitment"])),
    ]
    spent = Input(NULL_OUTPOINT, height_push(template["height"]) + b"\0")
    coinbase = make_bitcoin(spent, outputs, [bytes(32)])
    return coinbase.raw, coinbase.id


def solve(template: Json, layout: Layout, proof: Proof, miner: int = 0, win: bool = True) -> Block:
    """A block that meets the target or, if not `win`, misses it. Each `miner` finds another.

    The third hash is the template's `finalsaplingroothash`. A `merkleroot` in it is believed.
    """
    coinbase, coinbase_id = _coinbase(template)
    others = template["transactions"]
    root = merkle_root([coinbase_id, *(from_shown(tx.get("txid", tx["hash"])) for tx in others)])
    third = {
        Layout.BITCOIN: b"",
        Layout.GOLD: little(template["height"], 32),
        Layout.ZCASH: from_shown(template.get("finalsaplingroothash", "")),
    }[layout]
    start = little(template["version"]) + from_shown(template["previousblockhash"])
    start += from_shown(template.get("merkleroot", shown(root))) + third
    start += little(template["curtime"]) + from_shown(template["bits"])
    header = next(
        header
        for header, digest in _headers(start, proof, miner << 16)
        if (shown(digest) <= template["target"]) == win
    )
    body = counted([coinbase, *(bytes.fromhex(tx["data"]) for tx in others)])
    return Block.decode(header + body, layout)
