"""Blocks of remote miners must be valid, and must pay whom their owners expect."""

import pytest

from harness import HARD
from harness.faults import edit_result
from harness.stratum import Server
from node.chains import CHAINS

OTHER = CHAINS["zcash"].networks["main"].addresses.key_hash(bytes(range(20)))
TEX = "tex1s2rt77ggv6q989lr49rkgzmh5slsksa9khdgte"  # from ZIP 320
BITCOIN = "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"
PRIVATE_KEY = "5HueCGU8rMjxEXxiPuD5BDku4MkFqeZyd4dZ1jvhTVqvbTLvyTJ"  # a published example


def test_no_form_of_anothers_address_passes_for_a_name(adit, start_node):
    node = start_node("zcash", network="main", bits=HARD)
    server = Server(adit, *node.args, *node.payout)
    server.join(f"{node.address}|shed")
    server.worker("shed")
    server.join("AntminerZ15ProInTheShed1")
    forms = ["{}|rig", "{}%1", "{}~rig", '"{}"', "\ufeff{}", "{}\u00a0", f"{node.address}+{{}}"]
    for login in (*(form.format(OTHER) for form in forms), f"{TEX}.rig", BITCOIN, PRIVATE_KEY):
        with pytest.raises(ConnectionRefusedError, match="this is no pool"):
            server.join(login)
    assert PRIVATE_KEY not in server.run.stop().log


def test_a_stalled_chains_jobs_differ_and_stay_within_its_time_limit(adit, start_node):
    node = start_node("zcash", network="main", bits=HARD, tip_age=5500)
    template = node.rpc("getblocktemplate")
    assert template["curtime"] == template["maxtime"]
    conf = adit.home / "adit.conf"
    conf.write_text("[chain zcash]\ncheck_sync = no\n")
    miner = Server(adit, "--config", conf, *node.args, *node.payout, "--refresh", 1).join()
    times = {miner.jobs[0].time, *(miner.next_job().time for _ in range(3))}
    assert len(times) == 4
    assert template["mintime"] <= min(times) < max(times) <= template["maxtime"]


@pytest.mark.parametrize(
    ("before", "after", "offsets"),
    [(2, 1, [0, 1, -1, -2, 1]), (5399, None, [0, -1, -2]), (10798, None, [0, 1, -1])],
    ids=["stated", "zcashd", "ycashd"],
)
def test_a_jobs_time_turns_back_at_the_limit(adit, start_node, start_proxy, before, after, offsets):
    node = start_node("bitcoinz", bits=HARD)
    now = node.rpc("getblocktemplate")["curtime"]
    times = {"curtime": now, "mintime": now - before} | ({"maxtime": now + after} if after else {})
    proxy = start_proxy(node.rpc, "user:secret")
    proxy.inject(edit_result(lambda template: template | times), "getblocktemplate")
    miner = Server(adit, *proxy.args, *node.payout, "--refresh", 3600).join("rig", "x")
    for difficulty in range(1, len(offsets)):  # each brings a job
        miner.call("mining.suggest_difficulty", difficulty)
        miner.next_job()
    assert [job.time - now for job in miner.jobs] == offsets
