"""`adit generate` on every kind of chain, header, coinbase and block."""

import itertools

import pytest

from harness import CPU, EASY, Exit, faults, wait_until
from node.encoding import height_push

CHAINS = {
    "myriadcoin regtest": ("myriadcoin", {}),
    "myriadcoin main": ("myriadcoin", {"network": "main", "bits": 0x1F00FFFF}),
    "myriadcoin before segwit": ("myriadcoin", {"network": "test", "segwit": False}),
    "litecoin": ("litecoin", {"bits": 0x2007FFFF}),
    "bitcoin-gold from 48,5 to 96,5": ("bitcoin-gold", {"height": 1998}),
    "bitcoin-gold before segwit": ("bitcoin-gold", {"segwit": False}),
    "bitcoinz": ("bitcoinz", {}),
    "komodo": ("komodo", {}),
    "zcash under Canopy": ("zcash", {}),
    "zcash v5": ("zcash", {"nu5": True}),
    "zcash v6": ("zcash", {"nu5": True, "coinbase_version": 6}),
}

FULL_SIZE = {
    "zcash 200,9": ("zcash", {}),
    "zcash 200,9 with a v4 coinbase": ("zcash", {"coinbase_version": 4}),
    "komodo 200,9": ("komodo", {}),
    "bitcoinz 144,5": ("bitcoinz", {}),
}


@pytest.mark.parametrize(("chain", "settings"), CHAINS.values(), ids=CHAINS)
def test_mines_every_chain_and_pays_the_whole_reward(adit, start_node, chain, settings):
    node = start_node(chain, transactions=5, **settings)
    template = node.rpc("getblocktemplate", {"rules": ["mweb", "segwit"]})
    ids = node.generate(adit, 4, *node.payout).lines

    for block in map(node.block, ids):
        assert len(block.transactions) == 6
        assert block.coinbase.outputs[0].script == node.addresses.script(node.address)
    coinbase = node.block(ids[0]).coinbase
    if "coinbasetxn" in template:
        assert coinbase.raw.hex() == template["coinbasetxn"]["data"]
    else:
        assert coinbase.outputs[0].value == template["coinbasevalue"]


@pytest.mark.parametrize(("chain", "settings"), FULL_SIZE.values(), ids=FULL_SIZE)
def test_mines_main_networks_at_full_size(adit, start_node, chain, settings):
    # Every solution wins, so that a nonce or two will do.
    node = start_node(chain, network="main", bits=0x2100FFFF, transactions=2, **settings)
    node.generate(adit, 1, *node.payout, "-d", "cpu")


@pytest.mark.threads
def test_stops_at_exactly_the_count_with_many_threads(adit, start_node):
    start_node().generate(adit, 130, "-d", "cpu", "-t", 4)


def test_mines_an_unlisted_fork_by_algo_and_pers(adit, start_node):
    fork = {"genesis": "ab" * 32, "subversion": "/Fork:1.0/", "personalization": "ForkProW"}
    node = start_node("bitcoinz", equihash=(96, 5), bits=EASY, **fork)
    node.generate(adit, 2, "--algo", "equihash96_5", "--pers", "ForkProW")


@pytest.mark.parametrize("height", [1, 16, 17, 127, 128, 255, 256, 32767, 32768, 8388608])
def test_heights(adit, start_node, height):
    node = start_node(height=height - 1)
    [block] = map(node.block, node.generate(adit, 1).lines)
    assert block.coinbase.inputs[0].script.startswith(height_push(height))


@pytest.mark.parametrize(
    ("chain", "count"),
    [
        *itertools.product(["myriadcoin", "bitcoinz"], [1, 2, 3, 127, 128, 252, 253]),
        ("myriadcoin", 65536),
    ],
)
def test_transaction_counts(adit, start_node, chain, count):
    node = start_node(chain, transactions=count - 1)
    [block] = map(node.block, node.generate(adit, 1, "--refresh", 600).lines)
    assert len(block.transactions) == count


def test_coinbase_signature(adit, start_node):
    node = start_node()
    [block] = map(node.block, node.generate(adit, 1, "--coinbase-sig", "/rig één/").lines)
    assert "/rig één/".encode() in block.coinbase.inputs[0].script


