"""The rules of a valid block, with Bitcoin Core's and zcashd's names for breaking them.

There are no scripts and no coins here: a transaction is valid if the node offered it.
"""

from __future__ import annotations

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

from node.block import COMMITMENT_PREFIX, Block, Header, Layout, witness_commitment
from node.encoding import ZERO_HASH, height_push, little, merkle_root, target_of
from node.proof import HASHES, Equihash, Proof
from node.transaction import Output
from node.zcash import block_commitments

# On a chain of several algorithms, these version bits choose one.
ALGORITHM_MASK = 0x0F00
ALGORITHM_BITS = {"sha256d": 0x0000, "scrypt": 0x0200, "groestl": 0x0400}


@dataclass(frozen=True)
class Context:
    """What the chain demands of the block after some parent.

    `proof` None leaves the choice to the block's version. `fees` lists the transactions on offer,
    by id. `third_root` is the header's third hash or, with `nu5`, the history root inside it.
    `gap_end` is a time that both the block and the clock must have reached.
    """

    layout: Layout
    height: int
    proof: Proof | None
    bits: Collection[int]
    min_time: int
    max_time: int
    subsidy: int
    fees: Mapping[bytes, int]
    segwit: bool = False
    third_root: bytes = ZERO_HASH
    nu5: bool = False
    funding: Sequence[Output] = ()
    mweb: bytes = b""
    exhausted_algorithm: int | None = None
    gap_end: int = 0


def work_faults(header: Header, proof: Proof | None) -> Iterator[str]:
    """What is wrong with a header's proof of work."""
    if proof is None:
        names = {bits: name for name, bits in ALGORITHM_BITS.items()}
        proof = names.get(header.version & ALGORITHM_MASK)
    if proof is None:
        yield "invalid-algo"
        return
    if isinstance(proof, Equihash):
        if len(header.solution) != proof.solution_size:
            yield "invalid-solution-size"
        elif not proof.solves(header.raw[:140], header.solution):
            yield "invalid-solution"
    digest = header.id if isinstance(proof, Equihash) else HASHES[proof](header.raw)
    if int.from_bytes(digest, "little") > target_of(header.bits):
        yield "high-hash"


def structure_faults(block: Block) -> Iterator[str]:
    """What is wrong with a block wherever it may stand."""
    ids = [each.id for each in block.transactions]
    if not ids or not block.coinbase.is_coinbase:
        yield "bad-cb-missing"
        return
    if merkle_root(ids) != block.header.merkle_root:
        yield "bad-txnmrklroot"
    if len(set(ids)) != len(ids):
        yield "bad-txns-duplicate"
    if not 2 <= len(block.coinbase.inputs[0].script) <= 100:
        yield "bad-cb-length"
    if not (block.coinbase.outputs or block.coinbase.shielded):
        yield "bad-txns-vout-empty"
    if any(output.value < 0 for output in block.coinbase.outputs):
        yield "bad-txns-vout-negative"


def _header_faults(header: Header, context: Context) -> Iterator[str]:
    if header.bits not in context.bits:
        yield "bad-diffbits"
    if context.layout is Layout.GOLD and header.third[:4] not in (b"", little(context.height)):
        yield "bad-height"
    if header.time < context.min_time:
        yield "time-too-old"
    if header.time > context.max_time:
        yield "time-too-new"
    if header.version < 4:
        yield f"bad-version({header.version:#010x})"
    if header.version & ALGORITHM_MASK == context.exhausted_algorithm:
        yield "algo-toomany"
    if min(header.time, time.time()) < context.gap_end:
        yield "block-too-fast"


def _witness_faults(block: Block, segwit: bool, proposal: bool) -> Iterator[str]:
    scripts = (output.script for output in block.coinbase.outputs)
    commitments = [s[:38] for s in scripts if len(s) >= 38 and s.startswith(COMMITMENT_PREFIX)]
    if not (segwit and commitments):
        if any(each.witness for each in block.transactions):
            yield "unexpected-witness"
        return
    # submitblock supplies a missing witness, and proposal mode does not.
    stacks = block.coinbase.witness or [[] if proposal else [ZERO_HASH]]
    if [len(item) for item in stacks[0]] != [32]:
        yield "bad-witness-nonce-size"
    elif commitments[-1] != witness_commitment(block.transactions[1:], stacks[0][0]):
        yield "bad-witness-merkle-match"


def _spending_faults(block: Block, context: Context) -> Iterator[str]:
    earlier: set[bytes] = set()
    for each in block.transactions[1:]:
        sources = {spent.outpoint[:32] for spent in each.inputs}
        if each.id not in context.fees or (sources & context.fees.keys()) - earlier:
            yield "bad-txns-inputs-missingorspent"
            return
        earlier.add(each.id)
    if any(output not in block.coinbase.outputs for output in context.funding):
        yield "cb-funding-stream-missing"
    if block.coinbase.value > context.subsidy + sum(context.fees[txid] for txid in earlier):
        yield "bad-cb-amount"


def _body_faults(block: Block, context: Context) -> Iterator[str]:
    if not block.coinbase.inputs[0].script.startswith(height_push(context.height)):
        yield "bad-cb-height"
    if context.mweb and not block.tail.startswith(b"\x01" + context.mweb):
        yield "mweb-missing"
    if context.nu5:
        if block.header.third != block_commitments(context.third_root, block.transactions):
            yield "bad-block-commitments-hash"
    elif context.layout is Layout.ZCASH and block.header.third != context.third_root:
        yield "bad-sapling-root-in-block"


def judge(block: Block, context: Context, proposal: bool = False) -> str | None:
    """The first rule that the block breaks, or None. A proposal needs no work."""
    faults = chain(
        () if proposal else work_faults(block.header, context.proof),
        structure_faults(block),
        _header_faults(block.header, context),
        _body_faults(block, context),
        _witness_faults(block, context.segwit, proposal),
        _spending_faults(block, context),
    )
    return next(faults, None)
