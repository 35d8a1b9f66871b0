"""The practice node as a miner meets it: over HTTP, and from the command line."""

import concurrent.futures
import contextlib
import itertools
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness import PracticeNode, Rpc, RpcError, wait_until
from node import solver
from node.block import Layout
from node.chains import CHAINS
from node.encoding import shown
from node.proof import Equihash
from node.settings import Settings

RULES = {"rules": ["mweb", "segwit"]}


@pytest.fixture
def start(tmp_path):
    cookies = (tmp_path / str(number) for number in itertools.count())
    with contextlib.ExitStack() as stack:
        yield lambda chain="myriadcoin", **settings: stack.enter_context(
            contextlib.closing(PracticeNode(Settings(chain, **settings), next(cookies)))
        )


def solve(template, miner=0):
    """A Myriad-Groestl block as hex, and its id."""
    block = solver.solve(template, Layout.BITCOIN, "groestl", miner)
    return block.raw.hex(), shown(block.header.id)


def error_of(rpc, *call):
    with pytest.raises(RpcError) as caught:
        rpc(*call)
    return caught.value.code


def test_races_and_reorganisations(start):
    node = start(height=1000, transactions=3)
    template = node.rpc("getblocktemplate", RULES)
    (winner, winner_id), (loser, loser_id) = solve(template, 0), solve(template, 1)
    verdicts = [node.rpc("submitblock", each) for each in (winner, loser, winner, loser)]
    assert verdicts == [None, "inconclusive", "duplicate", "duplicate"]
    assert node.mined == node.rpc.ids_above(1000) == [winner_id]
    assert node.rpc("getblock", winner_id, 0) == winner
    assert node.rpc("getblockheader", loser_id)["confirmations"] == -1

    node.mine(2, replacing=2)
    assert node.rpc("getblockheader", winner_id)["confirmations"] == 1
    node.mine(3, replacing=2)
    assert node.rpc("getblockheader", winner_id)["confirmations"] == -1
    assert (node.mined, node.rpc.height()) == ([], 1002)


def tips(node):
    return [(tip["height"], tip["branchlen"], tip["status"]) for tip in node.rpc("getchaintips")]


def test_the_most_work_wins_until_it_is_declared_invalid(start):
    node = start(height=100)
    long = node.mine(3)
    heavy = node.mine(1, replacing=3, weight=4)
    assert tips(node) == [(103, 3, "valid-fork"), (101, 0, "active")]
    work = node.rpc("getblockchaininfo")["chainwork"]
    assert node.rpc("getblockheader", heavy)["chainwork"] == work
    assert node.rpc("getblockheader", long)["chainwork"] < work
    assert error_of(node.rpc, "getblockhash", 102) == -8

    node.rpc("invalidateblock", heavy)
    assert node.rpc("getbestblockhash") == long
    node.rpc("invalidateblock", node.rpc("getblockhash", 99))
    assert tips(node) == [(103, 5, "invalid"), (101, 3, "invalid"), (98, 0, "active")]
    assert node.mine() == node.rpc("getblockhash", 99)


def test_a_cached_template_lags_behind_the_mempool(start):
    node = start(template_cache=3600)
    node.rpc("getblocktemplate", RULES)
    node.change(transactions=2)
    assert len(node.rpc("getrawmempool")) == 2
    assert node.rpc("getblocktemplate", RULES)["transactions"] == []
    node.mine()
    offered = node.rpc("getblocktemplate", RULES)["transactions"]
    assert [each["txid"] for each in offered] == node.rpc("getrawmempool")


def test_remembers_an_invalid_block(start):
    node = start()
    template = node.rpc("getblocktemplate", RULES)
    greedy, greedy_id = solve(template | {"coinbasevalue": template["coinbasevalue"] + 1})
    child, _ = solve(template | {"previousblockhash": greedy_id})
    orphan, _ = solve(template | {"previousblockhash": "11" * 32})
    verdicts = [node.rpc("submitblock", each) for each in (greedy, greedy, child, orphan)]
    assert verdicts == ["bad-cb-amount", "duplicate-invalid", "bad-prevblk", "prev-blk-not-found"]
    assert node.rpc.height() == 0


def test_limits_blocks_in_a_row(start):
    node = start(network="main")
    verdicts = [
        node.rpc("submitblock", solve(node.rpc("getblocktemplate", RULES))[0]) for _ in range(7)
    ]
    assert verdicts == [None] * 6 + ["algo-toomany"]
    node.mine()
    assert node.rpc("submitblock", solve(node.rpc("getblocktemplate", RULES))[0]) is None


def tiny(template, third):
    """A Zcash block with this third hash, as hex."""
    template = template | {"finalsaplingroothash": third}
    return solver.solve(template, Layout.ZCASH, Equihash(48, 5)).raw.hex()


