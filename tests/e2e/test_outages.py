"""Trouble at the node is said once, wastes no work, and ends unaided."""

import threading
import time

import pytest

from harness import CPU, HARD, Miner, faults, submitted, wait_until
from node.web import Reply

TEMPLATES = "getblocktemplate"
# The practice node is told the same: a public network, at a size that is quick to solve.
QUICK = {"myriadcoin": (), "zcash": ("--algo", "equihash48_5")}

# The fault, the calls that it strikes, the node's words, and a word of the remedy.
ERRORS = {
    "-8": (faults.rpc_error(-8, "needs the foo rule"), TEMPLATES, "needs the foo rule", "--chain"),
    "-9": (faults.rpc_error(-9, "is not connected!"), TEMPLATES, "is not connected!", "peer"),
    "-10": (faults.rpc_error(-10, "is downloading"), TEMPLATES, "is downloading", "synced"),
    "-28": (faults.WARMING_UP, None, "Loading block index...", "wait"),
    "401": (faults.reply(Reply(401)), None, "HTTP 401", "--cookie"),
    "403": (faults.reply(Reply(403)), None, "HTTP 403", "rpcallowip"),
    "no reply": (faults.LOSE_REQUEST, None, "empty reply", "credentials"),
    "empty body": (faults.EMPTY_REPLY, None, "empty reply", "URL"),
    "busy": (faults.BUSY, None, "Work queue depth exceeded", "rpcworkqueue"),
}


@pytest.fixture
def node(start_node):
    return start_node(bits=HARD)


@pytest.fixture
def proxy(node, start_proxy):
    return start_proxy(node.rpc)


def assert_said_once(miner, known, words, remedy):
    lines = miner.run.log[len(known) :].splitlines()
    [line] = [line for line in lines if words in line]
    assert remedy in line
    assert len(lines) <= 3


@pytest.mark.parametrize(("fault", "kind", "words", "remedy"), ERRORS.values(), ids=ERRORS)
def test_an_error_is_one_line_and_mining_resumes(adit, node, proxy, fault, kind, words, remedy):
    miner = Miner(adit, *proxy.args, "--refresh", 0.05)
    miner.wait_for_hashing()
    known = miner.run.log
    injection = proxy.inject(fault, kind)
    miner.run.wait_for_log(words)
    wait_until(lambda: injection.hits >= 6, "retries")
    assert_said_once(miner, known, words, remedy)
    proxy.clear()
    node.ease()
    node.wait_for_block()


def test_a_restart_is_one_line_and_mining_resumes_with_the_new_cookie(adit, node):
    miner = Miner(adit, *node.args)
    miner.wait_for_hashing()
    known = miner.run.log
    node.stop()
    miner.run.wait_for_log("refused")
    time.sleep(1)  # refused retries cannot be counted from outside
    assert_said_once(miner, known, "refused", "start the node")
    node.start()
    node.ease()
    node.wait_for_block()


@pytest.mark.parametrize(
    ("chain", "network", "trouble"),
    [
        ("myriadcoin", "main", {"syncing": True}),
        ("myriadcoin", "main", {"peers": 0}),
        # Zebra serves templates all the same.
        ("zcash", "test", {"syncing": True}),
    ],
)
def test_no_block_is_mined_on_an_unsynced_node(adit, start_node, chain, network, trouble):
    node = start_node(chain, network=network, equihash=(48, 5), **trouble)
    miner = Miner(adit, *node.args, *node.payout, *QUICK[chain], "--interval", 0)
    wait_until(lambda: node.calls["getblockchaininfo"] + node.calls[TEMPLATES] > 5, "retries")
    assert miner.attempts() == 0
    assert not node.submissions
    node.change(syncing=False, peers=1)
    node.wait_for_block()


@pytest.mark.parametrize("chain", ["myriadcoin", "zcash"])
def test_devices_rest_when_the_node_falls_behind(adit, start_node, chain):
    node = start_node(chain, network="test", bits=HARD, equihash=(48, 5))
    miner = Miner(adit, *node.args, *node.payout, *QUICK[chain], "--refresh", 0.2, "--interval", 0)
    miner.wait_for_hashing()
    node.change(syncing=True)
    miner.wait_for_rest()
    node.change(syncing=False)
    miner.wait_for_hashing()


