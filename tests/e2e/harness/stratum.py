"""The other end of Stratum, written from the specifications: a remote miner, and a bare pool."""

from __future__ import annotations

import contextlib
import itertools
import json
import socket
import ssl
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.miner import Miner
from harness.program import Adit
from harness.waiting import TIMEOUT, wait_until
from node.encoding import little, sha256d, shown, sized
from node.proof import HASHES, Equihash
from node.solver import solutions

Message = dict[str, Any]

# A password that asks for a difficulty at which every hash is a share.
ANY_SHARE = "d=1e-12"


class Server(Miner):
    """`adit mine` with no device of its own, serving miners at `port`."""

    def __init__(self, adit: Adit, *args: object, port: int = 0) -> None:
        devices = () if "-d" in args else ("-d", "none")
        super().__init__(adit, *devices, "--stratum-bind", port, *args)
        self.port = int(self.run.wait_for_log(r"serving miners at \S+:(\d+)")[1])
        self.url = f"stratum+tcp://127.0.0.1:{self.port}"

    def join(self, worker: str = "rig", password: str = ANY_SHARE) -> RemoteMiner:
        """A remote miner with a job."""
        return RemoteMiner.joined(self.port, worker, password)

    def worker(self, name: str) -> Message:
        """The worker's row in /status, once it has one."""

        def rows() -> list[Message]:
            return [row for row in self.status()["workers"] if row["name"] == name]

        return wait_until(rows, f"the worker {name}")[0]


class Lines:
    """A connection that carries one JSON object on each line."""

    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(TIMEOUT)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connection
        self.heard: list[bytes] = []
        self._reader = connection.makefile("rb")

    def send(self, **message: object) -> None:
        """Write one message."""
        self.socket.sendall(json.dumps(message).encode() + b"\n")

    def read(self) -> Message:
        """The next message. Raises ConnectionError once the other end has hung up."""
        if not (line := self._reader.readline()):
            raise ConnectionResetError("hung up")
        self.heard.append(line)
        return dict(json.loads(line))

    def read_to_end(self) -> list[Message]:
        """All messages until the other end hangs up."""
        messages = []
        with contextlib.suppress(ConnectionError):
            while True:
                messages.append(self.read())
        return messages

    def close(self) -> None:
        """Hang up."""
        self._reader.close()
        self.socket.close()


@dataclass(frozen=True)
class Share:
    """What follows the worker in mining.submit, with the header and the hash that it makes."""

    params: list[str]
    header: bytes
    value: int

    @property
    def id(self) -> str:
        """The id that it has as a block."""
        return shown(sha256d(self.header))


@dataclass(frozen=True)
class Job:
    """The parameters of a mining.notify, with the connection's prefix. Easy work only."""

    params: list[Any]
    prefix: bytes

    @property
    def is_v1(self) -> bool:
        """Whether it is Stratum v1's, and not ZIP 301's."""
        return isinstance(self.params[4], list)

    def _word(self, in_v1: int, in_zip: int) -> bytes:
        if self.is_v1:
            return bytes.fromhex(self.params[in_v1])[::-1]
        return bytes.fromhex(self.params[in_zip])

    @property
    def parent(self) -> str:
        """The id of the block that it builds on."""
        if not self.is_v1:
            return shown(bytes.fromhex(self.params[2]))
        return "".join(self.params[1][at : at + 8] for at in range(56, -1, -8))

    @property
    def time(self) -> int:
        """The header's time."""
        return int.from_bytes(self._word(7, 5), "little")

    @property
    def network_target(self) -> int:
        """What the bits stand for."""
        bits = self._word(6, 6)
        return int(int.from_bytes(bits[:3], "little") * 256 ** (bits[3] - 3))

    def header(self, own: bytes, time: int, nonce: int = 0) -> bytes:
        """Without a solution. `own` is the miner's part of the extranonce or of the long nonce."""
        end = little(time) + self._word(6, 6)
        if not self.is_v1:
            return bytes.fromhex("".join(self.params[1:5])) + end + self.prefix + own
        first, second = map(bytes.fromhex, self.params[2:4])
        root = sha256d(first + self.prefix + own + second)
        for sibling in self.params[4]:
            root = sha256d(root + bytes.fromhex(sibling))
        return self._word(5, 1) + bytes.fromhex(self.parent)[::-1] + root + end + little(nonce)

    def share(self, own: bytes, time: int, solution: bytes) -> Share:
        """An Equihash solution as a share."""
        header = self.header(own, time) + sized(solution)
        params = [self.params[0], little(time).hex(), own.hex(), sized(solution).hex()]
        return Share(params, header, int.from_bytes(sha256d(header), "little"))

    def shares(self, first: int = 0, time: int | None = None) -> Iterator[Share]:
        """Every result from this nonce on, whatever its hash."""
        name, time = self.params[0], self.time if time is None else time
        for nonce in itertools.count(first):
            if self.is_v1:
                header = self.header(little(nonce), time, nonce)
                params = [name, little(nonce).hex(), f"{time:08x}", f"{nonce:08x}"]
                yield Share(params, header, int.from_bytes(HASHES["groestl"](header), "little"))
                continue
            n, k = map(int, self.params[8].split("_"))
            own = little(nonce, 32 - len(self.prefix))
            for solution in solutions(Equihash(n, k, self.params[9]), self.header(own, time)):
                yield self.share(own, time, solution)

    def block(self, first: int = 0) -> Share:
        """The first share from this nonce on that meets the network's target."""
        return next(each for each in self.shares(first) if each.value <= self.network_target)


