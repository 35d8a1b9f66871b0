"""From a new tip to a block at the node, at a target so easy that the search takes no time.

The node's replies are prepared beforehand, so that the times are adit's alone. Each time spans the
whole path, and so bounds every step of it.
"""

from __future__ import annotations

import contextlib
import json
import queue
import random
import statistics
import time

from benchmarks.table import heading, row
from harness import CPU, EASY, HARD, Adit, PracticeNode, RpcError
from node.settings import Settings
from node.web import Reply, Request, WebServer
from node.zmtp import Publisher

ROUNDS = 21
# Transactions, and bytes of padding in each.
SIZES = ((0, 0), (2000, 150), (1000, 300), (10_000, 290))


def _reply(result: object, error: object = None) -> Reply:
    return Reply(200, json.dumps({"result": result, "error": error, "id": 1}).encode())


class Stage:
    """Stands before a practice node, and shows its next tip at a chosen moment."""

    def __init__(self, node: PracticeNode) -> None:
        self.node = node
        self.zmq = Publisher()
        self.web = WebServer(self._answer)
        self.template_sent = 0.0
        self.block_size = 0
        self._arrivals: queue.Queue[float] = queue.Queue()
        self._replies = self._prepare(HARD)
        self.zmq.start()
        self.web.start()

    def close(self) -> None:
        """Give the ports up."""
        self.web.close()
        self.zmq.close()

    def _prepare(self, bits: int) -> dict[str, Reply]:
        self.node.change(bits=bits)
        tip = self.node.mine()
        template = self.node.rpc("getblocktemplate", {"rules": ["segwit"]})
        return {"getbestblockhash": _reply(tip), "getblocktemplate": _reply(template)}

    def _answer(self, request: Request) -> Reply:
        now = time.perf_counter()
        call = json.loads(request.body)
        method, params = call["method"], call["params"]
        if method in self._replies and not (params and "mode" in params[0]):
            self.template_sent = now if params else self.template_sent
            return self._replies[method]
        try:
            result = self.node.rpc(method, *params)
        except RpcError as error:
            return _reply(None, {"code": error.code, "message": str(error)})
        if method == "submitblock":
            assert result is None, result
            self.block_size = len(params[0]) // 2
            sent = self.template_sent
            self._replies = self._prepare(HARD)
            self._arrivals.put(now - sent)
            self._arrivals.put(now)
        return _reply(result)

    def race(self) -> tuple[float, float]:
        """Seconds to the block's arrival, from the new tip and from the call for its template."""
        replies = self._prepare(EASY)
        time.sleep(random.uniform(0.4, 0.5))
        self._replies, start = replies, time.perf_counter()
        self.zmq.publish(bytes(32))
        from_template = self._arrivals.get(timeout=60)
        return self._arrivals.get() - start, from_template


def _summary(seconds: list[float]) -> str:
    return f"{1000 * statistics.median(seconds):.1f} ({1000 * max(seconds):.1f})"


def _races(adit: Adit, stage: Stage, *args: object) -> list[tuple[float, float]]:
    run = adit.start("mine", "-o", stage.web.url, "--refresh", 3600, *CPU, *args)
    run.wait_for_log("known-answer")
    times = [stage.race() for _ in range(ROUNDS)]
    run.stop().expect()
    return times


def measure(adit: Adit) -> None:
    """Milliseconds, as the median and the worst of the rounds."""
    heading("Transactions", "Block, kB", "Tip, polled", "Tip, by ZMQ", "Template asked for")
    for count, padding in SIZES:
        settings = Settings("myriadcoin", transactions=count, transaction_size=padding)
        with (
            contextlib.closing(PracticeNode(settings, "bench:mark")) as node,
            contextlib.closing(Stage(node)) as stage,
        ):
            polled = _races(adit, stage)
            pushed = _races(adit, stage, "--zmq", stage.zmq.url)
            row(
                f"{count:,}",
                f"{stage.block_size / 1000:,.1f}",
                _summary([tip for tip, _ in polled]),
                _summary([tip for tip, _ in pushed]),
                _summary([template for _, template in polled + pushed]),
            )
