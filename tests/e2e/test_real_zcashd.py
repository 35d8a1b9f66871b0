"""Real descendants of zcashd accept adit's blocks: ycashd, and full-size bitcoinzd."""

import pytest

from harness import CPU, wait_until
from real_coins import FEE, reward, spend_signed, transactions
from real_nodes import BITCOINZ_FULL_SIZE, PAYOUT_SCRIPT, YCASH, YCASH_FORK, YCASH_FULL_SIZE
from recordings import BlockRecorder, record, recorded

# Then Blossom, Heartwood and Canopy.
EVERY_UPGRADE = [*YCASH_FORK, "8e471bd6:3", "66314da3:4", "19bd2d2f:6"]
# Nobody has its key.
SHIELDED = (
    "yregtestsapling13l5grsaqvcvhpmeldhcpfr0d069rfzyd89k2kwuq6fl43hc3rganmuj94k5ssq3c0rxuy6h5vvl"
)


def test_ycashd_is_discovered_and_mined_through_every_upgrade(adit, start_real):
    node = start_real(YCASH, home=adit.home, nuparams=EVERY_UPGRADE)
    result = adit.run("generate", 101, *CPU, *node.payout).expect()
    assert "Ycash" in result.log
    assert result.lines == node.rpc.ids_above(0)

    sent = spend_signed(node, reward(node, result.lines[0]), node.address)
    wait_until(lambda: node.template()["transactions"], "a template with the transaction")
    [block] = node.generate(adit, 1, *CPU, *node.payout)
    assert node.rpc("getblock", block)["tx"][1:] == [sent.txid]
    subsidy = node.rpc("getblocksubsidy", 102)["miner"]
    assert reward(node, block).value == pytest.approx(subsidy + FEE, abs=1e-9)


@pytest.mark.parametrize(("percent", "outputs"), [(None, 2), (0, 1), (80, 2)])
def test_ycashd_pays_the_miner_first_whatever_its_fund_gets(adit, start_real, percent, outputs):
    """On regtest the fund is optional from height 5."""
    node = start_real(YCASH, nuparams=EVERY_UPGRADE, ydf=percent)
    block = node.generate(adit, 5, *CPU, *node.payout)[-1]
    assert len(transactions(node, block)[0]["vout"]) == outputs
    assert reward(node, block).script == PAYOUT_SCRIPT
    assert adit.blocks()[block]["reward"] == round(reward(node, block).value * 10**8)


def test_ycashd_pays_a_shielded_address(adit, start_real):
    node = start_real(YCASH, nuparams=EVERY_UPGRADE)
    node.mine(4)
    node.stop()
    node.start(f"-mineraddress={SHIELDED}")
    [block] = node.generate(adit, 1, *CPU, "--coinbase-addr", SHIELDED)
    assert adit.blocks()[block]["reward"] == -transactions(node, block)[0]["valueBalanceZat"] > 0
    assert adit.blocks()[block]["payee"] == SHIELDED


def test_ycashd_has_the_genesis_block_of_zcashs_testnet(start_real):
    """A private chain of zebrad starts from this recording."""
    node = start_real(YCASH, "test", nuparams=None)
    genesis = {"block_hex": node.rpc("getblock", node.rpc("getblockhash", 0), 0)}
    record("ycash/testnet-genesis", genesis)
    assert genesis == recorded("ycash/testnet-genesis")


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("software", "size", "personalization"),
    [(YCASH_FULL_SIZE, "192-7", "ZcashPoW"), (BITCOINZ_FULL_SIZE, "144-5", "BitcoinZ")],
    ids=str,
)
def test_full_size_work(adit, start_real, start_proxy, software, size, personalization):
    """It takes about 17 solutions, which is minutes on a small CPU."""
    node = start_real(software)
    recorder = BlockRecorder(node, start_proxy)
    [block] = recorder.generate(adit, 1, "-a", size, *node.payout, timeout=3500)
    assert reward(node, block).script == PAYOUT_SCRIPT
    recorder.record(size, block, personalization)
