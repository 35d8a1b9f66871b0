"""The RPC methods, as Bitcoin Core and the descendants of zcashd have them."""

from __future__ import annotations

from collections.abc import Callable

from node.block import Block, Layout
from node.chains import Family
from node.consensus import ALGORITHM_BITS, ALGORITHM_MASK
from node.encoding import from_shown, shown, target_of
from node.ledger import Ledger
from node.template import Json
from node.tree import SPACING, Entry
from node.zcash import BRANCHES

UNKNOWN_METHOD = -32601

_BLOCKS_BEHIND = 100_000
# In Zcash's family, difficulty 1 is the network's easiest target.
_EASIEST_BITS = {"main": 0x1F07FFFF, "test": 0x2007FFFF, "regtest": 0x200F0F0F}
_CANOPY = 0xE9FF75A6
_NAMES_OF_ALGORITHMS = {bits: name for name, bits in ALGORITHM_BITS.items()}


class CallError(Exception):
    """A JSON-RPC error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Methods:
    """`table` holds the methods that this node has. Call them with the ledger's lock held."""

    def __init__(self, ledger: Ledger, zmq_url: str | None) -> None:
        self.stopping = False
        self._ledger, self._tree, self._chain = ledger, ledger.tree, ledger.chain
        self._zmq_url = zmq_url
        self._is_core = self._chain.family is Family.CORE
        self.table: dict[str, Callable[..., object]] = {
            "getbestblockhash": lambda: shown(self._tree.tip.id),
            "getblock": self._block,
            "getblockchaininfo": self._chain_info,
            "getblockcount": lambda: self._tree.tip.height,
            "getblockhash": self._block_hash,
            "getblockheader": self._block_header,
            "getblocktemplate": self._block_template,
            "getchaintips": self._chain_tips,
            "getconnectioncount": lambda: ledger.settings.peers,
            "getmininginfo": self._mining_info,
            "getnetworkinfo": self._network_info,
            "getrawmempool": lambda: [shown(each.id) for each in ledger.mempool()],
            "invalidateblock": lambda block_id: ledger.invalidate(self._find(block_id)),
            "submitblock": self._submit_block,
            "validateaddress": self._validate_address,
        }
        if self._is_core:
            self.table["getzmqnotifications"] = self._zmq_notifications
        else:
            self.table["getinfo"] = self._info

    # Mining

    def _decode(self, data: str) -> Block:
        try:
            return Block.decode(bytes.fromhex(data), self._chain.layout)
        except ValueError:
            raise CallError(-22, "Block decode failed") from None

    def _submit_block(self, data: str, _options: object = None) -> str | None:
        block = self._decode(data)
        if self._is_core and not (block.transactions and block.coinbase.is_coinbase):
            raise CallError(-22, "Block does not start with a coinbase")
        verdict = self._ledger.submit(block)
        if verdict == "duplicate" and not self._is_core and not self._chain.symbol:
            entry = self._find(shown(block.header.id))
            return "duplicate-inconclusive" if self._tree.confirmations(entry) < 0 else verdict
        return verdict and self._chain.reasons.get(verdict, verdict)

    def _block_template(self, request: Json | None = None) -> Json | str | None:
        request = request or {}
        mode = request.get("mode", "template")
        if mode == "proposal":
            return self._propose(request["data"])
        if mode != "template":
            raise CallError(-8, "Invalid mode")
        return self._template(request)

    def _propose(self, data: str) -> str | None:
        return self._ledger.propose(self._decode(data))

    def _template(self, request: Json) -> Json:
        self._require_current_chain()
        if "longpollid" in request:
            self._long_poll(request["longpollid"])
        rules = self._chain.client_rules
        if not set(rules) <= set(request.get("rules", [])):
            names = " & ".join(reversed(rules))
            raise CallError(-8, f"getblocktemplate must be called with the {names} rule set")
        return self._ledger.template()

    def _require_current_chain(self) -> None:
        settings = self._ledger.settings
        if not settings.peers:
            raise CallError(-9, f"{self._chain.title} is not connected!")
        if settings.syncing:
            raise CallError(-10, f"{self._chain.title} is downloading blocks...")

    def _long_poll(self, known: str) -> None:
        self._ledger.changed.wait_for(lambda: self.stopping or self._ledger.template_id != known)
        if self.stopping:
            raise CallError(-9, "Shutting down")

    # Blocks

    def _block_hash(self, height: int) -> str:
        entry = self._tree.at(height)
        if entry is None:
            raise CallError(-8, "Block height out of range")
        return shown(entry.id)

    def _find(self, block_id: str) -> Entry:
        return self._visible(self._tree.find(from_shown(block_id)))

    def _visible(self, entry: Entry | None) -> Entry:
        if entry is None:
            raise CallError(-5, "Block not found")
        return entry

    def _stored(self, block_id: str) -> Block:
        block = self._find(block_id).block
        if block is None:
            raise CallError(-1, "Block not available (pruned data)")
        return block

    def _block_header(self, block_id: str, verbose: bool = True) -> Json | str:
        if verbose:
            return self._describe(self._find(block_id))
        return self._stored(block_id).header.raw.hex()

    def _block(self, block_id: str, verbosity: int = 1) -> Json | str:
        if not verbosity:
            return self._stored(block_id).raw.hex()
        entry = self._find(block_id)
        ids = [shown(each.id) for each in entry.block.transactions] if entry.block else []
        return self._describe(entry) | {"tx": ids}

    def _chain_tips(self) -> list[Json]:
        tips = []
        for entry, length in self._tree.tips():
            aside = "valid-fork" if entry.valid else "invalid"
            place = {"height": entry.height, "hash": shown(entry.id), "branchlen": length}
            tips.append(place | {"status": aside if length else "active"})
        return sorted(tips, key=lambda tip: tip["height"], reverse=True)

    def _chain_work(self, entry: Entry) -> str:
        return f"{entry.work * (2**256 // (target_of(self._chain.bits) + 1)):064x}"

    def _difficulty(self, bits: int) -> float:
        unit = 0x1D00FFFF if self._is_core else _EASIEST_BITS[self._ledger.settings.network]
        return target_of(unit) / target_of(bits)

    def _describe(self, entry: Entry) -> Json:
        bits = entry.block.header.bits if entry.block else self._ledger.bits
        members = {
            "hash": shown(entry.id),
            "confirmations": self._tree.confirmations(entry),
            "height": entry.height,
            "version": entry.version,
            "time": entry.time,
            "chainwork": self._chain_work(entry),
            "bits": f"{bits:08x}",
            "difficulty": self._difficulty(bits),
        }
        if self._is_core:
            members["mediantime"] = self._tree.median_time(entry)
        if entry.height:
            members["previousblockhash"] = shown(entry.previous)
        if self._chain.multi_algorithm:
            members |= self._algorithm(_NAMES_OF_ALGORITHMS[entry.version & ALGORITHM_MASK])
        if entry.block:
            header = entry.block.header
            members["merkleroot"] = shown(header.merkle_root)
            if self._chain.layout is Layout.BITCOIN:
                members["nonce"] = int.from_bytes(header.nonce, "little")
            else:
                members |= {"nonce": shown(header.nonce), "solution": header.solution.hex()}
        return members

    # Information

    @staticmethod
    def _algorithm(name: str) -> Json:
        return {"pow_algo_id": ALGORITHM_BITS[name] >> 9, "pow_algo": name}

    def _summary(self) -> Json:
        return {
            "chain": self._ledger.settings.network,
            "blocks": self._tree.tip.height,
            "difficulty": self._difficulty(self._ledger.bits),
        }

    def _expected_height(self) -> int:
        return self._tree.tip.height + _BLOCKS_BEHIND * self._ledger.settings.syncing

    def _chain_info(self) -> Json:
        tip, settings = self._tree.tip, self._ledger.settings
        syncing, expected = settings.syncing, self._expected_height()
        members = self._summary() | {
            "headers": expected + settings.headers_ahead,
            "chainwork": self._chain_work(tip),
            "bestblockhash": shown(tip.id),
            "verificationprogress": tip.height / expected if syncing else 1.0,
            "pruned": False,
        }
        if self._is_core:
            median = self._tree.median_time(tip)
            return members | {"mediantime": median, "initialblockdownload": syncing}
        if self._chain.reports_download:
            members |= {"estimatedheight": expected, "initial_block_download_complete": not syncing}
        if self._chain.estimates_height:
            members["estimatedheight"] = members["headers"]
        if self._chain.symbol:
            members["synced"] = self._longest_chain() == tip.height > 0
        return members | self._upgrades()

    def _longest_chain(self) -> int:
        """The height that Komodo's peers claim; 0 without any."""
        settings = self._ledger.settings
        return self._expected_height() + settings.peers_ahead if settings.peers else 0

    def _upgrades(self) -> Json:
        branches = {"Sapling": BRANCHES[4]}
        if not self._chain.symbol:
            branches["Canopy"] = _CANOPY
        if self._ledger.nu5:
            branches["NU5"] = BRANCHES[5]
        upgrades = {
            f"{branch:08x}": {"name": name, "activationheight": 1, "status": "active"}
            for name, branch in branches.items()
        }
        newest = list(upgrades)[-1]
        return {"upgrades": upgrades, "consensus": {"chaintip": newest, "nextblock": newest}}

    def _network_info(self) -> Json:
        settings = self._ledger.settings
        return {
            "subversion": settings.subversion or self._chain.subversion,
            "timeoffset": 0,
            "connections": settings.peers,
            "warnings": "",
        }

    def _info(self) -> Json:
        members = self._network_info() | self._summary()
        members["testnet"] = members.pop("chain") == "test"
        if not self._chain.subversion_in_info:
            del members["subversion"]
        if self._chain.symbol:
            members["name"], members["longestchain"] = self._chain.symbol, self._longest_chain()
            members["synced"] = self._chain_info()["synced"]
        return members

    def _mining_info(self) -> Json:
        rate = 2**256 / (target_of(self._ledger.bits) + 1) / SPACING
        members = self._summary() | {"networkhashps": rate}
        if self._chain.multi_algorithm:
            members |= self._algorithm(str(self._ledger.proof(self._tree.tip.height + 1)))
        return members if self._is_core else members | {"networksolps": rate}

    def _validate_address(self, address: str) -> Json:
        script = self._ledger.network.addresses.script(address)
        if script is None:
            return {"isvalid": False}
        return {"isvalid": True, "address": address, "scriptPubKey": script.hex()}

    def _zmq_notifications(self) -> list[Json]:
        url = self._zmq_url
        return [{"type": "pubhashblock", "address": url, "hwm": 1000}] if url else []
