"""komodod accepts adit's blocks: on regtest, under KMD's rules, and on smart chains."""

from dataclasses import replace

import pytest

from harness import CPU, Exit, faults, wait_until
from harness.stratum import Server
from node.block import Layout
from node.encoding import shown
from node.proof import Equihash
from node.solver import solve
from real_coins import FEE, reward, spend_signed, transactions
from real_nodes import KOMODO, PAYOUT_SCRIPT
from recordings import BlockRecorder

pytestmark = pytest.mark.timeout(1800)

# Of private key 1.
PUBKEY = "0279be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"
STRANGER = "RPYNGaYocuCeGpJ8Wbhm462EEJ3CxFqKwV"
WALLET = {"disablewallet": None, "mineraddress": None, "minetolocalwallet": None, "keypool": 2}
SUBSIDY = 3
# Seconds for a few blocks of 200,9. Each takes about 17 solutions.
FULL_SIZE = 1500


@pytest.fixture
def start_smart(start_real):
    """Starts a smart chain that needs no peer. Its regtest checks no solution."""

    def start(*options, network="regtest", **settings):
        own = ["-ac_name=SOLO", "-ac_supply=1000", f"-ac_reward={SUBSIDY * 10**8}", "-testnode=1"]
        software = replace(
            KOMODO, folder=".komodo/SOLO", conf="SOLO.conf", options=(*own, *options)
        )
        return start_real(software, network, **settings)

    return start


def test_regtest_is_discovered_and_pays_fees(adit, start_real):
    node = start_real(KOMODO, home=adit.home)
    assert "Komodo, regtest" in adit.run("check", *CPU, *node.payout).expect().out
    blocks = adit.run("generate", 2, *CPU, *node.payout).expect().lines
    assert blocks == node.rpc.ids_above(0)
    assert adit.blocks()[blocks[0]]["state"] == "matured"

    sent = spend_signed(node, reward(node, blocks[1]), node.address)
    [block] = node.generate(adit, 1, *CPU, *node.payout)
    assert node.rpc("getblock", block)["tx"][1:] == [sent.txid]
    assert reward(node, block).script == PAYOUT_SCRIPT
    assert adit.blocks()[block]["reward"] == round((SUBSIDY + FEE) * 10**8)


def test_a_public_key_counts_only_on_the_command_line(adit, start_real):
    node = start_real(KOMODO, pubkey=PUBKEY, **WALLET)
    log = adit.run("generate", 1, *CPU, *node.args, *node.payout).expect(Exit.USAGE).log
    assert "-pubkey" in log
    assert node.rpc.height() == 0

    node.stop()
    node.start(f"-pubkey={PUBKEY}")
    [block] = node.generate(adit, 1, *CPU, *node.payout)
    assert reward(node, block).script == f"21{PUBKEY}ac"


def test_kmds_main_rules_with_a_second_node(adit, start_real):
    private = {"checkpoints": 0, "maxconnections": None}
    node = start_real(KOMODO, "main", home=adit.home, listen=1, **private)
    assert "needs a peer" in adit.run("check", *CPU).expect(Exit.NODE).out
    peer = start_real(KOMODO, "main", connect=f"127.0.0.1:{node.peer_port}", **private)
    wait_until(lambda: node.rpc("getconnectioncount"), "the nodes to meet")

    blocks = adit.run("generate", 2, *CPU, *node.payout, timeout=FULL_SIZE).expect().lines
    wait_until(lambda: peer.rpc.ids_above(0) == blocks, "the peer to take the blocks")
    assert {reward(peer, block).script for block in blocks} == {PAYOUT_SCRIPT}


