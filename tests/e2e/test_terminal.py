"""What a person sees on a terminal, and what a log file gets instead."""

import json
import os
import pty
import re
import select
import signal
import subprocess
import termios

import pytest

from harness import CPU, TIMEOUT, Miner, wait_until

pyte = pytest.importorskip("pyte")

LOG_LINE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d \S.*")
HARD = {"bits": 0x1900FFFF}


class Terminal:
    """adit with stdout and stderr on one emulated terminal."""

    def __init__(self, adit, cleanup, *args, **env):
        self.screen = pyte.Screen(300, 100)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self._master, slave = pty.openpty()
        self._slave = slave
        cleanup.callback(os.close, self._master)
        cleanup.callback(os.close, slave)
        self.resize(self.screen.columns)
        self.process = cleanup.enter_context(
            subprocess.Popen(
                [adit.path, *args, *(() if "status" in args else CPU)],
                env=adit.env | {"TERM": "xterm"} | env,
                stdin=slave,
                stdout=slave,
                stderr=slave,
            )
        )
        cleanup.callback(self.process.kill)

    def resize(self, columns):
        termios.tcsetwinsize(self._master, (self.screen.lines, columns))

    def type(self, keys):
        os.write(self._master, keys.encode())

    def echoes(self):
        return bool(termios.tcgetattr(self._master)[3] & termios.ECHO)

    def is_stopped(self):
        return not select.select([], [self._slave], [], 0.1)[1]

    def text(self):
        while select.select([self._master], [], [], 0.02)[0]:
            data = os.read(self._master, 65536)
            self.raw += data
            self._stream.feed(data)
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def wait_for(self, pattern):
        return wait_until(lambda: re.search(pattern, self.text(), re.MULTILINE), pattern)

    def final_lines(self):
        wait_until(lambda: self.text() and self.process.poll() is not None, "adit to end")
        assert self.process.returncode == 0
        return self.text().splitlines()


@pytest.mark.threads
def test_the_view_stays_below_the_log_and_leaves_no_trace(adit, start_node, cleanup):
    node = start_node(**HARD)
    terminal = Terminal(adit, cleanup, "mine", "-D", *node.args)
    terminal.wait_for(r"^cpu +[\d.]+ [kMG]H/s")
    node.mine()
    terminal.wait_for(rf"^mining +Myriadcoin regtest +myr-gr +height {node.rpc.height() + 1} ")
    screen = terminal.wait_for(r"^odds +a block every \d.* within a day$").string
    assert len(re.findall(r"^rate ", screen, re.MULTILINE)) == 1
    assert b"\033[1;32mmining" in terminal.raw

    terminal.process.terminate()
    assert all(LOG_LINE.fullmatch(line) for line in terminal.final_lines())


def test_the_view_follows_the_window(adit, start_node, cleanup):
    terminal = Terminal(adit, cleanup, "mine", *start_node(**HARD).args)
    terminal.wait_for(r"^mining .* height")
    terminal.resize(32)
    view = terminal.wait_for(r"(?s)^mining +Myriadcoin regtest\n.*^node .*")[0]
    assert max(map(len, view.splitlines())) < 32


def test_the_view_makes_way_for_the_shell_on_ctrl_z(adit, start_node, cleanup):
    terminal = Terminal(adit, cleanup, "mine", *start_node(**HARD).args)
    terminal.wait_for(r"^cpu +[\d.]+ [kMG]H/s")
    terminal.process.send_signal(signal.SIGTSTP)
    assert os.WIFSTOPPED(os.waitpid(terminal.process.pid, os.WUNTRACED)[1])
    assert all(LOG_LINE.fullmatch(line) for line in terminal.text().splitlines())
    assert terminal.echoes()
    terminal.process.send_signal(signal.SIGCONT)
    terminal.wait_for(r"^mining ")


def test_keys_pause_resume_and_quit(adit, start_node, cleanup):
    terminal = Terminal(adit, cleanup, "mine", *start_node(**HARD).args)
    terminal.wait_for(r"^keys +p pause")
    terminal.type("p")
    terminal.wait_for(r"(?s)^paused .*^cpu +idle.*^keys +p resume")
    terminal.type("P")
    terminal.wait_for(r"^cpu +[\d.]+ [kMG]H/s")
    assert not terminal.echoes()
    terminal.type("q")
    assert all(LOG_LINE.fullmatch(line) for line in terminal.final_lines())
    assert terminal.echoes()


def test_a_stopped_terminal_holds_up_no_block_and_rings_later(adit, start_node, cleanup):
    node = start_node(**HARD)
    terminal = Terminal(adit, cleanup, "mine", *node.args)
    terminal.wait_for(r"^cpu +[\d.]+ [kMG]H/s")
    terminal.type("\x13")  # Ctrl-S
    wait_until(terminal.is_stopped, "the terminal to stop")
    node.ease()
    wait_until(lambda: len(node.mined) >= 3, "blocks")
    node.change(**HARD)
    assert "found block" not in terminal.text()
    terminal.type("\x11")
    wait_until(lambda: terminal.text() and b"\a" in terminal.raw, "the bell")


def test_adit_status_follows_a_service(adit, start_node, cleanup):
    node = start_node(**HARD)
    miner = Miner(adit, *node.args)
    url = miner.run.wait_for_log(r"status page at (\S+)")[1]
    terminal = Terminal(adit, cleanup, "status", url)
    terminal.wait_for(r"^cpu +[\d.]+ [kMG]H/s")
    node.mine()
    terminal.wait_for(rf"^mining .* height {node.rpc.height() + 1} ")
    miner.run.stop()
    terminal.wait_for(r"^no answer")
    terminal.type("q")
    assert terminal.process.wait(TIMEOUT) == 0
    assert terminal.text() == ""


def test_generate_shows_progress_and_keeps_its_ids_whole(adit, start_node, cleanup):
    node = start_node(**HARD)
    terminal = Terminal(adit, cleanup, "generate", "5", *node.args, NO_COLOR="1")
    terminal.wait_for(r"^progress +0 of 5 ")
    node.retarget(0x1F00FFFF)
    assert [line for line in terminal.final_lines() if not LOG_LINE.fullmatch(line)] == node.mined
    assert not re.search(rb"\033\[[\d;]*m", terminal.raw)


def test_json_on_a_terminal_is_only_json(adit, start_node, cleanup):
    args = start_node(**HARD).args
    terminal = Terminal(adit, cleanup, "mine", "--json", "--time-limit", "2", *args)
    terminal.final_lines()
    for line in terminal.raw.splitlines():
        assert json.loads(line).keys() == {"time", "level", "message"}


def test_off_a_terminal_the_log_gets_a_summary(adit, start_node):
    running = adit.start("mine", *start_node(**HARD).args, *CPU, env={"TERM": "xterm"})
    running.wait_for_log(r"mining height \d+ at [\d.]+ [kMG]H/s, a block every .*; cpu \d")
    log = running.stop().expect().log
    assert all(LOG_LINE.fullmatch(line) for line in log.splitlines())
    assert "\033" not in log
