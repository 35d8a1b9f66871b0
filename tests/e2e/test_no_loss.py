"""A node's own trouble is no verdict, and nothing stands in a new block's way."""

import json
import shutil
import threading

import pytest

from harness import CPU, HARD, Exit, Miner, faults, submitted, wait_until
from node.chains import CHAINS
from node.web import Reply

OWN_TROUBLE = {
    "disk": faults.rpc_error(-25, "Failed to write block"),
    "database": faults.rpc_error(-20, "Database error"),
    "internal": faults.rpc_error(-1, "std::bad_alloc"),
    "clock": faults.result("time-too-new"),
    "no reason": faults.result("rejected"),
}


REFUSALS = {
    "403": faults.reply(Reply(403)),
    "405": faults.reply(Reply(405)),
    "not found": faults.rpc_error(-32601, "Method not found"),
    "a gateway's invalid request": faults.rpc_error(-32600, "Unsupported method"),
    "a gateway's own number": faults.rpc_error(-32604, "Not on your plan"),
}


def strand(adit, proxy, *args, layout=CHAINS["myriadcoin"].layout):
    """Leave a new block pending, and give its id."""
    known = set(submitted(proxy, layout))
    proxy.inject(faults.BUSY, "submitblock")
    running = adit.start("generate", 1, *CPU, *proxy.args, *args)
    [found] = wait_until(lambda: set(submitted(proxy, layout)) - known, "a block")
    running.stop().expect(Exit.UNFINISHED)
    proxy.clear()
    return found


@pytest.mark.parametrize("fault", OWN_TROUBLE.values(), ids=OWN_TROUBLE)
def test_a_nodes_own_trouble_is_no_verdict(adit, start_node, start_proxy, fault):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(fault, "submitblock", times=4)
    assert node.generate(adit, 1, *proxy.args).lines == submitted(proxy)[:1]


def test_a_rejected_block_is_sent_again_by_the_next_run_if_its_height_is_open(
    adit, start_node, start_proxy
):
    node = start_node(network="test", height=1000)
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.result("bad-blk-length"), "submitblock")
    adit.run("generate", 1, *CPU, *proxy.args, *node.payout).expect(Exit.REJECTED)
    proxy.clear()
    proxy.inject(faults.result(None), "proposal")
    proxy.inject(faults.edit_result(lambda job: job | {"bits": f"{HARD:x}"}), "getblocktemplate")
    adit.start(*CPU, *proxy.args, *node.payout)
    assert node.wait_for_block() == submitted(proxy)[0]


@pytest.mark.threads
def test_a_new_block_passes_old_ones_that_the_node_never_answers(adit, start_node, start_proxy):
    layout = CHAINS["zcash"].layout
    elsewhere = start_node("zcash")
    proxy = start_proxy(elsewhere.rpc)
    old = set()
    for _ in range(3):
        elsewhere.mine(2, miner="elsewhere")
        old.add(strand(adit, proxy, layout=layout))

    node = start_node("zcash")
    result = adit.run("generate", 2, *CPU, *node.args, "--rpc-timeout", 600, timeout=40)
    assert result.expect().lines == node.mined
    assert {found for found, each in adit.blocks().items() if each["state"] == "pending"} == old


def test_a_block_that_is_never_answered_is_judged_by_the_chain(
    adit, start_node, start_proxy, cleanup
):
    node, release = start_node(), threading.Event()
    cleanup.callback(release.set)
    proxy = start_proxy(node.rpc)
    found = strand(adit, proxy)
    node.change(bits=HARD)
    node.mine(2)
    proxy.inject(faults.hold(release), "submitblock")
    adit.start(*CPU, *proxy.args, "--rpc-timeout", 1).wait_for_log(f"{found} .* orphaned")


@pytest.mark.parametrize("is_moved", [False, True], ids=["copied", "renamed"])
@pytest.mark.parametrize("ending", [".bak", " (conflicted copy 2027-01-02 from the laptop)"])
def test_a_copy_of_a_record_is_one_block(adit, start_node, start_proxy, ending, is_moved):
    node = start_node()
    found = strand(adit, start_proxy(node.rpc))
    record = adit.state_dir / "pending" / f"{found}.jsonl"
    (shutil.move if is_moved else shutil.copy)(record, record.with_stem(found + ending))
    assert node.generate(adit, 2).lines[0] == found
    assert found not in node.generate(adit, 1).log
    assert adit.blocks()[found]["state"] == "accepted"


