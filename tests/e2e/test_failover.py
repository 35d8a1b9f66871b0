"""Several nodes, and nodes that turn out to be of another chain."""

import threading

import pytest

from harness import CPU, HARD, Miner, faults, submitted, wait_until

LOGIN = "user:password"
FOREIGN = {
    "another chain": {"chain": "litecoin"},
    "another network": {"chain": "myriadcoin", "network": "test"},
}
REFUSAL = "another (chain|network)"


def urls(*servers):
    return [*(word for each in servers for word in ("-o", each.url)), *servers[0].credentials.args]


def wait_for_templates(proxy):
    known = len(proxy.calls("getblocktemplate"))
    wait_until(lambda: len(proxy.calls("getblocktemplate")) > known + 2, "templates")


def test_fails_over_and_returns(adit, start_node, start_proxy):
    node = start_node(bits=HARD)
    first, second = (start_proxy(node.rpc, LOGIN) for _ in range(2))
    miner = Miner(adit, *urls(first, second), "--refresh", 0.05)
    wait_for_templates(first)

    first.down()
    node.mine()
    miner.wait_for_hashing(height=2)

    first.up()
    wait_until(lambda: miner.status()["nodes"][0]["state"] == "in use", "the return")
    second.down()
    node.ease()
    node.wait_for_block()


@pytest.mark.parametrize("trouble", ["down", "syncing", "wrong password"])
def test_starts_on_the_second_node(adit, start_node, trouble):
    login = "user:other" if trouble == "wrong password" else LOGIN
    first = start_node(credentials=login, syncing=trouble == "syncing")
    second = start_node(credentials=LOGIN)
    if trouble == "down":
        first.stop()
    second.generate(adit, 2, "-o", first.url, *second.args)


def test_a_silent_node_is_left_for_the_next(adit, start_node, start_proxy, cleanup):
    node, release = start_node(bits=HARD), threading.Event()
    cleanup.callback(release.set)
    first, second = (start_proxy(node.rpc, LOGIN) for _ in range(2))
    miner = Miner(adit, *urls(first, second), "--rpc-timeout", 2)
    miner.wait_for_hashing()
    first.inject(faults.hold(release))
    node.ease()
    node.wait_for_block()


@pytest.mark.threads
def test_every_node_gets_every_block(adit, start_node):
    first, second, third = (start_node(credentials=LOGIN) for _ in range(3))
    ids = first.generate(adit, 3, *urls(first, second, third)).lines
    assert second.mined == third.mined == ids


def test_a_stalled_submission_does_not_hold_up_the_others(adit, start_node, start_proxy, cleanup):
    release = threading.Event()
    cleanup.callback(release.set)
    first, second = start_proxy(start_node().rpc, LOGIN), start_node(credentials=LOGIN)
    first.inject(faults.hold(release), "submitblock")
    adit.start(*CPU, *urls(first, second), "--rpc-timeout", 600)
    wait_until(lambda: second.mined, "the block at the second node", timeout=30)


def test_one_nodes_acceptance_outweighs_anothers_rejection(adit, start_node):
    first, second = start_node(credentials=LOGIN), start_node(credentials=LOGIN, reject="high-hash")
    [found] = first.generate(adit, 1, *urls(first, second)).lines
    assert adit.blocks()[found]["state"] == "accepted"


@pytest.mark.parametrize("settings", FOREIGN.values(), ids=FOREIGN)
@pytest.mark.threads
def test_never_fails_over_to_a_foreign_node(adit, start_node, start_proxy, settings):
    node, foreign = start_node(bits=HARD), start_node(credentials=LOGIN, **settings)
    first = start_proxy(node.rpc, LOGIN)
    miner = Miner(adit, *urls(first, foreign))
    miner.wait_for_hashing()
    first.down()
    miner.run.wait_for_log(REFUSAL)
    node.ease()
    first.up()
    node.wait_for_block()
    miner.run.stop().expect()
    assert not foreign.calls["getblocktemplate"]
    assert not foreign.calls["submitblock"]


@pytest.mark.parametrize("restart", [True, False], ids=["restarted", "behind a proxy"])
@pytest.mark.parametrize("settings", FOREIGN.values(), ids=FOREIGN)
def test_a_foreign_node_behind_the_same_url(adit, start_node, start_proxy, settings, restart):
    node, foreign = start_node(bits=HARD), start_node(**settings)
    proxy = start_proxy(node.rpc)
    miner = Miner(adit, *proxy.args)
    miner.wait_for_hashing()
    if restart:
        proxy.down()
    proxy.upstream = foreign.rpc
    proxy.up()
    miner.run.wait_for_log(REFUSAL)
    miner.wait_for_rest()
    node.ease()
    proxy.upstream = node.rpc
    node.wait_for_block()
    assert not foreign.submissions


def test_a_foreign_node_does_not_judge_a_pending_block(adit, start_node, start_proxy):
    node, foreign = start_node(), start_node(network="test", height=5000)
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.BUSY, "submitblock")
    running = adit.start(*CPU, *proxy.args)
    found = wait_until(lambda: submitted(proxy), "a find")[0]
    proxy.down()
    proxy.upstream = foreign.rpc
    proxy.clear()
    proxy.up()
    running.wait_for_log(REFUSAL)
    wait_until(lambda: foreign.calls["getblockchaininfo"] > 4, "retries")
    assert adit.blocks()[found]["state"] == "pending"
    proxy.upstream = node.rpc
    wait_until(lambda: found in {each.id for each in node.submissions}, "the block at its node")