@pytest.mark.parametrize(("nu5", "version"), [(False, 4), (True, 4), (True, 5), (True, 6)])
@pytest.mark.parametrize("shielded", [False, True])
def test_zebra_wants_the_commitment_of_its_era(start, nu5, version, shielded):
    node = start("zcash", nu5=nu5, coinbase_version=version, shielded=shielded, transactions=2)
    template = node.rpc("getblocktemplate")
    for name, valid in (("blockcommitmentshash", nu5), ("chainhistoryroot", not nu5)):
        proposal = {"mode": "proposal", "data": tiny(template, template["defaultroots"][name])}
        assert (node.rpc("getblocktemplate", proposal) is None) == valid


@pytest.mark.parametrize(
    ("chain", "words"),
    [("komodo", None), ("zcash", "rejected"), ("bitcoinz", "bad-equihash-solution-size")],
)
def test_rejects_in_each_nodes_words(start, chain, words):
    node = start(chain, equihash=(96, 5))
    template = node.rpc("getblocktemplate")
    block = tiny(template, template["finalsaplingroothash"])
    assert node.rpc("submitblock", block) == words
    assert node.rpc.height() == 0


@pytest.mark.parametrize("network", ["main", "test", "regtest"])
@pytest.mark.parametrize("chain", CHAINS)
def test_every_network_describes_itself(start, chain, network):
    node = start(chain, network=network)
    info = node.rpc("getblockchaininfo")
    assert node.rpc("getblockhash", 0) == CHAINS[chain].networks[network].genesis
    assert node.rpc("getblockheader", info["bestblockhash"])["height"] == info["blocks"]
    assert node.rpc("getblocktemplate", RULES)["previousblockhash"] == info["bestblockhash"]
    assert node.rpc("getmininginfo")["chain"] == info["chain"]
    assert node.rpc("validateaddress", node.address)["isvalid"]


def test_errors(start):
    node = start()
    assert error_of(node.rpc, "getblocktemplate", {}) == -8
    assert error_of(node.rpc, "getwork") == -32601
    assert error_of(node.rpc, "submitblock", "zz") == -22
    assert error_of(Rpc(node.url, "wrong:password"), "getblockcount") == 401
    node.change(syncing=True)
    assert error_of(node.rpc, "getblocktemplate", RULES) == -10
    node.change(peers=0)
    assert error_of(node.rpc, "getblocktemplate", RULES) == -9


def test_a_restart_replaces_the_cookie(start):
    node = start()
    old = node.credentials.text
    node.stop()
    with pytest.raises(ConnectionRefusedError):
        node.rpc.height()
    node.start()
    assert error_of(Rpc(node.url, old), "getblockcount") == 401
    assert node.rpc.height() == 0


def test_a_long_poll_ends_with_the_tip(start):
    node = start()
    request = RULES | {"longpollid": node.rpc("getblocktemplate", RULES)["longpollid"]}
    with concurrent.futures.ThreadPoolExecutor() as pool:
        poll = pool.submit(node.rpc, "getblocktemplate", request)
        wait_until(lambda: node.calls["getblocktemplate"] == 2, "the long poll")
        tip = node.mine()
        assert poll.result()["previousblockhash"] == tip


def test_zebra_answers_a_block_only_once_it_has_the_parent(start):
    ahead, behind = start("zcash"), start("zcash")
    ahead.mine()
    template = ahead.rpc("getblocktemplate")
    block = tiny(template, template["defaultroots"]["chainhistoryroot"])
    with concurrent.futures.ThreadPoolExecutor() as pool:
        submission = pool.submit(behind.rpc, "submitblock", block)
        wait_until(lambda: behind.calls["submitblock"], "the submission")
        assert behind.rpc("submitblock", block) == "duplicate"
        assert not submission.done()
        behind.mine()
        submission.result()
    assert len(behind.submissions) == 1


def test_zebra_stalls_in_silence_until_its_main_network_tip_is_hours_old(start):
    node = start("zcash", network="main", tip_age=7000)
    info = node.rpc("getblockchaininfo")
    assert info["headers"] == info["blocks"] < info["estimatedheight"]
    template = node.rpc("getblocktemplate")
    assert template["curtime"] == template["maxtime"]
    assert error_of(start("zcash", network="main", tip_age=8000).rpc, "getblocktemplate") == -10
    assert start("zcash", network="test", tip_age=8000).rpc("getblocktemplate")


def test_command_line():
    options = "--chain bitcoin-gold --user u --password p --equihash 192,7 --tip-every 0.05"
    command = [sys.executable, Path(__file__).parent, *options.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            rpc = Rpc(process.stdout.readline().strip(), "u:p")
            assert rpc("getblocktemplate", RULES)["equihashn"] == 192
            wait_until(lambda: rpc.height() > 2001, "new tips")
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
