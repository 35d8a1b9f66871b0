"""Very large replies, absurd ones, and very many of them."""

import dataclasses
import os

import pytest

from harness import HARD, Miner, faults, wait_until
from node.web import Reply

MIB = 1 << 20
LIMIT = 128 * MIB

SOAK = int(os.environ.get("ADIT_SOAK_REFRESHES", "0"))


def padded(size, sized=True):
    return faults.edit_reply(lambda r: dataclasses.replace(r, body=r.body.ljust(size), sized=sized))


def repeated(start, unit, size):
    return lambda _call, _forward: Reply(200, start + unit * (size // len(unit)))


def test_a_reply_of_exactly_the_limit(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(padded(LIMIT), "getblocktemplate")
    node.generate(adit, 1, *proxy.args)


def test_a_template_of_nearly_the_limit(adit, start_node):
    node = start_node(transactions=63, transaction_size=MIB)
    [block] = map(node.block, node.generate(adit, 1, "--refresh", 600).lines)
    assert len(block.raw) > 63 * MIB


ABSURD = {
    "one byte too many": (padded(LIMIT + 1), "too large"),
    "too many and no length": (padded(LIMIT + 64 * MIB, sized=False), "too large"),
    "nested arrays": (repeated(b'{"result":', b"[", MIB), "nested"),
    "nested objects": (repeated(b"", b'{"result":', MIB), "nested"),
    "millions of values": (repeated(b'{"result":[', b"{},", 100 * MIB), "values"),
}


@pytest.mark.parametrize(("fault", "words"), ABSURD.values(), ids=ABSURD)
def test_an_absurd_reply_is_refused_under_a_memory_cap(adit, start_node, start_proxy, fault, words):
    node = start_node(bits=HARD)
    proxy = start_proxy(node.rpc)
    miner = Miner(adit, *proxy.args, "--refresh", 0.1)
    miner.wait_for_hashing()
    before = miner.kibibytes("VmHWM")
    proxy.inject(fault, "getblocktemplate", times=1)
    miner.run.wait_for_log(words)
    assert miner.kibibytes("VmHWM") - before < 4 * LIMIT // 1024
    node.ease()
    node.wait_for_block()


@pytest.mark.skipif(not SOAK, reason="set ADIT_SOAK_REFRESHES, for instance to 100000")
@pytest.mark.timeout(0)
def test_memory_and_descriptors_stay_flat(adit, start_node):
    node = start_node(bits=HARD, transactions=4, churn=True, zmq=True)
    miner = Miner(adit, *node.args, "--refresh", 0.001)
    samples = []
    for step in range(1, 101):
        goal = SOAK * step // 100
        wait_until(lambda goal=goal: node.calls["getblocktemplate"] >= goal, "refreshes", 600)
        samples.append((miner.kibibytes("VmRSS"), miner.descriptors()))
        node.mine()
        if step % 10 == 5:
            node.stop()
            node.start()

    memory, descriptors = zip(*samples, strict=True)
    print(f"KiB: {memory[9::10]}\ndescriptors: {descriptors[9::10]}")
    assert memory[-1] - memory[9] < 1024
    assert min(descriptors[-5:]) <= max(descriptors[:10])
    miner.run.stop().expect()
