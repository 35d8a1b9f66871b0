"""Block templates: made-up transactions, the node's own coinbase, and each node's JSON."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from node.address import key_hash_script, script_hash_script
from node.block import Layout, witness_commitment
from node.chains import Chain, Family
from node.consensus import Context
from node.encoding import height_push, little, merkle_root, sha256d, shown, target_of
from node.proof import Equihash
from node.settings import Settings
from node.transaction import NULL_OUTPOINT, Input, Output, Transaction, make_bitcoin
from node.zcash import auth_data_root, block_commitments, make_zcash

Json = dict[str, Any]

FEE = 1000
FUND_SCRIPT = script_hash_script(sha256d(b"fund")[:20])


def invent_transactions(settings: Settings, context: Context, seed: bytes) -> list[Transaction]:
    """Transactions that pay FEE each. Odd ones spend the one before, in the newer format."""
    outputs = [Output(FEE, key_hash_script(seed[:20]))]
    if settings.transaction_size:
        outputs.append(Output(0, b"\x6a" + bytes(settings.transaction_size)))
    made: list[Transaction] = []
    for index in range(settings.transactions):
        odd = index % 2 == 1
        spent = Input(made[-1].id + little(0) if odd else seed + little(index), b"")
        if context.layout is Layout.ZCASH:
            made.append(make_zcash(5 if odd and context.nu5 else 4, spent, outputs, expiry=0))
        else:
            made.append(make_bitcoin(spent, outputs, [seed] if odd and context.segwit else []))
    return made


@dataclass(frozen=True)
class Template:
    """One template, short of its time. `payee` is an output script."""

    chain: Chain
    settings: Settings
    context: Context
    previous: bytes
    version: int
    bits: int
    transactions: Sequence[Transaction]
    payee: bytes

    @property
    def _fees(self) -> int:
        return FEE * len(self.transactions)

    def coinbase(self) -> Transaction:
        """The coinbase that a node of the Zcash family hands out."""
        context, shielded = self.context, self.settings.shielded
        reward = context.subsidy + self._fees - sum(each.value for each in context.funding)
        outputs = [*([] if shielded else [Output(reward, self.payee)]), *context.funding]
        version = self.settings.coinbase_version or (5 if context.nu5 else 4)
        spent = Input(NULL_OUTPOINT, height_push(context.height) + b"\0")
        return make_zcash(version, spent, outputs, context.height, reward if shielded else 0)

    def to_json(self) -> Json:
        """The reply to getblocktemplate, less `curtime` and `longpollid`."""
        size = sum(len(each.raw) for each in self.transactions)
        common = {
            "capabilities": ["proposal"],
            "version": self.version,
            "previousblockhash": shown(self.previous),
            "transactions": [self._describe(index) for index in range(len(self.transactions))],
            "target": f"{target_of(self.bits):064x}",
            "mintime": self.context.min_time,
            "mutable": ["time", "transactions", "prevblock"],
            "noncerange": "00000000ffffffff",
            "sigoplimit": 80_000,
            "sizelimit": max(4_000_000, 2 * size),
            "bits": f"{self.bits:08x}",
            "height": self.context.height,
        }
        if self.chain.family is Family.CORE:
            return common | self._core_members() | {"weightlimit": max(4_000_000, 8 * size)}
        return common | self._zcash_members()

    def _identify(self, transaction: Transaction) -> Json:
        data = {"data": transaction.raw.hex()}
        if self.chain.family is Family.CORE:
            return data | {"txid": shown(transaction.id), "hash": shown(transaction.proof_id)}
        if self.chain.family is Family.ZEBRA:
            data["authdigest"] = shown(transaction.proof_id)
        return data | {"hash": shown(transaction.id)}

    def _describe(self, index: int) -> Json:
        costs = {"depends": [index] if index % 2 else [], "fee": FEE, "sigops": 1}
        return self._identify(self.transactions[index]) | costs

    def _core_members(self) -> Json:
        segwit = self.chain.segwit_rules if self.context.segwit else ()
        members = {
            "rules": ["csv", *segwit, *self.settings.rules],
            "vbavailable": {},
            "vbrequired": 0,
            "coinbaseaux": {"flags": ""} if self.chain.multi_algorithm else {},
            "coinbasevalue": self.context.subsidy + self._fees,
            "default_witness_commitment": witness_commitment(self.transactions).hex(),
        }
        if isinstance(proof := self.context.proof, Equihash):
            members |= {"equihashn": proof.n, "equihashk": proof.k}
        return members

    def _zcash_members(self) -> Json:
        coinbase, history = self.coinbase(), self.context.third_root
        everything = [coinbase, *self.transactions]
        costs = {"depends": [], "fee": -self._fees, "sigops": 1, "required": True}
        members: Json = {"coinbasetxn": self._identify(coinbase) | costs}
        root = shown(merkle_root([each.id for each in everything]))
        if self.chain.family is Family.ZCASHD:
            members["finalsaplingroothash"] = shown(history)
            return members if self.chain.symbol else members | {"merkleroot": root}
        # Zebra offers the NU5 commitment even under Canopy, where a block must not carry it.
        commitments = shown(block_commitments(history, everything))
        aliases = ["blockcommitmentshash", "lightclientroothash", "finalsaplingroothash"]
        members["maxtime"] = self.context.max_time
        members["defaultroots"] = {
            "merkleroot": root,
            "chainhistoryroot": shown(history),
            "authdataroot": shown(auth_data_root(everything)),
            "blockcommitmentshash": commitments,
        }
        return members | dict.fromkeys(aliases, commitments)
