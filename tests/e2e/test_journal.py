"""A found block is kept until a node has judged it, and `adit blocks` tells the truth about it."""

import json
import os
import signal
import threading
import time

import pytest

from harness import CPU, HARD, Exit, Miner, block_id, faults, submitted, wait_until
from node.chains import CHAINS


@pytest.fixture
def node(start_node):
    return start_node(network="test", height=1000)


def strand(adit, node, proxy, number=signal.SIGKILL):
    """Have adit find a block that never reaches the node, and end it. Gives the block's id."""
    before = len(submitted(proxy))
    proxy.inject(faults.BUSY, "submitblock")
    running = adit.start("generate", 1, *CPU, *proxy.args, *node.payout)
    wait_until(lambda: len(submitted(proxy)) > before + 1, "a second try")
    running.stop(number)
    proxy.clear()
    return submitted(proxy)[before]


def records(adit, folder):
    return sorted((adit.state_dir / folder).glob("[!.]*"))


def test_lists_nothing_at_first(adit, node):
    assert adit.blocks(*node.args) == {}


def test_lists_a_find_in_full(adit, node):
    node.change(transactions=3)
    [found] = node.generate(adit, 1, *node.payout).lines
    find = adit.blocks(*node.args)[found]
    assert (find["chain"], find["network"], find["height"]) == ("myriadcoin", "test", 1001)
    assert (find["reward"], find["state"]) == (node.block(found).coinbase.value, "accepted")
    assert abs(find["time"] - time.time()) < 600
    assert (len(records(adit, "pending")), len(records(adit, "settled"))) == (0, 1)

    [row] = [line for line in adit.run("blocks", *node.args).expect().lines if found in line]
    assert {"1001", "accepted"} <= set(row.split())


def test_a_block_waits_for_its_record_or_for_20_ms(adit, start_node, start_proxy):
    node = start_node()
    proxy, hasty = start_proxy(node.rpc), []
    asked = {}  # when, first, for work on each height: so before its block was found

    def note_template(call, forward):
        answer = forward()
        asked.setdefault(json.loads(answer.body)["result"]["height"], call.time)
        return answer

    def look_for_record(call, forward):
        waited = call.time - asked.get(node.rpc.height() + 1, 0)
        if not adit.has_record(found := block_id(call.params[0])) and waited < 0.02:
            hasty.append(found)
        return forward()

    proxy.inject(note_template, "getblocktemplate")
    proxy.inject(look_for_record, "submitblock")
    node.generate(adit, 100, *proxy.args)
    assert hasty == []


def test_the_reward_leaves_out_what_funds_take(adit, start_node):
    node = start_node("bitcoinz")
    [found] = node.generate(adit, 1).lines
    assert adit.blocks(*node.args)[found]["reward"] == CHAINS["bitcoinz"].subsidy * 80 // 100


@pytest.mark.parametrize("chain", ["myriadcoin", "zcash"])
def test_states_follow_the_chain(adit, start_node, chain):
    node = start_node(chain)
    kept, lost = node.generate(adit, 2).lines

    def states():
        finds = adit.blocks(*node.args)
        return finds[kept]["state"], finds[lost]["state"]

    assert states() == ("accepted", "accepted")
    node.mine(2, replacing=1)
    assert states() == ("accepted", "orphaned")
    node.mine(96)
    assert states() == ("accepted", "orphaned")
    node.mine(2)
    assert states() == ("matured", "orphaned")


def test_lists_the_last_known_state_without_a_node(adit, node):
    [found] = node.generate(adit, 1, *node.payout).lines
    node.stop()
    assert adit.blocks(*node.args)[found]["state"] == "accepted"
    assert adit.blocks()[found]["state"] == "accepted"


def test_a_node_of_another_chain_has_no_say(adit, node, start_node):
    [found] = node.generate(adit, 1, *node.payout).lines
    assert adit.blocks(*start_node(height=5000).args)[found]["state"] == "accepted"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.threads
def test_replays_a_pending_block_after_a_restart(adit, node, start_proxy, number):
    found = strand(adit, node, start_proxy(node.rpc), number)
    assert adit.blocks(*node.args)[found]["state"] == "pending"
    assert node.generate(adit, 2, *node.payout).lines[0] == found
    assert not records(adit, "pending")


