"""Faults for Proxy.inject. Each says whether the node sees the call."""

from __future__ import annotations

import dataclasses
import json
import threading
import time
from collections.abc import Callable
from typing import Any

from harness.proxy import Call, Fault, Forward
from harness.waiting import TIMEOUT
from node.web import Reply


def _encode(call: Call, value: object, error: object = None) -> bytes:
    return json.dumps({"result": value, "error": error, "id": call.id}).encode()


def reply(fixed: Reply | None) -> Fault:
    """Give this reply, or hang up for None. The node sees nothing."""
    return lambda _call, _forward: fixed


def result(value: object) -> Fault:
    """Answer with this result. The node sees nothing."""
    return lambda call, _forward: Reply(200, _encode(call, value))


def rpc_error(code: int, message: str) -> Fault:
    """Answer with this JSON-RPC error. The node sees nothing."""
    error = {"code": code, "message": message}
    return lambda call, _forward: Reply(500, _encode(call, None, error))


def edit_reply(edit: Callable[[Reply], Reply | None]) -> Fault:
    """Let the node act, then change its reply."""

    def fault(_call: Call, forward: Forward) -> Reply | None:
        answer = forward()
        return edit(answer) if answer else None

    return fault


def edit_result(edit: Callable[[Any], object]) -> Fault:
    """Let the node act, then change its result. Errors pass unchanged."""

    def fault(call: Call, forward: Forward) -> Reply | None:
        answer = forward()
        if answer is None or answer.status != 200:
            return answer
        return Reply(200, _encode(call, edit(json.loads(answer.body)["result"])))

    return fault


def delay_reply(seconds: float) -> Fault:
    """Let the node act at once, and hold its reply back."""

    def late(answer: Reply) -> Reply:
        time.sleep(seconds)
        return answer

    return edit_reply(late)


def before(action: Callable[[], object]) -> Fault:
    """Do something just before the node sees the call."""

    def fault(_call: Call, forward: Forward) -> Reply | None:
        action()
        return forward()

    return fault


def hold(release: threading.Event) -> Fault:
    """Keep the call from the node until `release` is set."""
    return before(lambda: release.wait(TIMEOUT))


# The node never sees the call.
LOSE_REQUEST = reply(None)
BUSY = reply(Reply(503, b"Work queue depth exceeded"))
BUSY_OLD = reply(Reply(500, b"Work queue depth exceeded"))
WARMING_UP = rpc_error(-28, "Loading block index...")

# The node acts on the call, and the miner does not learn how.
LOSE_REPLY = edit_reply(lambda _answer: None)
CUT_REPLY = edit_reply(lambda answer: dataclasses.replace(answer, cut=len(answer.body) // 2))
EMPTY_REPLY = edit_reply(lambda _answer: Reply(200))
NOT_JSON = edit_reply(lambda _answer: Reply(200, b"<html><h1>It works!</h1></html>"))
