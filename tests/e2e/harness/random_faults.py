"""One seeded run of `adit generate` under random faults, judged by what the node really saw."""

from __future__ import annotations

import contextlib
import json
import random
import shutil
import signal
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from harness import faults
from harness.client import Rpc
from harness.practice import block_id, submitted
from harness.program import CPU, Adit, Exit, Result, Running
from harness.proxy import Call, Fault, Forward, Proxy
from harness.waiting import wait_until
from node.block import Layout
from node.web import Reply

_SHORT_TIMEOUT = 1.0
_LATE = "reply later than the timeout"
_SLOW = (_LATE, "never answered")


class Witness(Rpc):
    """Stands between the proxy and the node, and notes the fate of each block that gets through.

    `add_rivals(replacing)` must add one more block of other miners than it replaces.
    """

    def __init__(self, node: Rpc, layout: Layout, add_rivals: Callable[[int], object]) -> None:
        super().__init__(node.url, node.credentials)
        self.node, self.layout = node, layout
        self.delivered: set[str] = set()
        self.won: set[str] = set()  # became the tip as they came
        self.crowned: set[str] = set()  # were on the best chain at some time
        self._add_rivals = add_rivals
        self._lock = threading.Lock()

    def post(self, body: bytes) -> Reply:
        """Forward one call."""
        call = json.loads(body)
        with self._lock:
            reply = self.node.post(body)
            if isinstance(call, dict) and call["method"] == "submitblock" and call["params"]:
                found = block_id(call["params"][0], self.layout)
                self.delivered.add(found)
                self.won |= {found} & {self.node("getbestblockhash")}
                self.crowned |= self.won
        return reply

    def has_all(self, ids: list[str]) -> bool:
        """Whether the best chain holds all these blocks."""
        return set(ids) <= set(self.node.ids_above(max(0, self.node.height() - 50)))

    def overtake(self, replacing: int) -> None:
        """Let other miners get ahead, in one step as far as adit can tell."""
        with self._lock:
            self._add_rivals(replacing)
            self.crowned |= {each for each in self.delivered if self.has_all([each])}


@dataclass
class Blow:
    """A fault that lets `skip` calls of its kind pass, and then strikes `times` of them."""

    name: str
    kind: str | None
    skip: int
    times: int


