"""Devices that hang, fail, lie or overheat: tests/faulty/devices.c plays them."""

import fcntl
import subprocess
from pathlib import Path

import pytest

from harness import HARD, TIMEOUT, Exit, Miner, wait_until

BOTH = ("-d", "cuda:0,cuda:1")
FAULTS = {
    "absent": "fallen off the bus",
    "blind": "known-answer test failed",
    "fails": "reports an error",
    "lies": "invalid result",
    "mute": "were due",
}


@pytest.fixture
def faulty(adit):
    adit.path = adit.path.parent / "tests" / "adit_faulty"

    def with_faults(faults):
        adit.env["ADIT_FAULTS"] = faults
        return adit

    return with_faults


def device(miner, index=0):
    return wait_until(lambda: miner.status()["devices"], "the devices")[index]


@pytest.mark.parametrize("chain", ["myriadcoin", "bitcoinz"])
@pytest.mark.parametrize(("fault", "cause"), FAULTS.items())
def test_the_last_device_to_retire_ends_the_run(faulty, start_node, chain, fault, cause):
    node = start_node(chain, bits=HARD)
    result = faulty(fault).run("mine", *node.args).expect(Exit.NO_DEVICE)
    assert result.log.count("cuda:0 is restarting") == 3
    assert cause in result.log.partition("cuda:0 is retired")[2]
    assert not node.submissions


@pytest.mark.threads
def test_the_others_go_on_when_one_retires(faulty, start_node):
    node = start_node(bits=HARD)
    miner = Miner(faulty("lies,sound"), *BOTH, *node.args)
    wait_until(lambda: device(miner)["state"] == "retired", "the liar to retire")
    assert device(miner)["invalid"] == 4
    assert device(miner, 1)["invalid"] == device(miner, 1)["restarts"] == 0
    node.ease()
    node.wait_for_block()
    assert "cuda:1 found block" in miner.run.stop().expect().log
    assert {each.verdict for each in node.submissions} <= {None, "duplicate"}


@pytest.mark.parametrize("fault", ["hangs1", "fails1", "lies1"])
def test_a_restarted_device_mines_again(faulty, start_node, fault):
    node = start_node(bits=HARD)
    run = faulty(fault).start("generate", 1, *node.args)
    run.wait_for_log("cuda:0 is restarting")
    node.ease()
    assert run.wait().expect().lines == node.mined


def test_a_signal_ends_the_process_around_a_hung_device(faulty, start_node):
    node = start_node(bits=HARD)
    miner = Miner(faulty("hangs"), "-d", "cuda:0", *node.args)
    wait_until(miner.attempts, "hashing")
    miner.run.wait_for_log("it hangs")
    miner.run.stop().expect()


def test_every_device_mines_by_default_and_on_work_of_its_own(faulty, start_node):
    node = start_node(bits=0x1E00FFFF)
    result = faulty("sound,sound").run("generate", 2, *node.args).expect()
    assert result.lines == node.mined
    assert result.log.count("passed its known-answer test") == 2
    assert "duplicate" not in {each.verdict for each in node.submissions}


def test_no_nonce_is_searched_twice_by_two_devices_after_running_out_or_restarting(
    faulty, start_node
):
    node = start_node(bits=HARD)
    result = faulty("swift,swift").run("mine", *node.args).expect(Exit.NO_DEVICE)
    reached = {}
    for header, first, count in map(str.split, result.lines):
        assert int(first) == reached.get(header, 0)
        reached[header] = int(first) + int(count)
    assert max(reached.values()) == 2**32
    assert len(reached) > 1000


def test_a_signal_ends_the_process_though_nobody_reads_its_log(adit, start_node):
    node = start_node()
    command = [adit.path, "mine", "-D", *node.args]
    with subprocess.Popen(command, env=adit.env, stderr=subprocess.PIPE) as process:
        fcntl.fcntl(process.stderr, fcntl.F_SETPIPE_SZ, 4096)
        threads = Path(f"/proc/{process.pid}/task")
        wait_until(
            lambda: any("pipe_write" in each.read_text() for each in threads.glob("*/wchan")),
            "the log to fill its pipe",
        )
        process.terminate()
        assert process.wait(TIMEOUT) == Exit.DONE


def test_an_easy_target_starts_no_gpu_until_it_hardens(faulty, start_node):
    node = start_node()
    adit = faulty("sound")
    assert "cuda:0" not in adit.run("generate", 3, *node.args).expect().log
    run = adit.start("mine", *node.args)
    run.wait_for_log("cpu found block")
    node.change(bits=HARD)
    node.mine()
    run.wait_for_log("cuda:0 .* passed its known-answer test")


@pytest.mark.threads
def test_a_hot_device_pauses_until_it_has_cooled(faulty, start_node, tmp_path):
    def warm_to(celsius):
        (tmp_path / "next").write_text(str(celsius))
        (tmp_path / "next").replace(tmp_path / "celsius")

    warm_to(84)
    adit = faulty("sound")
    adit.env["ADIT_CELSIUS"] = str(tmp_path / "celsius")
    miner = Miner(adit, "-d", "cuda:0", *start_node(bits=HARD).args)
    miner.wait_for_hashing()
    warm_to(85)
    miner.wait_for_rest()
    warm_to(81)
    wait_until(lambda: device(miner)["celsius"] == 81, "the new reading")
    miner.wait_for_rest()
    assert device(miner)["state"] == "too hot"
    warm_to(80)
    miner.wait_for_hashing()
    miner.run.stop().expect()


@pytest.mark.parametrize("fault", ["lies", "mute"])
def test_a_benchmark_does_not_pass_a_bad_device(faulty, fault):
    faulty(fault).run("bench", "-a", "48,5", "--seconds", 3).expect(Exit.NO_DEVICE)


def test_check_names_the_bad_device(faulty, start_node):
    result = faulty("sound,blind").run("check", *start_node().args).expect(Exit.NO_DEVICE)
    assert [line.split()[:3] for line in result.lines[-2:]] == [
        ["pass", "device", "cuda:0"],
        ["FAIL", "device", "cuda:1"],
    ]


def test_no_device_is_touched_with_devices_none(faulty, start_node):
    node = start_node()
    adit = faulty("absent")
    args = ("-d", "none", "--stratum-bind", 0, *node.args)
    miner = Miner(adit, *args)
    wait_until(lambda: miner.status()["height"], "a job")
    assert miner.status()["devices"] == []
    miner.run.stop().expect()
    assert not node.submissions
    assert "cuda:0" not in adit.run("check", *args).expect().out
