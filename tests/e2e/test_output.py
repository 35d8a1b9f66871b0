"""A reader who is slow, stopped or gone never holds up the work, and loses nothing that matters."""

import fcntl
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness import CPU, HARD, TIMEOUT, Exit, wait_until

PIPE_SIZE = 4096
SYSTEM = 1


class Stalled:
    """adit with one stream on a pipe that is full before it starts."""

    def __init__(self, adit, cleanup, stream, *args, blocking=True):
        reader, writer = os.pipe()
        self.reader = cleanup.enter_context(os.fdopen(reader))
        os.write(writer, b"\n" * fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, PIPE_SIZE))
        os.set_blocking(writer, blocking)
        self.other = adit.home / "other"
        with self.other.open("w") as other:
            streams = {"stdout": other, "stderr": other, stream: writer}
            command = [adit.path, *map(str, args), *CPU]
            self.process = cleanup.enter_context(subprocess.Popen(command, env=adit.env, **streams))
        cleanup.callback(self.process.kill)
        os.close(writer)

    def read(self):
        return self.reader.read().strip().splitlines()


@pytest.mark.threads
@pytest.mark.parametrize("blocking", [True, False], ids=["blocking", "non-blocking"])
def test_generate_waits_for_a_slow_reader_of_its_ids(adit, start_node, cleanup, blocking):
    node = start_node()
    run = Stalled(adit, cleanup, "stdout", "generate", 20, *node.args, blocking=blocking)
    wait_until(lambda: len(node.mined) == 20, "every block")
    with pytest.raises(subprocess.TimeoutExpired):
        run.process.wait(2.5)
    assert run.read() == node.mined
    assert run.process.wait(TIMEOUT) == Exit.DONE


@pytest.mark.parametrize("end", ["signal", "time limit"])
def test_ids_that_were_never_read_are_no_success(adit, start_node, cleanup, end):
    node = start_node()
    limit = 0 if end == "signal" else 4
    run = Stalled(adit, cleanup, "stdout", "generate", 3, *node.args, "--time-limit", limit)
    wait_until(lambda: len(adit.blocks()) == 3, "every block")
    if end == "signal":
        run.process.send_signal(signal.SIGTERM)
    assert run.process.wait(TIMEOUT) == Exit.UNFINISHED
    assert "stdout has not taken the last" in run.other.read_text()


@pytest.mark.parametrize("count", [1, 100000])
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_failed_stdout_ends_generate(adit, start_node, count, redirection):
    wrapper = ["sh", "-c", f'exec "$@" {redirection}', "-"]
    result = adit.run("generate", count, *start_node().args, *CPU, wrapper=wrapper).expect(SYSTEM)
    assert result.log.count("cannot write to stdout") == 1


@pytest.mark.threads
def test_blocks_are_found_and_logged_though_nobody_reads_the_log(adit, start_node, cleanup):
    node = start_node()
    run = Stalled(adit, cleanup, "stderr", "mine", "-D", *node.args)
    wait_until(lambda: len(node.mined) >= 20, "blocks")
    run.process.send_signal(signal.SIGTERM)
    found = re.findall(r"found block (\w+)", "\n".join(run.read()))
    assert set(node.mined) <= set(found)
    assert run.process.wait(TIMEOUT) == Exit.DONE


def test_the_time_limit_holds_though_nobody_reads_the_log(adit, start_node, cleanup):
    run = Stalled(adit, cleanup, "stderr", "mine", *start_node().args, "--time-limit", 1)
    assert run.process.wait(TIMEOUT) == Exit.DONE


def test_generate_does_not_wait_for_routine_lines(adit, start_node, cleanup):
    node = start_node()
    run = Stalled(adit, cleanup, "stderr", "generate", 5, "-D", *node.args)
    assert run.process.wait(TIMEOUT) == Exit.DONE
    assert run.other.read_text().split() == node.mined


def test_closed_streams_are_not_reused(adit, start_node, start_proxy):
    proxy = start_proxy(start_node(bits=HARD).rpc)
    wrapper = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "-"]
    running = adit.start("mine", *proxy.args, *CPU, wrapper=wrapper)
    wait_until(lambda: proxy.calls("getblocktemplate"), "a template")
    folder = Path(f"/proc/{running.process.pid}/fd")
    assert [os.readlink(folder / name) for name in "012"] == ["/dev/null"] * 3
    running.stop().expect()
