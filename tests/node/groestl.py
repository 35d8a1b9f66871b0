"""Groestl-512, written from its specification. The state is 16 columns of 8 bytes."""

from __future__ import annotations

from functools import reduce
from operator import xor

_BLOCK = 128
_ROUNDS = 14
_MIX = (2, 2, 3, 4, 5, 3, 5, 7)
_SHIFTS_P = (0, 1, 2, 3, 4, 5, 6, 11)
_SHIFTS_Q = (1, 3, 5, 11, 0, 2, 4, 6)


def _multiply(a: int, b: int) -> int:
    product = 0
    while b:
        product ^= a * (b & 1)
        a = a << 1 ^ 0x11B * (a >> 7)
        b >>= 1
    return product


def _aes_sbox() -> list[int]:
    powers = [1]
    while len(powers) < 255:
        powers.append(_multiply(powers[-1], 3))
    inverse = {0: 0} | {value: powers[-log] for log, value in enumerate(powers)}
    spread = [reduce(xor, (inverse[byte] << shift for shift in range(5))) for byte in range(256)]
    return [(value ^ value >> 8) & 0xFF ^ 0x63 for value in spread]


def _column_tables() -> list[list[int]]:
    """For each row and byte: what SubBytes and MixBytes make it add to its column."""
    products = [[_multiply(byte, factor) for factor in _MIX] for byte in _aes_sbox()]
    return [
        [
            int.from_bytes(bytes(each[(row - out) % 8] for out in range(8)), "big")
            for each in products
        ]
        for row in range(8)
    ]


_TABLES = _column_tables()


def _permute(value: int, is_q: bool) -> int:
    rows = list(enumerate(zip(_TABLES, _SHIFTS_Q if is_q else _SHIFTS_P, strict=True)))
    for number in range(_ROUNDS):
        state = bytearray((value ^ (2 ** (8 * _BLOCK) - 1) * is_q).to_bytes(_BLOCK, "big"))
        for column in range(16):
            state[8 * column + 7 * is_q] ^= column << 4 ^ number
        value = 0
        for column in range(16):
            value <<= 64
            for row, (table, shift) in rows:
                value ^= table[state[(column + shift) % 16 * 8 + row]]
    return value


def groestl512(message: bytes) -> bytes:
    """The 64-byte digest."""
    padded = message + b"\x80" + bytes(-(len(message) + 9) % _BLOCK)
    padded += (len(padded) // _BLOCK + 1).to_bytes(8, "big")
    chained = 512
    for start in range(0, len(padded), _BLOCK):
        block = int.from_bytes(padded[start : start + _BLOCK], "big")
        chained ^= _permute(chained ^ block, is_q=False) ^ _permute(block, is_q=True)
    return (_permute(chained, is_q=False) ^ chained).to_bytes(_BLOCK, "big")[64:]
