"""Seeded runs under random faults lose no block, count none twice and report none falsely.

ADIT_FAULT_RUNS sets how many there are in all. A failure prints the ADIT_SEED that replays it.
"""

import collections
import contextlib
import math
import os
import shutil

import pytest

from harness import Adit, Proxy
from harness.random_faults import Run, Witness
from node.chains import CHAINS

NODES = ["litecoind", "myriadcoin", "bitcoin-gold", "komodo", "zcash"]
RUNS_EACH = math.ceil(int(os.environ.get("ADIT_FAULT_RUNS", "40")) / len(NODES))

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


def play(folder, witness, seed):
    """One run, in a fresh home. Gives the faults that struck."""
    adit, proxy = Adit(folder), Proxy(witness, folder / ".cookie")
    run = Run(adit, proxy, witness, seed)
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
