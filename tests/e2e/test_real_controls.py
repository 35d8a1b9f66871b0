"""What goes into `generate`'s blocks, and where they go, as real nodes judge it."""

import time

import pytest

from harness import CPU, Exit, faults, wait_until
from node.block import Block, Layout
from node.encoding import little
from node.transaction import Input, Output
from node.zcash import make_zcash
from real_coins import FEE, open_address, reward, spend_legacy, spend_signed, spend_witness
from real_mempool import fill_mempool
from real_nodes import BITCOIN_GOLD, BITCOINZ, LITECOIN, MYRIADCOIN, PAYOUT_SCRIPT, YCASH, ZEBRA
from real_zebra import upgrades

UNKNOWN = "ab" * 32


def txids(node, block_id):
    return node.rpc("getblock", block_id)["tx"][1:]


def attempt(adit, node, count, *args, code=Exit.DONE):
    return adit.run("generate", count, *CPU, *node.args, *args).expect(code)


def refusal(adit, node, count, *args):
    """The log of a run that must end as wrong usage, and leave the chain alone."""
    tip = node.rpc("getbestblockhash")
    result = attempt(adit, node, count, *args, code=Exit.USAGE)
    assert (result.out, node.rpc("getbestblockhash")) == ("", tip)
    return result.log


def unsent(node, txid, value, fee):
    """A spend of an output to the P2WSH open address, back to it: its id, and its hex."""
    outputs = {open_address(node, witness=True): f"{value - fee:.8f}"}
    bare = node.rpc("createrawtransaction", [{"txid": txid, "vout": 0}], outputs, 0, True)
    raw = bare[:8] + "0001" + bare[8:-8] + "010151" + bare[-8:]
    return node.rpc("decoderawtransaction", raw)["txid"], raw


@pytest.fixture(params=[LITECOIN, MYRIADCOIN, BITCOIN_GOLD], ids=str)
def node(request, start_real):
    """A node whose coinbase adit builds."""
    return start_real(request.param, mempoolreplacement=1 if request.param is LITECOIN else None)


def fund(node, count=3):
    """Mature rewards at the P2WSH open address, each worth a whole subsidy."""
    blocks = node.mine(count, open_address(node, witness=True))
    node.mine(100)
    return [reward(node, block) for block in blocks]


def stop_clock(node):
    """Leave the node with a template that it will never renew."""
    node.rpc("setmocktime", int(time.time()) + 60)
    node.template()


def test_the_address_may_follow_the_count(adit, node):
    [block] = node.generate(adit, 1, node.address, *CPU)
    assert reward(node, block).script == PAYOUT_SCRIPT


def test_waits_for_a_cached_template_to_be_renewed(adit, litecoind):
    [coin] = fund(litecoind, 1)
    litecoind.template()
    sent = spend_witness(litecoind, coin, litecoind.address)
    first, _ = litecoind.generate(adit, 2, *CPU)
    assert txids(litecoind, first) == [sent.txid]


def test_leaves_no_cached_template_for_the_next_run(adit, litecoind, start_proxy):
    proxy = start_proxy(litecoind.rpc)
    # Time for one more poll, between the last block's joining the chain and its verdict.
    proxy.inject(faults.delay_reply(0.12), "submitblock")

    def fetches():
        before = len(proxy.calls("getblocktemplate"))
        litecoind.generate(adit, 1, *CPU, through=proxy)
        return len(proxy.calls("getblocktemplate")) - before

    assert any(fetches() == 1 for _ in range(10))  # a very late verdict is not waited for


def test_fills_the_block_itself_under_mock_time(adit, node):
    kept, replaced, demoted = fund(node)
    stays = spend_witness(node, kept, open_address(node))
    node.rpc("sendrawtransaction", unsent(node, replaced.txid, replaced.value, FEE)[1])
    stop_clock(node)
    bump = node.rpc("sendrawtransaction", unsent(node, replaced.txid, replaced.value, 5 * FEE)[1])
    child = spend_legacy(node, stays, open_address(node, witness=True))
    grandchild = spend_witness(node, child, node.address)
    left = spend_witness(node, demoted, node.address)
    node.rpc("prioritisetransaction", left.txid, 0, -(10**8))

    [block] = node.generate(adit, 1, *CPU)
    assert set(txids(node, block)) == {stays.txid, bump, child.txid, grandchild.txid}
    assert node.rpc("getrawmempool") == [left.txid]
    assert reward(node, block).value == pytest.approx(kept.value + 8 * FEE, abs=1e-9)


