"""The Stratum client, against pools that a test plays, and against adit's own server."""

import contextlib
import json
import re
import time

import pytest

from harness import CPU, EASY, HARD, Exit, Miner, free_port, wait_until
from harness.stratum import Job, Pool, Server
from node.encoding import sha256d
from node.proof import HASHES, Equihash
from test_secrets import certify

HEADER = ["04000000", "ab" * 32, "11" * 32, "cd" * 32, "b413396b", "ffff001d"]
ZIP_JOB = ["job", *HEADER, True, "48_5", "TestPers"]
V1_JOB = ["job", "0123abcd" * 8, "0100", "ff" * 90, ["22" * 32, "33" * 32]]
V1_JOB += ["205a0000", "1b00ffff", "6b3913c4", False]
ZIP_TARGET = "0fff".ljust(64, "f")


@pytest.fixture
def open_pool(cleanup):
    return lambda *args, **named: cleanup.enter_context(contextlib.closing(Pool(*args, **named)))


def rig(adit, *urls, args=()):
    return Miner(adit, *(f"--url={url}" for url in urls), "-u", "addr.rig", "-p", "s3cret", *args)


def call(miner, method, *params):
    miner.send(id=None, method=method, params=params)


def admit(pool, job=ZIP_JOB, prefix="a1b2c3d4", size=None, difficulty=2**-18):
    """Like s-nomp and NOMP, it sends the job before it answers the login, and then no more."""
    miner = pool.accept()
    assert miner.read()["method"] == "mining.subscribe"
    miner.send(id=1, result=["session", prefix, *([size] if size else [])], error=None)
    assert miner.read()["params"] == ["addr.rig", "s3cret"]
    if not size:
        call(miner, "mining.set_target", ZIP_TARGET)
    call(miner, "mining.set_difficulty", difficulty)  # which means nothing under ZIP 301
    call(miner, "mining.notify", *job)
    miner.send(id=2, result=True, error=None)
    return miner


def next_share(miner, job="job"):
    """Accepts other jobs' shares meanwhile."""
    while True:
        message = miner.read()
        if message.get("method") == "mining.submit":
            if message["params"][1] == job:
                return message
            miner.send(id=message["id"], result=True, error=None)


def value_of(share, params, prefix):
    """The share's hash, once its solution is found valid."""
    job, (worker, _, *rest) = Job(params, bytes.fromhex(prefix)), share["params"]
    assert worker == "addr.rig"
    if job.is_v1:
        header = job.header(bytes.fromhex(rest[0]), int(rest[1], 16), int(rest[2], 16))
        return int.from_bytes(HASHES["groestl"](header), "little")
    moment, own, solution = map(bytes.fromhex, rest)
    header = job.header(own, int.from_bytes(moment, "little"))
    assert (len(header), solution[0]) == (140, 36)
    assert Equihash(48, 5, params[9]).solves(header, solution[1:])
    return int.from_bytes(sha256d(header + solution), "little")


@pytest.mark.parametrize("size", [0, 3, 4, 14, 16, 24])
def test_equihash_with_any_usual_prefix(adit, open_pool, size):
    pool, prefix = open_pool(), "5a" * size
    rig(adit, pool.url, args=["--pers", "auto"])
    miner = admit(pool, prefix=prefix)
    assert all(value_of(next_share(miner), ZIP_JOB, prefix) < 2**252 for _ in range(5))


@pytest.mark.parametrize(("size", "scale"), [(2, 1), (4, 256), (16, 1)])
def test_v1_with_any_usual_extranonce_and_scale(adit, open_pool, size, scale):
    pool = open_pool()
    rig(adit, pool.url, args=["-a", "myr-gr", "--difficulty-scale", scale])
    miner = admit(pool, V1_JOB, size=size, difficulty=2**-18 * scale)
    shares = [next_share(miner) for _ in range(20)]
    assert {len(share["params"][2]) for share in shares} == {2 * size}
    assert 2**240 < max(value_of(share, V1_JOB, "a1b2c3d4") for share in shares) <= 0xFFFF << 226


@pytest.mark.parametrize(("job", "size"), [(ZIP_JOB, None), (V1_JOB, 4)], ids=["zip301", "v1"])
def test_a_new_prefix_holds_from_the_next_job(adit, open_pool, job, size):
    pool = open_pool()
    rig(adit, pool.url)
    miner, target = admit(pool, job, size=size), 2**242 if size else 2**252
    assert miner.read()["method"] == "mining.extranonce.subscribe"
    miner.send(id=3, result=False, error=[20, "Not supported.", None])
    call(miner, "mining.set_extranonce", "0102030405", *([3] if size else []))
    assert all(value_of(next_share(miner), job, "a1b2c3d4") < target for _ in range(5))
    call(miner, "mining.notify", "next", *job[1:])
    assert value_of(next_share(miner, "next"), job, "0102030405") < target


