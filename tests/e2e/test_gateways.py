"""A gateway or proxy between adit and the node."""

import threading
import time

import pytest

from harness import CPU, Exit, faults
from node.web import Reply


def rate_limit(calls_per_second, refusal):
    """A fault that lets so many calls through in any second."""
    passed, lock = [], threading.Lock()

    def fault(_call, forward):
        with lock:
            now = time.monotonic()
            if sum(now - then < 1 for then in passed) >= calls_per_second:
                return refusal
            passed.append(now)
        return forward()

    return fault


@pytest.mark.parametrize(
    "refusal",
    [
        Reply(429, b'{"error":{"code":-32005,"message":"slow down"}}'),
        Reply(503, headers={"Retry-After": "1"}),
    ],
    ids=["429", "503"],
)
def test_mines_through_a_rate_limit(adit, start_node, start_proxy, refusal):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(rate_limit(5, refusal))
    node.generate(adit, 2, *proxy.args)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(429, headers={"Retry-After": "300"}), "rate limit"),
        (Reply(402, b'{"error":{"code":-32000,"message":"quota"}}'), "payment"),
        (Reply(502, b"<html><title>502 Bad Gateway</title></html>"), "the node behind it"),
    ],
    ids=["429", "402", "502"],
)
def test_check_names_the_cause_and_the_method(adit, start_node, start_proxy, reply, words):
    proxy = start_proxy(start_node().rpc)
    proxy.inject(faults.reply(reply), "getblocktemplate")
    out = adit.run("check", *CPU, *proxy.args).expect(Exit.NODE).out
    [line] = [line for line in out.splitlines() if words in line]
    assert "getblocktemplate" in line
    assert "RPC port" not in line
