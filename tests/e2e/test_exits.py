"""How `mine` and `generate` end: exit codes and signals."""

import json
import signal
import threading

import pytest

from harness import CPU, HARD, Exit, Miner, faults, wait_until

SIGNALS = [signal.SIGINT, signal.SIGTERM]
COMMANDS = pytest.mark.parametrize("command", [("mine",), ("generate", 1)], ids=lambda c: c[0])


@pytest.mark.parametrize("args", [("generate",), ("generate", "x"), ("dig",), ("--nonsense",)])
def test_wrong_usage(adit, start_node, args):
    node = start_node()
    result = adit.run(*args, *node.args).expect(Exit.USAGE)
    assert result.log
    assert not result.out
    assert not node.calls


def test_generate_gives_up_on_a_node_that_never_answered(adit, start_node):
    node = start_node()
    node.stop()
    assert node.url in adit.run("generate", 1, *CPU, *node.args).expect(Exit.NODE).log


def test_mine_waits_for_its_node(adit, start_node):
    node = start_node()
    node.stop()
    running = adit.start(*CPU, *node.args)
    running.wait_for_log("connect")
    node.start()
    node.wait_for_block()
    assert not running.stop().expect().out


@COMMANDS
def test_wrong_password(adit, start_node, command):
    node = start_node(credentials="user:right")
    result = adit.run(*command, *CPU, "-o", node.url, "-u", "user", "-p", "wrong")
    assert "401" in result.expect(Exit.NODE).log


def test_zebra_refuses_credentials_with_an_empty_reply(adit, start_node):
    node = start_node("zcash")
    result = adit.run("generate", 1, *CPU, "-o", node.url, "-u", "user", "-p", "wrong")
    assert "credentials" in result.expect(Exit.NODE).log


@COMMANDS
def test_a_rejected_proposal_stops_before_any_block(adit, start_node, start_proxy, command):
    proxy = start_proxy(start_node().rpc)
    proxy.inject(faults.result("bad-cb-amount"), "proposal")
    assert "bad-cb-amount" in adit.run(*command, *CPU, *proxy.args).expect(Exit.REJECTED).log
    assert not proxy.calls("submitblock")


def test_a_proposal_overtaken_by_a_new_tip_is_no_rejection(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.before(node.mine), "proposal", times=1)
    assert adit.run("generate", 1, *CPU, *proxy.args).expect().lines == node.mined


@pytest.mark.parametrize(
    ("chain", "words"), [("myriadcoin", "high-hash"), ("zcash", "rejected"), ("komodo", "null")]
)
def test_a_rejected_block_ends_generate(adit, start_node, chain, words):
    node = start_node(chain, reject="high-hash")
    result = adit.run("generate", 2, *CPU, *node.args).expect(Exit.REJECTED)
    assert words in result.log
    assert not result.out
    [find] = adit.blocks(*node.args).values()
    assert find["state"] == "rejected"
    assert words in find["reason"]


@pytest.mark.threads
def test_mine_outlives_one_rejection(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.result("bad-cb-amount"), "submitblock", times=2)
    running = adit.start(*CPU, *proxy.args)
    node.wait_for_block()
    running.stop().expect()


def test_three_rejections_in_a_row_end_mine(adit, start_node):
    node = start_node(reject="bad-diffbits")
    assert "bad-diffbits" in adit.run(*CPU, *node.args).expect(Exit.REJECTED).log
    assert len({each.id for each in node.submissions}) >= 3


def test_a_device_that_is_not_there(adit, start_node):
    node = start_node()
    assert "cuda:9" in adit.run("-d", "cuda:9", *node.args).expect(Exit.NO_DEVICE).log


@pytest.mark.parametrize(
    ("command", "code"), [(("mine",), Exit.DONE), (("generate", 1), Exit.UNFINISHED)]
)
def test_time_limit(adit, start_node, command, code):
    node = start_node(bits=HARD)
    assert not adit.run(*command, *CPU, *node.args, "--time-limit", 0.3).expect(code).out


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.threads
def test_a_signal_ends_mine(adit, start_node, number):
    miner = Miner(adit, *start_node(bits=HARD).args)
    miner.wait_for_hashing()
    miner.run.stop(number).expect(Exit.DONE)


@pytest.mark.parametrize("number", SIGNALS)
@pytest.mark.threads
def test_a_signal_leaves_generate_unfinished_with_true_ids(adit, start_node, number):
    node = start_node()
    running = adit.start("generate", 10**6, *CPU, *node.args)
    wait_until(lambda: running.out, "an id, printed as soon as its block is accepted")
    ids = running.stop(number).expect(Exit.UNFINISHED).lines
    assert ids == node.mined[: len(ids)]


@pytest.mark.parametrize("kind", ["getblockchaininfo", "getbestblockhash", "longpoll"])
def test_a_signal_does_not_wait_for_a_silent_node(adit, start_node, start_proxy, cleanup, kind):
    proxy, release = start_proxy(start_node(bits=HARD).rpc), threading.Event()
    cleanup.callback(release.set)
    held = proxy.inject(faults.hold(release), kind)
    running = adit.start(*CPU, *proxy.args, "--longpoll", "--rpc-timeout", 600)
    wait_until(lambda: held.hits, "the call")
    running.process.terminate()
    running.wait(timeout=20).expect(Exit.DONE)


def test_json_logs(adit, start_node):
    result = start_node().generate(adit, 2, "--json", "-D")
    records = [json.loads(line) for line in result.log.splitlines()]
    assert records
    assert all(isinstance(record, dict) for record in records)