def test_leaves_what_the_node_would_not_mine(adit, start_real):
    node = start_real(LITECOIN, blockmintxfee=1)
    stuck = spend_witness(node, fund(node, 1)[0], node.address)
    node.generate(adit, 1, *CPU)
    assert "renew" not in attempt(adit, node, 1).log
    assert node.rpc("getrawmempool") == [stuck.txid]


@pytest.mark.parametrize("is_stale", [False, True], ids=["fresh", "stale"])
def test_a_mempool_of_more_than_a_block_gives_its_best(adit, litecoind, start_proxy, is_stale):
    node, proxy = litecoind, start_proxy(litecoind.rpc)
    if is_stale:
        node.rpc("setmocktime", int(time.time()))
    ids = fill_mempool(node, 14, padding=2000, before=node.template if is_stale else None)
    [block] = node.generate(adit, 1, *CPU, through=proxy)
    assert set(txids(node, block)) == set(ids[-11:])
    assert bool(proxy.calls("uptime")) == is_stale


def test_empty_blocks_claim_no_fee(adit, node):
    [coin] = fund(node, 1)
    sent = spend_witness(node, coin, node.address)
    for block in node.generate(adit, 2, "--empty", *CPU):
        assert (txids(node, block), reward(node, block).value) == ([], coin.value)
    assert node.rpc("getrawmempool") == [sent.txid]


def test_named_transactions_in_their_order(adit, node):
    first, second, third = fund(node)
    left = spend_witness(node, first, node.address)
    stop_clock(node)
    by_id = spend_witness(node, second, node.address)
    free, free_hex = unsent(node, third.txid, third.value, 0)
    child, child_hex = unsent(node, free, third.value, 0.25)

    named = ["--tx", free_hex, "--tx", by_id.txid, "--tx", child_hex]
    full, empty = node.generate(adit, 2, *named, *CPU)
    assert (txids(node, full), txids(node, empty)) == ([free, by_id.txid, child], [])
    assert reward(node, full).value == pytest.approx(first.value + FEE + 0.25, abs=1e-9)
    assert node.rpc("getrawmempool") == [left.txid]


def test_transactions_that_cannot_be_taken(adit, litecoind):
    node = litecoind
    [coin] = fund(node, 1)
    parent, parent_hex = unsent(node, coin.txid, coin.value, FEE)
    _, child_hex = unsent(node, parent, coin.value, 2 * FEE)
    _, greedy_hex = unsent(node, coin.txid, coin.value, -1)
    _, rival_hex = unsent(node, coin.txid, coin.value, 2 * FEE)
    coinbase = node.rpc("getblock", node.rpc("getbestblockhash"), 2)["tx"][0]["hex"]
    for named, words in [
        ([UNKNOWN], "not in the node's mempool"),
        (["00ff" * 40], "neither a transaction nor"),
        ([child_hex, parent_hex], f"spends {parent}:0"),
        ([parent_hex, parent_hex], "given twice"),
        ([parent_hex, rival_hex], f"both spend {coin.txid}:0"),
        ([greedy_hex], "more than its inputs"),
        ([coinbase], "is a coinbase"),
    ]:
        assert words in refusal(adit, node, 1, *(f"--tx={each}" for each in named))

    # A node stores a block beside its chain without a look at the inputs.
    aside = ["--parent", node.rpc("getblockhash", node.rpc.height() - 1)]
    child = node.rpc("decoderawtransaction", child_hex)["txid"]
    for raw in (parent_hex, child_hex):
        node.rpc("sendrawtransaction", raw)
    node.rpc("setmocktime", int(time.time()) + 60)  # which outdates its cached template
    assert "both spend" in refusal(adit, node, 1, *aside, "--tx", parent, "--tx", rival_hex)
    assert f"spends {parent}:0" in refusal(adit, node, 1, *aside, "--tx", child)
    both = attempt(adit, node, 1, "--tx", parent, "--tx", rival_hex, code=Exit.REJECTED)
    assert "bad-txns-inputs-missingorspent" in both.log


