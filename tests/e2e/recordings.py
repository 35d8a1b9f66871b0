"""What real nodes said, kept in tests/recorded. With ADIT_RECORD set, their tests write it anew."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

from harness import ROOT, TIMEOUT, Adit, Proxy, faults
from node.block import Block
from node.chains import CHAINS
from real_nodes import RealNode

FOLDER = ROOT / "tests" / "recorded"

# Equihash's n and k, by the bytes in a solution.
_SIZES = {36: (48, 5), 68: (96, 5), 100: (144, 5), 400: (192, 7), 1344: (200, 9)}


def recorded(name: str) -> dict[str, Any]:
    """The recording of that name, such as `zcash/replies`."""
    return dict(json.loads((FOLDER / f"{name}.json").read_text()))


def record(name: str, members: dict[str, Any]) -> None:
    """Replace a recording, if that is asked for. Each member takes one line."""
    if "ADIT_RECORD" in os.environ:
        path = FOLDER / f"{name}.json"
        path.parent.mkdir(exist_ok=True)
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in members.items())
        path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


class BlockRecorder:
    """Has adit mine through `proxy`, and keeps the templates to record them with its blocks."""

    def __init__(self, node: RealNode, start_proxy: Callable[..., Proxy]) -> None:
        self.proxy = start_proxy(node.rpc)
        self._node = node
        self._templates: list[dict[str, Any]] = []
        self.proxy.inject(faults.edit_result(self._keep), "getblocktemplate")

    def _keep(self, template: dict[str, Any]) -> object:
        self._templates.append(template)
        return template

    def generate(
        self, adit: Adit, count: int, *args: object, timeout: float = TIMEOUT
    ) -> list[str]:
        """As RealNode.generate."""
        return self._node.generate(adit, count, *args, through=self.proxy, timeout=timeout)

    def record(
        self, name: str, block_id: str, personalization: str = "ZcashPoW", **more: object
    ) -> None:
        """Record a block of the node's best chain. `more` adds members, or replaces them."""
        rpc, chain = self._node.rpc, self._node.software.chain
        raw, described = rpc("getblock", block_id, 0), rpc("getblock", block_id)
        block = Block.decode(bytes.fromhex(raw), CHAINS[chain].layout)
        template = next(
            each
            for each in reversed(self._templates)
            if (each["height"], each["curtime"]) == (described["height"], described["time"])
        )
        members = {
            "node": rpc("getnetworkinfo")["subversion"],
            "network": self._node.network,
            "template": template,
            "payout_address": self._node.address,
            "coinbase_script_sig": block.coinbase.inputs[0].script.hex(),
            "block_hex": raw,
            "block_hash": block_id,
        }
        if block.header.solution:
            n, k = _SIZES[len(block.header.solution)]
            members["pow"] = {"n": n, "k": k, "personalization": personalization}
        elif "pow_hash" in described:
            members["pow_hash"] = described["pow_hash"]
        record(f"{chain}/{name}", members | more)
