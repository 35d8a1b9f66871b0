"""The Stratum server with many miners, beside s-nomp if ADIT_NODES has it; and adit as its client.

All servers get the same Equihash 200,9 templates and the same miners, over loopback.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import multiprocessing
import os
import resource
import selectors
import socket
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks import devices
from benchmarks.relay import SO_TIMESTAMPNS, Relay, receive
from benchmarks.table import heading, row
from harness import EASY, HARD, Adit, Miner, PracticeNode, wait_until
from harness.stratum import Job, RemoteMiner, Server, Share
from node.encoding import little
from node.settings import Settings
from real_stratum import nomp_pool, program

ROUNDS = 11
MINERS = 1000
CONNECTIONS = 10_000
FLOODERS = 100
# Shares that a miner sends at once. s-nomp drops one that sends more.
AT_ONCE = 3
LOGIN = "bench:mark"


@dataclass(frozen=True)
class Stand:
    """A server under test, with its node behind a relay."""

    adit: Adit
    node: PracticeNode
    relay: Relay
    port: int
    pid: int

    @contextlib.contextmanager
    def miners(self, count: int) -> Iterator[list[RemoteMiner]]:
        """So many miners with a job."""
        with contextlib.ExitStack() as stack:
            joining = (RemoteMiner.joined(self.port, f"rig{each}") for each in range(count))
            yield [stack.enter_context(contextlib.closing(miner)) for miner in joining]

    def solve(self, jobs: list[Job], nonces: range) -> list[list[Share]]:
        """Each job's solutions at these nonces."""
        tries = [(at, little(nonce, 28)) for at in range(len(jobs)) for nonce in nonces]
        headers = "".join(jobs[at].header(own, jobs[at].time).hex() + "\n" for at, own in tries)
        result = self.adit.run("solve", "-a", "200,9", "-d", "cpu", stdin=headers, timeout=900)
        shares: list[list[Share]] = [[] for _ in jobs]
        for (at, own), line in zip(tries, result.expect().lines, strict=True):
            for solution in json.loads(line)["solutions"]:
                shares[at].append(jobs[at].share(own, jobs[at].time, bytes.fromhex(solution)))
        return shares

    def submission_after(self, start: float) -> float:
        """When the next block came to the node."""
        return wait_until(lambda: [at for at in self.relay.blocks if at > start], "the block")[0]

    def template_on(self, tip: str) -> float:
        """When the node first sent one."""
        member = f'"previousblockhash":"{tip}"'.encode()
        return min(at for at, reply in self.relay.replies if member in reply.replace(b" ", b""))

    def processor_seconds(self) -> float:
        """Of all the server's threads."""
        tasks = Path(f"/proc/{self.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9


def _summary(seconds: list[float]) -> str:
    return f"{1000 * statistics.median(seconds):.1f} ({1000 * max(seconds):.1f})"


def _submission(worker: str, params: list[str]) -> bytes:
    message = {"id": 4, "method": "mining.submit", "params": [worker, *params]}
    return json.dumps(message).encode() + b"\n"


def _arrival(miner: RemoteMiner, tip: str) -> float:
    """When the kernel took in the job on this tip."""
    while True:
        lines, arrived = receive(miner.socket)
        if bytes.fromhex(tip)[::-1].hex().encode() in lines:
            return arrived


def job_to_all(stand: Stand) -> str:
    """From the node's sending a template on a new tip to its job's reaching the last miner."""
    times = []
    with stand.miners(MINERS) as miners:
        for miner in miners:
            miner.socket.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        for _ in range(ROUNDS):
            tip = stand.node.mine()
            time.sleep(1)
            times.append(max(_arrival(miner, tip) for miner in miners) - stand.template_on(tip))
    return _summary(times)


def _flood(port: int, params: list[str], started: Callable[[], None]) -> None:
    """Miners that send wrong solutions as fast as they are refused, and return when dropped."""
    os.nice(19)  # real ones would have processors of their own
    selector, nonces = selectors.DefaultSelector(), itertools.count(1 << 32)

    def send(miner: RemoteMiner, count: int) -> None:
        owns = (little(nonce, 28).hex() for nonce in itertools.islice(nonces, count))
        lines = (_submission("flood", [*params[:2], own, params[3]]) for own in owns)
        miner.socket.sendall(b"".join(lines))

    def join() -> None:
        miner = RemoteMiner.joined(port, "flood")
        selector.register(miner.socket, selectors.EVENT_READ, miner)
        send(miner, AT_ONCE)

    for _ in range(FLOODERS):
        join()
    started()
    while True:
        for key, _ in selector.select():
            try:
                replies = key.data.socket.recv(9999)
                if not replies:
                    raise ConnectionResetError
                send(key.data, replies.count(b'"error"'))
            except ConnectionError:
                selector.unregister(key.fileobj)
                key.data.close()
                join()


@contextlib.contextmanager
def _flooding(port: int, params: list[str]) -> Iterator[None]:
    started = multiprocessing.Event()
    process = multiprocessing.Process(target=_flood, args=(port, params, started.set))
    process.start()
    try:
        wait_until(started.is_set, "the flood")
        yield
    finally:
        process.kill()
        process.join()


def block_to_node(stand: Stand, is_flooded: bool) -> str:
    """From a miner's sending a block to the arrival of all of the submitblock call."""
    stand.node.change(bits=EASY)
    times = []
    with stand.miners(1) as (miner,):
        for _ in range(ROUNDS):
            job = miner.next_job(stand.node.mine())
            shares = (stand.solve([job], range(n, n + 2))[0] for n in itertools.count(0, 2))
            block = next(s for some in shares for s in some if s.value <= job.network_target)
            line = _submission(miner.worker, block.params)
            with _flooding(stand.port, block.params) if is_flooded else contextlib.nullcontext():
                time.sleep(0.5)
                start = time.time()
                miner.socket.sendall(line)
                time.sleep(0.2)
                times.append(stand.submission_after(start) - start)
    return _summary(times)


def memory(stand: Stand) -> str:
    """The whole process, with every connection logged in."""
    with stand.miners(CONNECTIONS):
        status = Path(f"/proc/{stand.pid}/status").read_text()
    return f"{int(status.partition('VmRSS:')[2].split()[0]) / 1024:.0f}"


def shares_a_second(stand: Stand) -> str:
    """Accepted shares over the processor time that they take, from socket to reply."""
    with stand.miners(60) as miners:
        found = stand.solve([miner.jobs[-1] for miner in miners], range(2))
        batches = [(miner, shares[:AT_ONCE]) for miner, shares in zip(miners, found, strict=True)]
        for some in (batches[:20], batches[20:]):  # the first are to warm up
            before = stand.processor_seconds()
            for miner, shares in some:
                miner.socket.sendall(b"".join(_submission(miner.worker, s.params) for s in shares))
            for miner, shares in some:
                replies = (each for each in iter(miner.read, None) if each["id"] == 4)
                assert all(each["result"] for each in itertools.islice(replies, len(shares)))
            used = stand.processor_seconds() - before
    return f"{sum(len(shares) for _, shares in some) / used:,.0f}"


@contextlib.contextmanager
def _stand(adit: Adit, peer: Path | None) -> Iterator[Stand]:
    with contextlib.ExitStack() as stack:
        settings = Settings("zcash", network="main", bits=HARD)
        node = stack.enter_context(contextlib.closing(PracticeNode(settings, LOGIN)))
        relay = stack.enter_context(contextlib.closing(Relay(node.url)))
        if peer:
            port, pid = stack.enter_context(nomp_pool(peer, node, relay.url, LOGIN))
        else:
            # Every stand has the same chain, so a shared journal's blocks would be sent again.
            journal = stack.enter_context(tempfile.TemporaryDirectory())
            login = ("-o", relay.url, "-O", LOGIN)
            server = Server(adit, *login, "--refresh", 3600, "--state-dir", journal)
            stack.callback(server.run.stop)
            port, pid = server.port, server.run.process.pid
        yield Stand(adit, node, relay, port, pid)


def server(adit: Adit) -> None:
    """Each figure on a fresh server. Times are the median and the worst of the rounds."""
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    figures: dict[str, Callable[[Stand], str]] = {
        f"A job to the last of {MINERS:,} miners, ms": job_to_all,
        "A block from miner to node, ms": lambda stand: block_to_node(stand, False),
        f"The same while {FLOODERS} miners flood, ms": lambda stand: block_to_node(stand, True),
        f"Memory with {CONNECTIONS:,} connections, MiB": memory,
        "Shares verified in a second of one core": shares_a_second,
    }
    peer = program("s-nomp")
    if not peer:
        print("ADIT_NODES does not name a folder with s-nomp, so adit is timed alone.\n")
    heading("", "adit", *(["s-nomp"] if peer else []))
    for name, measure in figures.items():
        cells = []
        for each in (None, peer) if peer else (None,):
            with _stand(adit, each) as stand:
                cells.append(measure(stand))
        row(name, *cells)


def rig(adit: Adit, chosen: list[str], seconds: float) -> None:
    """adit mining for adit while tips change, beside `adit bench`.

    The difficulty is set for 200 shares a second, so that a short run has enough to count.
    """
    heading("Algorithm", "Device", "bench", "By Stratum", "Of bench", "Shares", "Stale")
    for (algorithm, settings), device in itertools.product(devices.CHAINS.items(), chosen):
        alone = devices.bench(adit, algorithm, device, seconds / 3)["attempts_per_second"]
        difficulty = alone / 200 / (2**32 if algorithm == "myr-gr" else 2**12)
        with contextlib.closing(PracticeNode(settings, LOGIN)) as node:
            bridge = Server(adit, *node.args, "-a", algorithm)
            client = Miner(
                adit, "-o", bridge.url, "-u", "rig", f"--pass=d={difficulty}", "-d", device
            )
            rate, _ = devices.watch(client, node, seconds)
            counts = bridge.worker("rig")
            bridge.run.stop().expect()
        assert counts["invalid"] == 0, counts
        total = counts["accepted"] + counts["stale"]
        rates = (devices.shown(algorithm, alone), devices.shown(algorithm, rate))
        stale = f"{counts['stale'] / total:.2%}"
        row(algorithm, device, *rates, f"{rate / alone:.1%}", f"{total:,}", stale)
