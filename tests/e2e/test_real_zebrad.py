"""A real zebrad accepts adit's blocks."""

import itertools

import pytest

from harness import CPU, Exit, faults, wait_until
from node.block import Block, Layout
from node.encoding import from_shown, little, sha256d, shown, target_of
from node.proof import Equihash
from node.solver import solve
from node.transaction import Input, Output
from node.zcash import make_zcash
from real_nodes import PAYOUT_SCRIPT, ZEBRA
from real_zebra import EVERY_UPGRADE, SAPLING, UNIFIED, start_private, upgrades, wait_for_answer
from recordings import BlockRecorder

COIN = 10**8

# Seconds. An unoptimised zebrad takes minutes over its first Ironwood proof.
PROOF_TIMEOUT = 1200

# P2SH of OP_TRUE, which anyone can spend.
ANYONE = "t2SRyAR26tXTnZHfpa3jPqeyYmxCbAZxUnh"


def stored(node, block_id):
    return Block.decode(bytes.fromhex(node.rpc("getblock", block_id, 0)), Layout.ZCASH)


def subsidy(node, height):
    return round(node.rpc("getblocksubsidy", height)["miner"] * COIN)


def test_zebrad_is_discovered_and_mined_through_every_upgrade(adit, start_real):
    node = start_real(ZEBRA, home=adit.home, chain=upgrades(EVERY_UPGRADE))
    assert node.address in adit.run("check", *CPU).expect().out
    ids = adit.run("generate", 9, *CPU, *node.payout).expect().lines
    assert ids == node.rpc.ids_above(0)
    coinbases = [stored(node, each).coinbase for each in ids]
    assert [each.raw[0] for each in coinbases] == [4, 4, 5, 5, 5, 5, 6, 6, 6]
    for height, coinbase in enumerate(coinbases, 1):
        assert coinbase.outputs == [Output(subsidy(node, height), bytes.fromhex(PAYOUT_SCRIPT))]


def test_zebrad_checks_full_work_across_an_upgrade(adit, start_real, start_proxy):
    node = start_private(start_real, {"NU5": 2}, adit.home)
    conf = adit.home / "adit.conf"
    conf.write_text("[chain zcash]\ncheck_sync = no\n")
    options = ("--config", conf, "-d", "cpu", *node.payout)
    assert adit.run("generate", 1, *options).expect().lines == node.rpc.ids_above(0)

    def damaged_first(call, forward):
        """Of the copies with one wrong bit in the solution, send one that meets the target."""
        block = Block.decode(bytes.fromhex(call.params[0]), Layout.ZCASH)
        header, body = block.header, block.raw[len(block.header.raw) :]
        copies = ((int.from_bytes(header.raw) ^ 1 << bit).to_bytes(1487) for bit in range(64))
        copy = next(
            each for each in copies if int(shown(sha256d(each)), 16) < target_of(header.bits)
        )
        verdicts.append(node.rpc("submitblock", (copy + body).hex()))
        return forward()

    verdicts = []
    recorder = BlockRecorder(node, start_proxy)
    recorder.proxy.inject(damaged_first, "submitblock", times=1)
    ids = recorder.generate(adit, 2, *options)
    assert verdicts == ["rejected"]
    assert len(stored(node, ids[0]).header.solution) == 1344
    recorder.record("200-9", ids[0])


def test_zebrad_pays_fees_of_dependent_transactions(adit, start_real, start_proxy):
    node = start_real(ZEBRA, chain=upgrades({"NU5": 2}), mining={"miner_address": ANYONE})
    coin = stored(node, node.mine(101)[0]).coinbase
    sent, fee = [], 10_000
    for _ in range(2):
        output = Output(coin.outputs[0].value - fee, coin.outputs[0].script)
        coin = make_zcash(5, Input(coin.id + little(0), b"\x01\x51"), [output], expiry=0)
        sent.append(from_shown(node.rpc("sendrawtransaction", coin.raw.hex())))
    wait_until(lambda: len(node.template()["transactions"]) == 2, "a template with both")

    recorder = BlockRecorder(node, start_proxy)
    [block] = recorder.generate(adit, 1, *CPU)
    assert [each.id for each in stored(node, block).transactions[1:]] == sent
    assert adit.blocks()[block]["reward"] == subsidy(node, 102) + 2 * fee
    recorder.record("transactions", block, payout_address=ANYONE)