def test_unsent_blocks_are_valid_across_a_halving(adit, node):
    [coin] = fund(node, 1)
    node.mine(47)
    sent = spend_witness(node, coin, node.address)
    blocks = attempt(adit, node, 3, "--no-submit").lines
    assert node.rpc.height() == 148
    assert adit.blocks() == {}

    assert [node.rpc("submitblock", block) for block in blocks] == [None] * 3
    ids = node.rpc.ids_above(148)
    assert [txids(node, block) for block in ids] == [[sent.txid], [], []]
    assert [reward(node, block).value for block in ids] == pytest.approx([coin.value + FEE, 0, 0])


def test_a_fork_is_stored_and_then_wins_with_each_height_s_subsidy(adit, node):
    best = node.mine(151)
    subsidies = [reward(node, block).value for block in best[148:]]
    assert subsidies[0] > subsidies[-1]
    side = attempt(adit, node, 2, "--parent", best[147]).lines
    assert node.rpc("getbestblockhash") == best[-1]
    side += attempt(adit, node, 3, "--parent", side[-1]).lines
    assert node.rpc.ids_above(148) == side
    assert [reward(node, block).value for block in side] == subsidies + subsidies[-1:] * 2


def test_a_fork_spends_a_confirmed_coin_again_and_keeps_another_payment(adit, node):
    contested, other, _ = fund(node)
    fork = node.rpc("getbestblockhash")
    undone, kept = (spend_witness(node, coin, node.address) for coin in (contested, other))
    assert undone.txid in txids(node, node.mine()[0])
    rival, rival_hex = unsent(node, contested.txid, contested.value, 0.5)

    side = attempt(adit, node, 3, "--parent", fork, "--tx", rival_hex, "--tx", kept.txid).lines
    assert node.rpc("getbestblockhash") == side[-1]
    assert [txids(node, block) for block in side] == [[rival, kept.txid], [], []]
    assert reward(node, side[0]).value == pytest.approx(other.value + 0.5 + FEE, abs=1e-9)


def test_a_fork_that_turns_out_invalid_is_no_success(adit, litecoind):
    blocks = litecoind.mine(3, open_address(litecoind, witness=True))
    immature = reward(litecoind, blocks[0])
    _, spend = unsent(litecoind, immature.txid, immature.value, FEE)
    attempt(adit, litecoind, 2, "--parent", blocks[1], "--tx", spend, code=Exit.REJECTED)
    assert litecoind.rpc("getbestblockhash") == blocks[-1]


def test_an_unknown_parent_and_an_early_time(adit, litecoind):
    assert UNKNOWN in refusal(adit, litecoind, 1, "--parent", UNKNOWN)
    assert "too early" in refusal(adit, litecoind, 1, "--block-time", 1000)


@pytest.mark.parametrize("software", [LITECOIN, MYRIADCOIN, BITCOIN_GOLD, ZEBRA], ids=str)
def test_a_seed_and_a_time_give_the_same_ids(adit, start_real, software):
    def chain(*args):
        node = start_real(software)
        start = node.rpc("getblockheader", node.rpc("getblockhash", 0))["time"] + 600
        ids = node.generate(adit, 12, "--block-time", start, *args)
        times = [node.rpc("getblockheader", block)["time"] for block in ids]
        assert times == list(range(start, start + 12))
        node.close()
        return ids

    first = chain("--seed", 7, "-t", 1)
    assert chain("--seed", 7, "-t", 4) == first
    assert not set(chain("--seed", 8)) & set(first)


