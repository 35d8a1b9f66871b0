"""A node's state: its chain, the templates it has offered, and its verdicts on blocks."""

from __future__ import annotations

import dataclasses
import itertools
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from node.block import Block, Layout
from node.chains import CHAINS, Family, in_force
from node.consensus import ALGORITHM_BITS, ALGORITHM_MASK, Context, judge
from node.encoding import from_shown, little, sha256d, shown
from node.proof import Equihash, Proof
from node.settings import Settings
from node.template import FEE, FUND_SCRIPT, Json, Template, invent_transactions
from node.transaction import Output, Transaction
from node.tree import Entry, Tree

# Real nodes find these faults only after storing the block, and so remember it as invalid.
_REMEMBERED = {"bad-cb-amount", "bad-txns-inputs-missingorspent", "bad-sapling-root-in-block"}


@dataclass(frozen=True)
class Submission:
    """A submitted block and the true verdict, in Bitcoin Core's words: None for a new tip."""

    block: Block
    verdict: str | None

    @property
    def id(self) -> str:
        """The block id, as shown."""
        return shown(self.block.header.id)


class Ledger:
    """Hold `changed` to use it. That is notified of each new block or template."""

    def __init__(self, settings: Settings, on_tip: Callable[[bytes], None]) -> None:
        self.settings = settings
        self.chain = CHAINS[settings.chain]
        self.network = self.chain.networks[settings.network]
        self.address = self.network.addresses.key_hash(sha256d(b"miner")[:20])
        self.changed = threading.Condition()
        self.submissions: list[Submission] = []
        self.tree = Tree(
            from_shown(settings.genesis or self.network.genesis),
            self.network.height if settings.height is None else settings.height,
            self.network.time or int(time.time()) - settings.tip_age,
            self.chain.version,
        )
        self._on_tip = on_tip
        self._edition = 0
        self._cached: Json = {}
        self._cached_at = 0.0

    @property
    def bits(self) -> int:
        """The difficulty of the next block."""
        return self.settings.bits or self.chain.bits

    @property
    def nu5(self) -> bool:
        """Whether headers commit to authorising data."""
        chosen, usual = self.settings.nu5, self.settings.network != "regtest"
        return self.chain.family is Family.ZEBRA and (usual if chosen is None else chosen)

    @property
    def template_id(self) -> str:
        """Changes whenever the template does."""
        return f"{shown(self.tree.tip.id)}{self._edition}"

    def change(self, **changes: Any) -> None:
        """Change some settings, and offer other transactions."""
        self.settings = dataclasses.replace(self.settings, **changes)
        self._edition += 1
        self.changed.notify_all()

    def proof(self, height: int) -> Proof:
        """The proof of work that templates at this height are for."""
        settings, proof = self.settings, in_force(self.network.proofs, height)
        if not isinstance(proof, Equihash):
            return settings.algorithm or proof
        n, k = settings.equihash or (proof.n, proof.k)
        return Equihash(n, k, settings.personalization or proof.personalization)

    def _exhausted_algorithm(self, parent: Entry) -> int | None:
        limit = in_force(self.network.run_limits, parent.height + 1)
        run = itertools.islice(self.tree.lineage(parent), limit)
        algorithms = {each.version & ALGORITHM_MASK for each in run}
        return algorithms.pop() if len(algorithms) == 1 else None

    def _max_time(self, parent: Entry) -> int:
        by_clock = int(time.time()) + self.chain.future_seconds
        if self.chain.family is Family.ZEBRA and self.settings.network != "regtest":
            return min(by_clock, self.tree.median_time(parent) + 90 * 60)
        return by_clock

    def _context(self, parent: Entry) -> Context:
        chain, settings = self.chain, self.settings
        fund = Output(chain.subsidy * chain.funding_percent // 100, FUND_SCRIPT)
        gap = in_force(self.network.gaps, parent.height + 1)
        return Context(
            layout=chain.layout,
            height=parent.height + 1,
            proof=None if chain.multi_algorithm else self.proof(parent.height + 1),
            bits={self.bits, *parent.offered_bits},
            min_time=self.tree.median_time(parent) + 1,
            max_time=self._max_time(parent),
            subsidy=chain.subsidy,
            fees=parent.fees,
            segwit=settings.segwit and chain.layout is not Layout.ZCASH,
            third_root=sha256d(parent.id),
            nu5=self.nu5,
            funding=[fund] if fund.value else [],
            exhausted_algorithm=self._exhausted_algorithm(parent),
            gap_end=parent.time + gap if gap else 0,
        )

    def mempool(self) -> list[Transaction]:
        """The transactions that wait for a block. Each new tip or change brings others."""
        seed = sha256d(self.tree.tip.id + little(self._edition))
        return invent_transactions(self.settings, self._context(self.tree.tip), seed)

    def _offer(self) -> Template:
        tip, version = self.tree.tip, self.chain.version
        context = self._context(tip)
        transactions = self.mempool()
        tip.fees.update((each.id, FEE) for each in transactions)
        tip.offered_bits.add(self.bits)
        if self.chain.multi_algorithm:
            version |= ALGORITHM_BITS[str(self.proof(context.height))]
        payee = self.network.addresses.script(self.settings.payee or self.address)
        if payee is None:
            raise ValueError(f"{self.settings.payee} is no address of this network")
        return Template(
            self.chain, self.settings, context, tip.id, version, self.bits, transactions, payee
        )

    def template(self) -> Json:
        """The present template."""
        self._edition += self.settings.churn
        is_young = time.monotonic() < self._cached_at + self.settings.template_cache
        if self._cached.get("longpollid") != self.template_id and not (
            is_young and self._cached.get("previousblockhash") == shown(self.tree.tip.id)
        ):
            self._cached = self._offer().to_json() | {"longpollid": self.template_id}
            self._cached_at = time.monotonic()
        return self._cached | {"curtime": max(int(time.time()), self._cached["mintime"])}

    def _known(self, block: Block) -> str | None:
        entry = self.tree.find(block.header.id)
        if entry is None:
            return None
        return "duplicate" if entry.valid else "duplicate-invalid"

    def propose(self, block: Block) -> str | None:
        """The verdict on a block that need not have any work."""
        if known := self._known(block):
            return known
        if block.header.previous != self.tree.tip.id:
            return "inconclusive-not-best-prevblk"
        return judge(block, self._context(self.tree.tip), proposal=True)

    def submit(self, block: Block) -> str | None:
        """Take a block, and give the verdict."""
        verdict = self._known(block) or self._admit(block)
        self.submissions.append(Submission(block, verdict))
        return verdict

    def _admit(self, block: Block) -> str | None:
        header = block.header
        parent = self.tree.find(header.previous)
        if not (parent and parent.valid):
            return "bad-prevblk" if parent else "prev-blk-not-found"
        fault = judge(block, self._context(parent)) or self.settings.reject
        place = (header.id, parent.id, parent.height + 1)
        entry = Entry(*place, header.time, header.version, parent.work + 1, block, not fault)
        if not fault or fault in _REMEMBERED:
            self.tree.add(entry)
        return None if self._announce(entry) else fault or "inconclusive"

    def add_rivals(self, count: int, replacing: int, weight: int, miner: str) -> None:
        """Make up `count` blocks by other miners, on the block `replacing` below the tip."""
        entry = next(itertools.islice(self.tree.lineage(self.tree.tip), replacing, None))
        for _ in range(count):
            now = max(int(time.time()), self.tree.median_time(entry) + 1)
            entry = self.tree.add_rival(entry, now, weight, miner)
        self._announce(entry)

    def invalidate(self, entry: Entry) -> None:
        """Declare a block invalid."""
        self.tree.invalidate(entry)
        self._announce(self.tree.tip)

    def _announce(self, entry: Entry) -> bool:
        self.changed.notify_all()
        if self.tree.tip is entry:
            self._on_tip(entry.id)
        return self.tree.tip is entry