def test_does_not_count_a_replayed_block_that_had_already_arrived(adit, node, start_proxy):
    proxy = start_proxy(node.rpc)
    found = strand(adit, node, proxy)
    node.rpc("submitblock", proxy.calls("submitblock")[0].params[0])
    assert found not in node.generate(adit, 1, *node.payout).lines
    assert adit.blocks()[found]["state"] == "accepted"


def test_replays_a_block_that_looks_stale(adit, node, start_proxy):
    found = strand(adit, node, start_proxy(node.rpc))
    node.mine(3)
    assert adit.run("generate", 1, *CPU, *node.args, *node.payout).expect().lines == node.mined
    assert (found, "inconclusive") in {(each.id, each.verdict) for each in node.submissions}
    assert adit.blocks()[found]["state"] == "orphaned"


def test_keeps_a_block_while_the_node_is_behind_it(adit, node, start_node, start_proxy):
    found = strand(adit, node, start_proxy(node.rpc))
    behind = start_node(network="test", height=900, syncing=True)
    proxy = start_proxy(behind.rpc)
    running = adit.start("generate", 1, *CPU, *proxy.args, *node.payout)
    running.wait_for_log("download|sync")
    wait_until(lambda: len(behind.submissions) > 1, "a retry")
    assert adit.blocks()[found]["state"] == "pending"
    # The template comes first, and is for the very place that the pending block must take.
    proxy.inject(faults.before(lambda: time.sleep(1.5)), "submitblock", times=1)
    proxy.upstream = node.rpc
    assert running.wait().expect().lines == node.mined == [found]


def test_replays_only_to_the_same_chain(adit, node, start_node, start_proxy):
    found = strand(adit, node, start_proxy(node.rpc))
    start_node().generate(adit, 2)
    assert adit.blocks()[found]["state"] == "pending"


@pytest.mark.parametrize("kept", [0, 0.1, 0.5, 0.95])
def test_a_torn_record_harms_no_other(adit, node, start_proxy, kept):
    node.generate(adit, 1, *node.payout)
    found = strand(adit, node, start_proxy(node.rpc))
    whole = records(adit, "pending")[0].read_bytes()
    [settled] = records(adit, "settled")
    settled.write_bytes(settled.read_bytes()[: int(settled.stat().st_size * kept)])
    (adit.state_dir / "pending" / settled.name).write_bytes(whole[: int(len(whole) * kept)])

    assert node.generate(adit, 1, *node.payout).lines == [found]
    assert adit.blocks(*node.args)[found]["state"] == "accepted"


@pytest.mark.threads
def test_processes_share_a_journal(adit, start_node):
    node = start_node()
    runs = [adit.start("generate", 10, *CPU, *node.args) for _ in range(4)]
    printed = [line for run in runs for line in run.wait().expect().lines]
    assert len(set(printed)) == 40
    assert sorted(printed) == sorted(node.mined)
    states = {found: find["state"] for found, find in adit.blocks(*node.args).items()}
    expected = {each.id: "orphaned" for each in node.submissions}
    assert states == expected | dict.fromkeys(printed, "accepted")


def test_regtest_does_not_grow_without_bound(adit, start_node, node):
    [precious] = node.generate(adit, 1, *node.payout).lines
    ids = start_node().generate(adit, 1300).lines
    assert len(records(adit, "regtest")) <= 1100
    assert {precious, *ids[-900:]} <= adit.blocks().keys()


def test_state_dir_option(adit, node, tmp_path):
    elsewhere = ["--state-dir", tmp_path / "new" / "state"]
    ids = node.generate(adit, 1, *node.payout, *elsewhere).lines
    assert list(adit.blocks(*elsewhere)) == ids
    assert not adit.state_dir.exists()


def generate_despite(adit, node, wrapper):
    """Blocks get through although the journal fails, and the log says that it does."""
    result = adit.run("generate", 2, *CPU, *node.args, *node.payout, wrapper=wrapper).expect()
    assert len(result.lines) == 2
    assert result.lines == node.mined
    assert str(adit.state_dir) in result.log


def test_a_read_only_journal_does_not_stop_submission(adit, node):
    adit.state_dir.mkdir(mode=0o555, parents=True)
    # Permissions bind root only once it gives up the right to ignore them.
    humble = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    generate_despite(adit, node, humble if os.geteuid() == 0 else [])
    assert not list(adit.state_dir.iterdir())


def test_a_full_disk_does_not_stop_submission(adit, node, start_proxy):
    node.change(transactions=4, transaction_size=50_000)
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.BUSY, "submitblock", times=2)
    node.args = proxy.args
    # Writes fail past 32 KiB: room for the log, but not for a block.
    generate_despite(adit, node, ["sh", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "sh"])


