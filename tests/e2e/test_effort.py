"""A solo miner's signs of life and prospects: effort, best share, odds and money."""

import json
import re

import pytest

from harness import CPU, HARD, Miner, wait_until

HARD_WORK = 2**80 * 65536 / 65535  # hashes a block


@pytest.fixture
def node(start_node):
    return start_node(network="main", bits=HARD)


@pytest.fixture
def kept(adit):
    """The file that holds the node's effort."""
    (adit.state_dir / "effort").mkdir(parents=True)
    return adit.state_dir / "effort" / "myriadcoin-main.json"


def status_when(miner, condition):
    return wait_until(lambda: condition(status := miner.status()) and status, "the status")


@pytest.mark.threads
def test_effort_and_best_share_outlast_a_restart(adit, node, start_node, kept):
    miners = [Miner(adit, *node.args, *node.payout) for _ in range(2)]
    seen = [status_when(miner, lambda status: status["best_share"]) for miner in miners]
    for miner in miners:
        miner.run.stop().expect()
    saved = json.loads(kept.read_text())
    hashes = sum(status["devices"][0]["attempts"] for status in seen)
    assert saved["effort"] >= hashes / HARD_WORK * 0.999
    assert hashes / 1e4 < saved["best_work"] < hashes * 1e6

    kept.write_text(json.dumps(saved | {"effort": 0.25, "best_work": HARD_WORK / 2}))
    status = status_when(Miner(adit, *node.args, *node.payout), lambda each: each["effort"] > 0.2)
    assert status["text"]["effort"] == "25.0%"
    status_when(other := Miner(adit, *start_node(bits=HARD).args), lambda each: each["best_share"])
    assert other.status()["effort"] < 1e-9


def test_effort_is_saved_before_a_restart_for_a_lost_card(adit, node, kept):
    adit.path = adit.path.parent / "tests" / "adit_faulty"
    conf = adit.home / "adit.conf"
    conf.touch()
    args = [*node.args, *node.payout, "-c", conf, "-d", "cuda:0"]
    running = adit.start("mine", *args, env={"ADIT_FAULTS": "sticky1"})
    wait_until(kept.exists, "the first save")
    conf.write_text(f"state-dir = {adit.home / 'other'}\n")  # for the next process
    kept.unlink()
    running.wait_for_log("(?s)adit restarts.*is a Myriadcoin node")
    assert kept.exists()


def test_an_accepted_block_starts_the_effort_again(adit, node, kept):
    kept.write_text(json.dumps({"format": 1, "effort": 1e9, "best_work": 2.0**100}))
    miner = Miner(adit, *node.args, *node.payout)
    status_when(miner, lambda status: status["effort"] >= 1e9)
    node.ease()
    node.wait_for_block()
    status_when(miner, lambda status: status["effort"] < 1e9)
    miner.run.stop().expect()
    saved = json.loads(kept.read_text())
    assert saved["effort"] < 1e9
    assert saved["best_work"] == 2.0**100


@pytest.mark.parametrize(
    ("text", "words", "is_kept"),
    [('{"format":1,"eff', "is damaged", False), ('{"format":2}', "a later version", True)],
)
def test_a_file_that_cannot_be_used_stops_nothing(adit, node, kept, text, words, is_kept):
    kept.write_text(text)
    miner = Miner(adit, *node.args, *node.payout)
    miner.run.wait_for_log(words)
    status_when(miner, lambda status: status["effort"] > 0)
    miner.run.stop().expect()
    assert (kept.read_text() == text) == is_kept


def test_difficulty_is_the_nodes_own(adit, litecoind):
    adit.run("generate", 1, *litecoind.args, *CPU).expect()
    expected = pytest.approx(litecoind.rpc("getdifficulty"), rel=1e-6, abs=0)
    miner = Miner(adit, *litecoind.args, "--interval", 3600)
    status_when(miner, lambda status: status["difficulty"] == expected)
    assert "difficulty 4.66e-10" in adit.run("check", *litecoind.args, *CPU).expect().out


def test_a_card_shows_its_energy_and_its_cost(adit, node):
    adit.path = adit.path.parent / "tests" / "adit_faulty"
    (adit.home / "celsius").write_text("50")
    adit.env |= {"ADIT_CELSIUS": "celsius", "ADIT_FAULTS": "sound"}  # it draws 200 W
    miner = Miner(adit, *node.args, *node.payout, "-d", "cuda:0", "--power-price", 0.25)
    status = status_when(miner, lambda status: status["break_even_price"])
    assert status["cost_a_day"] == pytest.approx(1.20)
    coins = status["reward"] * status["rate"] * 86400 / HARD_WORK
    assert status["coins_a_day"] == pytest.approx(coins, rel=1e-6, abs=0)
    assert status["break_even_price"] == pytest.approx(1.20 / coins)

    def joules():
        metrics = miner.fetch("/metrics")
        return float(re.search(r'\nadit_device_energy_joules_total\{.*"\} (\S+)', metrics)[1])

    first = joules()
    wait_until(lambda: joules() > first, "energy to be used")


@pytest.mark.parametrize(("asics", "is_said"), [("yes", True), ("no", False)])
def test_check_ends_with_the_odds(adit, node, asics, is_said):
    (adit.home / "adit.conf").write_text(f"[chain myriadcoin]\nasics = {asics}\n")
    args = ["check", "-c", "adit.conf", *CPU, *node.args, *node.payout]
    last = adit.run(*args).expect().lines[-1]
    assert re.match(r"pass +odds +difficulty 281 T, .*H/s, a block every .* years", last)
    assert ("ASICs" in last) == is_said
