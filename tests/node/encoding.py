"""Bytes on the wire. Hashes are held in wire order, and reversed only to be shown."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from typing import TypeVar

T = TypeVar("T")

ZERO_HASH = bytes(32)


class DecodeError(ValueError):
    """The bytes are not what they claim to be."""


def sha256d(data: bytes) -> bytes:
    """SHA-256, twice."""
    return hashlib.sha256(hashlib.sha256(data).digest()).digest()


def shown(digest: bytes) -> str:
    """A hash as nodes print it."""
    return digest[::-1].hex()


def from_shown(text: str) -> bytes:
    """The reverse of `shown`."""
    return bytes.fromhex(text)[::-1]


def little(value: int, size: int = 4) -> bytes:
    """A little-endian number; negative ones in two's complement."""
    return value.to_bytes(size, "little", signed=value < 0)


def compact(value: int) -> bytes:
    """Bitcoin's variable-length count."""
    if value < 0xFD:
        return bytes([value])
    return b"\xfd" + little(value, 2) if value <= 0xFFFF else b"\xfe" + little(value)


def sized(data: bytes) -> bytes:
    """Bytes behind their length."""
    return compact(len(data)) + data


def counted(items: Sequence[bytes]) -> bytes:
    """Items behind their count."""
    return compact(len(items)) + b"".join(items)


def height_push(height: int) -> bytes:
    """The start that BIP 34 demands of a coinbase script."""
    if 1 <= height <= 16:
        return bytes([0x50 + height])
    return sized(little(height, height.bit_length() // 8 + 1))


def target_of(bits: int) -> int:
    """The target that a header's compact `bits` stand for."""
    return (bits & 0x7FFFFF) << 8 * (bits >> 24) >> 24


def merkle_root(leaves: Sequence[bytes]) -> bytes:
    """Bitcoin's tree, in which an odd level repeats its last node."""
    level = list(leaves)
    while len(level) > 1:
        level += level[-1:] * (len(level) % 2)
        level = [sha256d(level[i] + level[i + 1]) for i in range(0, len(level), 2)]
    return level[0]


class Reader:
    """A cursor that raises DecodeError rather than read past the end."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.offset = 0

    def take(self, size: int) -> bytes:
        """The next `size` bytes."""
        start, self.offset = self.offset, self.offset + size
        if self.offset > len(self.data):
            raise DecodeError("data ends early")
        return self.data[start : self.offset]

    def number(self, size: int = 4, signed: bool = False) -> int:
        """A little-endian number."""
        return int.from_bytes(self.take(size), "little", signed=signed)

    def compact(self) -> int:
        """A variable-length count, which must be in its shortest form."""
        start = self.offset
        first = self.number(1)
        value = first if first < 0xFD else self.number(2 << (first - 0xFD))
        if value > len(self.data) or compact(value) != self.since(start):
            raise DecodeError("bad count")
        return value

    def sized(self) -> bytes:
        """Bytes behind their length."""
        return self.take(self.compact())

    def items(self, read: Callable[[Reader], T]) -> list[T]:
        """Items behind their count."""
        return [read(self) for _ in range(self.compact())]

    def records(self, size: int) -> list[bytes]:
        """Records of one size behind their count."""
        return self.items(lambda reader: reader.take(size))

    def since(self, start: int) -> bytes:
        """What was read from offset `start` on."""
        return self.data[start : self.offset]
