"""Zcash's transactions, their ZIP 244 digests, and the block commitment."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from node.encoding import ZERO_HASH, Reader, counted, little, sha256d, sized
from node.transaction import Input, Output, Transaction, transfers

# By transaction version: its version group, and the branch that introduced it.
GROUPS = {4: 0x892F2085, 5: 0x26A7270A, 6: 0xD884B698}
BRANCHES = {4: 0x76B809BB, 5: 0xC2D6D0B4, 6: 0x37A5165B}

_OVERWINTERED = 1 << 31
_NO_AUTH_DIGEST = b"\xff" * 32


def _digest(person: bytes, parts: Iterable[bytes]) -> bytes:
    return hashlib.blake2b(b"".join(parts), digest_size=32, person=person).digest()


@dataclass(frozen=True)
class _Bundle:
    """What one pool adds to the transaction id and the authorising digest, and its balance."""

    effects: Sequence[bytes] = ()
    proofs: Sequence[bytes] = ()
    balance: int = 0


def _transparent(inputs: Sequence[Input], outputs: Sequence[Output]) -> _Bundle:
    if not (inputs or outputs):
        return _Bundle()
    effects = [
        _digest(b"ZTxIdPrevoutHash", (each.outpoint for each in inputs)),
        _digest(b"ZTxIdSequencHash", (each.sequence for each in inputs)),
        _digest(b"ZTxIdOutputsHash", map(bytes, outputs)),
    ]
    return _Bundle(effects, [sized(each.script) for each in inputs])


def _place_anchor(anchor: bytes, version: int) -> tuple[bytes, bytes]:
    """An anchor's share of the id, and of the authorising digest, which has it from version 6."""
    return (anchor, b"") if version == 5 else (b"", anchor)


def _read_sapling(reader: Reader, version: int) -> _Bundle:
    spends, notes = reader.records(96), reader.records(756)
    if not (spends or notes):
        return _Bundle()
    balance = reader.number(8, signed=True)
    anchor, late_anchor = _place_anchor(reader.take(32 if spends else 0), version)
    rest = b"ZTxIdSSpendNHash" if version == 5 else b"ZTxIdSSpendNH_v6"
    spent = [
        _digest(b"ZTxIdSSpendCHash", (each[32:64] for each in spends)),
        _digest(rest, (each[:32] + anchor + each[64:] for each in spends)),
    ]
    made = [
        _digest(b"ZTxIdSOutC__Hash", (each[32:148] for each in notes)),
        _digest(b"ZTxIdSOutM__Hash", (each[148:660] for each in notes)),
        _digest(b"ZTxIdSOutN__Hash", (each[:32] + each[660:] for each in notes)),
    ]
    effects = [
        _digest(b"ZTxIdSSpendsHash", spent if spends else []),
        _digest(b"ZTxIdSOutputHash", made if notes else []),
        little(balance, 8),
    ]
    proofs = reader.take(256 * len(spends) + 192 * len(notes) + 64)
    return _Bundle(effects, [proofs, late_anchor], balance)


def _read_actions(reader: Reader, version: int, person: bytes) -> _Bundle:
    """An Orchard or Ironwood bundle. `person` has a place for the letter of each part."""
    actions = reader.records(820)
    if not actions:
        return _Bundle()
    flags, balance = reader.take(1), reader.number(8, signed=True)
    anchor, late_anchor = _place_anchor(reader.take(32), version)
    effects = [
        _digest(person % b"C", (each[32:64] + each[96:212] for each in actions)),
        _digest(person % b"M", (each[212:724] for each in actions)),
        _digest(person % b"N", (each[:32] + each[64:96] + each[724:] for each in actions)),
        flags + little(balance, 8) + anchor,
    ]
    return _Bundle(
        effects, [reader.sized(), reader.take(64 * len(actions) + 64), late_anchor], balance
    )


