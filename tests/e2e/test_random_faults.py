"""Seeded runs under random faults lose no block, count none twice and report none falsely.

ADIT_FAULT_RUNS sets how many there are in all. The seeds are fixed unless ADIT_SEED is
`random`. A failure prints the ADIT_SEED that replays it.
"""

import collections
import contextlib
import math
import os
import shutil
import threading

import pytest

from harness import Adit, PracticeNode, Proxy, faults
from harness.random_faults import Run, Witness
from harness.remote_faults import RemoteRun
from node.chains import CHAINS
from node.settings import Settings

NODES = ["litecoind", "myriadcoin", "bitcoin-gold", "komodo", "zcash"]
BACKUPS = ["behind", "dead fork", "frozen"]
SERVED = ["myriadcoin", "zcash"]
RUNS_EACH = math.ceil(int(os.environ.get("ADIT_FAULT_RUNS", "50")) / len(NODES + BACKUPS + SERVED))

pytestmark = pytest.mark.timeout(0)


def real_rivals(node):
    """Make litecoind reorganise, leaving the replaced blocks valid."""
    addresses = CHAINS["litecoin"].networks["regtest"].addresses

    def add(replacing):
        replaced = node.rpc.ids_above(node.rpc.height() - replacing)[:1]
        for each in replaced:
            node.rpc("invalidateblock", each)
        node.mine(replacing + 1, addresses.key_hash(os.urandom(20)))
        for each in replaced:
            node.rpc("reconsiderblock", each)

    return add


def play(folder, witness, seed, backup=(), kind=Run, calm_until=""):
    """One run, in a fresh home. Gives the faults that struck."""
    adit, proxy = Adit(folder), Proxy(witness, folder / ".cookie")
    run = kind(adit, proxy, witness, seed, backup)
    run.calm_until = calm_until
    with contextlib.closing(proxy):
        try:
            run.play()
            run.check()
        except BaseException:
            print(f"This run alone: ADIT_SEED={seed}\n{run.description}\nstruck: {run.struck}")
            adit.close()
            raise
    shutil.rmtree(folder)
    return run.struck


@pytest.mark.parametrize("name", NODES)
@pytest.mark.threads
def test_no_fault_loses_a_block(request, start_node, tmp_path, seed, name):
    if name == "litecoind":
        node = request.getfixturevalue(name)
        layout, add_rivals = CHAINS["litecoin"].layout, real_rivals(node)
    else:
        node = start_node(name, height=0, transactions=2)
        layout, add_rivals = CHAINS[name].layout, lambda depth: node.mine(depth + 1, depth)

    struck = collections.Counter()
    for number in range(seed, seed + RUNS_EACH):
        struck.update(play(tmp_path / str(number), Witness(node.rpc, layout, add_rivals), number))
    print(f"{RUNS_EACH} runs: {dict(struck.most_common())}")
    assert struck


@contextlib.contextmanager
def disagreeing_nodes(folder, kind):
    """A sound node, and the arguments for a backup of this kind."""
    with contextlib.ExitStack() as stack:
        node, backup = (
            stack.enter_context(contextlib.closing(PracticeNode(Settings("myriadcoin"), cookie)))
            for cookie in (folder / "first" / ".cookie", folder / "second" / ".cookie")
        )
        proxy = stack.enter_context(contextlib.closing(Proxy(backup.rpc, "user:backup")))
        node.mine(20)
        if kind == "dead fork":
            backup.mine(20)
            node.rpc("invalidateblock", node.rpc("getblockhash", 3))
            node.mine(1, miner="sound")
        elif kind == "frozen":
            release = threading.Event()
            stack.callback(release.set)
            proxy.inject(faults.hold(release))
        yield node, ["-o", proxy.url.replace("://", "://user:backup@")]


@pytest.mark.parametrize("kind", BACKUPS)
@pytest.mark.threads
def test_no_fault_loses_a_block_among_nodes_that_disagree(tmp_path, seed, kind):
    # Only the first node can tell adit that the fork is dead, so it must get that far.
    calm_until = "declared invalid" if kind == "dead fork" else ""
    struck = collections.Counter()
    for number in range(seed, seed + RUNS_EACH):
        with disagreeing_nodes(tmp_path, kind) as (node, backup):
            witness = Witness(
                node.rpc,
                CHAINS["myriadcoin"].layout,
                lambda depth, node=node: node.mine(depth + 1, depth, miner="sound"),
            )
            struck.update(
                play(tmp_path / str(number), witness, number, backup, calm_until=calm_until)
            )
    print(f"{RUNS_EACH} runs: {dict(struck.most_common())}")
    assert struck


@pytest.mark.parametrize("name", SERVED)
@pytest.mark.threads
def test_no_fault_loses_a_remote_miners_block(start_node, tmp_path, seed, name):
    node = start_node(name, height=0, transactions=2)
    struck = collections.Counter()
    for number in range(seed, seed + RUNS_EACH):
        witness = Witness(node.rpc, CHAINS[name].layout, lambda depth: node.mine(depth + 1, depth))
        struck.update(play(tmp_path / str(number), witness, number, kind=RemoteRun))
    print(f"{RUNS_EACH} runs: {dict(struck.most_common())}")
    assert struck