class Run:
    """Draws a plan from `seed`; `play` carries it out, and `check` judges it.

    `backup` points adit at a second node, none of whose verdicts may count.
    """

    def __init__(
        self, adit: Adit, proxy: Proxy, witness: Witness, seed: int, backup: Sequence[str] = ()
    ) -> None:
        self._adit, self._proxy, self._witness, self._backup = adit, proxy, witness, backup
        self._random = random.Random(seed)
        self._lock = threading.Lock()
        self._running: Running | None = None
        self._in_contact = self._is_impatient = False
        self._timers: list[threading.Timer] = []
        self._doomed: dict[str, str | None] = {}
        self._results: list[Result] = []
        self._base = witness.node.height()
        self._anywhere, self._at_submission = self._transport_faults(), self._verdict_faults()
        self._faults = self._anywhere | self._at_submission
        self._count = self._random.randint(1, 3)
        self._plan = [self._draw() for _ in range(self._random.randint(1, 3))]
        self._kill_after = self._random.uniform(0, 0.1) if self._random.random() < 0.15 else None
        self.description = f"generate {self._count}, kill after {self._kill_after}, {self._plan}"
        self.struck: list[str] = []
        self.calm_until = ""  # no fault strikes a process before it has logged this

    def _transport_faults(self) -> dict[str, Fault]:
        return {
            "node down": lambda _call, _forward: self._outage(),
            "node restarted": self._restart,
            "cookie replaced": self._replace_cookie,
            "warming up": faults.WARMING_UP,
            "busy, and says to slow down": faults.reply(Reply(429)),
            "busy gateway": faults.reply(Reply(502, b"<html>Bad Gateway</html>")),
            "busy": faults.BUSY,
            "busy, old style": faults.BUSY_OLD,
            "request lost": faults.LOSE_REQUEST,
            "reply lost": faults.LOSE_REPLY,
            "reply cut": faults.CUT_REPLY,
            "reply empty": faults.EMPTY_REPLY,
            "reply not JSON": faults.NOT_JSON,
            "reply delayed": faults.delay_reply(0.15),
            _LATE: faults.delay_reply(_SHORT_TIMEOUT + 0.1),
            "kill before": lambda _call, _forward: self._kill(),
            "kill after": faults.edit_reply(lambda _reply: self._kill()),
            "rival block": faults.before(lambda: self._witness.overtake(0)),
            "reorganisation": faults.before(self._reorganise),
        }

    def _verdict_faults(self) -> dict[str, Fault]:
        return {
            "duplicate": lambda _call, forward: forward() and forward(),
            "inconclusive": faults.before(lambda: self._witness.overtake(0)),
            "inconclusive, yet accepted": faults.edit_result(lambda _result: "inconclusive"),
            "the node's disk fails": faults.rpc_error(-25, "Failed to write block"),
            "the node fails inside": faults.result("rejected"),
            "the node's clock is behind": faults.result("time-too-new"),
            "never answered": self._never_answer,
            "record copied": self._copy_records,
            "null to a rejected block": self._doom(None),
            "rejection": self._doom("bad-cb-amount"),
        }

    def _draw(self) -> Blow:
        name = self._random.choice(list(self._faults))
        kinds = ["submitblock", "submitblock", "getblockheader", None]
        kind = self._random.choice(kinds) if name in self._anywhere else "submitblock"
        skip = self._random.randrange(self._count * (1 if kind else 4))
        repeats = name.startswith(("busy", "warming", "request", "reply")) and name != _LATE
        return Blow(name, kind, skip, self._random.randint(1, 2) if repeats else 1)

    def _later(self, seconds: float, action: Callable[[], object]) -> None:
        timer = threading.Timer(seconds, action)
        timer.start()
        self._timers.append(timer)

    def _outage(self) -> None:
        self._proxy.down()
        self._later(self._random.uniform(0, 0.2), self._proxy.up)

    def _restart(self, _call: Call, _forward: Forward) -> None:
        self._outage()
        self._proxy.credentials.renew()
        self._plan.append(Blow("warming up", None, 0, 1))

    def _replace_cookie(self, _call: Call, _forward: Forward) -> Reply:
        self._proxy.credentials.renew()
        return Reply(401)

    def _reorganise(self) -> None:
        self._witness.overtake(min(self._witness.node.height() - self._base, 2))

    def _promised(self) -> list[str]:
        """The blocks that must outlast a kill."""
        return submitted(self._proxy, self._witness.layout)

    def _kill(self, running: Running | None = None) -> None:
        """A block waits only 20 ms for its record, so a kill must allow for a slower disk."""
        victim = running or wait_until(lambda: self._running, "the process")
        wait_until(
            lambda: not victim.alive or all(map(self._adit.has_record, self._promised())),
            "the journal",
        )
        victim.process.kill()

    def _never_answer(self, _call: Call, _forward: Forward) -> None:
        time.sleep(_SHORT_TIMEOUT + 0.1)

    def _copy_records(self, _call: Call, _forward: Forward) -> None:
        self._kill()
        for record in list(self._adit.state_dir.glob("pending/*.jsonl")):
            with contextlib.suppress(FileNotFoundError):
                shutil.copy(record, record.with_suffix(".bak.jsonl"))

    def _doom(self, verdict: str | None) -> Fault:
        def fault(call: Call, forward: Forward) -> Reply | None:
            found = block_id(call.params[0], self._witness.layout)
            if found in self._witness.delivered:
                return forward()
            self._doomed[found] = verdict
            return faults.result(verdict)(call, forward)

        return fault

    def _is_ready(self) -> bool:
        return not self.calm_until or (
            self._running is not None and self.calm_until in self._running.log
        )

    def _choose(self, call: Call) -> Fault | None:
        # Only a node that has answered once is retried by `generate`.
        self._in_contact |= call.kind in ("getblocktemplate", "submitblock") and self._is_ready()
        for blow in self._plan if self._in_contact else []:
            if blow.times and blow.kind in (None, call.kind):
                blow.skip -= 1
                if blow.skip < 0:
                    blow.times -= 1
                    self.struck.append(blow.name)
                    return self._faults[blow.name]
        return None

    def _intercept(self, call: Call, forward: Forward) -> Reply | None:
        with self._lock:
            layout = self._witness.layout
            found = block_id(call.params[0], layout) if call.kind == "submitblock" else ""
            doomed = found in self._doomed
            fault = faults.result(self._doomed[found]) if doomed else self._choose(call)
        return fault(call, forward) if fault else forward()

    def _start(self, *command: object) -> Running:
        self._is_impatient = any(blow.name in _SLOW and blow.times for blow in self._plan)
        timeout = _SHORT_TIMEOUT if self._is_impatient else 60
        nodes = [*self._proxy.args, *self._backup]
        return self._adit.start(*command, *nodes, "--rpc-timeout", timeout, "-D")

    def _generate(self) -> Result:
        self._in_contact, self._running = False, None
        running = self._running = self._start("generate", self._count, *CPU)
        if self._kill_after is not None and not self._results:
            self.struck.append("kill at a random time")
            self._later(self._kill_after, lambda: self._kill(running))
        result = running.wait()
        for timer in self._timers:
            timer.join()
        return result

    def play(self) -> None:
        """Run `generate`, and again whenever a fault gives it cause to end, until it succeeds."""
        self._proxy.inject(self._intercept)
        while not self._results or self._results[-1].code != Exit.DONE:
            assert len(self._results) < 8, "generate never finishes"
            self._results.append(self._generate())
            code = self._results[-1].code
            excused = {Exit.DONE, -signal.SIGKILL, *([Exit.REJECTED] if self._doomed else [])}
            if not self._witness.has_all(self._results[-1].lines):
                excused.add(Exit.UNFINISHED)
            slow_start = code == Exit.NODE and not self._in_contact and self._is_impatient
            assert code in excused or slow_start, f"exit {code}"
        self._proxy.clear()

    def check(self) -> None:
        """Fail if a block was lost, counted twice or reported falsely."""
        witness = self._witness
        self._check_records()
        printed = [line for result in self._results for line in result.lines]
        assert len(self._results[-1].lines) == self._count, "the count is wrong"
        assert len(set(printed)) == len(printed), "a block was counted twice"
        assert set(printed) <= witness.crowned, "a block was counted that was never on the chain"
        assert witness.has_all(self._results[-1].lines) or self._is_late_reorganisation(), (
            "exit 0 with a block that is off the chain"
        )
        if len(self._results) == 1:
            # One that lost its race is rightly uncounted, even if the chain later turns to it.
            accepted = witness.won & set(witness.node.ids_above(self._base))
            assert accepted <= set(printed), "an accepted block was not counted"

    def _check_records(self) -> None:
        witness = self._witness
        recorded = self._adit.blocks()
        finds = self._adit.blocks("-o", witness.url, "--cookie", witness.credentials)
        chain = set(witness.node.ids_above(self._base))
        offered = set(submitted(self._proxy, witness.layout))

        assert offered <= finds.keys(), "a submitted block is not in the journal"
        judged = witness.delivered | self._doomed.keys() | self._outrun(finds)
        assert finds.keys() <= judged, "a block was lost"
        for found, find in finds.items():
            assert find["state"] in self._true_states(found, chain), f"false report: {find}"
        for found, find in recorded.items():
            possible = {
                "accepted": witness.crowned,
                "matured": witness.crowned,
                "rejected": self._doomed.keys(),
            }
            assert found in possible.get(find["state"], [found]), f"false record: {find}"

    def _outrun(self, finds: dict[str, dict[str, Any]]) -> set[str]:
        """Blocks that a fault kept from the node until a rival had taken their height."""
        is_kept = {"never answered", "the node fails inside", "the node's clock is behind"}
        if not is_kept & set(self.struck):
            return set()
        return {found for found, find in finds.items() if find["state"] == "orphaned"}

    def _is_late_reorganisation(self) -> bool:
        """No run can know of one that came after it saw its last block on the chain."""
        last = self._results[-1].lines[-1]
        return "reorganisation" in self.struck and not self._witness.has_all([last])

    def _true_states(self, found: str, chain: set[str]) -> tuple[str, ...]:
        if found in self._doomed:
            # If another block took its height before the verdict, the node has said no more.
            return ("rejected", "orphaned")
        return ("accepted", "matured") if found in chain else ("orphaned",)
