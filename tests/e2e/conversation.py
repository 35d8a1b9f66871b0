"""One series of calls that shows how a node treats a miner. Real and practice nodes both get it."""

from __future__ import annotations

import json
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException
from typing import Any

from harness import TIMEOUT, Rpc
from node.block import Block
from node.chains import Chain, Family, in_force
from node.encoding import shown
from node.solver import solve
from node.template import Json

NO_SUCH_BLOCK = "11" * 32

# Members that a miner reads. Two nodes agree if they have the same of these, of the same types.
_READ = """
    bestblockhash bits blocks capabilities chain chainwork coinbasetxn coinbasevalue confirmations
    connections curtime default_witness_commitment defaultroots equihashn estimatedheight
    finalsaplingroothash hash headers height initial_block_download_complete initialblockdownload
    longestchain longpollid maxtime mintime name previousblockhash rules submitold subversion
    synced target time transactions
"""
_SAME_VALUE = ("blocks", "chain", "confirmations", "height", "submitold")


class Conversation:
    """Talks to a regtest node at height 0. `replies` has each step's HTTP status and JSON."""

    def __init__(self, rpc: Rpc, chain: Chain) -> None:
        self.replies: dict[str, Json] = {}
        self._rpc, self._chain = rpc, chain
        self._request = {"rules": chain.client_rules} if chain.client_rules else {}
        self._inform()
        first = self._template("template")
        self._race(first)
        self._damage(self._template("template for height 2"))
        self._ask(
            "long poll", "getblocktemplate", self._request | {"longpollid": first["longpollid"]}
        )
        self._ask("invalidateblock", "invalidateblock", rpc("getbestblockhash"))
        self._ask("chain after invalidateblock", "getblockchaininfo")

    def _ask(self, step: str, method: str, *params: object, patience: float = TIMEOUT) -> Any:
        request = {"jsonrpc": "1.0", "id": 1, "method": method, "params": params}
        return self._post(step, request, patience).get("result")

    def _post(self, step: str, request: object, patience: float = TIMEOUT) -> Json:
        pool = ThreadPoolExecutor()
        try:
            reply = pool.submit(self._rpc.post, json.dumps(request).encode()).result(patience)
            body = json.loads(reply.body or "{}")
            members = {"batch": body} if isinstance(body, list) else body
            self.replies[step] = {"status": reply.status, **members}
        except TimeoutError:
            self.replies[step] = {"status": "no answer"}
        except HTTPException:
            self.replies[step] = {"status": "hangs up"}
        pool.shutdown(wait=False)
        return self.replies[step]

    def _template(self, step: str) -> Json:
        template = dict(self._ask(step, "getblocktemplate", self._request))
        if roots := template.get("defaultroots"):
            template["finalsaplingroothash"] = roots["chainhistoryroot"]  # as under Canopy
        return template

    def _solve(self, template: Json, miner: int = 0, win: bool = True) -> Block:
        proof = in_force(self._chain.networks["regtest"].proofs, template["height"])
        return solve(template, self._chain.layout, proof, miner, win)

    def _submit(self, step: str, block: Block, patience: float = TIMEOUT) -> None:
        self._ask(step, "submitblock", block.raw.hex(), patience=patience)

    def _propose(self, step: str, block: Block) -> None:
        self._ask(step, "getblocktemplate", {"mode": "proposal", "data": block.raw.hex()})

    def _inform(self) -> None:
        for method in (
            "getblockchaininfo",
            "getnetworkinfo",
            "getinfo",
            "getrawmempool",
            "no-such",
        ):
            self._ask(method, method)
        self._ask("genesis", "getblockhash", 0)
        self._ask("height above the tip", "getblockhash", 9)
        self._ask("header of an unknown block", "getblockheader", NO_SUCH_BLOCK)
        for version in ("1.0", "2.0"):
            call = {"jsonrpc": version, "method": "getblockhash"}
            self._post(f"batch of {version}", [call | {"id": n, "params": [n]} for n in (0, 9)])
        known, self._rpc = self._rpc, Rpc(self._rpc.url, "wrong:password")
        self._ask("wrong password", "getblockcount")
        self._rpc = known

    def _race(self, template: Json) -> None:
        winner, loser, late = (self._solve(template, miner) for miner in range(3))
        self._propose("proposal", winner)
        for name, block in (("winner", winner), ("loser", loser)):
            self._submit(name, block)
            self._submit(f"{name} again", block)
            self._ask(f"header of the {name}", "getblockheader", shown(block.header.id))
        self._propose("stale proposal", late)
        self._ask("getchaintips", "getchaintips")

    def _damage(self, template: Json) -> None:
        is_zebra = self._chain.family is Family.ZEBRA
        self._ask("no block", "submitblock", "00")
        self._submit("wrong merkle root", self._solve(template | {"merkleroot": NO_SUCH_BLOCK}))
        self._submit("too early", self._solve(template | {"curtime": template["mintime"] - 1}))
        if not (is_zebra or self._chain.symbol):  # Zebra's and Komodo's regtest check no work
            self._submit("above the target", self._solve(template, win=False))
        orphan = self._solve(template | {"previousblockhash": NO_SUCH_BLOCK})
        self._submit("unknown parent", orphan, patience=2 if is_zebra else TIMEOUT)
        self._submit("unknown parent again", orphan)


def gist(replies: dict[str, Json]) -> dict[str, object]:
    """What must be the same whenever a conversation is held: no hashes, times or error texts."""
    facts: dict[str, object] = {}
    for step, reply in replies.items():
        for each in reply.get("batch", []):
            members = sorted(each.keys() & {"result", "error"})
            facts |= gist({f"{step}: {each['id']} with {members}": {"status": None, **each}})
        result = reply.get("result")
        if isinstance(result, dict):
            for key in result.keys() & _READ.split():
                facts[f"{step}: {key}"] = result[key] if key in _SAME_VALUE else type(result[key])
            result = "an object"
        elif isinstance(result, list):
            result = sorted(tip["status"] == "active" for tip in result)
        facts[step] = (reply["status"], (reply.get("error") or {}).get("code"), result)
    return facts
