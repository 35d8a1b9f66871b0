"""Devices that hang, fail, lie or overheat: tests/faulty/devices.c plays them."""

import contextlib
import fcntl
import json
import os
import re
import subprocess
import threading
import time
from pathlib import Path

import pytest

from harness import CPU, HARD, TIMEOUT, Exit, Miner, faults, wait_until

CARDS = ("cuda:0", "cuda:1")
BOTH = ("-d", ",".join(CARDS))
FAULTS = {
    "absent": "fallen off the bus",
    "blind": "known-answer test failed",
    "fails": "reports an error",
    "half": "known-answer test failed",
    "lies": "invalid result",
    "mute": "were due",
}


@pytest.fixture
def faulty(adit):
    adit.path = adit.path.parent / "tests" / "adit_faulty"

    def with_faults(words):
        adit.env["ADIT_FAULTS"] = words
        return adit

    return with_faults


@pytest.fixture
def warm_to(adit, tmp_path):
    adit.env["ADIT_CELSIUS"] = str(tmp_path / "celsius")

    def write(celsius):
        (tmp_path / "next").write_text(str(celsius))
        (tmp_path / "next").replace(tmp_path / "celsius")

    return write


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
def test_the_others_go_on_when_one_retires(faulty, start_node, start_proxy):
    node = start_node(bits=HARD)
    proxy = start_proxy(node.rpc)
    # One easy job only: a later tip may bring two, whose blocks would be rivals.
    proxy.inject(faults.before(lambda: node.change(bits=HARD)), "submitblock")
    miner = Miner(faulty("lies,sound"), *BOTH, *proxy.args, "--refresh", 3600)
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


def searched_headers(faulty, node):
    """Those that each of two cards began in one run, without the part that time changes."""
    result = faulty("swift,swift").run("mine", *node.args).expect(Exit.NO_DEVICE)
    assert {*re.findall(r"(cuda:\d) .* passed its known-answer test", result.log)} == {*CARDS}
    return [header[:136] for header, first, _ in map(str.split, result.lines) if first == "0"]


def test_every_device_and_every_run_mines_on_work_of_its_own(faulty, start_node):
    node = start_node(bits=HARD)
    headers = searched_headers(faulty, node) + searched_headers(faulty, node)
    assert len(set(headers)) == len(headers) > 16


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
    assert len(reached) > 200


def threads(process, name):
    """One of the files that /proc has for each thread, by its id. Threads may end meanwhile."""
    texts = {}
    for thread in Path(f"/proc/{process.pid}/task").iterdir():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            texts[int(thread.name)] = (thread / name).read_text()
    return texts


