"""Rigs that share a node do distinct work, whatever their clocks say."""

import shutil
import time

import pytest

from harness import CPU, faults, submitted, wait_until
from node.chains import CHAINS

RIGS = 32
ONE_OF_EACH_HEADER = ["myriadcoin", "bitcoin-gold", "bitcoinz"]


@pytest.mark.parametrize("chain", ONE_OF_EACH_HEADER)
def test_rigs_never_search_the_same_header(adit, start_node, start_proxy, tmp_path, chain):
    node = start_node(chain, height=0)
    template = faults.result(node.rpc("getblocktemplate", {"rules": ["segwit"]}))
    proxies = [start_proxy(node.rpc) for _ in range(RIGS)]
    for number, proxy in enumerate(proxies):
        proxy.inject(template, "getblocktemplate")
        proxy.inject(faults.BUSY, "submitblock")
        state = tmp_path / f"rig-{number}"
        adit.start("generate", 1, *CPU, *proxy.args, "--state-dir", state, "--rpc-timeout", 90)
    wait_until(lambda: all(proxy.calls("submitblock") for proxy in proxies), "a find from each")
    # One thread finds the same block first whenever it searches the same headers.
    assert len({submitted(proxy, CHAINS[chain].layout)[0] for proxy in proxies}) == RIGS


@pytest.mark.parametrize("chain", ONE_OF_EACH_HEADER)
def test_a_restart_repeats_no_work(adit, start_node, start_proxy, chain):
    twins = [start_node(chain, height=0) for _ in range(2)]
    template = twins[0].rpc("getblocktemplate", {"rules": ["segwit"]})
    for node in twins:
        proxy = start_proxy(node.rpc)
        proxy.inject(faults.result(template), "getblocktemplate", times=1)
        node.generate(adit, 1, *proxy.args)
    assert twins[0].mined != twins[1].mined


@pytest.mark.skipif(not shutil.which("faketime"), reason="faketime is not installed")
@pytest.mark.parametrize("skew", ["+3h", "-3h"])
@pytest.mark.parametrize("chain", ONE_OF_EACH_HEADER)
def test_the_local_clock_does_not_matter(adit, start_node, start_proxy, chain, skew):
    node = start_node(chain, height=0)
    proxy = start_proxy(node.rpc)
    proxy.inject(faults.BUSY, "submitblock", times=2)
    wrapper = ["faketime", "-m", "--exclude-monotonic", "-f", skew]
    ids = adit.run("generate", 3, *CPU, *proxy.args, wrapper=wrapper).expect().lines
    assert len(ids) == 3
    assert ids == node.mined
    assert all(abs(node.block(each).header.time - time.time()) < 600 for each in ids)
    assert all(abs(find["time"] - time.time()) > 10_000 for find in adit.blocks().values())