@pytest.mark.parametrize("is_same_node", [True, False])
def test_a_block_of_a_chain_that_was_unlisted_is_still_sent(
    adit, start_node, start_proxy, is_same_node
):
    node = start_node()
    proxy = start_proxy(node.rpc)
    found = strand(adit, proxy)
    record = adit.state_dir / "pending" / f"{found}.jsonl"
    record.write_text(record.read_text().replace('"myriadcoin"', '"generic"'))
    args = proxy.args if is_same_node else node.args
    assert (node.generate(adit, 1, *args).lines == [found]) == is_same_node
    assert adit.blocks(*args)[found]["checked"] == is_same_node


def test_a_journal_whose_disk_is_mounted_late_is_replayed(adit, start_node, start_proxy, tmp_path):
    node, disk, mount = start_node(), tmp_path / "disk", tmp_path / "mount"
    proxy = start_proxy(node.rpc)
    found = strand(adit, proxy, "--state-dir", disk)
    proxy.inject(faults.BUSY, "getblocktemplate")
    # By links, since a mount is one step, and adit would fill a gap with a new folder.
    (tmp_path / "hidden").mkdir()
    mount.symlink_to(tmp_path / "hidden")
    (tmp_path / "next").symlink_to(disk)
    running = adit.start(*CPU, *proxy.args, "--state-dir", mount)
    running.wait_for_log("Work queue")
    wait_until((mount / "pending").exists, "the empty journal")
    (tmp_path / "next").replace(mount)
    assert node.wait_for_block() == found


@pytest.mark.parametrize("fault", REFUSALS.values(), ids=REFUSALS)
def test_nothing_is_hashed_for_a_node_that_forbids_submission(adit, start_node, start_proxy, fault):
    proxy = start_proxy(start_node().rpc)
    proxy.inject(fault, "may_submit")
    assert "submitblock" in adit.run(*CPU, *proxy.args).expect(Exit.NODE).log
    assert not proxy.calls("submitblock")


@pytest.mark.parametrize("fault", REFUSALS.values(), ids=REFUSALS)
def test_optional_calls_may_be_refused_in_any_way(adit, start_node, start_proxy, fault):
    node = start_node()
    proxy = start_proxy(node.rpc)
    for method in "getinfo", "getblockheader", "getzmqnotifications":
        proxy.inject(fault, method)
    node.generate(adit, 2, *proxy.args)


def test_mining_stops_when_blocks_outgrow_a_proxy(adit, start_node, start_proxy):
    node = start_node(network="main", bits=HARD)
    proxy = start_proxy(node.rpc)
    miner = Miner(adit, *proxy.args, *node.payout)
    miner.wait_for_hashing()
    proxy.inject(faults.reply(Reply(413)), "proposal")
    node.mine()
    miner.run.wait_for_log("would not reach the node")
    miner.wait_for_rest()


def test_mining_stops_when_a_restarted_node_forbids_submission(adit, start_node, start_proxy):
    proxy = start_proxy(start_node(bits=HARD).rpc)
    miner = Miner(adit, *proxy.args)
    miner.wait_for_hashing()
    proxy.down()
    proxy.inject(faults.reply(Reply(403)), "may_submit")
    proxy.up()
    miner.run.wait_for_log("would refuse a found block")
    miner.wait_for_rest()


def test_generate_fails_if_a_reorganisation_removes_a_printed_block(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)

    def withhold_the_fourth(call, forward):
        answer = forward()
        is_fourth = json.loads(answer.body)["result"]["height"] == 4
        return faults.BUSY(call, forward) if is_fourth else answer

    proxy.inject(withhold_the_fourth, "getblocktemplate")
    running = adit.start("generate", 5, *CPU, *proxy.args)
    wait_until(lambda: running.out.count("\n") == 3, "three ids")
    node.mine(3, replacing=2)
    result = running.wait().expect(Exit.UNFINISHED)
    assert f"removed block {result.lines[2]}" in result.log


def test_generate_does_not_count_an_earlier_runs_block_to_another_payee(
    adit, start_node, start_proxy
):
    node = start_node()
    found = strand(adit, start_proxy(node.rpc))
    result = adit.run("generate", 2, *CPU, *node.args, *node.payout).expect()
    assert node.mined == [found, *result.lines]


def test_quiet_shows_a_found_block(adit, start_node):
    node = start_node()
    running = adit.start(*CPU, *node.args, "-q")
    running.wait_for_log(f"found block {node.wait_for_block()}")
    running.wait_for_log("accepted")


def test_the_journal_names_the_finder(adit, start_node):
    [found] = start_node().generate(adit, 1).lines
    assert adit.blocks()[found]["finder"] == "cpu"
