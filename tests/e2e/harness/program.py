"""Running adit in a home of its own, so that it never meets a user's node, files or settings."""

from __future__ import annotations

import contextlib
import enum
import json
import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.waiting import TIMEOUT, wait_until

ROOT = Path(__file__).resolve().parents[3]

# One CPU thread: enough for easy targets, and the same on every machine.
CPU = ("-d", "cpu", "-t", "1")

_FOREIGN = re.compile(r"XDG_.*|.*_proxy|NO_COLOR|NOTIFY_SOCKET|WATCHDOG_.*", re.IGNORECASE)


class Exit(enum.IntEnum):
    """adit's documented exit codes."""

    DONE = 0
    USAGE = 2
    NODE = 3
    REJECTED = 4
    NO_DEVICE = 5
    UNFINISHED = 6


@dataclass(frozen=True)
class Result:
    """A finished run: its exit code, standard output and log (standard error)."""

    code: int
    out: str
    log: str

    @property
    def lines(self) -> list[str]:
        """Standard output by line: for `generate`, the block ids."""
        return self.out.splitlines()

    def expect(self, code: int = Exit.DONE) -> Result:
        """Fail, showing the log, unless the run ended with `code`."""
        assert self.code == code, f"exit {self.code}, not {int(code)}:\n{self.log[-4000:]}"
        return self


class Running:
    """One adit process. Its output goes to files, so it never blocks on a pipe."""

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], files: Path, stdin: str
    ) -> None:
        source, self._out, self._log = (files.with_suffix(end) for end in (".in", ".out", ".log"))
        source.write_text(stdin)
        with source.open() as given, self._out.open("w") as out, self._log.open("w") as log:
            self.process = subprocess.Popen(
                command,
                env=env,
                cwd=env["HOME"],
                stdin=given,
                stdout=out,
                stderr=log,
                start_new_session=True,
            )

    @property
    def out(self) -> str:
        """Standard output so far."""
        return self._out.read_text(errors="replace")

    @property
    def log(self) -> str:
        """Standard error so far."""
        return self._log.read_text(errors="replace")

    @property
    def alive(self) -> bool:
        """Whether the process still runs."""
        return self.process.poll() is None

    def wait_for_log(self, pattern: str, timeout: float = TIMEOUT) -> re.Match[str]:
        """The first match of a regular expression in the log; fails if adit ends without one."""

        def search() -> re.Match[str] | None:
            alive = self.alive
            match = re.search(pattern, self.log)
            assert match or alive, f"adit ended without logging {pattern!r}"
            return match

        return wait_until(search, f"{pattern!r} in the log", timeout)

    def wait(self, timeout: float = TIMEOUT) -> Result:
        """Wait for the process to end."""
        return Result(self.process.wait(timeout), self.out, self.log)

    def stop(self, number: int = signal.SIGTERM) -> Result:
        """Signal the process, and any wrapper around it, and wait for it to end."""
        if self.alive:
            os.killpg(self.process.pid, number)
        return self.wait()


class Adit:
    """Starts the program named by ADIT, or build/adit, with HOME and the XDG folders in `root`."""

    def __init__(self, root: Path) -> None:
        self.path = Path(os.environ.get("ADIT", ROOT / "build" / "adit")).resolve()
        self.home = root / "home"
        self.state_dir = self.home / ".local" / "state" / "adit"
        self.env = {key: value for key, value in os.environ.items() if not _FOREIGN.fullmatch(key)}
        self.env |= {
            "HOME": str(self.home),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_DATA_HOME": str(self.home / ".local" / "share"),
            "XDG_STATE_HOME": str(self.state_dir.parent),
        }
        self._output = root / "output"
        self._started: list[Running] = []
        self.home.mkdir(parents=True)
        self._output.mkdir()

    def start(
        self,
        *args: object,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        wrapper: Sequence[str] = (),
    ) -> Running:
        """Start adit. `env` adds variables, and `wrapper` is a command that runs it."""
        command = [*wrapper, str(self.path), *map(str, args)]
        files = self._output / str(len(self._started))
        self._started.append(Running(command, {**self.env, **(env or {})}, files, stdin))
        return self._started[-1]

    def run(
        self,
        *args: object,
        stdin: str = "",
        env: Mapping[str, str] | None = None,
        wrapper: Sequence[str] = (),
        timeout: float = TIMEOUT,
    ) -> Result:
        """Run adit to its end."""
        return self.start(*args, stdin=stdin, env=env, wrapper=wrapper).wait(timeout)

    def blocks(self, *args: object) -> dict[str, dict[str, Any]]:
        """What `adit blocks --json` lists, by block id."""
        finds = json.loads(self.run("blocks", "--json", *args).expect().out)
        by_id = {find["id"]: find for find in finds}
        assert len(by_id) == len(finds), f"a block is listed twice: {finds}"
        return by_id

    def has_record(self, block: str) -> bool:
        """Whether the journal has this block's record, whole, at this moment."""
        for folder in "pending", "settled", "regtest":  # the order in which a record moves
            with contextlib.suppress(FileNotFoundError):
                return '{"state":' in (self.state_dir / folder / f"{block}.jsonl").read_text()
        return False

    def kill(self) -> None:
        """End whatever still runs."""
        for running in self._started:
            running.stop(signal.SIGKILL)

    def close(self) -> None:
        """End whatever still runs, and print the logs for pytest to show after a failure."""
        for running in self._started:
            result = running.stop(signal.SIGKILL)
            print(f"--- {running.process.args!r}: exit {result.code}\n{result.log[-4000:]}")