def test_the_limit_on_log_lines_hides_no_block(adit, open_pool):
    pool = open_pool()
    client = rig(adit, pool.url)
    miner = admit(pool)
    for _ in range(60):
        miner.send(id=next_share(miner)["id"], result=None, error=[23, "low difficulty", None])
    call(miner, "mining.notify", "easy", *HEADER[:5], "ffff7f20", *ZIP_JOB[7:])
    miner.send(id=next_share(miner, "easy")["id"], result=True, error=None)
    client.run.wait_for_log("it accepted a share that is a block")


def test_shares_are_counted_by_the_pools_answers(adit, open_pool):
    pool = open_pool()
    client = rig(adit, pool.url)
    miner = admit(pool)
    answers = [
        {"result": True, "error": None},
        {"result": True},
        {"result": None, "error": [21, "job not found", None]},
        {"result": False, "error": {"code": -1, "message": "Stale share"}},
        {"result": False, "error": None},
        {"result": None, "error": "bad \x1b[2J s3cret"},
        {"result": None, "error": [23, "low difficulty", None]},
    ]
    for answer in answers:
        share = next_share(miner)
        miner.send(id=share["id"], **answer)
        miner.send(id=share["id"], result=True)
    counts = wait_until(lambda: (row := client.status()["pools"][0])["invalid"] == 3 and row, "all")
    assert counts["accepted"] == 2
    assert counts["stale"] >= 2
    client.run.wait_for_log(re.escape("a share was rejected: bad ?[2J ***"))


def test_calls_are_answered_and_unsound_lines_skipped(adit, open_pool):
    pool = open_pool()
    rig(adit, pool.url)
    miner = admit(pool)
    call(miner, "mining.set_version_mask", "1fffe000")
    call(miner, "mining.set_difficulty", 0)
    miner.socket.sendall(b'  \n{"method":"client.show_message","params":["caf\xe9"]}\n')
    for name in ("mining.ping", "client.get_version", "client.dance"):
        miner.send(id=name, method=name, params=[])
    replies = (each for each in iter(miner.read, None) if "method" not in each)
    assert next(replies)["result"] == "pong"
    assert next(replies)["result"].startswith("adit/")
    assert next(replies)["error"][0] == 20


def test_reconnect_is_followed_only_to_the_same_host(adit, open_pool):
    first, second, stranger = open_pool(), open_pool(), open_pool(host="127.0.0.2")
    client = rig(adit, first.url)
    miner = admit(first)
    call(miner, "client.reconnect", "127.0.0.2", stranger.port, 0)
    client.run.wait_for_log("ignoring a request to reconnect to another host")
    call(miner, "client.reconnect", "127.0.0.1", str(second.port), 0)
    miner = admit(second)
    next_share(miner)
    miner.close()
    next_share(admit(first))
    stranger.listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        stranger.listener.accept()


@pytest.mark.threads
def test_it_fails_over_and_returns(adit, open_pool):
    first, second = open_pool(), open_pool()
    client = rig(adit, f"stratum+tcp://127.0.0.1:{free_port()}", first.url, second.url)
    miner = admit(first)
    next_share(miner)
    miner.close()
    backup = admit(second, ["backup", *ZIP_JOB[1:]], "0b")
    share = next_share(backup, "backup")
    assert value_of(share, ZIP_JOB, "0b") < 2**252
    backup.send(id=share["id"], result=True)

    miner = admit(first, prefix="0c")
    assert value_of(next_share(miner), ZIP_JOB, "0c") < 2**252
    with pytest.raises(ConnectionError):
        next_share(backup, "none")
    states = ["down", "in use", "down"]
    wait_until(lambda: [pool["state"] for pool in client.status()["pools"]] == states, "it")


def test_a_pool_that_answers_no_share_leaves_the_work_to_the_next(adit, open_pool):
    first, second = open_pool(), open_pool()
    rig(adit, first.url, second.url)
    admit(first).read_to_end()
    backup = admit(second)
    deadline = time.monotonic() + 1
    while time.monotonic() < deadline:
        backup.send(id=next_share(backup)["id"], result=True)
    first.listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        first.listener.accept()


