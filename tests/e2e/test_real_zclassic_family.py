"""zclassicd, zerod and gemlinkd accept adit's blocks, and pass them on to a second node."""

import pytest

from harness import CPU, Exit, RpcError, wait_until
from harness.stratum import Server
from real_coins import FEE, reward, spend_signed, transactions
from real_nodes import GEMLINK, PAYOUT_SCRIPT, ZCLASSIC, ZERO
from recordings import BlockRecorder

pytestmark = pytest.mark.timeout(3600)

# Overwinter and Sapling. gemlinkd has its later upgrades from the start.
UPGRADES = {
    "zclassic": ["5ba81b19:2", "76b809bb:3"],
    "zero": ["6f76727a:2", "7361707a:3"],
    "gemlink": ["5ba81b19:2", "76b809bb:3"],
}
BUBBLES = "821a451c"
STRANGER = "tmQesBv7Nv29TQQ7sumKM9DGtFA7QW1az87"
# Seconds for a block of full size, which takes 17 to 32 solutions.
FULL_SIZE = 3000


def relayed(node):
    tip = node.rpc("getbestblockhash")
    wait_until(lambda: node.twin.rpc("getbestblockhash") == tip, "the peer to take the blocks")


@pytest.mark.parametrize(("software", "maturity"), [(ZCLASSIC, 100), (ZERO, 720)], ids=str)
def test_discovered_and_mined_until_a_reward_pays_a_fee(adit, start_real, software, maturity):
    node = start_real(software, home=adit.home, nuparams=UPGRADES[software.chain])
    assert node.address in adit.run("check", *CPU, *node.payout).expect().out
    [first] = adit.run("generate", 1, *CPU, *node.payout).expect().lines
    node.generate(adit, maturity - 2, *CPU, timeout=FULL_SIZE)
    with pytest.raises(RpcError, match="premature"):
        spend_signed(node, reward(node, first), node.address)
    assert adit.blocks(*node.args)[first]["state"] == "accepted"

    node.generate(adit, 1, *CPU)
    sent = spend_signed(node, reward(node, first), node.address)
    [block] = node.generate(adit, 1, *CPU, *node.payout)
    assert node.rpc("getblock", block)["tx"][1:] == [sent.txid]
    finds = adit.blocks(*node.args)
    assert finds[first]["state"] == "matured"
    assert finds[block]["reward"] == round(reward(node, block).value * 10**8)
    relayed(node)


def test_gemlinkd_is_discovered_and_pays_fees(adit, start_real):
    """Seeded blocks have old times, so none waits for the clock."""
    node = start_real(GEMLINK, home=adit.home, nuparams=UPGRADES["gemlink"])
    coin = reward(node, node.generate(adit, 99, *CPU, "--seed", 1, timeout=FULL_SIZE)[0])
    with pytest.raises(RpcError, match="premature"):
        spend_signed(node, coin, node.address)
    node.generate(adit, 1, *CPU, "--seed", 1)
    sent = spend_signed(node, coin, node.address)

    first, second = adit.run("generate", 2, *CPU, *node.payout).expect().lines
    assert node.rpc("getblock", first)["tx"][1:] == [sent.txid]
    assert reward(node, first).value == pytest.approx(reward(node, second).value + FEE, abs=1e-9)
    assert adit.blocks()[first]["reward"] == round(reward(node, first).value * 10**8)
    relayed(node)


@pytest.mark.parametrize("software", [ZCLASSIC, ZERO, GEMLINK], ids=str)
def test_what_the_node_lacks_is_named(adit, start_real, software):
    node = start_real(software)
    result = adit.run("generate", 1, *CPU, *node.args, "--coinbase-addr", STRANGER)
    assert software.conf in result.expect(Exit.USAGE).log

    node.drop_peer()
    wait_until(lambda: node.rpc("getconnectioncount") == 0, "the peer to go")
    assert "needs a peer" in adit.run("check", *CPU, *node.args).expect(Exit.NODE).out


@pytest.mark.parametrize(
    ("software", "name", "personalization", "outputs"),
    [
        (ZCLASSIC, "200-9", "ZcashPoW", 1),
        (ZERO, "192-7", "ZERO_PoW", 2),
        (GEMLINK, "144-5", "sngemPoW", 2),
    ],
    ids=["zclassicd", "zerod", "gemlinkd"],
)
def test_the_test_networks_rules(
    adit, start_real, start_proxy, software, name, personalization, outputs
):
    """A second output is the founders'."""
    node = start_real(software, "test", checkpoints=0)
    recorder = BlockRecorder(node, start_proxy)
    [block] = recorder.generate(adit, 1, *CPU, *node.payout, timeout=FULL_SIZE)
    recorder.record(name, block, personalization)
    assert reward(node, block).script == PAYOUT_SCRIPT
    assert len(transactions(node, block)[0]["vout"]) == outputs
    relayed(node)


def test_gemlinks_main_rules(adit, start_real, tmp_path):
    """gemlinkd gives out a template on its genesis block, and takes 144,5 by the block's time."""
    address = GEMLINK.addresses["main"]
    node = start_real(GEMLINK, "main", checkpoints=0, mineraddress=address)
    assert "let the node sync" in adit.run("check", *CPU, *node.args).expect(Exit.USAGE).out

    config = tmp_path / "adit.conf"
    config.write_text("[chain gemlink]\nmain.pow = 0:equihash144_5:sngemPoW\n")
    adit.run("check", *CPU, *node.args, *node.payout, "--config", config).expect()


def test_zclassicd_takes_192_7_from_bubbles(adit, start_real, start_proxy, tmp_path):
    node = start_real(ZCLASSIC, nuparams=[*UPGRADES["zclassic"], f"{BUBBLES}:4"])
    node.generate(adit, 3, *CPU)
    assert "regtest.pow" in adit.run("generate", 1, *CPU, *node.args).expect(Exit.REJECTED).log

    config = tmp_path / "adit.conf"
    config.write_text("[chain zclassic]\nregtest.pow = 0:equihash48_5 4:equihash192_7\n")
    recorder = BlockRecorder(node, start_proxy)
    block = recorder.generate(adit, 2, *CPU, "--config", config, timeout=FULL_SIZE)[-1]
    recorder.record("192-7", block)
    relayed(node)


def test_gemlinkd_takes_a_rigs_blocks_8_seconds_apart(adit, start_real):
    node = start_real(GEMLINK)
    server = Server(adit, *node.args, *node.payout)
    server.join()
    rig = adit.start("mine", *CPU, "-o", server.url, "-u", "shed")
    wait_until(lambda: node.rpc.height() >= 3, "three blocks")
    rig.stop()
    assert "rejected" not in server.run.stop().log
