"""A rig's block outlasts the connection that it was found for."""

import dataclasses
from contextlib import closing

import pytest

from harness import EASY, HARD, Miner
from harness.stratum import Pool, RemoteMiner, Server

BOTH_DIALECTS = pytest.mark.parametrize("chain", ["myriadcoin", "bitcoinz"])


def is_new_share(call):
    """Whether it has only the miner's own part of the extranonce or of the long nonce."""
    params = call["params"]
    return call["method"] == "mining.submit" and (
        len(params[3]) == 56 or len(params[2]) == 8 == len(params[4])
    )


def break_at_a_share(pool, server, lost):
    """Passes one connection on to the server, and breaks it at the first share that is its own."""
    with closing(pool.accept()) as rig, closing(RemoteMiner(server.port)) as upstream:
        for call in iter(rig.read, None):
            if is_new_share(call) and lost == "share":
                return
            upstream.send(**call)
            while "method" in (message := upstream.read()):
                rig.send(**message)
            if is_new_share(call):
                return
            rig.send(**message)


@pytest.mark.threads
@BOTH_DIALECTS
@pytest.mark.parametrize("lost", ["share", "answer"])
def test_a_block_is_sent_again_on_the_next_connection(adit, start_node, cleanup, chain, lost):
    node = start_node(chain, bits=EASY)
    server = Server(adit, *node.args, *node.payout)
    server.join().close()
    pool = cleanup.enter_context(closing(Pool()))
    rig = Miner(adit, "-o", pool.url, "-u", "rig")
    for _ in range(3):
        break_at_a_share(pool, server, lost)
    rig.run.wait_for_log("it accepted a share that is a block")
    node.wait_for_block()
    server.run.wait_for_log(f"rig found block {node.mined[0]}")


@BOTH_DIALECTS
def test_only_a_block_may_bring_another_connections_prefix(adit, start_node, chain):
    node = start_node(chain, bits=HARD)
    server = Server(adit, *node.args, *node.payout)
    first, second = server.join(), server.join()

    def with_prefix(share):
        params = list(share.params)
        at = 1 if first.jobs[-1].is_v1 else 2
        params[at] = first.prefix.hex() + params[at]
        return dataclasses.replace(share, params=params)

    share = with_prefix(next(first.jobs[-1].shares()))
    assert "only a block" in second.call("mining.submit", "rig", *share.params)["error"][1]
    node.change(bits=EASY)
    block = first.next_job(node.mine()).block()
    first.close()
    assert second.submit(with_prefix(block)) is None
    node.wait_for_block()
    assert node.mined == [block.id]
