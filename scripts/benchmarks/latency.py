"""From a new tip to a block at the node, at a target so easy that the search takes no time.

The node's replies are prepared beforehand, so that the times are adit's and not the node's.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import queue
import random
import re
import statistics
import time
from dataclasses import dataclass
from datetime import datetime

from benchmarks.table import heading, row
from harness import CPU, EASY, HARD, Adit, PracticeNode, RpcError
from node.settings import Settings
from node.web import Reply, Request, WebServer
from node.zmtp import Publisher

ROUNDS = 15
# Transactions, and bytes of padding in each.
SIZES = ((0, 0), (2000, 150), (1000, 300), (10_000, 290))


def _reply(result: object, error: object = None) -> Reply:
    return Reply(200, json.dumps({"result": result, "error": error, "id": 1}).encode())


@dataclass(frozen=True)
class Arrival:
    """A block at the node: its height and size, when it came, and when its template went out."""

    height: int
    size: int
    time: float
    template_time: float


class Stage:
    """Stands before a practice node, and shows its next tip at a chosen moment."""

    def __init__(self, node: PracticeNode) -> None:
        self.node = node
        self.zmq = Publisher()
        self.web = WebServer(self._answer)
        self._template_time = 0.0
        self._arrivals: queue.Queue[Arrival] = queue.Queue()
        self._next_bits = itertools.cycle([EASY, HARD])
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
        now = time.time()
        call = json.loads(request.body)
        method, params = call["method"], call["params"]
        if method in self._replies and not (params and "mode" in params[0]):
            self._template_time = now if params else self._template_time
            return self._replies[method]
        try:
            result = self.node.rpc(method, *params)
        except RpcError as error:
            return _reply(None, {"code": error.code, "message": str(error)})
        if method == "submitblock":
            assert result is None, result
            size = len(params[0]) // 2
            arrival = Arrival(self.node.rpc.height(), size, now, self._template_time)
            self._replies = self._prepare(next(self._next_bits))
            self._arrivals.put(arrival)
        return _reply(result)

    def race(self) -> tuple[float, Arrival]:
        """Seconds from a new tip to its block, with the device busy; and a block from it idle."""
        replies = self._prepare(EASY)
        time.sleep(random.uniform(0.1, 0.2))
        self._replies, start = replies, time.time()
        self.zmq.publish(bytes(32))
        busy, idle = (self._arrivals.get(timeout=60) for _ in range(2))
        time.sleep(0.3)
        return busy.time - start, idle


def _job_times(log: str) -> dict[int, float]:
    """When adit first had work for each height. The log rounds down to the millisecond."""
    times: dict[int, float] = {}
    for line in map(json.loads, log.splitlines()):
        if match := re.match(r"work for height (\d+)", line["message"]):
            times.setdefault(int(match[1]), datetime.fromisoformat(line["time"]).timestamp())
    return times


def _races(adit: Adit, stage: Stage, *args: object) -> tuple[int, list[list[float]]]:
    """The block's size, and the times from tip to block, template to job, and job to block."""
    run = adit.start("mine", "-o", stage.web.url, "--refresh", 3600, "--json", *CPU, *args)
    run.wait_for_log("known-answer")
    races = [stage.race() for _ in range(ROUNDS)]
    ready = _job_times(run.stop().expect().log)
    # A template that a poll fetched before the last block's verdict is not announced.
    idle = [block for _, block in races if block.height in ready]
    return idle[0].size, [
        [from_tip for from_tip, _ in races],
        [ready[block.height] - block.template_time for block in idle],
        [block.time - ready[block.height] for block in idle],
    ]


def _summary(seconds: list[float]) -> str:
    return f"{1000 * statistics.median(seconds):.0f} ({1000 * max(seconds):.0f})"


def measure(adit: Adit) -> None:
    """Milliseconds, as the median and the worst of the rounds."""
    steps = ("Tip to block, polled", "By ZMQ", "Template to job", "Job to block")
    heading("Transactions", "Block, kB", *steps)
    for count, padding in SIZES:
        settings = Settings("myriadcoin", transactions=count, transaction_size=padding)
        with (
            contextlib.closing(PracticeNode(settings, "bench:mark")) as node,
            contextlib.closing(Stage(node)) as stage,
        ):
            size, (polled, _, _) = _races(adit, stage)
            _, pushed = _races(adit, stage, "--zmq", stage.zmq.url)
            row(f"{count:,}", f"{size / 1000:,.1f}", *map(_summary, [polled, *pushed]))
