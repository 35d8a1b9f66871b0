"""Nodes that disagree: only the valid chain with the most work is mined and believed."""

import threading

import pytest

from harness import CPU, EASY, HARD, Exit, Miner, faults, submitted, wait_until
from real_nodes import LITECOIN

LOGIN = "user:password"


def urls(*servers):
    return [*(word for each in servers for word in ("-o", each.url)), *servers[0].credentials.args]


@pytest.fixture
def pair(start_node):
    return [start_node(credentials=LOGIN, bits=HARD) for _ in range(2)]


def node_states(miner):
    return [node["state"] for node in miner.status()["nodes"]]


@pytest.mark.parametrize("lag", [1, 100])
def test_no_failover_to_a_node_that_is_behind(adit, pair, lag):
    first, backup = pair
    first.mine(20 + lag)
    backup.mine(20)
    miner = Miner(adit, *urls(first, backup))
    miner.wait_for_hashing(21 + lag)
    miner.run.wait_for_log("behind the chain that")
    first.stop()
    miner.wait_for_rest()
    assert miner.status()["height"] == 21 + lag
    backup.mine(lag)
    miner.wait_for_hashing()


def test_work_counts_before_height(adit, pair):
    longer, heavier = pair
    longer.mine(30)
    heavier.mine(10, weight=5, miner="other")
    Miner(adit, *urls(longer, heavier)).wait_for_hashing(11)


@pytest.mark.parametrize("replaced", [0, 10], ids=["same branch", "another tip on it"])
@pytest.mark.threads
def test_a_chain_that_the_first_node_calls_invalid_is_not_followed(adit, pair, replaced):
    first, backup = pair
    for node in pair:
        node.mine(60)
    first.rpc("invalidateblock", first.rpc("getblockhash", 31))
    backup.mine(replaced + 5, replaced, miner="other")
    miner = Miner(adit, *urls(first, backup))
    miner.run.wait_for_log("declared invalid")
    miner.wait_for_hashing(31)
    assert node_states(miner) == ["in use", "standby"]
    first.stop()
    miner.wait_for_rest()


def test_a_dead_backups_chain_may_be_declared_invalid(adit, pair):
    first, backup = pair
    for node in pair:
        node.mine(20)
    miner = Miner(adit, *urls(first, backup))
    wait_until(lambda: node_states(miner) == ["in use", "standby"], "both nodes")
    backup.stop()
    wait_until(lambda: node_states(miner)[1] == "down", "the backup to be missed")
    first.rpc("invalidateblock", first.rpc("getblockhash", 11))
    miner.wait_for_hashing(11)


def test_a_node_that_forgot_a_block_gets_it_again_though_it_trails(adit, start_node, start_proxy):
    node, backup, amnesiac = (start_node(credentials=LOGIN) for _ in range(3))
    first, second = start_proxy(node.rpc, LOGIN), start_proxy(backup.rpc, LOGIN)
    # Only one job is easy, since the blocks of two would be rivals.
    hard = {"bits": f"{HARD:x}"}
    hard_after_one = faults.edit_result(lambda job: job | (hard if job["height"] > 1 else {}))
    first.inject(hard_after_one, "getblocktemplate")
    second.inject(faults.edit_result(lambda job: job | hard), "getblocktemplate")
    second.inject(faults.result(None), "proposal")
    miner = Miner(adit, *urls(first, second))
    found = backup.wait_for_block()
    assert node.wait_for_block() == found
    miner.wait_for_hashing(2)
    wait_until(lambda: node_states(miner) == ["in use", "standby"], "both nodes")
    second.down()
    first.down()
    first.upstream = amnesiac.rpc
    first.up()
    assert amnesiac.wait_for_block() == found


def test_a_backup_that_missed_an_upgrade_cannot_condemn_the_first_nodes_chain(adit, pair):
    first, backup = pair
    for node in pair:
        node.mine(60)
    backup.rpc("invalidateblock", backup.rpc("getblockhash", 31))
    miner = Miner(adit, *urls(first, backup))
    miner.run.wait_for_log("behind the chain that")
    miner.wait_for_hashing(61)