def test_devices_rest_when_the_tip_cannot_be_confirmed(adit, proxy, cleanup):
    miner, release = Miner(adit, *proxy.args, "--rpc-timeout", 600), threading.Event()
    cleanup.callback(release.set)
    miner.wait_for_hashing()
    proxy.inject(faults.hold(release))
    miner.wait_for_rest()
    release.set()
    miner.wait_for_hashing()


def test_devices_rest_when_the_tip_moved_and_no_template_comes(adit, node, proxy):
    miner = Miner(adit, *proxy.args)
    miner.wait_for_hashing()
    proxy.inject(faults.BUSY, TEMPLATES)
    node.mine()
    miner.wait_for_rest()
    proxy.clear()
    miner.wait_for_hashing(height=2)


@pytest.mark.parametrize(("network", "height", "limit"), [("main", None, 6), ("test", 300, 3)])
@pytest.mark.threads
def test_a_limit_on_blocks_in_a_row_pauses_mining(adit, start_node, network, height, limit):
    node = start_node(network=network, height=height)
    miner = Miner(adit, *node.args, *node.payout, "--interval", 0)
    wait_until(lambda: len(node.mined) == limit, "the longest run allowed")
    miner.wait_for_rest()
    node.mine()
    wait_until(lambda: len(node.mined) == 2 * limit, "a second run")
    assert "in a row" in miner.run.stop().expect().log
    assert "algo-toomany" not in {each.verdict for each in node.submissions}


def test_a_late_find_keeps_its_own_transactions(adit, start_node, start_proxy):
    node = start_node(transactions=3)
    proxy = start_proxy(node.rpc)
    offered = node.rpc(TEMPLATES, {"rules": ["segwit"]})["transactions"]
    proxy.inject(faults.BUSY, "submitblock")
    running = adit.start("generate", 1, *CPU, *proxy.args, "--refresh", 0.02)
    found = wait_until(lambda: submitted(proxy), "a find")[0]
    node.change(transactions=5)
    known = len(proxy.calls(TEMPLATES))
    wait_until(lambda: len(proxy.calls(TEMPLATES)) > known + 1, "a refresh")
    proxy.clear()
    assert running.wait().expect().lines == [found]
    carried = [each.raw.hex() for each in node.block(found).transactions[1:]]
    assert carried == [each["data"] for each in offered]


@pytest.mark.parametrize(("chain", "bits"), [("myriadcoin", 0x1F01FFFF), ("bitcoinz", 0x2007FFFF)])
@pytest.mark.threads
def test_finds_race_with_refreshes(adit, start_node, chain, bits):
    node = start_node(chain, bits=bits, transactions=3, churn=True)
    node.generate(adit, 10, "--refresh", 0.001)


def test_a_search_that_outlasts_its_template_still_counts(adit, start_node):
    # One full-size nonce takes many refreshes, and each of its solutions wins.
    node = start_node("zcash", network="main", bits=0x2100FFFF, transactions=3, churn=True)
    node.generate(adit, 1, *node.payout, "--refresh", 0.002)
    assert node.calls["getblocktemplate"] > 3


def test_submission_has_its_own_connection(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    node.generate(adit, 3, *proxy.args)
    submitting, fetching = (
        {call.request.connection for call in proxy.calls(kind)}
        for kind in ("submitblock", TEMPLATES)
    )
    assert not submitting & fetching


@pytest.mark.parametrize(
    "damage",
    [
        {"previousblockhash": "00"},
        {"bits": None},
        {"transactions": [{"data": "0"}]},
        {"coinbasevalue": -1},
        {"height": "1"},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_a_damaged_template_is_named_and_survived(adit, node, proxy, damage):
    miner = Miner(adit, *proxy.args, "--refresh", 0.05)
    miner.wait_for_hashing()
    proxy.inject(faults.edit_result(lambda template: template | damage), TEMPLATES)
    miner.run.wait_for_log(f"template.*{next(iter(damage))[:11]}")
    proxy.clear()
    node.ease()
    node.wait_for_block()