def test_returns_the_work_id(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.edit_result(lambda t: t | {"workid": 'a"1'}), "getblocktemplate")
    node.generate(adit, 1, *proxy.args)
    assert proxy.calls("proposal")[0].params[0]["workid"] == 'a"1'
    assert proxy.calls("submitblock")[0].params[1] == {"workid": 'a"1'}


@pytest.mark.threads
def test_a_lost_race_is_submitted_and_not_counted(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.before(node.mine), "submitblock", times=1)
    ids = adit.run("generate", 2, "-d", "cpu", *proxy.args).expect().lines
    assert node.submissions[0].verdict == "inconclusive"
    assert len(ids) == 2
    assert ids == node.mined


@pytest.mark.parametrize("chain", ["myriadcoin", "bitcoinz"])
def test_waits_out_a_cached_template(adit, start_node, chain):
    node = start_node(chain, template_cache=1)
    node.rpc("getblocktemplate", {"rules": ["segwit"]})
    node.change(transactions=2)
    [block] = map(node.block, node.generate(adit, 1).lines)
    assert len(block.transactions) == 3


@pytest.mark.parametrize(
    "control", [("--no-submit",), ("--parent", "ab" * 32), ("--block-time", 2**31), ("--seed", 1)]
)
def test_refuses_to_waste_a_block_of_a_main_network(adit, start_node, control):
    node = start_node(network="main", bits=EASY)
    result = adit.run("generate", 1, *control, *CPU, *node.args, *node.payout).expect(Exit.USAGE)
    assert f"{control[0]} is for tests" in result.log
    assert (result.out, node.submissions) == ("", [])


def test_an_empty_block_on_a_main_network_is_journalled(adit, start_node):
    node = start_node(network="main", bits=EASY, transactions=3)
    [block] = node.generate(adit, 1, "--empty", *node.payout).lines
    assert len(node.block(block).transactions) == 1
    assert adit.blocks()[block]["state"] == "accepted"


def test_a_node_s_coinbase_allows_only_its_own_transactions(adit, start_node):
    node = start_node("zcash", transactions=2)
    first, second = node.rpc("getrawmempool")
    for control in (["--empty"], ["--tx", first], ["--tx", second, "--tx", first]):
        result = adit.run("generate", 1, *control, *CPU, *node.args).expect(Exit.USAGE)
        assert "builds the coinbase" in result.log
    node.generate(adit, 1, "--tx", first, "--tx", second)


def test_a_test_network_has_no_forks_of_ours(adit, start_node):
    node = start_node(network="test")
    parent, _ = node.generate(adit, 2, *node.payout).lines
    result = adit.run("generate", 1, "--parent", parent, *CPU, *node.args, *node.payout)
    assert "difficulty" in result.expect(Exit.USAGE).log


def test_a_seeded_block_is_sent_again_when_its_reply_is_lost(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.LOSE_REPLY, "submitblock", times=2)
    node.generate(adit, 2, "--seed", 1, *proxy.args)


def test_a_seeded_block_that_loses_its_height_is_no_success(adit, start_node, start_proxy):
    node = start_node()
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.before(node.mine), "submitblock", times=1)
    assert adit.run("generate", 1, "--seed", 1, *proxy.args).expect(Exit.UNFINISHED).out == ""


@pytest.mark.parametrize(
    ("settings", "control"),
    [({"transactions": 2}, []), ({}, ["--empty"]), ({"chain": "zcash", "shielded": True}, [])],
    ids=["mempool", "empty", "shielded"],
)
def test_an_earlier_run_s_block_is_no_answer_to_this_one(
    adit, start_node, start_proxy, settings, control
):
    node = start_node(**settings)
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.BUSY, "submitblock")
    earlier = adit.start("generate", 1, *CPU, *proxy.args)
    wait_until(lambda: proxy.calls("submitblock"), "a submission")
    earlier.stop().expect(Exit.UNFINISHED)
    result = adit.run("generate", 1, *control, *CPU, *node.args).expect()
    assert len(node.mined) == 2
    assert result.lines == node.mined[1:]
