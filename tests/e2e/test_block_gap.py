"""Gemlink wants 8 seconds between blocks, although its node gives out templates sooner."""

from harness import CPU, Exit, faults
from harness.stratum import Server

# A tip that is this far ahead of the clock keeps the gap open for all of a test.
AHEAD = -300


def times(node, ids):
    return [node.rpc("getblockheader", each)["time"] for each in ids]


def tip_time(node):
    return times(node, [node.rpc("getbestblockhash")])[0]


def test_a_block_keeps_the_gap_and_is_sent_until_the_clock_does(adit, start_node):
    node = start_node("gemlink", tip_age=0)
    start = tip_time(node)
    [block] = adit.run("generate", 1, *CPU, *node.args).expect().lines
    assert times(node, [block])[0] >= start + 8
    assert {each.id for each in node.submissions} == {block}


def test_rigs_have_work_within_the_gap(adit, start_node):
    node = start_node("gemlink", tip_age=AHEAD)
    job = Server(adit, *node.args).join().next_job()
    assert job.time >= tip_time(node) + 8


def test_check_finds_no_fault_within_the_gap(adit, start_node):
    adit.run("check", *CPU, *start_node("gemlink", tip_age=AHEAD).args).expect()


def test_a_gap_that_adit_does_not_know_of_fails_the_proposal(adit, start_node, start_proxy):
    proxy = start_proxy(start_node("bitcoinz").rpc)
    proxy.inject(faults.result("block-too-fast"), "proposal")
    adit.run("check", *CPU, *proxy.args).expect(Exit.REJECTED)


def test_seeded_blocks_are_the_gap_apart(adit, start_node):
    node = start_node("gemlink")
    start = tip_time(node)
    assert times(node, node.generate(adit, 2, "--seed", 1).lines) == [start + 8, start + 16]


def test_a_block_time_within_the_gap_is_refused(adit, start_node):
    node = start_node("gemlink")
    start = tip_time(node)
    result = adit.run("generate", 1, *CPU, *node.args, "--block-time", start + 7)
    assert f"before {start + 8}" in result.expect(Exit.USAGE).log
