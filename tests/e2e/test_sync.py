"""Each family of node says in its own way that it is behind, and none of that ends `mine`."""

import pytest

from harness import CPU, HARD, Exit, faults

BEHIND = {
    "headers": ("myriadcoin", {"headers_ahead": 5}, "5 blocks still to fetch"),
    "a stalled Zebra": ("zcash", {"tip_age": 3600}, "blocks still to fetch"),
    "Komodo's peers": ("komodo", {"peers_ahead": 50}, "50 blocks still to fetch"),
    "a Komodo far behind": ("komodo", {"peers_ahead": 2_000_000}, "of its peers'"),
}


@pytest.mark.parametrize(("chain", "settings", "words"), BEHIND.values(), ids=BEHIND)
def test_a_node_that_is_behind_is_not_mined(adit, start_node, chain, settings, words):
    node = start_node(chain, network="main", **settings)
    assert words in adit.run("check", *CPU, *node.args, *node.payout).expect(Exit.NODE).out


def test_a_node_that_stands_behind_its_headers_is_mined_with_a_warning(adit, start_node):
    node = start_node(network="main", bits=HARD, headers_ahead=5)
    fast = ["faketime", "-m", "-f", "+0 x40"]
    running = adit.start(*CPU, *node.args, *node.payout, "--rpc-timeout", 3600, wrapper=fast)
    running.wait_for_log("not synced")
    running.wait_for_log("warning: .*stands still at height")
    running.wait_for_log("work for height")


def test_a_node_that_stalled_before_the_run_is_doubted_at_once(adit, start_node):
    node = start_node(network="main", bits=HARD, tip_age=3 * 3600)
    adit.start(*CPU, *node.args, *node.payout).wait_for_log("warning: .*may have stalled")


def test_an_estimate_that_is_only_the_best_header_is_taken_as_such(adit, start_node, start_proxy):
    node = start_node("zcash", network="main")
    proxy = start_proxy(node.rpc)

    def far_ahead(info):
        return info | dict.fromkeys(["headers", "estimatedheight"], info["blocks"] + 5000)

    proxy.inject(faults.edit_result(far_ahead), "getblockchaininfo")
    assert "5000 blocks still" in adit.run("check", *CPU, *proxy.args).expect(Exit.NODE).out


@pytest.mark.parametrize("cause", ["mempool", "committing"])
def test_mine_waits_out_zebras_passing_errors(adit, start_node, cause):
    node = start_node("zcash", no_template=cause)
    running = adit.start(*CPU, *node.args)
    assert "miner_address" not in running.wait_for_log(f".*{cause}.*")[0]
    node.change(no_template=None)
    node.wait_for_block()


def test_a_zebra_without_a_payee_ends_the_run(adit, start_node):
    node = start_node("zcash", no_template="payee")
    assert "miner_address" in adit.run(*CPU, *node.args).expect(Exit.USAGE).log
