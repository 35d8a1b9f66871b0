"""Where Zebra's RPC methods differ from those of the C++ nodes."""

from __future__ import annotations

import time

from node.block import Block
from node.encoding import shown
from node.ledger import Ledger
from node.methods import CallError, Methods
from node.template import Json
from node.tree import Entry

# What Settings.no_template may choose. All have the error code 0, and only the first lasts.
NO_TEMPLATE = {
    "payee": "miner parameters are required for get_block_template",
    "mempool": "mempool is not active: wait for Zebra to sync to the tip",
    "committing": "Zebra is committing too many blocks to the state, "
    "wait until it syncs to the chain tip",
}

_SPACING = 75
_TIP_AGE_MAX = 7500
_STALE_PROPOSAL = (
    "proposal-is-not-based-on-the-current-best-chain-tip-"
    "previous-block-hash-must-be-the-best-chain-tip"
)


class ZebraMethods(Methods):
    """The methods of zebrad 7.0."""

    def __init__(self, ledger: Ledger, zmq_url: str | None) -> None:
        super().__init__(ledger, zmq_url)
        self._queued: set[bytes] = set()
        del self.table["getchaintips"], self.table["getconnectioncount"]

    def _submit_block(self, data: str, _options: object = None) -> str | None:
        raw = bytes.fromhex(data)
        try:
            block = Block.decode(raw, self._chain.layout)
        except ValueError:
            return "rejected"
        if block.header.id in self._queued:
            return "duplicate"
        self._queued.add(block.header.id)
        # There is no answer until the parent comes, which may be never.
        self._ledger.changed.wait_for(
            lambda: self.stopping or self._tree.find(block.header.previous)
        )
        self._queued.remove(block.header.id)
        if self.stopping:
            return "rejected"
        verdict = self._ledger.submit(block)
        return verdict and {"duplicate": "duplicate", "inconclusive": None}.get(verdict, "rejected")

    def _propose(self, data: str) -> str | None:
        self._require_synced()
        verdict = super()._propose(data)
        if verdict == "inconclusive-not-best-prevblk":
            verdict = _STALE_PROPOSAL
        return verdict and f"block-source-validateproposal-{verdict}"

    def _tip_age(self) -> int:
        return max(int(time.time()) - self._tree.tip.time, 0)

    def _require_synced(self) -> None:
        settings = self._ledger.settings
        is_stalled = settings.network == "main" and self._tip_age() > _TIP_AGE_MAX
        if is_stalled or (settings.syncing and settings.network != "regtest"):
            raise CallError(-10, "Zebra has not synced to the chain tip")

    def _require_current_chain(self) -> None:
        self._require_synced()
        if cause := self._ledger.settings.no_template:
            raise CallError(0, NO_TEMPLATE[cause])

    def _template(self, request: Json) -> Json:
        template = super()._template(request) | {"mutable": ["time"]}
        is_regtest = self._ledger.settings.network == "regtest"
        template["curtime"] = min(
            template["mintime" if is_regtest else "curtime"], template["maxtime"]
        )
        if "longpollid" in request:
            template["submitold"] = request["longpollid"].startswith(shown(self._tree.tip.id))
        return template

    def _block_hash(self, height: int) -> str:
        if height > self._tree.tip.height:
            raise CallError(-1, "Provided index is greater than the current tip")
        return super()._block_hash(height)

    def _visible(self, entry: Entry | None) -> Entry:
        if entry is None or self._tree.confirmations(entry) < 0:
            raise CallError(-5, "block height not in best chain")
        return entry

    def _describe(self, entry: Entry) -> Json:
        members = super()._describe(entry)
        del members["chainwork"]
        return members

    def _summary(self) -> Json:
        members = super()._summary()
        return members | {"chain": members["chain"].replace("regtest", "test")}

    def _chain_info(self) -> Json:
        height = self._tree.tip.height
        estimate = self._expected_height() + self._tip_age() // _SPACING
        members = {"headers": height, "estimatedheight": estimate, "chainwork": 0}
        return super()._chain_info() | members

    def _validate_address(self, address: str) -> Json:
        members = super()._validate_address(address)
        members.pop("scriptPubKey", None)
        return members
