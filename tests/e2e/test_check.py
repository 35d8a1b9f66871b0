"""`adit check` names the step that fails, and the remedy."""

import json

import pytest

from harness import CPU, Exit, faults, free_port

STEPS = ["node", "credentials", "chain", "sync", "payout", "template", "proposal", "journal"]


def check(adit, code, *args):
    steps = json.loads(adit.run("check", "--json", *CPU, *args).expect(code).out)
    return {each["step"]: each["detail"] for each in steps if not each["ok"]}


@pytest.mark.parametrize("chain", ["myriadcoin", "bitcoin-gold", "bitcoinz", "zcash", "litecoin"])
def test_a_sound_set_up_passes_every_step_and_mines_nothing(adit, start_node, chain):
    node = start_node(chain)
    result = adit.run("check", *CPU, *node.args, *node.payout).expect()
    steps = [*STEPS, "device", "odds"]
    assert [line.split()[:2] for line in result.lines] == [["pass", step] for step in steps]
    assert node.address in result.out
    assert not node.submissions


def test_no_node(adit):
    failures = check(adit, Exit.NODE, "-o", f"127.0.0.1:{free_port()}")
    assert list(failures) == ["node"]
    assert "start the node" in failures["node"]


def test_a_wrong_password(adit, start_node):
    node = start_node(credentials="user:right")
    failures = check(adit, Exit.NODE, "-o", node.url, "-u", "user", "-p", "wrong")
    assert list(failures) == ["credentials"]


@pytest.mark.parametrize(
    ("settings", "args", "code", "step", "words"),
    [
        ({}, ["--chain", "bitcoinz"], Exit.USAGE, "chain", "bitcoinz"),
        ({"syncing": True}, [], Exit.NODE, "sync", "synced"),
        ({"peers": 0}, [], Exit.NODE, "sync", "peer"),
        ({}, ["--coinbase-addr", "mistyped"], Exit.USAGE, "payout", "mistyped"),
        ({"network": "main"}, [], Exit.USAGE, "payout", "--coinbase-addr"),
        ({"algorithm": "sha256d"}, [], Exit.USAGE, "template", "algo=groestl"),
        ({}, ["--state-dir", "/dev/null/state"], Exit.USAGE, "journal", "--state-dir"),
    ],
)
def test_each_failure_has_its_step(adit, start_node, settings, args, code, step, words):
    failures = check(adit, code, *start_node(**settings).args, *args)
    assert list(failures) == [step]
    assert words in failures[step]


@pytest.mark.parametrize(
    ("reason", "advice"), [("bad-cb-amount", "check --chain"), ("time-too-new", "node's clock")]
)
def test_a_rejected_proposal(adit, start_node, start_proxy, reason, advice):
    proxy = start_proxy(start_node().rpc)
    proxy.inject(faults.result(reason), "proposal")
    failures = check(adit, Exit.REJECTED, *proxy.args)
    assert list(failures) == ["proposal"]
    assert reason in failures["proposal"]
    assert advice in failures["proposal"]
