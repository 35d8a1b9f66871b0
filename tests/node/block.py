"""Blocks and the three layouts of their headers."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from dataclasses import dataclass

from node.encoding import ZERO_HASH, Reader, merkle_root, sha256d
from node.transaction import Transaction, read_bitcoin
from node.zcash import read_zcash

COMMITMENT_PREFIX = bytes.fromhex("6a24aa21a9ed")


class Layout(enum.Enum):
    """Which header a chain uses. Zcash's goes with Zcash's transactions."""

    BITCOIN = enum.auto()
    GOLD = enum.auto()
    ZCASH = enum.auto()


@dataclass(frozen=True)
class Header:
    """A header. `third` is Zcash's third hash, or Bitcoin Gold's height and reserved bytes.

    `raw` is all that the id covers.
    """

    raw: bytes
    version: int
    previous: bytes
    merkle_root: bytes
    third: bytes
    time: int
    bits: int
    nonce: bytes
    solution: bytes

    @classmethod
    def read(cls, reader: Reader, layout: Layout) -> Header:
        """Read a header from the start of a block."""
        wide = layout is not Layout.BITCOIN
        version, previous, root = reader.number(signed=True), reader.take(32), reader.take(32)
        third, time, bits = reader.take(32 if wide else 0), reader.number(), reader.number()
        nonce, solution = reader.take(32 if wide else 4), reader.sized() if wide else b""
        raw = reader.since(0)
        if layout is Layout.GOLD and not solution:
            raw = raw[:68] + raw[100:112]  # before its fork, Bitcoin Gold hashes Bitcoin's fields
        return cls(raw, version, previous, root, third, time, bits, nonce, solution)

    @property
    def id(self) -> bytes:
        """The block id."""
        return sha256d(self.raw)


@dataclass(frozen=True)
class Block:
    """A block. `tail` is whatever follows its transactions."""

    raw: bytes
    header: Header
    transactions: Sequence[Transaction]
    tail: bytes

    @classmethod
    def decode(cls, raw: bytes, layout: Layout) -> Block:
        """Raises DecodeError if the bytes are no block."""
        reader = Reader(raw)
        header = Header.read(reader, layout)
        transactions = reader.items(read_zcash if layout is Layout.ZCASH else read_bitcoin)
        return cls(raw, header, transactions, raw[reader.offset :])

    @property
    def coinbase(self) -> Transaction:
        """The first transaction."""
        return self.transactions[0]


def witness_commitment(transactions: Sequence[Transaction], reserved: bytes = ZERO_HASH) -> bytes:
    """The output script that commits to the witnesses of everything but the coinbase."""
    root = merkle_root([ZERO_HASH, *(each.proof_id for each in transactions)])
    return COMMITMENT_PREFIX + sha256d(root + reserved)
