"""`mine` at a pace: --interval, --when-mempool and --max-difficulty."""

import time
from urllib.request import ProxyHandler, build_opener

import pytest

from harness import CPU, EASY, Miner, faults, wait_until
from harness.stratum import Server
from real_coins import open_address, reward, spend_witness
from real_nodes import LITECOIN, MYRIADCOIN, YCASH, ZEBRA

QUICK = ("--refresh", 0.02)
SELDOM = ("--refresh", 600)


def wait_for_pause(miner, option, height):
    """Wait until the miner holds work for this height, for that option's sake."""

    def is_paused():
        status = miner.status()
        return (status["state"], status["height"]) == ("paused", height) and option in str(status)

    wait_until(is_paused, f"a pause for {option} at height {height}")


def test_a_test_network_is_kept_to_its_spacing(adit, start_node):
    node = start_node("litecoin", network="test", bits=EASY, tip_age=150)
    miner = Miner(adit, *node.args, *node.payout)
    height = node.rpc("getblockheader", node.wait_for_block())["height"]
    wait_for_pause(miner, "2 min 30 s old (--interval)", height + 1)
    miner.wait_for_rest()
    page = miner.run.wait_for_log("status page at (.*)")[1]
    with build_opener(ProxyHandler({})).open(f"{page}healthz") as health:
        assert health.status == 200
    assert len(node.mined) == 1


@pytest.mark.parametrize(("network", "args"), [("test", ["--interval", 0]), ("main", [])])
def test_no_pace(adit, start_node, network, args):
    node = start_node("litecoin", network=network, bits=EASY, tip_age=0)
    adit.start("mine", *CPU, *node.args, *node.payout, *args)
    wait_until(lambda: len(node.mined) > 3, "blocks in quick succession")


def test_the_interval_ends_without_waiting_for_a_refresh(adit, start_node):
    node = start_node()
    adit.start("mine", *CPU, *node.args, "--interval", 1, *SELDOM)
    wait_until(lambda: len(node.mined) >= 4, "four blocks")
    first, *_, fourth = (node.block(block).header.time for block in node.mined[:4])
    assert fourth >= first + 2


def test_a_tip_from_the_future_ages_from_when_it_is_seen(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    future = faults.edit_result(lambda h: h | {"time": h["time"] + 7000} if "time" in h else h)
    proxy.inject(future, "getblockheader")
    adit.start("mine", *CPU, *proxy.args, "--interval", 1)
    node.wait_for_block()


def test_block_times_an_hour_ahead_do_not_stop_the_chain(adit, litecoind):
    litecoind.generate(adit, 12, *CPU, "--block-time", int(time.time()) + 3600)
    adit.start("mine", *CPU, *litecoind.args, "--interval", 0.2, *SELDOM)
    wait_until(lambda: litecoind.rpc.height() >= 15, "three blocks")


@pytest.mark.parametrize("software", [ZEBRA, YCASH], ids=str)
def test_a_template_time_at_its_bound_does_not_stop_the_chain(adit, start_real, software):
    node, started = start_real(software), time.monotonic()
    adit.start("mine", *CPU, *node.args, "--interval", 1, *SELDOM)
    wait_until(lambda: node.rpc.height() >= 4, "four blocks")
    assert time.monotonic() > started + 1


def test_a_remote_miner_that_hashes_on_makes_no_rivals(adit, start_node):
    node = start_node(bits=EASY, tip_age=4000)
    server = Server(adit, *node.args, "--interval", 3000)
    miner = server.join()
    job = miner.jobs[-1]
    node.mine()
    server.run.wait_for_log(f"work for height {node.rpc.height() + 1} ")
    miner.submit(job.block())
    assert "found block" not in server.run.stop().expect().log
    assert node.submissions == []


def test_an_easy_block_is_taken_as_soon_as_it_is_offered(adit, start_node):
    node = start_node(network="test", bits=0x1F00FFFF)
    limit = node.rpc("getmininginfo")["difficulty"] / 2
    args = ["--interval", 0, "--max-difficulty", limit, *SELDOM]
    miner = Miner(adit, *node.args, *node.payout, *args)
    wait_for_pause(miner, "--max-difficulty", node.rpc.height() + 1)
    assert (miner.attempts(), node.mined) == (0, [])
    node.change(bits=EASY)
    node.wait_for_block()


@pytest.mark.parametrize("software", [LITECOIN, MYRIADCOIN, ZEBRA], ids=str)
def test_the_difficulty_is_in_the_node_s_own_unit(adit, start_real, software):
    node = start_real(software)
    [block] = node.generate(adit, 1, *CPU)
    difficulty = node.rpc("getblockheader", block)["difficulty"]
    miner = Miner(adit, *node.args, "--max-difficulty", difficulty * 0.999)
    wait_for_pause(miner, "--max-difficulty", 2)
    miner.run.stop()
    assert node.rpc.height() == 1
    adit.start("mine", *CPU, *node.args, "--max-difficulty", difficulty)
    wait_until(lambda: node.rpc.height() > 1, "a block")


def test_a_block_only_while_a_transaction_waits(adit, litecoind):
    node = litecoind
    coin = reward(node, node.mine(101, open_address(node, witness=True))[0])
    miner = Miner(adit, *node.args, "--when-mempool", *SELDOM)
    wait_for_pause(miner, "--when-mempool", 102)
    sent = spend_witness(node, coin, node.address)
    node.rpc("setmocktime", int(time.time()) + 60)  # which outdates its cached template
    wait_for_pause(miner, "--when-mempool", 103)
    [block] = node.rpc.ids_above(101)
    assert node.rpc("getblock", block)["tx"][1:] == [sent.txid]


def test_the_interval_goes_by_the_node_s_clock(adit, litecoind):
    now = int(time.time()) + 10**6
    litecoind.rpc("setmocktime", now)
    miner = Miner(adit, *litecoind.args, "--interval", 600, *QUICK)
    wait_for_pause(miner, "--interval", 2)
    litecoind.rpc("setmocktime", now + 599)
    miner.wait_for_rest()
    assert litecoind.rpc.height() == 1
    litecoind.rpc("setmocktime", now + 600)
    wait_for_pause(miner, "--interval", 3)


@pytest.mark.parametrize("is_paced", [True, False], ids=["paced", "unpaced"])
def test_difficulty_on_a_chain_that_retargets(adit, start_real, start_proxy, is_paced):
    """Only regtest takes setmocktime, so a proxy puts the mock time in each template.

    It moves on by the least that adit waits for, and the node retargets by block times.
    """
    node = start_real(MYRIADCOIN, "test")
    proxy, now = start_proxy(node.rpc), int(time.time()) - 10**6
    mock = faults.edit_result(lambda job: job | {"curtime": max(now, job["mintime"])})
    proxy.inject(mock, "getblocktemplate")
    pace = [] if is_paced else ["--interval", 0]
    running = adit.start("mine", "-d", "cpu", *proxy.args, *node.payout, *QUICK, *pace)

    def difficulty(height):
        wait_until(lambda: node.rpc.height() >= height, f"block {height}")
        return node.rpc("getblockheader", node.rpc("getblockhash", height))["difficulty"]

    start = difficulty(1)
    if not is_paced:
        assert any(difficulty(height) > 2 * start for height in range(2, 201))
        return
    minutes, seconds = running.wait_for_log(r"at least (\d+) min (\d+) s old").groups()
    spacing = 60 * int(minutes) + int(seconds)
    for height in range(2, 201):
        assert node.rpc.height() == height - 1
        now += spacing
        assert start / 2 <= difficulty(height) <= 2 * start
