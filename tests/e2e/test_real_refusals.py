"""With a wrong payout or node setting, adit mines nothing on a real node and says what is wrong."""

import pytest

from harness import CPU, Exit
from real_coins import open_address, reward
from real_nodes import BITCOIN_GOLD, BITCOINZ, LITECOIN, MYRIADCOIN, PAYOUT_SCRIPT, TEST_ADDRESS

# BIP 350's version 1 program, under Myriadcoin's regtest prefix with each kind of checksum.
TAPROOT = "bcrt1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqc8gma6"
TAPROOT_OLD_CHECKSUM = "bcrt1p0xlxvlhemja6c4dqv22uapctqupfhlxm9h8z3k2e72q4k9hcz7vqdmchcc"


def refusal(adit, node, *args, code=Exit.USAGE):
    """The log of a run that must end with `code` and leave the chain as it was."""
    height = node.rpc.height()
    result = adit.run("generate", 1, "--time-limit", 20, *CPU, *node.args, *args).expect(code)
    assert result.out == ""
    assert len(node.rpc("getchaintips")) == 1
    assert node.rpc.height() == height
    return result.log


@pytest.mark.parametrize(
    ("software", "network", "address"),
    [
        pytest.param(LITECOIN, "regtest", TEST_ADDRESS[:-1] + "s", id="mistyped"),
        pytest.param(LITECOIN, "regtest", MYRIADCOIN.addresses["main"], id="main-on-regtest"),
        pytest.param(MYRIADCOIN, "main", MYRIADCOIN.addresses["test"], id="test-on-main"),
        pytest.param(MYRIADCOIN, "main", BITCOIN_GOLD.addresses["main"], id="other-coin"),
        pytest.param(MYRIADCOIN, "regtest", TAPROOT, id="witness-v1"),
        pytest.param(BITCOIN_GOLD, "regtest", TAPROOT, id="other-bech32-prefix"),
        pytest.param(BITCOINZ, "regtest", TEST_ADDRESS, id="one-byte-prefix"),
    ],
)
def test_unusable_address(adit, start_real, software, network, address):
    node = start_real(software, network)
    assert address in refusal(adit, node, "--coinbase-addr", address)


def test_address_that_the_node_calls_valid_but_anyone_could_spend(adit, start_real):
    node = start_real(MYRIADCOIN)
    assert node.rpc("validateaddress", TAPROOT_OLD_CHECKSUM)["isvalid"]
    assert TAPROOT_OLD_CHECKSUM in refusal(adit, node, "--coinbase-addr", TAPROOT_OLD_CHECKSUM)


@pytest.mark.parametrize("network", ["main", "test"])
def test_missing_address(adit, start_real, network):
    assert "--coinbase-addr" in refusal(adit, start_real(MYRIADCOIN, network))


def test_regtest_needs_no_address(adit, litecoind):
    result = adit.run("generate", 1, *CPU, *litecoind.args).expect()
    assert "throwaway" in result.log
    anyone = litecoind.rpc("validateaddress", open_address(litecoind))["scriptPubKey"]
    assert reward(litecoind, result.lines[0]).script == anyone


def test_node_that_pays_someone_else(adit, start_real):
    node = start_real(BITCOINZ)
    log = refusal(adit, node, "--coinbase-addr", "tmQesBv7Nv29TQQ7sumKM9DGtFA7QW1az87")
    assert "mineraddress" in log


def test_node_chosen_payee_is_named(adit, start_real):
    node = start_real(BITCOINZ)
    result = adit.run("generate", 1, *CPU, *node.args).expect()
    assert node.address in result.log
    assert reward(node, result.lines[0]).script == PAYOUT_SCRIPT


def test_node_with_no_payee(adit, start_real):
    assert "mineraddress" in refusal(adit, start_real(BITCOINZ, mineraddress=None))


@pytest.mark.parametrize("setting", [None, "myr-gr", "scrypt"])
def test_node_set_to_another_algorithm(adit, start_real, setting):
    node = start_real(MYRIADCOIN, algo=setting)
    assert "algo=groestl" in refusal(adit, node, *node.payout)


@pytest.mark.parametrize("height", [0, 2])
def test_bitcoin_gold_regtest_before_its_fork(adit, start_real, height):
    """The template names Equihash parameters, although the work is SHA-256 until height 2000."""
    node = start_real(BITCOIN_GOLD, btgheight=None)
    node.mine(height)
    assert "btgheight=1" in refusal(adit, node)
    assert "btgheight=1" in adit.run("check", *CPU, *node.args).expect(Exit.USAGE).out


def test_wrong_password(adit, litecoind):
    result = adit.run("generate", 1, *CPU, "-o", litecoind.url, "-u", "me", "-p", "not-this")
    assert "401" in result.expect(Exit.NODE).log
    assert "not-this" not in result.log
