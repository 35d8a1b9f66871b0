"""adit beside other miners on a real node, and through that node's pauses and restarts."""

import time

import pytest

from harness import CPU, faults, free_port, wait_until
from real_coins import reward
from real_nodes import BITCOIN_GOLD, BITCOINZ, LITECOIN, MYRIADCOIN, PAYOUT_SCRIPT


@pytest.mark.parametrize("software", [LITECOIN, MYRIADCOIN, BITCOINZ], ids=str)
def test_32_processes_on_one_node(adit, start_real, software):
    """All get the same template, so any two that searched alike would claim the same block."""
    node = start_real(software)
    rigs = [adit.start("generate", 3, *CPU, *node.args, *node.payout) for _ in range(32)]
    ids = [block for rig in rigs for block in rig.wait().expect().lines]
    assert len(ids) == 32 * 3
    assert sorted(ids) == sorted(node.rpc.ids_above(0))


def test_myriadcoin_testnet_limit_on_consecutive_blocks(adit, start_real):
    """Above height 200 the node refuses a seventh in a row, although it gives out the template."""
    node = start_real(MYRIADCOIN, "test")
    now = int(time.time())
    for days_ago in range(8, 0, -1):
        # A day's gap now and then keeps the difficulty low.
        node.stop()
        node.start(f"-mocktime={now - 86400 * days_ago}")
        node.generate(adit, 25, *CPU, *node.payout)

    # A second node on the same chain makes the blocks of another algorithm.
    other = start_real(MYRIADCOIN, "test", algo="sha256d")

    def add_other_block():
        for block in node.rpc.ids_above(other.rpc.height()):
            assert other.rpc("submitblock", node.rpc("getblock", block, 0)) is None
        assert node.rpc("submitblock", other.rpc("getblock", other.mine()[0], 0)) is None

    node.stop()
    node.start()
    add_other_block()
    rig = adit.start("generate", 7, *CPU, *node.args, *node.payout)
    rig.wait_for_log("paused")
    assert node.rpc.height() == 201 + 6

    add_other_block()
    result = rig.wait().expect()
    assert result.lines == [node.rpc("getblockhash", n) for n in (*range(202, 208), 209)]
    assert "algo-toomany" not in result.log


def hears_of_a_block(adit, start_proxy, node, *args, tries=100):
    """Whether adit takes new work although its polls never show a new tip."""
    hopeless = {"bits": "1800ffff", "target": f"{0xFFFF << 168:064x}"}
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.edit_result(lambda template: template | hopeless), "getblocktemplate")
    proxy.inject(faults.result(None), "proposal")
    proxy.inject(faults.result(node.rpc("getbestblockhash")), "getbestblockhash")
    rig = adit.start("mine", "--refresh", 3600, *CPU, *proxy.args, *node.payout, *args)
    rig.wait_for_log("work for height 1 ")
    # A notice is lost if it comes before the subscription is complete.
    for _ in range(tries):
        node.mine()
        time.sleep(0.2)
        if rig.log.count("work for height") > 1:
            return True
    return False


def test_no_news_without_zmq_or_long_poll(adit, litecoind, start_proxy):
    assert not hears_of_a_block(adit, start_proxy, litecoind, tries=4)


@pytest.mark.parametrize("software", [MYRIADCOIN, BITCOIN_GOLD], ids=str)
def test_announced_zmq_brings_news(adit, start_real, start_proxy, software):
    node = start_real(software, zmqpubhashblock=f"tcp://127.0.0.1:{free_port()}")
    assert hears_of_a_block(adit, start_proxy, node)


def test_given_zmq_brings_news(adit, start_real, start_proxy):
    address = f"tcp://127.0.0.1:{free_port()}"
    node = start_real(BITCOINZ, zmqpubhashblock=address)
    assert hears_of_a_block(adit, start_proxy, node, "--zmq", address)


def test_long_poll_brings_news(adit, litecoind, start_proxy):
    assert hears_of_a_block(adit, start_proxy, litecoind, "--longpoll")


@pytest.mark.parametrize("software", [LITECOIN, BITCOINZ], ids=str)
def test_long_polls_leave_room_for_submissions(adit, start_real, software):
    start_real(software, rpcthreads=2).generate(adit, 30, *CPU, "--longpoll")


def test_mining_outlasts_a_restart_and_a_lost_peer(adit, start_real):
    node = start_real(MYRIADCOIN, "test")
    rig = adit.start("mine", *CPU, *node.args, *node.payout, "--interval", 0)
    wait_until(lambda: node.rpc.height() > 0, "a first block")

    node.drop_peer()
    rig.wait_for_log("not connected|no peer")
    cookie = node.cookie.read_text()
    node.stop(timeout=20)  # The node would wait 30 s for a connection left idle.
    node.start()
    assert node.cookie.read_text() != cookie
    height = node.rpc.height()
    wait_until(lambda: node.rpc.height() > height + 1, "mining to resume")

    rig.stop().expect()
    assert reward(node, node.rpc("getbestblockhash")).script == PAYOUT_SCRIPT