def test_smart_chain_with_a_transaction(adit, start_smart, start_proxy):
    node = start_smart("-ac_sapling=1", network="main", rpcuser="me", rpcpassword="sesame")
    found = ["--datadir", node.datadir, *node.payout]
    assert "Komodo smart chain" in adit.run("check", *CPU, *found).expect().out
    [first] = adit.run("generate", 1, *CPU, *found, timeout=FULL_SIZE).expect().lines
    sent = spend_signed(node, reward(node, first), node.address)

    recorder = BlockRecorder(node, start_proxy)
    [block] = recorder.generate(adit, 1, *CPU, *node.payout, timeout=FULL_SIZE)
    recorder.record("smart-chain", block)
    assert node.rpc("getblock", block)["tx"][1:] == [sent.txid]
    assert reward(node, block).value == pytest.approx(SUBSIDY + FEE, abs=1e-9)
    states = {each: row["state"] for each, row in adit.blocks(*node.args).items()}
    assert states == {first: "matured", block: "accepted"}


def test_smart_chains_regtest_is_not_taken_for_zcashs(adit, start_smart):
    node = start_smart()
    result = adit.run("generate", 1, *CPU, *node.args, "--coinbase-addr", STRANGER)
    assert f"pays {node.address}" in result.expect(Exit.USAGE).log

    blocks = node.generate(adit, 2, *CPU, *node.payout)
    assert set(adit.blocks("--chain", "komodo-smart-chain")) == set(blocks)
    assert not adit.blocks("--chain", "komodo")


def test_a_shielded_transaction_changes_the_header(adit, start_smart):
    node = start_smart("-ac_sapling=1", **WALLET)
    before = node.generate(adit, 2, *CPU)[-1]
    node.rpc("z_shieldcoinbase", "*", node.rpc("z_getnewaddress"))
    wait_until(lambda: node.rpc("getrawmempool"), "the wallet's proof")

    [block] = node.generate(adit, 1, *CPU)
    assert transactions(node, block)[1]["vShieldedOutput"]
    assert len({node.rpc("getblock", each)["finalsaplingroot"] for each in (before, block)}) == 2


def test_half_staked_chain_is_mined_to_its_target(adit, start_smart):
    """From height 101, the node enforces the template's target."""
    node = start_smart("-ac_staked=50")
    node.generate(adit, 100, *CPU, *node.payout, timeout=FULL_SIZE)
    template = node.template()
    by_bits = template | {"target": template["origtarget"]}
    blocks = (solve(by_bits, Layout.ZCASH, Equihash(48, 5), miner) for miner in range(100))
    weak = next(each for each in blocks if shown(each.header.id) > template["target"])
    node.rpc("submitblock", weak.raw.hex())
    assert node.rpc.height() == 100

    node.generate(adit, 1, *CPU, *node.payout, timeout=FULL_SIZE)


def test_fully_staked_chain_is_mined_to_height_100(adit, start_smart):
    node = start_smart("-ac_staked=100")
    node.generate(adit, 100, *CPU, *node.payout, timeout=FULL_SIZE)
    assert "ac_staked=100" in adit.run("generate", 1, *CPU, *node.args).expect(Exit.USAGE).log


def test_null_for_a_rejected_block_is_not_believed(adit, start_smart, start_proxy):
    """A chain with -ac_nk has a hash of its own, so it rejects every Equihash solution."""
    node = start_smart("-ac_nk=48,5", network="main")
    proxy, answers = start_proxy(node.rpc), []
    proxy.inject(faults.edit_result(lambda said: answers.append(said) or said), "submitblock")
    work = ["--algo", "48,5", "--pers", "NandKPoW"]
    result = adit.run("generate", 1, *CPU, *proxy.args, *work).expect(Exit.REJECTED)
    assert set(answers) == {None}
    assert (result.out, node.rpc.height()) == ("", 0)
    assert "-ac_nk" in result.log


def test_a_stratum_miners_block_is_accepted(adit, start_smart):
    node = start_smart(network="main")
    server = Server(adit, *node.args, *node.payout)
    server.join()
    rig = adit.start("mine", *CPU, "-o", server.url, "-u", "shed")
    wait_until(node.rpc.height, "a block", FULL_SIZE)
    rig.stop().expect()
    block = node.rpc("getblockhash", 1)
    assert f"shed found block {block}" in server.run.stop().expect().log
    assert reward(node, block).script == PAYOUT_SCRIPT
