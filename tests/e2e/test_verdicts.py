"""Answers that look like a verdict on a block, or like fresh work, and are not."""

import itertools
import threading

from harness import CPU, HARD, Exit, Miner, faults, wait_until
from node.web import Reply

LOGIN = "miner:correct-horse"


def test_an_objection_made_before_the_parent_arrived_is_no_rejection(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.result("prev-blk-not-found"), "submitblock", times=1)
    node.generate(adit, 1, *proxy.args)


def test_a_node_without_getblockheader_still_gives_verdicts(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.rpc_error(-32601, "Method not found"), "getblockheader")
    node.generate(adit, 2, "--time-limit", 20, *proxy.args)
    proxy.inject(faults.result("bad-cb-amount"), "submitblock")
    result = adit.run("generate", 1, "--time-limit", 20, *CPU, *proxy.args)
    assert "bad-cb-amount" in result.expect(Exit.REJECTED).log


def test_a_retry_at_a_busy_node_needs_only_itself_to_get_through(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    tries = itertools.count()

    def busy_but_for_the_fourth_submission(call, forward):
        if not proxy.calls("submitblock") or node.mined:
            return forward()
        if call.kind == "submitblock" and next(tries) == 3:
            return forward()
        return faults.BUSY(call, forward)

    proxy.inject(busy_but_for_the_fourth_submission)
    node.generate(adit, 1, *proxy.args)


def test_a_block_that_the_node_is_still_checking_is_not_rejected(adit, start_node, start_proxy):
    node = start_node("zcash")
    proxy = start_proxy(node.rpc)

    def slow(call, forward):
        if len(proxy.calls("submitblock")) == 1:
            threading.Timer(6, forward).start()
        return faults.result("duplicate")(call, forward)

    proxy.inject(slow, "submitblock")
    node.generate(adit, 1, *proxy.args)


def test_generate_mines_nothing_on_top_of_a_replay_that_it_must_count(
    adit, start_node, start_proxy
):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.BUSY, "submitblock")
    run = adit.start("generate", 1, *CPU, *proxy.args)
    wait_until(lambda: proxy.calls("submitblock"), "a find")
    run.stop().expect(Exit.UNFINISHED)
    proxy.clear()
    proxy.inject(faults.delay_reply(1), "submitblock", times=1)
    node.generate(adit, 1, *proxy.args)


def test_a_reason_that_echoes_the_password_is_stored_without_it(adit, start_node, start_proxy):
    proxy = start_proxy(start_node().rpc, LOGIN)
    proxy.inject(faults.result(f"refused for {LOGIN}"), "submitblock")
    log = adit.run("generate", 1, *CPU, *proxy.args).expect(Exit.REJECTED).log
    (record,) = adit.state_dir.rglob("*.jsonl")
    assert "refused for miner:***" in log
    assert "horse" not in log + record.read_text()


def test_a_node_that_has_not_reached_a_block_says_nothing_of_it(adit, start_node):
    lagging, node = start_node(credentials=LOGIN), start_node(credentials=LOGIN)
    node.generate(adit, 2)
    for args, checked in [(lagging.args, False), (["-o", lagging.url, *node.args], True)]:
        listed = adit.blocks(*args).values()
        assert [(each["state"], each["checked"]) for each in listed] == [("accepted", checked)] * 2


def test_a_template_that_trails_the_tip_is_not_mined(adit, start_node, start_proxy):
    node = start_node(bits=HARD)
    proxy = start_proxy(node.rpc)
    miner = Miner(adit, *proxy.args)
    miner.wait_for_hashing()
    old = node.rpc("getblocktemplate", {"rules": ["segwit"]})
    proxy.inject(faults.result(old), "getblocktemplate")
    node.mine(3)
    miner.wait_for_rest()
    proxy.clear()
    miner.wait_for_hashing(4)


def test_a_node_that_is_catching_up_on_headers_is_not_synced(adit, start_node, start_proxy):
    node = start_node(network="main")
    proxy = start_proxy(node.rpc)
    ahead = faults.edit_result(lambda info: info | {"headers": info["blocks"] + 600})
    proxy.inject(ahead, "getblockchaininfo")
    assert "600 blocks" in adit.run("check", *CPU, *proxy.args, *node.payout).expect(Exit.NODE).out


def test_a_private_chain_without_peers_is_mined_on_request(adit, start_node, tmp_path):
    node = start_node("zcash", network="test", peers=0, equihash=(48, 5))
    assert "check_sync = no" in adit.run("check", *CPU, *node.args).expect(Exit.NODE).out
    (tmp_path / "adit.conf").write_text("[chain zcash]\ntest.check_sync = no\n")
    node.generate(adit, 1, "-c", tmp_path / "adit.conf", "-a", "48,5")


def test_check_finds_that_submissions_are_forbidden(adit, start_node, start_proxy):
    proxy = start_proxy(start_node().rpc)
    proxy.inject(faults.reply(Reply(403)), "may_submit")
    assert "submitblock" in adit.run("check", *CPU, *proxy.args).expect(Exit.NODE).out