@pytest.mark.parametrize(
    ("job", "args", "reason"),
    [
        (ZIP_JOB[:8], ["--pers", "auto"], "names no personalization"),
        (ZIP_JOB, ["-a", "96,5"], "it is for equihash48_5, not equihash96_5"),
        (ZIP_JOB[:8], ["-a", "myr-gr"], "it is for Equihash, not myr-gr"),
        ([*ZIP_JOB[:8], "125_4", "ZelProof"], [], 'unknown algorithm "125_4"'),
        (["job", "04", *ZIP_JOB[2:]], [], "the version must be 8 hex digits"),
        (["j" * 200, *ZIP_JOB[1:]], [], "id is over 127 bytes"),
        ([*ZIP_JOB, "x" * 300_000], [], "a line of over"),
    ],
)
def test_check_says_why_a_job_cannot_be_mined(adit, open_pool, job, args, reason):
    pool = open_pool()
    run = adit.start("check", "-o", pool.url, "-u", "addr.rig", "-p", "s3cret", *CPU, *args)
    with contextlib.suppress(ConnectionError):
        miner = admit(pool, job)
        miner.read_to_end()
    assert reason in run.wait().expect(Exit.NODE).out


def test_check_follows_a_pool_to_its_other_port(adit, open_pool):
    front, back = open_pool(), open_pool()
    run = adit.start("check", "-o", front.url, "-u", "addr.rig", "-p", "s3cret", *CPU)
    first = front.accept()
    first.read()
    call(first, "client.reconnect", "127.0.0.1", back.port)
    with contextlib.closing(admit(back)):
        assert "equihash48_5 with TestPers" in run.wait().expect().out


def test_check_tries_every_pool(adit, start_node):
    node = start_node("bitcoinz", bits=HARD)
    server = Server(adit, *node.args, "--stratum-pass", "right")
    server.join("first", "right")
    login = ["-o", server.url, "-u", "rig", *CPU]
    out = adit.run("check", *login, "-p", "right").expect().out
    assert "gave a job for equihash48_5 with ZcashPoW" in out
    assert "known-answer test for equihash48_5" in out

    closed = f"stratum+tcp://127.0.0.1:{free_port()}"
    result = adit.run("check", *login, "-o", closed, "-p", "other", "--json").expect(Exit.NODE)
    refused, absent = (step["detail"] for step in json.loads(result.out) if not step["ok"])
    assert "it refused the login: wrong password" in refused
    assert "Connection refused" in absent


@pytest.mark.parametrize(
    ("name", "trusted", "works"),
    [("IP:127.0.0.1", True, True), ("IP:127.0.0.1", False, False), ("DNS:pool.test", True, False)],
)
def test_tls_verifies_the_certificate(adit, open_pool, tmp_path, name, trusted, works):
    context, certificate = certify(tmp_path, name)
    pool = open_pool(context)
    client = rig(adit, pool.url, args=["--ca-file", certificate] if trusted else [])
    if works:
        assert value_of(next_share(admit(pool)), ZIP_JOB, "a1b2c3d4") < 2**252
    else:
        with pytest.raises(OSError, match=r"SSL|reset"):
            pool.accept()
        client.run.wait_for_log("its certificate is refused")


@pytest.mark.parametrize(
    ("chain", "settings"),
    [
        ("myriadcoin", {"bits": 0x2000FFFF}),
        ("litecoin", {"bits": 0x200FFFFF}),
        pytest.param("bitcoinz", {}, marks=pytest.mark.threads),
        ("zcash", {"nu5": True}),
        ("bitcoin-gold", {"height": 1998}),  # across a change of size and personalization
    ],
)
def test_adit_mines_for_adit(adit, start_node, chain, settings):
    node = start_node(chain, transactions=3, **settings)
    server = Server(adit, *node.args, *node.payout)
    algorithm = ["-a", "scrypt"] if chain == "litecoin" else []
    client = Miner(adit, "-o", server.url, "-u", "rig", *algorithm)
    wait_until(lambda: len(node.mined) >= 4, "four blocks")
    assert "rejected" not in client.run.stop().expect().log
    log = server.run.stop().expect().log
    assert all(f"rig found block {block}" in log for block in node.mined)
    assert "invalid share" not in log


def test_a_rig_outlasts_its_server(adit, start_node):
    node, port = start_node(bits=HARD), free_port()
    client = Miner(adit, "-o", f"stratum+tcp://127.0.0.1:{port}", "-u", "rig")
    client.run.wait_for_log("Connection refused")
    server = Server(adit, *node.args, port=port)
    client.wait_for_hashing()
    server.run.stop()
    client.wait_for_rest()
    node.change(bits=EASY)
    Server(adit, *node.args, port=port)
    node.wait_for_block()
