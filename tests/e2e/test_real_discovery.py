"""adit finds a real node that runs from its default directory, with no connection option."""

import pytest

from harness import CPU, Exit
from real_coins import reward
from real_nodes import BITCOIN_GOLD, BITCOINZ, LITECOIN, MYRIADCOIN, PAYOUT_SCRIPT


@pytest.mark.parametrize("software", [LITECOIN, MYRIADCOIN, BITCOIN_GOLD, BITCOINZ], ids=str)
def test_by_cookie(adit, start_real, software):
    node = start_real(software, home=adit.home)
    assert adit.run("generate", 1).expect().lines == [node.rpc("getblockhash", 1)]


@pytest.mark.parametrize("software", [LITECOIN, BITCOINZ], ids=str)
def test_by_password_in_the_nodes_configuration(adit, start_real, software):
    node = start_real(software, home=adit.home, rpcuser="me", rpcpassword="open=sesame")
    result = adit.run("generate", 1, "--debug").expect()
    assert result.lines == [node.rpc("getblockhash", 1)]
    assert "sesame" not in result.log


def test_by_data_directory(adit, litecoind):
    result = adit.run("generate", 1, "--datadir", litecoind.datadir).expect()
    assert result.lines == [litecoind.rpc("getblockhash", 1)]


def test_by_the_folder_of_its_network(adit, litecoind):
    result = adit.run("generate", 1, "--datadir", litecoind.cookie.parent).expect()
    assert result.lines == [litecoind.rpc("getblockhash", 1)]


@pytest.mark.parametrize("network", ["main", "test"])
def test_public_networks_need_only_an_address(adit, start_real, network):
    node = start_real(MYRIADCOIN, network, home=adit.home)
    assert node.address in adit.run("check", *CPU, *node.payout).expect().out
    [block] = adit.run("generate", 1, *CPU, *node.payout).expect().lines
    assert reward(node, block).script == PAYOUT_SCRIPT


def test_two_nodes_need_a_choice(adit, start_real):
    litecoin, myriadcoin = (start_real(each, home=adit.home) for each in (LITECOIN, MYRIADCOIN))
    log = adit.run("generate", 1).expect(Exit.USAGE).log
    assert all(word in log for word in ("litecoin", "myriadcoin", "--chain"))

    adit.run("generate", 1, "--chain", "myriadcoin").expect()
    assert (litecoin.rpc.height(), myriadcoin.rpc.height()) == (0, 1)
