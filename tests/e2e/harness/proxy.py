"""A proxy that stands before any node, records what a miner asks, and injects faults."""

from __future__ import annotations

import json
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any

from harness.client import Rpc
from node.web import Credentials, Reply, Request, WebServer


@dataclass(frozen=True)
class Call:
    """One authorised request.

    `kind` is its method, except that getblocktemplate's other uses are `proposal` and `longpoll`,
    and that submitblock without a block is `may_submit`. Several calls in one are a `batch`.
    """

    kind: str
    params: list[Any]
    id: object
    request: Request
    time: float

    @classmethod
    def parse(cls, request: Request) -> Call:
        """Read a JSON-RPC request."""
        body = json.loads(request.body)
        if isinstance(body, list):
            return cls("batch", body, None, request, time.monotonic())
        kind, params = body["method"], body.get("params", [])
        if kind == "getblocktemplate" and params:
            if "mode" in params[0]:
                kind = params[0]["mode"]
            elif "longpollid" in params[0]:
                kind = "longpoll"
        elif kind == "submitblock" and not params:
            kind = "may_submit"
        return cls(kind, params, body.get("id"), request, time.monotonic())


# Passes the call on to the node. None stands for hanging up, here and in a fault's result.
Forward = Callable[[], Reply | None]
Fault = Callable[[Call, Forward], Reply | None]


@dataclass
class Injection:
    """A fault waiting for calls of one kind, or of any; `hits` counts those it has met."""

    fault: Fault
    kind: str | None
    times: int | None
    hits: int = 0


class Proxy:
    """Forwards to `upstream`, which may be replaced at any time. See harness.faults.

    It has credentials of its own (`user:password` or a cookie file), so that they can be changed
    without restarting a real node. `args` points adit at it.
    """

    def __init__(
        self, upstream: Rpc, credentials: str | Path, tls: ssl.SSLContext | None = None
    ) -> None:
        self.upstream = upstream
        self.credentials = Credentials(credentials)
        self._calls: list[Call] = []
        self._injections: list[Injection] = []
        self._lock = threading.Lock()
        self._web = WebServer(self._answer, tls=tls)
        self.url = self._web.url
        self.args = ["-o", self.url, *self.credentials.args]
        self.up()

    def inject(self, fault: Fault, kind: str | None = None, times: int | None = None) -> Injection:
        """Give `fault` the next `times` calls of `kind`: by default every call, until `clear`."""
        injection = Injection(fault, kind, times)
        with self._lock:
            self._injections.append(injection)
        return injection

    def clear(self) -> None:
        """Withdraw every fault."""
        with self._lock:
            self._injections.clear()

    def calls(self, kind: str | None = None) -> list[Call]:
        """The calls so far, of one kind or of all, oldest first."""
        with self._lock:
            return [call for call in self._calls if kind in (None, call.kind)]

    def down(self) -> None:
        """Cut every connection and refuse new ones."""
        self._web.stop()

    def up(self) -> None:
        """Accept connections again, at the same URL."""
        self._web.start()

    def close(self) -> None:
        """Stop for good."""
        self._web.close()

    def _answer(self, request: Request) -> Reply | None:
        if not self.credentials.admit(request):
            return Reply(401)
        call = Call.parse(request)
        fault = self._record(call)
        return fault(call, lambda: self._forward(request)) if fault else self._forward(request)

    def _record(self, call: Call) -> Fault | None:
        with self._lock:
            self._calls.append(call)
            for injection in self._injections:
                if injection.kind in (None, call.kind) and injection.hits != injection.times:
                    injection.hits += 1
                    return injection.fault
        return None

    def _forward(self, request: Request) -> Reply | None:
        try:
            return self.upstream.post(request.body)
        except (OSError, HTTPException):
            return None