def test_a_stale_node_cannot_accept_a_block(adit, start_node, start_proxy):
    stale, best = start_node(credentials=LOGIN), start_node(credentials=LOGIN)
    proxy = start_proxy(stale.rpc)
    proxy.inject(faults.BUSY, "submitblock")
    running = adit.start("generate", 1, *CPU, *proxy.args)
    found = wait_until(lambda: submitted(proxy), "a block")[0]
    running.stop()
    stale.rpc("submitblock", proxy.calls("submitblock")[0].params[0])
    best.mine(10)
    running = adit.start(*CPU, *urls(stale, best))
    running.wait_for_log(f"{found} .* orphaned")
    assert f"{found} at height 1 accepted" not in running.log


@pytest.mark.parametrize("is_invalid", [False, True], ids=["outrun", "invalid"])
def test_the_list_of_blocks_does_not_depend_on_the_order_of_the_nodes(adit, start_node, is_invalid):
    one, other = start_node(credentials=LOGIN), start_node(credentials=LOGIN)
    ids = one.generate(adit, 3, *urls(one, other)).lines
    if is_invalid:
        other.rpc("invalidateblock", ids[1])
        other.mine(1)
    else:
        other.mine(5, replacing=2)
    for nodes in (one, other), (other, one):
        listed = adit.blocks(*urls(*nodes)).values()
        assert [each["state"] for each in listed] == ["accepted", "orphaned", "orphaned"]
        assert [each["checked"] for each in listed] == [True, not is_invalid, not is_invalid]


def test_real_nodes_on_a_dead_fork(adit, start_real):
    first, backup = start_real(LITECOIN), start_real(LITECOIN)
    ids = first.mine(30)
    for each in ids:
        backup.rpc("submitblock", first.rpc("getblock", each, 0))
    first.rpc("invalidateblock", ids[10])
    mined = adit.run("generate", 2, *CPU, *first.args, *backup.args).expect().lines
    assert mined == first.rpc.ids_above(10)


def test_a_frozen_backup_does_not_hold_up_a_lost_race(adit, start_node, start_proxy, cleanup):
    node, release = start_node(), threading.Event()
    cleanup.callback(release.set)
    first, frozen = (start_proxy(node.rpc, LOGIN) for _ in range(2))
    frozen.inject(faults.hold(release))
    first.inject(faults.before(node.mine), "submitblock", times=1)
    result = adit.run("generate", 2, *CPU, *urls(first, frozen), "--rpc-timeout", 600, timeout=40)
    assert result.expect().lines == node.mined


@pytest.mark.parametrize("is_first_up", [True, False], ids=["first seen", "first never seen"])
def test_failover_does_not_change_the_payee(adit, start_node, is_first_up):
    first = start_node("bitcoinz", credentials=LOGIN, bits=HARD)
    stranger = "tmQesBv7Nv29TQQ7sumKM9DGtFA7QW1az87"
    backup = start_node("bitcoinz", credentials=LOGIN, bits=EASY, payee=stranger)
    if not is_first_up:
        first.stop()
    miner = Miner(adit, *urls(first, backup))
    miner.run.wait_for_log(f"not mining on this node: it pays {stranger}.*--coinbase-addr")
    if is_first_up:
        miner.wait_for_hashing()
        first.stop()
        miner.wait_for_rest()
    miner.run.stop().expect(Exit.DONE)
    assert not backup.submissions


def test_failover_to_a_node_that_pays_the_same(adit, start_node):
    first, backup = (start_node("bitcoinz", credentials=LOGIN, bits=HARD) for _ in range(2))
    miner = Miner(adit, *urls(first, backup))
    miner.wait_for_hashing()
    first.stop()
    wait_until(lambda: node_states(miner) == ["down", "in use"], "the failover")
