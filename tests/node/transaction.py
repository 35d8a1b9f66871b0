"""Transactions, and Bitcoin's format for them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from node.encoding import ZERO_HASH, DecodeError, Reader, counted, little, sha256d, sized

NULL_OUTPOINT = ZERO_HASH + b"\xff" * 4

_HAS_WITNESS = 1
_HAS_MWEB = 8


@dataclass(frozen=True)
class Input:
    """An input; `outpoint` is a transaction id and an output number."""

    outpoint: bytes
    script: bytes
    sequence: bytes = b"\xff" * 4

    @classmethod
    def read(cls, reader: Reader) -> Input:
        """Read one input."""
        return cls(reader.take(36), reader.sized(), reader.take(4))

    def __bytes__(self) -> bytes:
        return self.outpoint + sized(self.script) + self.sequence


@dataclass(frozen=True)
class Output:
    """An output; `value` is in the smallest unit."""

    value: int
    script: bytes

    @classmethod
    def read(cls, reader: Reader) -> Output:
        """Read one output."""
        return cls(reader.number(8, signed=True), reader.sized())

    def __bytes__(self) -> bytes:
        return little(self.value, 8) + sized(self.script)


@dataclass(frozen=True)
class Transaction:
    """A transaction of any chain.

    `proof_id` covers what `id` leaves out: it is Bitcoin's wtxid, or Zcash's authorising digest.
    `witness` has a stack for each input, or is empty. `shielded` is the value sent into shielded
    pools.
    """

    raw: bytes
    id: bytes
    proof_id: bytes
    inputs: Sequence[Input]
    outputs: Sequence[Output]
    witness: Sequence[Sequence[bytes]] = ()
    shielded: int = 0

    @property
    def is_coinbase(self) -> bool:
        """Whether it spends nothing."""
        return [each.outpoint for each in self.inputs] == [NULL_OUTPOINT]

    @property
    def value(self) -> int:
        """All that it pays out."""
        return sum(output.value for output in self.outputs) + self.shielded


def transfers(inputs: Sequence[Input], outputs: Sequence[Output]) -> bytes:
    """The part that every format shares."""
    return counted([bytes(each) for each in inputs]) + counted([bytes(each) for each in outputs])


def read_bitcoin(reader: Reader) -> Transaction:
    """Read a transaction with or without witnesses, or Litecoin's HogEx."""
    start = reader.offset
    version = reader.take(4)
    flags = reader.take(2)[1] if reader.data[reader.offset : reader.offset + 1] == b"\0" else None
    body_start = reader.offset
    inputs, outputs = reader.items(Input.read), reader.items(Output.read)
    body = reader.since(body_start)
    witness = []
    if flags == _HAS_WITNESS:
        witness = [reader.items(Reader.sized) for _ in inputs]
        if not any(witness):
            raise DecodeError("superfluous witness record")
    elif flags is not None and (flags != _HAS_MWEB or reader.number(1)):
        raise DecodeError("unknown optional data")
    txid = sha256d(version + body + reader.take(4))
    raw = reader.since(start)
    return Transaction(raw, txid, sha256d(raw) if witness else txid, inputs, outputs, witness)


def make_bitcoin(spent: Input, outputs: Sequence[Output], stack: Sequence[bytes]) -> Transaction:
    """A transaction with one input, whose witness is `stack` unless that is empty."""
    body = transfers([spent], outputs)
    if stack:
        body = bytes([0, _HAS_WITNESS]) + body + counted([sized(item) for item in stack])
    return read_bitcoin(Reader(little(2) + body + little(0)))