@pytest.mark.timeout(2 * PROOF_TIMEOUT)
@pytest.mark.parametrize(
    ("pool", "address", "heights"),
    [
        pytest.param("sapling-v4", SAPLING, {}, id="sapling-v4"),
        pytest.param("sapling-v6", SAPLING, {"NU6.3": 2}, id="sapling-v6"),
        pytest.param("ironwood", UNIFIED, {"NU6.3": 2}, id="ironwood"),
    ],
)
def test_zebrad_pays_a_shielded_address(adit, start_real, start_proxy, pool, address, heights):
    # The unified address cannot be paid before the upgrade, so another node mines the first block.
    first = start_real(ZEBRA, chain=upgrades(heights))
    node = start_real(ZEBRA, chain=upgrades(heights), mining={"miner_address": address})
    assert node.rpc("submitblock", first.rpc("getblock", first.mine()[0], 0)) is None
    template = wait_for_answer(node.template, PROOF_TIMEOUT)
    # Its first check of such a proof is as slow, and adit would give up on it.
    proposal = {
        "mode": "proposal",
        "data": solve(template, Layout.ZCASH, Equihash(48, 5)).raw.hex(),
    }
    wait_for_answer(lambda: node.rpc("getblocktemplate", proposal), PROOF_TIMEOUT)

    recorder = BlockRecorder(node, start_proxy)
    [block] = recorder.generate(adit, 1, *CPU, "--coinbase-addr", address, timeout=PROOF_TIMEOUT)
    assert stored(node, block).coinbase.outputs == []
    reward = subsidy(node, 2)
    assert adit.blocks()[block]["reward"] == reward
    assert adit.blocks()[block]["payee"] == address
    recorder.record(pool, block, payout_address=address, reward=reward)


@pytest.mark.parametrize(
    "mining",
    [None, {"miner_address": ANYONE}, {"miner_address": SAPLING}],
    ids=["none", "other", "shielded"],
)
def test_zebrad_with_the_wrong_payee(adit, start_real, mining):
    node = start_real(ZEBRA, mining=mining)
    result = adit.run("generate", 1, *CPU, *node.args, *node.payout)
    assert "miner_address" in result.expect(Exit.USAGE).log
    assert node.rpc.height() == 0


def test_zebrad_that_pays_another_shielded_address(adit, start_real):
    node = start_real(ZEBRA, mining={"miner_address": SAPLING})
    wait_for_answer(node.template, PROOF_TIMEOUT)
    result = adit.run("generate", 1, *CPU, *node.args, "--coinbase-addr", UNIFIED)
    assert "another shielded address" in result.expect(Exit.USAGE).log
    assert node.rpc.height() == 0


def test_zebrad_gets_every_block_through_a_faulty_proxy(adit, start_real, start_proxy):
    node = start_real(ZEBRA, chain=upgrades({"NU5": 3}))
    proxy = start_proxy(node.rpc)
    troubles = [faults.LOSE_REQUEST, faults.LOSE_REPLY, faults.BUSY, faults.CUT_REPLY]
    for kind, fault in itertools.product(["getblocktemplate", "submitblock"], troubles):
        proxy.inject(fault, kind, times=1)
    ids = adit.run("generate", 5, *CPU, *proxy.args).expect().lines
    assert ids == node.rpc.ids_above(0)
    assert sorted(adit.blocks()) == sorted(ids)


def test_zebrad_says_null_to_a_block_that_lost_a_race(adit, start_real, start_proxy):
    node = start_real(ZEBRA)
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.before(lambda: node.mine(2)), "submitblock", times=1)
    assert adit.run("generate", 1, *CPU, *proxy.args).expect().lines == node.rpc.ids_above(2)


def test_zebrad_gets_a_block_that_was_found_while_it_was_down(adit, start_real, start_proxy):
    node = start_real(ZEBRA)
    proxy = start_proxy(node.rpc)
    stopped = []
    proxy.inject(faults.before(lambda: stopped.append(node.stop())), "submitblock", times=1)
    rig = adit.start("generate", 2, *CPU, *proxy.args)
    wait_until(lambda: stopped, "the first submission")
    node.start()
    assert rig.wait().expect().lines == node.rpc.ids_above(0)
    assert proxy.calls("submitblock")[0].params[0] == node.rpc("getblock", "1", 0)


@pytest.mark.parametrize("news", [(), ("--longpoll",)], ids=["poll", "longpoll"])
def test_mining_outlasts_a_restart_of_zebrad(adit, start_real, news):
    """It saves its newest blocks only every five seconds, so adit must send them again."""
    node = start_real(ZEBRA, home=adit.home)
    rig = adit.start("mine", *CPU, *node.payout, *news)
    wait_until(lambda: node.rpc.height() > 1, "two blocks")
    cookie, first = node.cookie.read_text(), node.rpc("getblockhash", 1)
    node.stop()
    node.start()
    assert node.cookie.read_text() != cookie
    height = max(node.rpc.height(), len(adit.blocks()))
    wait_until(lambda: node.rpc.height() > height + 1, "mining to resume")
    rig.stop().expect()
    assert node.rpc("getblockhash", 1) == first