def test_a_block_that_neither_disk_nor_node_takes_is_printed(adit, node, start_proxy, tmp_path):
    (tmp_path / "file").touch()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.BUSY, "submitblock")
    state = ["--state-dir", tmp_path / "file" / "x"]
    running = adit.start(*CPU, *proxy.args, *node.payout, *state, "--interval", 0)
    block = wait_until(lambda: proxy.calls("submitblock"), "a submission")[0].params[0]
    assert json.dumps({"block": block}, separators=(",", ":")) in running.stop().log


def mine_one(adit, node, proxy):
    """`mine`, having found one block and no hope of another. Gives the miner and the block's id."""
    proxy.inject(faults.before(lambda: node.change(bits=HARD)), "submitblock", times=1)
    miner = Miner(adit, *proxy.args, *node.payout, "--interval", 0)
    wait_until(lambda: miner.status()["blocks"]["accepted"], "an accepted block")
    return miner, node.mined[0]


@pytest.mark.threads
def test_mine_records_a_later_reorganisation(adit, node, start_proxy):
    proxy = start_proxy(node.rpc)
    miner, found = mine_one(adit, node, proxy)
    node.mine(2, replacing=1)
    wait_until(lambda: miner.status()["blocks"]["orphaned"], "the loss to be seen")
    miner.run.stop().expect()
    assert adit.blocks()[found]["state"] == "orphaned"


@pytest.mark.threads
def test_mine_resends_a_block_that_the_node_lost_in_a_crash(adit, node, start_node, start_proxy):
    proxy, amnesiac = start_proxy(node.rpc), start_node(network="test", height=1000)
    amnesiac.rpc("getblocktemplate", {"rules": ["segwit"]})
    amnesiac.change(bits=HARD)
    miner, found = mine_one(adit, node, proxy)
    proxy.down()
    proxy.upstream = amnesiac.rpc
    proxy.up()
    assert amnesiac.wait_for_block() == found
    miner.run.stop().expect()


def test_mine_resends_a_lost_block_before_it_mines_a_rival(adit, start_node, start_proxy):
    node, amnesiac = start_node(), start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(
        faults.before(lambda: proxy.inject(faults.BUSY, "getblocktemplate")), "submitblock", times=1
    )
    running = adit.start(*CPU, *proxy.args)
    running.wait_for_log("accepted")
    proxy.down()
    proxy.upstream = amnesiac.rpc
    proxy.clear()
    proxy.up()
    assert amnesiac.wait_for_block() == node.mined[0]


def test_a_signal_during_submission_leaves_the_block_safe(adit, node, start_proxy, cleanup):
    proxy, release = start_proxy(node.rpc), threading.Event()
    cleanup.callback(release.set)
    proxy.inject(faults.hold(release), "submitblock")
    running = adit.start("generate", 1, *CPU, *proxy.args, *node.payout, "--rpc-timeout", 600)
    [found] = wait_until(lambda: submitted(proxy), "a submission")
    running.process.terminate()
    assert not running.wait(timeout=20).expect(Exit.UNFINISHED).out
    assert node.generate(adit, 1, *node.payout).lines == [found]


def test_lists_one_chain(adit, node, start_node):
    [test] = node.generate(adit, 1, *node.payout).lines
    [regtest] = start_node().generate(adit, 1).lines
    [zcash] = start_node("zcash").generate(adit, 1).lines
    expected = {
        "myriadcoin": {test, regtest},
        "myriadcoin:test": {test},
        "regtest": {regtest, zcash},
        "zcash": {zcash},
        "komodo": set(),
    }
    assert {chain: set(adit.blocks("--chain", chain)) for chain in expected} == expected


@pytest.mark.parametrize("takes_batches", [True, False])
def test_checks_many_records_in_few_calls(adit, litecoind, start_proxy, takes_batches):
    ids = litecoind.generate(adit, 120)
    litecoind.rpc("invalidateblock", ids[-3])
    litecoind.mine(1)
    proxy = start_proxy(litecoind.rpc)
    if not takes_batches:
        proxy.inject(faults.rpc_error(-32600, "Invalid request"), "batch")
    states = [each["state"] for each in adit.blocks(*proxy.args).values()]
    assert states == ["matured"] * 18 + ["accepted"] * 99 + ["orphaned"] * 3
    assert (len(proxy.calls()) < 10) == takes_batches
