"""Base58Check and bech32 addresses."""

from __future__ import annotations

from dataclasses import dataclass

from node.encoding import sha256d, sized

_BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
_BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"
_GENERATORS = (0x3B6A57B2, 0x26508E6D, 0x1EA119FA, 0x3D4233DD, 0x2A1462B3)
_BECH32M = 0x2BC830A3


def key_hash_script(digest: bytes) -> bytes:
    """Pay to a public key's hash."""
    return b"\x76\xa9" + sized(digest) + b"\x88\xac"


def script_hash_script(digest: bytes) -> bytes:
    """Pay to a script's hash."""
    return b"\xa9" + sized(digest) + b"\x87"


def _base58check(payload: bytes) -> str:
    number, text = int.from_bytes(payload + sha256d(payload)[:4], "big"), ""
    while number:
        number, digit = divmod(number, 58)
        text = _BASE58[digit] + text
    return "1" * (len(payload) - len(payload.lstrip(b"\0"))) + text


def _bech32(prefix: str, version: int, program: bytes, constant: int) -> str:
    count = -(-8 * len(program) // 5)
    number = int.from_bytes(program, "big") << 5 * count - 8 * len(program)
    digits = [version] + [number >> 5 * i & 31 for i in reversed(range(count))]
    check = 1
    for value in [*(ord(c) >> 5 for c in prefix), 0, *(ord(c) & 31 for c in prefix), *digits]:
        check = _bech32_step(check) ^ value
    for _ in range(6):
        check = _bech32_step(check)
    digits += [(check ^ constant) >> 5 * i & 31 for i in reversed(range(6))]
    return prefix + "1" + "".join(_BECH32[digit] for digit in digits)


def _bech32_step(check: int) -> int:
    result = (check & 0x1FFFFFF) << 5
    for bit, generator in enumerate(_GENERATORS):
        result ^= generator * (check >> 25 + bit & 1)
    return result


def _number(text: str, alphabet: str) -> int:
    number = 0
    for letter in text:
        number = number * len(alphabet) + max(alphabet.find(letter), 0)
    return number


@dataclass(frozen=True)
class Addresses:
    """One network's address prefixes, the first two in hex.

    An address is valid if encoding its contents again gives the same text.
    """

    key_prefix: str
    script_prefixes: tuple[str, ...]
    witness_prefix: str = ""
    bech32m: bool = True

    def key_hash(self, digest: bytes) -> str:
        """The address of a public key's hash."""
        return _base58check(bytes.fromhex(self.key_prefix) + digest)

    def script_hash(self, digest: bytes) -> str:
        """The address of a script's hash."""
        return _base58check(bytes.fromhex(self.script_prefixes[0]) + digest)

    def witness(self, version: int, program: bytes) -> str:
        """The address of a witness program."""
        constant = _BECH32M if version and self.bech32m else 1
        return _bech32(self.witness_prefix, version, program, constant)

    def script(self, address: str) -> bytes | None:
        """The output script that pays `address`, or None if it is not valid here."""
        digest = (_number(address, _BASE58) >> 32 & 2**160 - 1).to_bytes(20, "big")
        if address == self.key_hash(digest):
            return key_hash_script(digest)
        if any(address == _base58check(bytes.fromhex(p) + digest) for p in self.script_prefixes):
            return script_hash_script(digest)
        return self._witness_script(address.lower() if address.isupper() else address)

    def _witness_script(self, address: str) -> bytes | None:
        digits = address[len(self.witness_prefix) + 1 : -6]
        version = _number(digits[:1], _BECH32)
        size, spare = divmod(5 * len(digits[1:]), 8)
        program = (_number(digits[1:], _BECH32) >> spare).to_bytes(size, "big")
        fits = size in (20, 32) if version == 0 else version <= 16 and 2 <= size <= 40
        if not (self.witness_prefix and fits and address == self.witness(version, program)):
            return None
        return bytes([version and 0x50 + version]) + sized(program)
