"""--on-event, and the same events in the --json log."""

import http.client
import json
import os
import re
import shutil
import socket

import pytest

from harness import CPU, HARD, ROOT, TIMEOUT, Exit, wait_until


class Events:
    """A command that keeps what it is given."""

    def __init__(self, adit, then=""):
        self._file = adit.home / "events"
        self._file.touch()
        self.args = ["--on-event", f"cat >>events; {then}"]

    def all(self):
        return [json.loads(line) for line in self._file.read_text().split("\n")[:-1]]

    def wait_for(self, name):
        return wait_until(lambda: [each for each in self.all() if each["event"] == name], name)[0]


@pytest.mark.threads
def test_each_block_is_told_in_order_to_the_command_and_the_log(adit, start_node):
    node, events = start_node(), Events(adit, "echo chatter; echo more >&2")
    result = node.generate(adit, 3, "--json", *events.args)
    logged = [record for record in map(json.loads, result.log.splitlines()) if "event" in record]
    assert [(each["event"], each["id"]) for each in logged] == [
        (event, block) for block in node.mined for event in ("found", "accepted")
    ]
    wait_until(lambda: len(events.all()) == 6, "every event")
    told = sorted(events.all(), key=lambda each: (each["height"], each["event"] != "found"))
    assert told == logged
    last = logged[-1]
    assert (last["chain"], last["finder"]) == ("myriadcoin", "cpu")
    assert last["height"] == node.rpc.height()
    assert float(last["reward"].removesuffix(" XMY")) * 1e8 == node.block(last["id"]).coinbase.value


def test_a_slow_command_delays_nothing(adit, start_node):
    # Each command lasts until the test ends it.
    os.mkfifo(adit.home / "gate")
    gate = os.open(adit.home / "gate", os.O_RDWR)
    try:
        events = Events(adit, "cat gate")
        start_node().generate(adit, 5, *events.args)
        wait_until(lambda: len(events.all()) == 10, "every event")
    finally:
        (adit.home / "gate").unlink()
        os.close(gate)


@pytest.mark.threads
def test_a_node_that_goes_and_returns(adit, start_node):
    node, events = start_node(bits=HARD), Events(adit, "echo no luck >&2; exit 7")
    running = adit.start("mine", *node.args, *CPU, *events.args)
    running.wait_for_log("work for height")
    node.stop()
    assert events.wait_for("node_down")["url"].startswith(node.url)
    running.wait_for_log("warning: the --on-event command ended with code 7: no luck")
    node.start()
    events.wait_for("node_up")
    running.stop().expect()
    assert [each["event"] for each in events.all()] == ["node_down", "node_up"]


def test_the_loss_of_the_last_device_is_told(adit, start_node):
    adit.path = adit.path.parent / "tests" / "adit_faulty"
    events, args = Events(adit), [*start_node(bits=HARD).args, "-d", "cuda:0"]
    adit.run("mine", *args, *events.args, env={"ADIT_FAULTS": "absent"}).expect(Exit.NO_DEVICE)
    assert events.wait_for("device_lost")["device"] == "cuda:0"


def test_the_manuals_examples_work(adit, start_node, cleanup):
    if not (shutil.which("jq") and shutil.which("curl")):
        pytest.skip("jq or curl is not installed")
    manual = (ROOT / "docs" / "monitoring.md").read_text()
    notice, webhook = re.findall(r"^adit --on-event '(.*)'$", manual, re.MULTILINE)
    args = ["check", *CPU, *start_node().args, "--on-event"]
    (adit.home / "notify-send").write_text('#!/bin/sh\necho "$3" >notice')
    (adit.home / "notify-send").chmod(0o755)
    adit.run(*args, notice, env={"PATH": f"{adit.home}:{os.environ['PATH']}"}).expect()
    assert "test event" in (adit.home / "notice").read_text()

    listener = cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    listener.settimeout(TIMEOUT)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    running = adit.start(*args, webhook.replace("https://hooks.example", url))
    with listener.accept()[0] as client, client.makefile("rb") as request:
        assert request.readline().startswith(b"POST /adit ")
        size = int(http.client.parse_headers(request)["Content-Length"])
        assert json.loads(request.read(size))["event"] == "test"
        client.sendall(b"HTTP/1.0 204 No Content\r\n\r\n")
    running.wait().expect()


def test_check_sends_a_test_event(adit, start_node):
    args, events = ["check", *CPU, *start_node().args], Events(adit)
    assert "pass  event" in adit.run(*args, *events.args).expect().out
    assert [each["event"] for each in events.all()] == ["test"]
    out = adit.run(*args, "--on-event", "no-such-program").expect(Exit.USAGE).out
    assert "FAIL  event" in out
    assert "no-such-program" in out


@pytest.mark.parametrize("network", ["main", "regtest"])
def test_quiet_generate_tells_of_blocks_that_are_worth_something(adit, start_node, network):
    node = start_node(network=network)
    log = node.generate(adit, 1, "-q", *node.payout).log
    assert (f"found block {node.mined[0]}" in log) == (network == "main")


@pytest.mark.parametrize("redirect", [">&2", ">/dev/stderr", ">>/dev/stderr"])
def test_a_command_may_reach_its_stderr_in_any_way(adit, start_node, redirect):
    command = f"printf '\\nno luck\\n' {redirect} && head -c 9000000 /dev/zero >&2; exit 7"
    result = adit.run("check", *CPU, *start_node().args, "--on-event", command)
    assert "ended with code 7: no luck\n" in result.expect(Exit.USAGE).out


def test_a_command_may_still_write_once_adit_has_ended(adit, start_node):
    wait = "while kill -0 $PPID; do sleep 0.05; done"
    command = f"{wait}; echo one >&2 && echo two >/dev/stderr && touch done"
    start_node().generate(adit, 1, "--on-event", command)
    wait_until((adit.home / "done").exists, "the command to finish")


def test_a_failure_is_seen_though_adit_was_started_with_sigchld_ignored(adit, start_node):
    args = ["check", *CPU, *start_node().args, "--on-event", "exit 7"]
    result = adit.run(*args, wrapper=["env", "--ignore-signal=CHLD"])
    assert "ended with code 7" in result.expect(Exit.USAGE).out


def test_a_command_is_given_no_password_and_no_descriptor(adit, start_node):
    node = start_node(bits=HARD, credentials="me:hunter2")
    events = Events(adit, "env >seen; ls -l /proc/$$/fd >>seen; touch done")
    url = node.url.replace("//", "//me:hunter2@")
    running = adit.start("mine", *CPU, "-o", url, *events.args)
    running.wait_for_log("work for height")
    node.stop()
    wait_until((adit.home / "done").exists, "the command to finish")
    seen = (adit.home / "seen").read_text() + json.dumps(events.all())
    assert "node_down" in seen
    assert not re.search("hunter2|socket:|anon_inode:", seen)
