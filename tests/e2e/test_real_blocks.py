"""Real node software accepts adit's blocks, and they pay the right party in full."""

import pytest

from harness import CPU
from real_coins import (
    FEE,
    open_address,
    reward,
    spend_legacy,
    spend_signed,
    spend_witness,
    transactions,
)
from real_nodes import AURORACOIN, BITCOIN_GOLD, BITCOINZ, LITECOIN, MYRIADCOIN, PAYOUT_SCRIPT
from recordings import BlockRecorder

MATURITY = 100
SEGWIT_NODES = (LITECOIN, MYRIADCOIN, BITCOIN_GOLD)


def txids(node, block_id):
    """The ids of a block's transactions, without its coinbase."""
    return node.rpc("getblock", block_id)["tx"][1:]


@pytest.mark.parametrize(
    ("software", "subsidy"),
    [(LITECOIN, 50), (MYRIADCOIN, 1000), (BITCOIN_GOLD, 50), (BITCOINZ, 12500)],
    ids=str,
)
def test_generate_130(adit, start_real, software, subsidy):
    node = start_real(software)
    rewards = [reward(node, block) for block in node.generate(adit, 130, *node.payout)]
    assert {coin.script for coin in rewards} == {PAYOUT_SCRIPT}
    # From height 100, BitcoinZ's regtest gives a share to its community fund.
    assert {coin.value for coin in rewards[:99]} == {subsidy}
    assert node.rpc("gettxout", rewards[-1].txid, 0)["confirmations"] == 1


@pytest.mark.parametrize("software", SEGWIT_NODES, ids=str)
@pytest.mark.parametrize("witness", [False, True], ids=["p2sh", "p2wsh"])
def test_reward_can_be_spent_and_its_fee_is_claimed(adit, start_real, software, witness):
    node = start_real(software)
    address = open_address(node, witness=witness)
    coin = reward(node, node.generate(adit, 1, *CPU, "--coinbase-addr", address)[0])
    node.mine(MATURITY)
    sent = (spend_witness if witness else spend_legacy)(node, coin, node.address)

    [block] = node.generate(adit, 1, *CPU, *node.payout)
    assert txids(node, block) == [sent.txid]
    assert reward(node, block).value == pytest.approx(coin.value + FEE, abs=1e-9)


@pytest.mark.parametrize("software", SEGWIT_NODES, ids=str)
def test_dependent_legacy_and_witness_transactions(adit, start_real, start_proxy, software):
    node = start_real(software)
    legacy, witness = open_address(node), open_address(node, witness=True)
    coin = reward(node, node.mine(MATURITY + 1, legacy)[0])
    sent = []
    for spend, payee in [(spend_legacy, witness), (spend_witness, legacy)] * 3:
        coin = spend(node, coin, payee)
        sent.append(coin.txid)

    recorder = BlockRecorder(node, start_proxy)
    full, empty = recorder.generate(adit, 2, *CPU, *node.payout)
    recorder.record("transactions", full)
    assert txids(node, full) == sent
    assert sum(each["hash"] != each["txid"] for each in transactions(node, full)[1:]) == 3
    assert txids(node, empty) == []


def test_coinbase_sig_is_in_the_block(adit, litecoind):
    [block] = litecoind.generate(adit, 1, *CPU, "--coinbase-sig", "rig 7")
    assert b"rig 7".hex() in transactions(litecoind, block)[0]["vin"][0]["coinbase"]


def test_litecoin_through_mweb_activation(adit, start_real):
    """Only the node's wallet can make the peg-in that the first MWEB block must hold."""
    node = start_real(LITECOIN, vbparams=None, disablewallet=None, keypool=2)
    node.rpc("createwallet", "test")
    node.mine(430, node.rpc("getnewaddress"))
    node.generate(adit, 1, *CPU)
    peg_in = node.rpc("sendtoaddress", node.rpc("getnewaddress", "", "mweb"), 1)

    blocks = node.generate(adit, 3, *CPU)
    assert peg_in in txids(node, blocks[0])
    assert all("mweb" in node.rpc("getblock", block) for block in blocks)


def test_bitcoin_gold_across_the_change_of_parameters(adit, start_real, start_proxy):
    node = start_real(BITCOIN_GOLD, btgheight=None)
    node.mine(1999)
    recorder = BlockRecorder(node, start_proxy)
    blocks = recorder.generate(adit, 4, *CPU, *node.payout)
    recorder.record("96-5", blocks[-1], personalization="BgoldPoW")
    sizes = [len(node.rpc("getblock", block)["solution"]) // 2 for block in blocks]
    assert sizes == [36, 68, 68, 68]


@pytest.mark.parametrize("tip", [101, 148, 298], ids=["sprout", "to-sapling", "to-canopy"])
def test_bitcoinz_upgrades_with_transactions(adit, start_real, tip):
    node = start_real(BITCOINZ)
    coin = reward(node, node.mine(tip)[0])
    node.generate(adit, 3, *CPU, *node.payout)
    first = spend_signed(node, coin, node.address)
    second = spend_signed(node, first, node.address)

    [block] = node.generate(adit, 1, *CPU, *node.payout)
    assert txids(node, block) == [first.txid, second.txid]
    assert reward(node, block).script == PAYOUT_SCRIPT


@pytest.mark.parametrize("network", ["main", "test"])
def test_myriadcoin_under_public_network_rules(adit, start_real, start_proxy, network):
    """A private chain on the real genesis block: real difficulty, and segwit not yet active."""
    node = start_real(MYRIADCOIN, network)
    recorder = BlockRecorder(node, start_proxy)
    for block in recorder.generate(adit, 3, *CPU, *node.payout):
        assert node.rpc("getblock", block)["pow_algo"] == "groestl"
        assert reward(node, block).script == PAYOUT_SCRIPT
    recorder.record(network, block)


def test_auroracoin_waits_at_its_limit_on_consecutive_blocks(adit, start_real):
    """The node's own setting stays scrypt. After five in a row it refuses to make a template."""
    node = start_real(AURORACOIN)
    node.mine(145)
    rig = adit.start("generate", 7, *CPU, *node.args, *node.payout)
    rig.wait_for_log("algo-toomany")
    assert node.rpc.height() == 150
    node.mine()

    blocks = rig.wait().expect().lines
    assert blocks == [node.rpc("getblockhash", n) for n in (146, 147, 148, 149, 150, 152, 153)]
    for block in blocks:
        assert node.rpc("getblock", block)["pow_algo"] == "groestl"
        assert reward(node, block).script == PAYOUT_SCRIPT