def _read_since_nu5(reader: Reader, start: int, version: int) -> Transaction:
    branch = reader.take(12)[:4]
    header = reader.since(start)
    inputs, outputs = reader.items(Input.read), reader.items(Output.read)
    # Each bundle, with its personalizations in the id and in the authorising digest.
    parts = [(_transparent(inputs, outputs), b"ZTxIdTranspaHash", b"ZTxAuthTransHash")]
    ending = b"Hash" if version == 5 else b"H_v6"
    parts.append((_read_sapling(reader, version), b"ZTxIdSaplingHash", b"ZTxAuthSapli" + ending))
    orchard = _read_actions(reader, version, b"ZTxIdOrcAct%bHash")
    parts.append((orchard, b"ZTxIdOrchard" + ending, b"ZTxAuthOrcha" + ending))
    if version == 6:
        ironwood = _read_actions(reader, version, b"ZTxIdIrnAct%bH_v6")
        parts.append((ironwood, b"ZTxIdIronwd_H_v6", b"ZTxAuthIrnwdH_v6"))
    effects = [_digest(b"ZTxIdHeadersHash", [header])]
    effects += [_digest(person, bundle.effects) for bundle, person, _ in parts]
    proofs = [_digest(person, bundle.proofs) for bundle, _, person in parts]
    return Transaction(
        reader.since(start),
        _digest(b"ZcashTxHash_" + branch, effects),
        _digest(b"ZTxAuthHash_" + branch, proofs),
        inputs,
        outputs,
        shielded=-sum(bundle.balance for bundle, _, _ in parts),
    )


def _read_before_nu5(reader: Reader, start: int, version: int) -> Transaction:
    inputs, outputs = reader.items(Input.read), reader.items(Output.read)
    reader.take(8 if version >= 3 else 4)  # lock time and expiry
    balance = reader.number(8, signed=True) if version == 4 else 0
    sapling = reader.records(384) + reader.records(948) if version == 4 else []
    if version >= 2 and reader.records(1698 if version == 4 else 1802):
        reader.take(96)  # the JoinSplits' key and signature
    reader.take(64 if sapling else 0)  # binding signature
    raw = reader.since(start)
    return Transaction(raw, sha256d(raw), _NO_AUTH_DIGEST, inputs, outputs, shielded=-balance)


def read_zcash(reader: Reader) -> Transaction:
    """Read a transaction of any version."""
    start = reader.offset
    word = reader.number()
    version = word & ~_OVERWINTERED
    if word & _OVERWINTERED:
        reader.take(4)  # version group
    return (_read_since_nu5 if version >= 5 else _read_before_nu5)(reader, start, version)


def make_zcash(
    version: int, spent: Input, outputs: Sequence[Output], expiry: int, shielded: int = 0
) -> Transaction:
    """A transaction with one input. Any `shielded` value goes to one blank Sapling note."""
    head = little(_OVERWINTERED | version) + little(GROUPS[version])
    body, times = transfers([spent], outputs), little(0) + little(expiry)
    balance, notes = little(-shielded, 8), int(shielded > 0)
    if version == 4:
        sapling = balance + counted([]) + counted([bytes(948)] * notes)
        raw = head + body + times + sapling + counted([]) + bytes(64) * notes
    else:
        sapling = counted([]) + counted([bytes(756)] * notes) + (balance + bytes(256)) * notes
        raw = head + little(BRANCHES[version]) + times + body + sapling + bytes(version - 4)
    return read_zcash(Reader(raw))


def auth_data_root(transactions: Sequence[Transaction]) -> bytes:
    """The root over authorising digests, padded with zeros to a power of two."""
    level = [each.proof_id for each in transactions]
    level += [ZERO_HASH] * ((1 << (len(level) - 1).bit_length()) - len(level))
    while len(level) > 1:
        level = [_digest(b"ZcashAuthDatHash", level[i : i + 2]) for i in range(0, len(level), 2)]
    return level[0]


def block_commitments(history_root: bytes, transactions: Sequence[Transaction]) -> bytes:
    """The header's third hash from NU5 on."""
    return _digest(b"ZcashBlockCommit", [history_root, auth_data_root(transactions), ZERO_HASH])
