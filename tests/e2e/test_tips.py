"""Learning of a new tip: by the poll, and sooner by ZMQ or a long poll."""

import threading

import pytest

from harness import CPU, HARD, Miner, faults, wait_until
from node.web import Reply

POLL_SECONDS = 0.1
NO_REFRESH = ("--refresh", 3600)


def follow_a_tip(node, proxy):
    """Add a block, and give the time at which adit asked for the template on top of it."""
    known = len(proxy.calls("getblocktemplate"))
    node.mine()
    return wait_until(lambda: proxy.calls("getblocktemplate")[known:], "a template")[0].time


def wait_until_faster_than_the_poll(node, proxy):
    """Follow tips until four in a row take less time than two polls. Load only makes it longer."""

    def is_fast():
        times = [follow_a_tip(node, proxy) for _ in range(5)]
        return times[-1] - times[0] < 2 * POLL_SECONDS

    wait_until(is_fast, "tips to be followed faster than by the poll")


@pytest.mark.parametrize("chain", ["myriadcoin", "zcash"])
def test_polls_on_one_connection_and_holds_no_thread(adit, start_node, start_proxy, chain):
    node = start_node(chain, bits=HARD)
    proxy = start_proxy(node.rpc)
    miner = Miner(adit, *proxy.args, *NO_REFRESH)
    miner.wait_for_hashing(height=1)
    node.mine()
    miner.wait_for_hashing(height=2)
    wait_until(lambda: len(proxy.calls("getbestblockhash")) > 20, "polls")
    # A second connection asks only while a template is slow.
    polls = [call.request.connection for call in proxy.calls("getbestblockhash")]
    assert max(map(polls.count, polls)) > len(polls) / 2
    assert not proxy.calls("longpoll")


def test_follows_a_reorganisation(adit, start_node):
    node = start_node(bits=HARD, height=10)
    Miner(adit, *node.args, *NO_REFRESH).wait_for_hashing()
    node.change(bits=None)
    tip = node.mine(4, replacing=3)
    assert node.rpc("getblockheader", node.wait_for_block())["previousblockhash"] == tip


def test_refreshes_for_new_transactions(adit, start_node):
    node = start_node(bits=HARD)
    Miner(adit, *node.args, "--refresh", 0.05).wait_for_hashing()
    node.change(bits=None, transactions=7)
    assert len(node.block(node.wait_for_block()).transactions) == 8


@pytest.mark.parametrize("announced", [True, False], ids=["announced", "given"])
def test_zmq(adit, start_node, start_proxy, announced):
    node = start_node(bits=HARD, zmq=True)
    proxy = start_proxy(node.rpc)
    if not announced:
        proxy.inject(faults.result([]), "getzmqnotifications")
    given = () if announced else ("--zmq", node.zmq.url)
    miner = Miner(adit, *proxy.args, *NO_REFRESH, *given)
    miner.wait_for_hashing()
    wait_until(lambda: node.zmq.subscribers, "a subscription")
    wait_until_faster_than_the_poll(node, proxy)

    node.zmq.muted = True
    node.ease()
    node.wait_for_block()


def test_zmq_survives_a_restart_and_false_notices(adit, start_node):
    node = start_node(bits=HARD, zmq=True)
    miner = Miner(adit, *node.args)
    wait_until(lambda: node.zmq.subscribers, "a subscription")
    node.stop()
    wait_until(lambda: not node.zmq.subscribers, "the subscription to end")
    node.start()
    wait_until(lambda: node.zmq.subscribers, "a new subscription")
    node.zmq.publish(b"\x11" * 32)
    node.zmq.publish(b"short")
    miner.wait_for_hashing(height=1)


def test_a_dead_zmq_endpoint_leaves_the_poll(adit, start_node):
    node = start_node(bits=HARD)
    miner = Miner(adit, *node.args, *NO_REFRESH, "--zmq", node.zmq.url)
    miner.wait_for_hashing(height=1)
    node.mine()
    miner.wait_for_hashing(height=2)


def test_long_polls_come_one_at_a_time(adit, start_node, start_proxy):
    node = start_node(bits=HARD)
    proxy, only, overlaps = start_proxy(node.rpc), threading.Lock(), []

    def watch(call, forward):
        if only.locked():
            overlaps.append(call)
        with only:
            return forward()

    proxy.inject(watch, "longpoll")
    miner = Miner(adit, *proxy.args, "--longpoll", *NO_REFRESH, "--rpc-timeout", 2)
    miner.wait_for_hashing()
    for height in range(2, 6):
        node.mine()
        miner.wait_for_hashing(height)
    # An abandoned long poll would keep its thread in the node, so none may time out.
    since = miner.status()["uptime_seconds"]
    wait_until(lambda: miner.status()["uptime_seconds"] > since + 3, "longer than the timeout")
    assert not overlaps


@pytest.mark.parametrize("trouble", ["silent", "failing", "limited"])
def test_the_poll_stands_behind_the_long_poll(adit, start_node, start_proxy, cleanup, trouble):
    node, release = start_node(bits=HARD), threading.Event()
    cleanup.callback(release.set)
    proxy = start_proxy(node.rpc)
    limited = faults.reply(Reply(429))
    fault = {"silent": faults.hold(release), "failing": faults.BUSY, "limited": limited}[trouble]
    injection = proxy.inject(fault, "longpoll")
    adit.start(*CPU, *proxy.args, "--longpoll", *NO_REFRESH)
    wait_until(lambda: injection.hits, "a long poll")
    node.ease()
    wait_until(lambda: len(node.mined) > 5, "blocks")
    assert trouble != "silent" or injection.hits == 1


def test_the_template_of_a_long_poll_is_used(adit, start_node, start_proxy, cleanup):
    node, release = start_node(bits=HARD), threading.Event()
    cleanup.callback(release.set)
    proxy = start_proxy(node.rpc)
    miner = Miner(adit, *proxy.args, "--longpoll", *NO_REFRESH)
    miner.wait_for_hashing(height=1)
    wait_until(lambda: proxy.calls("longpoll"), "a long poll")
    proxy.inject(faults.hold(release), "getblocktemplate")
    node.mine()
    miner.wait_for_hashing(height=2)


@pytest.mark.parametrize("kind", ["proposal", "getblocktemplate"])
@pytest.mark.threads
def test_a_slow_call_hides_no_tip(adit, start_node, start_proxy, cleanup, kind):
    node, release = start_node(network="main", bits=HARD), threading.Event()
    cleanup.callback(release.set)
    proxy = start_proxy(node.rpc)
    miner = Miner(adit, *proxy.args, *node.payout, *NO_REFRESH, "--rpc-timeout", 600)
    miner.wait_for_hashing()
    height = miner.status()["height"]
    held = proxy.inject(lambda *_: release.wait() and None, kind, times=1)
    node.mine()
    wait_until(lambda: held.hits, "the slow call")
    node.mine()
    miner.wait_for_hashing(height + 2)
