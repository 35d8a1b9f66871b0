"""Proofs of work."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from node.encoding import little, sha256d
from node.groestl import groestl512

HASHES: dict[str, Callable[[bytes], bytes]] = {
    "sha256d": sha256d,
    "scrypt": lambda header: hashlib.scrypt(header, salt=header, n=1024, r=1, p=1, dklen=32),
    "groestl": lambda header: hashlib.sha256(groestl512(header)).digest(),
}


def _split(data: bytes, width: int) -> list[int]:
    """Big-endian numbers of `width` bits."""
    whole, count = int.from_bytes(data, "big"), 8 * len(data) // width
    return [whole >> width * (count - 1 - i) & (1 << width) - 1 for i in range(count)]


@dataclass(frozen=True)
class Equihash:
    """One set of Equihash parameters."""

    n: int
    k: int
    personalization: str = "ZcashPoW"

    @property
    def digit_bits(self) -> int:
        """Bits that collide in each round."""
        return self.n // (self.k + 1)

    @property
    def solution_size(self) -> int:
        """Bytes in a packed solution."""
        return (self.digit_bits + 1 << self.k) // 8

    def leaf(self, header: bytes, index: int) -> int:
        """The n bits of one index."""
        per_hash, size = 512 // self.n, self.n // 8
        digest = hashlib.blake2b(
            header + little(index // per_hash),
            digest_size=per_hash * size,
            person=self.personalization.encode() + little(self.n) + little(self.k),
        ).digest()
        return _split(digest, self.n)[index % per_hash]

    def solves(self, header: bytes, solution: bytes) -> bool:
        """Whether the indices differ, are in order, and collide at every level of their tree."""
        indices = _split(solution, self.digit_bits + 1)
        if len(solution) != self.solution_size or len(set(indices)) != len(indices):
            return False
        level = [(index, self.leaf(header, index)) for index in indices]
        for depth in range(1, self.k + 1):
            pairs = list(zip(level[::2], level[1::2], strict=True))
            level = [(left[0], left[1] ^ right[1]) for left, right in pairs]
            if any(left[0] > right[0] for left, right in pairs):
                return False
            if any(bits >> self.n - depth * self.digit_bits for _, bits in level):
                return False
        return level[0][1] == 0


# Equihash, or a key of HASHES.
Proof = Equihash | str
