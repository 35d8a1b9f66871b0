"""`generate --wait` on real nodes with their stock demands for a peer and a recent tip."""

import threading
import time

import pytest

from harness import CPU, Exit, faults, wait_until
from real_nodes import BITCOIN_GOLD, LITECOIN, MYRIADCOIN, ZCLASSIC, ZEBRA, ZERO

CORE_NODES = pytest.mark.parametrize("software", [LITECOIN, MYRIADCOIN, BITCOIN_GOLD], ids=str)


@pytest.fixture
def start_stock(start_real):
    """A node with no peer and an old tip."""

    def start(software, network="regtest", **settings):
        node = start_real(software, network, **{"maxtipage": None, "peertimeout": None} | settings)
        node.drop_peer()
        wait_until(lambda: node.rpc("getconnectioncount") == 0, "the peer to go")
        return node

    return start


@CORE_NODES
def test_waits_for_a_node_that_has_yet_to_start(adit, start_stock, software):
    node = start_stock(software)
    node.stop()
    running = adit.start("generate", 101, "--wait", *CPU, "--datadir", node.datadir)
    running.wait_for_log("waiting for")
    node.connect_peer = lambda: None
    started = time.time()
    node.start()
    ids = running.wait().expect().lines
    assert ids == node.rpc.ids_above(0)
    assert len(ids) == 101
    assert node.rpc("getblockheader", ids[0])["time"] >= int(started)

    uptime = node.rpc("uptime")
    assert 0 <= uptime <= time.time() - started + 1
    wait_until(lambda: node.rpc("uptime") > uptime, "the node's clock to run")
    wait_until(lambda: node.rpc("getconnectioncount") == 0, "adit's connection to go")
    assert node.rpc("getaddednodeinfo") == []


@CORE_NODES
@pytest.mark.parametrize("offset", [0, -(10**7)], ids=["now", "past"])
def test_leaves_a_mock_time_as_it_was(adit, start_stock, software, offset):
    node = start_stock(software)
    mock = int(time.time()) + offset
    node.rpc("setmocktime", mock)
    uptime = node.rpc("uptime")
    [block] = node.generate(adit, 1, "--wait", *CPU)
    assert node.rpc("getblockheader", block)["time"] == mock
    later = time.time() + 1
    wait_until(lambda: time.time() > later, "a second to pass")
    assert node.rpc("uptime") == uptime


def test_restores_a_mock_time_though_replies_are_lost(adit, start_stock, start_proxy):
    node = start_stock(LITECOIN)
    proxy = start_proxy(node.rpc)
    node.rpc("setmocktime", int(time.time()) + 1000)
    uptime = node.rpc("uptime")
    proxy.inject(faults.CUT_REPLY, "setmocktime", times=2)
    node.generate(adit, 1, "--wait", *CPU, through=proxy)
    assert node.rpc("uptime") == uptime


def test_is_a_peer_again_when_the_node_drops_it(adit, start_stock):
    node = start_stock(LITECOIN)
    running = adit.start("generate", 10**6, "--wait", *CPU, *node.args)
    wait_until(node.rpc.height, "a block")
    [peer] = node.rpc("getpeerinfo")
    node.rpc("disconnectnode", "", peer["id"])
    wait_until(
        lambda: [each for each in node.rpc("getpeerinfo") if each["id"] != peer["id"]], "a new peer"
    )
    height = node.rpc.height()
    wait_until(lambda: node.rpc.height() > height + 1, "more blocks")
    running.stop().expect(Exit.UNFINISHED)


@pytest.mark.parametrize("args", [[], ["--seed", 1]], ids=["plain", "seed"])
def test_becomes_the_peer_when_another_goes(adit, start_real, start_proxy, args):
    """As that of the run before does, a moment after the next has begun."""
    node = start_real(LITECOIN)
    proxy, release = start_proxy(node.rpc), threading.Event()
    proxy.inject(faults.hold(release), "submitblock")
    running = adit.start("generate", 3, "--wait", *CPU, *proxy.args, *args)
    running.wait_for_log("blocks pay")
    node.drop_peer()
    wait_until(lambda: all(not each["inbound"] for each in node.rpc("getpeerinfo")), "it to go")
    release.set()
    assert running.wait().expect().lines == node.rpc.ids_above(0)


def test_combines_with_sending_nothing(adit, start_stock):
    node = start_stock(LITECOIN)
    [block] = adit.run("generate", 1, "--wait", "--no-submit", *CPU, *node.args).expect().lines
    assert node.rpc.height() == 0
    assert node.rpc("submitblock", block) is None


@pytest.mark.parametrize("network", ["main", "test"])
def test_touches_no_other_network(adit, start_node, start_proxy, network):
    node = start_node(network=network, peers=0, syncing=True)
    proxy = start_proxy(node.rpc)
    running = adit.start("generate", 1, "--wait", *CPU, *proxy.args, *node.payout)
    running.wait_for_log("warning")
    assert not proxy.calls("addnode") + proxy.calls("setmocktime")


def test_ends_at_the_time_limit(adit, tmp_path):
    result = adit.run("generate", 1, "--wait", "--time-limit", 0.3, "--datadir", tmp_path)
    assert "waiting for a node" in result.expect(Exit.UNFINISHED).log


def test_does_not_wait_for_a_wrong_password(adit, start_node):
    node = start_node(credentials="user:right")
    adit.run("generate", 1, "--wait", "-o", node.url, "-u", "user", "-p", "wrong").expect(Exit.NODE)


def test_waits_for_zebrad(adit, start_real):
    node = start_real(ZEBRA)
    node.stop()
    running = adit.start("generate", 3, "--wait", *CPU, *node.args)
    running.wait_for_log("waiting for")
    node.start()
    assert running.wait().expect().lines == node.rpc.ids_above(0)


def test_zclassicd_needs_no_peer_and_no_setting(adit, start_stock):
    start_stock(ZCLASSIC).generate(adit, 3, "--wait", *CPU)


def test_zerod_needs_no_peer(adit, start_stock):
    """It has no `uptime`, so adit cannot set its clock back."""
    start_stock(ZERO, maxtipage=2**31 - 1).generate(adit, 3, "--wait", *CPU)


def test_a_node_that_judges_its_tip_only_for_a_template(adit, start_node, start_proxy):
    """As zclassicd does. The proxy gives the practice node a clock that can be set."""
    node = start_node("zclassic", syncing=True)
    proxy, mock = start_proxy(node.rpc), [0]

    def set_clock(call, forward):
        mock[0] = call.params[0]
        return faults.result(None)(call, forward)

    def uptime(call, forward):
        return faults.result(mock[0] or int(time.time()))(call, forward)

    proxy.inject(set_clock, "setmocktime")
    proxy.inject(uptime, "uptime")
    proxy.inject(faults.before(lambda: mock[0] and node.change(syncing=False)), "getblocktemplate")
    node.generate(adit, 1, "--wait", *proxy.args)
    assert mock == [0]
