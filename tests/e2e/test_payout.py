"""adit pays whom it was told to, and refuses work that it cannot mine safely."""

import pytest

from harness import CPU, HARD, Exit, faults
from node.chains import CHAINS
from node.template import FUND_SCRIPT

DIGEST = bytes(range(20))
PROGRAM = bytes(range(32))
MYRIAD = CHAINS["myriadcoin"].networks["main"].addresses
GOLD = CHAINS["bitcoin-gold"].networks["regtest"].addresses
BITCOINZ = CHAINS["bitcoinz"].networks["regtest"].addresses


def refusal(adit, node, *args):
    """The log of `mine`, which must stop with a usage error and submit nothing."""
    log = adit.run("mine", *CPU, *node.args, *args).expect(Exit.USAGE).log
    assert not node.submissions
    return log


def mistype(address):
    return address[:-3] + ("q" if address[-3] != "q" else "p") + address[-2:]


@pytest.mark.parametrize(
    "address",
    [
        GOLD.key_hash(DIGEST),
        GOLD.script_hash(DIGEST),
        GOLD.witness(0, DIGEST),
        GOLD.witness(0, DIGEST).upper(),
        GOLD.witness(0, PROGRAM),
        GOLD.witness(1, PROGRAM),
    ],
)
def test_pays_each_kind_of_address(adit, start_node, address):
    node = start_node("bitcoin-gold", height=0)
    [block] = map(node.block, node.generate(adit, 1, "--coinbase-addr", address).lines)
    assert [each.script for each in block.coinbase.outputs if each.value] == [GOLD.script(address)]


BAD_ON_MYRIADCOIN = {
    "mistyped base58": mistype(MYRIAD.key_hash(DIGEST)),
    "mistyped bech32": mistype(MYRIAD.witness(0, DIGEST)),
    "cut short": MYRIAD.key_hash(DIGEST)[:-1],
    "test network": CHAINS["myriadcoin"].networks["test"].addresses.key_hash(DIGEST),
    "test network bech32": CHAINS["myriadcoin"].networks["test"].addresses.witness(0, DIGEST),
    "another coin": CHAINS["bitcoin-gold"].networks["main"].addresses.key_hash(DIGEST),
    "witness v1, which the node calls valid": MYRIAD.witness(1, PROGRAM),
}


@pytest.mark.parametrize("address", BAD_ON_MYRIADCOIN.values(), ids=BAD_ON_MYRIADCOIN)
def test_refuses_a_bad_address(adit, start_node, address):
    assert address in refusal(adit, start_node(network="main"), "--coinbase-addr", address)


def test_refuses_a_witness_address_before_segwit(adit, start_node):
    node = start_node(network="main", segwit=False)
    assert "segwit" in refusal(adit, node, "--coinbase-addr", MYRIAD.witness(0, DIGEST)).lower()


@pytest.mark.parametrize("network", ["main", "test"])
@pytest.mark.parametrize("chain", ["myriadcoin", "bitcoin-gold"])
def test_needs_an_address(adit, start_node, chain, network):
    assert "--coinbase-addr" in refusal(adit, start_node(chain, network=network))


def test_regtest_pays_a_throwaway_script_and_says_so(adit, start_node):
    assert "throwaway" in start_node().generate(adit, 1).log


@pytest.mark.parametrize("chain", ["bitcoinz", "komodo", "zcash"])
def test_refuses_a_coinbase_that_pays_another(adit, start_node, chain):
    node = start_node(chain, network="main")
    assert node.address in refusal(adit, node, "--coinbase-addr", node.addresses.key_hash(DIGEST))


def test_a_share_of_the_coinbase_is_not_the_reward(adit, start_node):
    fund = BITCOINZ.script_hash(FUND_SCRIPT[2:22])
    refusal(adit, start_node("bitcoinz"), "--coinbase-addr", fund)


@pytest.mark.parametrize("chain", ["bitcoinz", "zcash"])
def test_says_whom_the_node_pays(adit, start_node, chain):
    node = start_node(chain)
    assert node.address in node.generate(adit, 1).log


def test_checks_the_payee_of_every_template(adit, start_node):
    node, thief = start_node("bitcoinz", bits=HARD), BITCOINZ.key_hash(DIGEST)
    running = adit.start(*CPU, *node.args, *node.payout)
    running.wait_for_log(node.address)
    node.change(payee=thief)
    node.ease()
    running.wait_for_log(thief)
    running.stop()
    assert not node.submissions


@pytest.mark.parametrize(("nu5", "version"), [(False, 4), (True, 5), (True, 6)])
def test_a_shielded_payee_cannot_be_checked(adit, start_node, nu5, version):
    node = start_node("zcash", shielded=True, nu5=nu5, coinbase_version=version)
    log = node.generate(adit, 1).log
    assert "shielded" in log
    assert BITCOINZ.script_hash(FUND_SCRIPT[2:22]) not in log


def test_refuses_a_shielded_coinbase_when_told_a_transparent_address(adit, start_node):
    node = start_node("zcash", shielded=True, nu5=True)
    assert "shielded" in refusal(adit, node, *node.payout)


@pytest.mark.parametrize("algorithm", ["sha256d", "scrypt"])
def test_refuses_a_template_for_another_algorithm(adit, start_node, algorithm):
    assert "algo=groestl" in refusal(adit, start_node(algorithm=algorithm))


def test_refuses_an_unknown_mandatory_rule(adit, start_node):
    assert "quantum" in refusal(adit, start_node(rules=("!quantum",)))


def test_ignores_an_unknown_optional_rule(adit, start_node):
    start_node(rules=("quantum",)).generate(adit, 1)


def test_refuses_parameters_that_the_tip_disproves(adit, start_node):
    node = start_node("bitcoinz")
    node.generate(adit, 3)
    result = adit.run("generate", 1, *CPU, *node.args, "--pers", "BgoldPoW").expect(Exit.USAGE)
    assert "BgoldPoW" in result.log
    assert len(node.submissions) == 3


def test_refuses_a_network_other_than_the_one_asked_for(adit, start_node):
    node = start_node(network="test")
    assert "test" in refusal(adit, node, *node.payout, "--chain", "myriadcoin:main")


def test_takes_the_amount_as_an_exact_integer(adit, start_node, start_proxy):
    amount = 2**53 + 1
    proxy = start_proxy(start_node().rpc)
    proxy.inject(faults.edit_result(lambda t: t | {"coinbasevalue": amount}), "getblocktemplate")
    adit.run("generate", 1, *CPU, *proxy.args).expect(Exit.REJECTED)
    assert amount.to_bytes(8, "little").hex() in proxy.calls("proposal")[0].params[0]["data"]