def test_a_signal_ends_the_process_though_nobody_reads_its_log(adit, start_node, cleanup):
    reader, writer = os.pipe()
    for end in reader, writer:
        cleanup.callback(os.close, end)
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    command = [adit.path, "mine", "-D", *start_node().args]
    process = cleanup.enter_context(subprocess.Popen(command, env=adit.env, stderr=writer))
    cleanup.callback(process.kill)
    wait_until(
        lambda: any("pipe_write" in each for each in threads(process, "wchan").values()),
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
    node.retarget(HARD)
    run.wait_for_log("cuda:0 .* passed its known-answer test")


@pytest.mark.threads
def test_a_hot_device_pauses_until_it_has_cooled(faulty, start_node, warm_to):
    warm_to(84)
    miner = Miner(faulty("sound"), "-d", "cuda:0", *start_node(bits=HARD).args)
    miner.wait_for_hashing()
    warm_to(85)
    miner.wait_for_rest()
    warm_to(81)
    wait_until(lambda: device(miner)["celsius"] == 81, "the new reading")
    miner.wait_for_rest()
    assert device(miner)["state"] == "too hot"
    warm_to("")
    miner.run.wait_for_log("reports no temperature, so it stays paused")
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


@pytest.mark.parametrize(("limit", "warns"), [(85, True), (0, False)])
def test_a_card_without_a_sensor_is_warned_of(faulty, start_node, limit, warns):
    miner = Miner(faulty("sound"), "-d", "0", "--max-temp", limit, *start_node(bits=HARD).args)
    miner.wait_for_hashing()
    log = miner.run.stop().expect().log
    assert ("cuda:0 reports no temperature, so --max-temp cannot" in log) == warns


@pytest.mark.parametrize("size", ["48,5", "96,5"])
@pytest.mark.parametrize(("fault", "code"), [("lossy", Exit.DONE), ("half", Exit.NO_DEVICE)])
def test_the_known_answer_allows_a_lost_solution_but_not_half(faulty, size, fault, code):
    result = faulty(fault).run("bench", "-a", size, "--seconds", 0.05).expect(code)
    assert ("known solutions" in result.log) == (fault == "half")


def test_losing_half_the_solutions_shows_under_any_personalization(faulty):
    result = faulty("half").run("bench", "-a", "48,5", "--pers", "OtherPoW", "--seconds", 20)
    assert "were due" in result.expect(Exit.NO_DEVICE).log


def test_a_block_in_flight_at_a_stop_is_submitted(faulty, start_node):
    node = start_node(bits=0x20400000)
    run = faulty("slow").start("mine", "-d", "cuda:0", "--interval", 0, *node.args)
    run.wait_for_log("holds a batch")
    before = len(node.mined)
    run.stop().expect()
    assert len(node.mined) == before + 1


def test_a_card_lost_to_a_sticky_fault_returns_in_a_new_process(faulty, start_node):
    node = start_node(bits=HARD, credentials="me:hunter2")
    miner = Miner(faulty("sticky1"), "-d", "cuda:0", "-o", node.url, "-u", "me", "-p", "hunter2")
    miner.run.wait_for_log("(?s)adit restarts.*cuda:0 .* passed")
    miner.wait_for_hashing()
    process = Path(f"/proc/{miner.run.process.pid}")
    assert "hunter2" not in (process / "cmdline").read_text()
    assert (process / "comm").read_text() == "adit_faulty\n"
    node.ease()
    node.wait_for_block()
    miner.run.stop().expect()


def test_a_restart_waits_for_a_pending_block(faulty, start_node, start_proxy):
    node = start_node(bits=HARD)
    proxy = start_proxy(node.rpc)
    release = threading.Event()
    proxy.inject(faults.hold(release), "submitblock")
    run = faulty("sticky1,sound").start("mine", *BOTH, *proxy.args)
    run.wait_for_log("cuda:0 is restarting")
    node.ease()
    run.wait_for_log("(?s)cuda:1 found block.*adit restarts")
    time.sleep(2)
    assert run.log.count("is a Myriadcoin node") == 1
    node.change(bits=HARD)
    release.set()
    run.wait_for_log("(?s)accepted.*is a Myriadcoin node")


@pytest.mark.parametrize(
    ("command", "earlier"),
    [(["mine"], 3), (["generate", 1], 0), (["mine", "--config", "/dev/stdin"], 0)],
    ids=["fourth in an hour", "generate", "configuration from a stream"],
)
def test_where_a_restart_would_not_do_the_card_stays_lost(faulty, start_node, command, earlier):
    history = {"ADIT_RESTARTED": f"{earlier} {time.monotonic()}"}
    result = faulty("sticky").run(*command, *start_node(bits=HARD).args, env=history)
    assert "adit restarts" not in result.expect(Exit.NO_DEVICE).log


def test_restarts_are_counted_and_keep_the_time_limit(faulty, start_node):
    args = ("mine", *start_node(bits=HARD).args, "--time-limit", 1000)
    third = {"ADIT_RESTARTED": f"2 {time.monotonic()}"}
    log = faulty("sticky").run(*args, env=third).expect(Exit.NO_DEVICE).log
    assert (log.count("adit restarts"), log.count("is retired")) == (1, 2)
    late = {"ADIT_RESTARTED": f"1 {time.monotonic() - 999}"}
    assert "time limit has passed" in faulty("sound").run(*args, env=late).expect().log


def test_a_driver_that_starts_late_takes_over_from_the_cpu(faulty, start_node, tmp_path):
    driver = tmp_path / "driver"
    args = ("mine", "-t", 1, *start_node(bits=HARD).args)
    run = faulty("sound").start(*args, env={"ADIT_DRIVER": str(driver)})
    run.wait_for_log("cpu .* passed")
    driver.touch()
    run.wait_for_log("cuda:0 .* passed")
    assert run.stop().expect().log.count("adit restarts") == 1


def test_an_unusable_card_is_shown_with_its_reason(faulty):
    adit = faulty("unusable,sound")
    reason = "its driver is too old"
    assert re.search(
        rf"cuda:0 .*1\.2\.3 \(unusable\)\n +{reason}", adit.run("devices").expect().out
    )
    listed = json.loads(adit.run("devices", "--json").expect().out)
    assert [(each["id"], each["usable"], each["gpu"], each["note"]) for each in listed] == [
        ("cuda:0", False, True, reason),
        ("cuda:1", True, True, ""),
        ("cpu", True, False, ""),
    ]
    assert adit.run("bench", "-a", "48,5", "--seconds", 0.01).expect().log.count(reason) == 1
    assert reason in adit.run("bench", "-d", "cuda:0").expect(Exit.NO_DEVICE).log


def test_numbers_count_the_default_cards(faulty):
    adit = faulty("unusable,sound,sound")
    args = ("bench", "--json", "-a", "48,5", "--seconds", 0.01, "-d")
    rows = json.loads(adit.run(*args, "1,0,cuda:2").expect().out)
    assert [row["device"] for row in rows] == ["cuda:2", "cuda:1"]
    assert "no device 2" in adit.run(*args, "2").expect(Exit.NO_DEVICE).log


def test_bench_ends_with_a_report_to_paste(faulty, warm_to):
    warm_to(60)
    result = faulty("sound,sound").run("bench", "-a", "48,5", "--seconds", 0.3).expect()
    for card in CARDS:
        heading = result.lines.index(f"{card}: Test card, 0.0 GiB, CUDA, driver 1.2.3")
        watts = re.match(rf"equihash48_5 +{card} .*Sol/s.* (\d+) W", result.lines[heading + 1])
        assert int(watts[1]) >= 200


def processor_seconds(miner):
    fields = Path(f"/proc/{miner.run.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def test_intensity_leaves_the_device_to_others_and_is_still_mining(adit, start_node):
    miner = Miner(adit, "--intensity", 10, *start_node(bits=HARD).args)
    wait_until(lambda: device(miner)["state"] == "mining", "the device to start")
    start, used, attempts = time.monotonic(), processor_seconds(miner), miner.attempts()
    while time.monotonic() < start + 2 or miner.attempts() == attempts:
        assert device(miner)["state"] == "mining"
        time.sleep(0.2)
    assert processor_seconds(miner) - used < (time.monotonic() - start) / 3


@pytest.mark.parametrize(("command", "extra"), [(["mine"], 10), (["generate", 1], 0)])
def test_only_the_search_threads_of_mine_give_way(adit, start_node, command, extra):
    run = adit.start(*command, *CPU, *start_node(bits=HARD).args)

    def priorities():
        searching = [each for each, name in threads(run.process, "comm").items() if name == "cpu\n"]
        return sorted(os.getpriority(os.PRIO_PROCESS, each) for each in searching)

    run.wait_for_log("cpu .* passed")
    expected = [os.nice(0), min(os.nice(0) + extra, 19)]
    wait_until(lambda: priorities() == expected, f"a worker and a search thread at {expected}")