class RemoteMiner(Lines):
    """A miner in either dialect. Its calls raise ConnectionError once the server has hung up."""

    def __init__(self, port: int) -> None:
        super().__init__(socket.create_connection(("127.0.0.1", port)))
        self.worker = ""
        self.prefix = b""
        self.jobs: list[Job] = []
        self.targets: list[int] = []
        self._ids = itertools.count(1)

    @staticmethod
    def joined(port: int, worker: str = "rig", password: str = ANY_SHARE) -> RemoteMiner:
        """One that has logged in and has a job, once the server has work."""

        def attempt() -> RemoteMiner | None:
            miner = RemoteMiner(port)
            if miner.subscribe()["error"]:
                miner.close()
                return None
            return miner.log_in(worker, password)

        return wait_until(attempt, "the server to have work")

    def read(self) -> Message:
        """The next message, which is noted if it is a job or a target."""
        message = super().read()
        match message.get("method"):
            case "mining.notify":
                self.jobs.append(Job(message["params"], self.prefix))
            case "mining.set_target":
                self.targets.append(int(message["params"][0], 16))
            case "mining.set_difficulty":
                self.targets.append(int((0xFFFF << 208) / message["params"][0]))
        return message

    def call(self, method: str, *params: object) -> Message:
        """Make a request, and return the next reply."""
        self.send(id=next(self._ids), method=method, params=params)
        while "method" in (message := self.read()):
            pass
        return message

    def subscribe(self) -> Message:
        """Subscribe, and note the prefix."""
        reply = self.call("mining.subscribe", "test/1.0")
        if reply["result"]:
            self.prefix = bytes.fromhex(reply["result"][1])
        return reply

    def log_in(self, worker: str, password: str = ANY_SHARE) -> RemoteMiner:
        """After subscribing: authorize, and wait for the first job."""
        self.worker = worker
        if error := self.call("mining.authorize", worker, password)["error"]:
            raise ConnectionRefusedError(error)
        if not self.jobs:
            self.next_job()
        return self

    def next_job(self, parent: str | None = None) -> Job:
        """Wait for another job, or for one on this parent."""
        known = len(self.jobs)
        while self.jobs[-1].parent != parent if parent else len(self.jobs) == known:
            self.read()
        return self.jobs[-1]

    def submit(self, share: Share) -> int | None:
        """The code of the refusal, or None if the share is accepted."""
        reply = self.call("mining.submit", self.worker, *share.params)
        assert reply["result"] is (None if reply["error"] else True), reply
        return int(reply["error"][0]) if reply["error"] else None


class Pool:
    """A listening socket, at which a test plays the pool."""

    def __init__(self, tls: ssl.SSLContext | None = None, host: str = "127.0.0.1") -> None:
        self.listener = socket.create_server((host, 0))
        self.listener.settimeout(TIMEOUT)
        self.port = self.listener.getsockname()[1]
        self.url = f"stratum+{'ssl' if tls else 'tcp'}://{host}:{self.port}"
        self._tls = tls

    def accept(self) -> Lines:
        """The next miner."""
        connection = self.listener.accept()[0]
        connection.settimeout(TIMEOUT)
        return Lines(
            self._tls.wrap_socket(connection, server_side=True) if self._tls else connection
        )

    def close(self) -> None:
        """Stop listening."""
        self.listener.close()
