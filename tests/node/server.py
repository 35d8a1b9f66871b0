"""The practice node as a whole: its ports, JSON-RPC, and what a test can do to it."""

from __future__ import annotations

import collections
import json
import threading
from pathlib import Path
from typing import Any

from node.block import Block
from node.chains import Family
from node.encoding import from_shown, shown
from node.ledger import Ledger, Submission
from node.methods import UNKNOWN_METHOD, CallError, Methods
from node.settings import Settings
from node.template import Json
from node.web import Credentials, Reply, Request, WebServer
from node.zebra import ZebraMethods
from node.zmtp import Publisher

_QUEUE_DEPTH = 16


class Node:
    """A running node on loopback. `credentials` is `user:password` or a cookie file to write.

    `address` is a valid payout address: the one that the node's own coinbases pay by default.
    `calls` counts the requests by method.
    """

    def __init__(self, settings: Settings, credentials: str | Path, port: int = 0) -> None:
        self.credentials = Credentials(credentials)
        self.zmq = Publisher()
        self.calls: collections.Counter[str] = collections.Counter()
        self._ledger = Ledger(settings, self.zmq.publish)
        self._is_zebra = self._ledger.chain.family is Family.ZEBRA
        methods = ZebraMethods if self._is_zebra else Methods
        self._methods = methods(self._ledger, self.zmq.url if settings.zmq else None)
        self._workers = threading.Semaphore(settings.rpc_threads)
        self._places = threading.Semaphore(settings.rpc_threads + _QUEUE_DEPTH)
        self._web = WebServer(self._answer, port)
        self.url = self._web.url
        self.args = ["-o", self.url, *self.credentials.args]
        self.address = self._ledger.address
        self.addresses = self._ledger.network.addresses
        self._listen()

    def _listen(self) -> None:
        self._methods.stopping = False
        if self._ledger.settings.zmq:
            self.zmq.start()
        self._web.start()

    def stop(self) -> None:
        """Shut down, keeping the chain and the ports."""
        self._web.stop()
        self.zmq.stop()
        with self._ledger.changed:
            self._methods.stopping = True
            self._ledger.changed.notify_all()

    def start(self) -> None:
        """Come back after `stop`, with a new cookie."""
        self.credentials.renew()
        self._listen()

    def close(self) -> None:
        """Stop for good."""
        self.stop()
        self._web.close()
        self.zmq.close()

    def change(self, **changes: Any) -> None:
        """Change some Settings. The next template has other transactions."""
        with self._ledger.changed:
            self._ledger.change(**changes)

    def mine(self, count: int = 1, replacing: int = 0, weight: int = 1, miner: str = "") -> str:
        """Add other miners' blocks, forking `replacing` blocks below the tip; gives the new tip.

        Each has the work of `weight` usual blocks. Two nodes make up the same blocks unless
        `miner` differs.
        """
        with self._ledger.changed:
            self._ledger.add_rivals(count, replacing, weight, miner)
            return shown(self._ledger.tree.tip.id)

    @property
    def submissions(self) -> list[Submission]:
        """Every block submitted so far, with its true verdict."""
        with self._ledger.changed:
            return list(self._ledger.submissions)

    @property
    def mined(self) -> list[str]:
        """The ids of the submitted blocks that are on the best chain, lowest first."""
        with self._ledger.changed:
            return [shown(each.id) for each in self._ledger.tree.recent() if each.block]

    def block(self, block_id: str) -> Block:
        """A submitted block that the node kept."""
        with self._ledger.changed:
            entry = self._ledger.tree.find(from_shown(block_id))
        if not (entry and entry.block):
            raise KeyError(block_id)
        return entry.block

    def _answer(self, request: Request) -> Reply | None:
        if request.verb != "POST":
            return Reply(405, b"JSONRPC server handles only POST requests")
        if not self.credentials.admit(request):
            return None if self._is_zebra else Reply(401)
        if self._is_zebra:  # which has no fixed number of threads
            return self._execute(request.body)
        if not self._places.acquire(blocking=False):
            return Reply(503, b"Work queue depth exceeded")
        try:
            with self._workers:
                return self._execute(request.body)
        finally:
            self._places.release()

    def _execute(self, body: bytes) -> Reply:
        try:
            request = json.loads(body)
        except ValueError:
            request = None
        status = 200
        answer: Json | list[Json]
        if isinstance(request, list):
            answer = [self._respond(call, in_batch=True) for call in request]
        else:
            answer = self._respond(request, in_batch=False)
            if answer.get("error") and not self._is_zebra:
                status = 404 if answer["error"]["code"] == UNKNOWN_METHOD else 500
        return Reply(status, json.dumps(answer, separators=(",", ":")).encode() + b"\n")

    def _respond(self, call: Any, in_batch: bool) -> Json:
        answer: Json = {"result": None, "error": None, "id": None}
        is_strict = self._is_zebra and in_batch
        try:
            answer["id"], method, params = _parse(call)
            is_strict |= self._is_zebra and call.get("jsonrpc") == "2.0"
            if is_strict and call.get("jsonrpc") != "2.0":
                raise CallError(-32600, "Invalid request")
            answer["result"] = self._call(method, params)
        except CallError as failure:
            answer["error"] = {"code": failure.code, "message": str(failure)}
        if is_strict:
            del answer["result" if answer["error"] else "error"]
        return answer

    def _call(self, method: str, params: list[Any]) -> object:
        with self._ledger.changed:
            self.calls[method] += 1
            if method not in self._methods.table:
                raise CallError(UNKNOWN_METHOD, "Method not found")
            try:
                return self._methods.table[method](*params)
            except (AttributeError, KeyError, TypeError, ValueError) as failure:
                raise CallError(-1, f"{method}: {failure}") from failure


def _parse(call: Any) -> tuple[object, str, list[Any]]:
    try:
        return call.get("id"), str(call["method"]), list(call.get("params", []))
    except (AttributeError, KeyError, TypeError, ValueError):
        raise CallError(-32700, "Parse error") from None