def test_a_seed_alone_gives_the_same_block_later(adit, litecoind):
    [block] = attempt(adit, litecoind, 1, "--seed", 0, "--no-submit").lines
    litecoind.rpc("setmocktime", int(time.time()) + 100)
    [sent] = litecoind.generate(adit, 1, "--seed", 0)
    assert litecoind.rpc("getblock", sent, 0) == block


def test_with_mweb_active(adit, start_real):
    node = start_real(LITECOIN, vbparams=None, disablewallet=None, keypool=2, fallbackfee=0.001)
    node.rpc("createwallet", "test")
    [coin] = fund(node, 1)
    node.mine(330, node.rpc("getnewaddress"))
    node.rpc("sendtoaddress", node.rpc("getnewaddress", "", "mweb"), 1)
    assert "MWEB" in refusal(adit, node, 1, "--empty")
    fork, _ = node.generate(adit, 2, *CPU)
    assert "MWEB" in refusal(adit, node, 1, "--parent", fork)

    stop_clock(node)
    sent = spend_witness(node, coin, open_address(node, witness=True))
    assert txids(node, node.generate(adit, 1, *CPU)[0])[:-1] == [sent.txid]
    named, raw = unsent(node, sent.txid, sent.value, 0)
    full, empty = node.generate(adit, 2, "--tx", raw, *CPU)
    assert (txids(node, full)[:-1], txids(node, empty)[:-1]) == ([named], [])

    node.template()
    node.rpc("sendtoaddress", node.rpc("getnewaddress", "", "mweb"), 0.1)
    assert "mock time" in refusal(adit, node, 1)
    node.rpc("setmocktime", int(time.time()) + 100)
    node.generate(adit, 1, *CPU)
    assert node.rpc("getrawmempool") == []


@pytest.mark.parametrize("software", [ZEBRA, BITCOINZ, YCASH], ids=str)
def test_what_a_node_s_own_coinbase_allows(adit, start_real, software):
    node = start_real(software)
    fork, tip = node.generate(adit, 2, "--empty", *CPU)
    assert "builds the coinbase" in refusal(adit, node, 1, "--parent", fork)
    assert "builds the coinbase" in refusal(adit, node, 2, "--no-submit")
    assert "builds the coinbase" in refusal(adit, node, 1, "--tx", UNKNOWN)
    node.generate(adit, 2, "--parent", tip, *CPU)
    [block] = attempt(adit, node, 1, "--no-submit").lines
    assert node.rpc("submitblock", block) is None
    assert node.rpc.height() == 5


@pytest.mark.parametrize("software", [BITCOINZ, YCASH], ids=str)
def test_a_cached_template_with_the_node_s_own_coinbase(adit, start_real, software):
    node = start_real(software)
    coin = reward(node, node.mine(101)[0])
    node.template()
    sent = spend_signed(node, coin, node.address)
    assert txids(node, node.generate(adit, 1, "--tx", sent.txid, *CPU)[0]) == [sent.txid]

    stop_clock(node)
    spend_signed(node, sent, node.address)
    assert "mock time" in refusal(adit, node, 1)
    node.generate(adit, 2, *CPU)
    wait_until(lambda: node.rpc("getrawmempool") == [], "the mempool to empty")


def test_a_transaction_that_has_just_reached_zebrad(adit, start_real):
    anyone = "t2SRyAR26tXTnZHfpa3jPqeyYmxCbAZxUnh"  # P2SH of OP_TRUE
    node = start_real(ZEBRA, chain=upgrades({"NU5": 2}), mining={"miner_address": anyone})
    first = bytes.fromhex(node.rpc("getblock", node.mine(101)[0], 0))
    coin = Block.decode(first, Layout.ZCASH).coinbase
    for is_named in (False, True):
        node.template()
        output = Output(coin.outputs[0].value - 10_000, coin.outputs[0].script)
        coin = make_zcash(5, Input(coin.id + little(0), b"\x01\x51"), [output], expiry=0)
        sent = node.rpc("sendrawtransaction", coin.raw.hex())
        [block] = node.generate(adit, 1, *CPU, *(["--tx", sent] if is_named else []))
        assert txids(node, block) == [sent]
