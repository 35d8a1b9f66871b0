"""Other projects' miners through adit onto nodes that check the work, and adit at their pool."""

import contextlib

import pytest

from harness import HARD, Miner, wait_until
from harness.stratum import Server
from real_nodes import MYRIADCOIN
from real_stratum import Wiretap, nomp_pool, program, running
from real_zebra import start_private
from recordings import record

pytestmark = pytest.mark.timeout(900)


def need(name):
    return program(name) or pytest.skip(f"ADIT_NODES does not name a folder with {name}")


def serve(adit, cleanup, node):
    conf = adit.home / "adit.conf"
    conf.write_text("[chain zcash]\ncheck_sync = no\n")
    server = Server(adit, "--config", conf, "--interval", 0, *node.args, *node.payout)
    server.join()
    return server, cleanup.enter_context(contextlib.closing(Wiretap(server.port)))


def expect_blocks(node, server, count):
    wait_until(lambda: node.rpc.height() >= count, f"{count} blocks", 600)
    log = server.run.stop().expect().log
    assert all(f"shed found block {block}" in log for block in node.rpc.ids_above(0))
    assert "invalid share" not in log


def test_cpuminer_opt_mines_on_myriadcoind(adit, start_real, cleanup):
    path, node = need("cpuminer"), start_real(MYRIADCOIN, "test")
    server, tap = serve(adit, cleanup, node)
    login = ["-u", f"{node.address}.shed", "-p", "x"]
    with running(path, "-a", "myr-gr", "-o", tap.url, *login, "-t", 1):
        expect_blocks(node, server, 2)
    record("stratum-cpuminer-opt", tap.transcript())


def test_nheqminer_mines_on_zebrad(adit, start_real, cleanup):
    path, node = need("nheqminer"), start_private(start_real, {"NU5": 2})
    server, tap = serve(adit, cleanup, node)
    with running(path, "-l", f"127.0.0.1:{tap.port}", "-u", "shed", "-p", "x", "-t", 1):
        expect_blocks(node, server, 3)
    record("stratum-nheqminer", tap.transcript())


def test_silentarmy_mines_on_zebrad(adit, start_real, cleanup):
    """It needs a third hash of zero, which is so only in the block that activates Heartwood."""
    path, node = need("silentarmy"), start_private(start_real, {"NU5": 2})
    server, tap = serve(adit, cleanup, node)
    with running(path, "-c", f"{tap.url}#xnsub", "-u", "shed", "--instances", 1):
        expect_blocks(node, server, 1)
    record("stratum-silentarmy", tap.transcript())


@pytest.mark.parametrize(
    ("name", "chain", "difficulty"),
    [("s-nomp", "zcash", 1.001 / 8192), ("nomp", "myriadcoin", 2**-12)],
)
def test_a_pool_accepts_adits_shares(adit, start_node, cleanup, name, chain, difficulty):
    path, node = need(name), start_node(chain, "pool:test", network="main", bits=HARD)
    port, _ = cleanup.enter_context(nomp_pool(path, node, node.url, "pool:test", difficulty))
    tap = cleanup.enter_context(contextlib.closing(Wiretap(port)))
    pers = ["--pers", "auto"] if chain == "zcash" else []
    client = Miner(adit, "-o", tap.url, "-u", "shed", *pers)
    wait_until(lambda: client.status()["pools"][0]["accepted"] >= 5, "five shares")
    assert client.status()["pools"][0]["invalid"] == 0
    record(f"stratum-{name}", tap.transcript())
