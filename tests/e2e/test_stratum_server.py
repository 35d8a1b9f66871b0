"""The Stratum server, as a miner sees it."""

import dataclasses
import itertools
import json
import re
import signal
import socket
import struct

import pytest

from harness import EASY, HARD, submitted, wait_until
from harness.stratum import RemoteMiner, Server
from node.chains import CHAINS
from recordings import recorded

BOTH_DIALECTS = pytest.mark.parametrize("chain", ["myriadcoin", "bitcoinz"])
OTHER, STALE, DUPLICATE, TOO_EASY, UNAUTHORIZED, UNSUBSCRIBED = range(20, 26)


@pytest.fixture
def serve(adit, start_node):
    def start(chain="bitcoinz", *args, bits=HARD, **settings):
        node = start_node(chain, bits=bits, transactions=4, **settings)
        return node, Server(adit, *node.args, *node.payout, *args)

    return start


def share_of(miner, low=0, high=2**256, job=-1):
    return next(each for each in miner.jobs[job].shares() if low < each.value <= high)


@pytest.mark.threads
@pytest.mark.parametrize(
    ("chain", "settings"),
    [("myriadcoin", {}), ("bitcoinz", {}), ("bitcoin-gold", {"height": 0}), ("zcash", {})],
)
def test_a_remote_block_is_journalled_and_pays_the_operator(adit, serve, chain, settings):
    node, server = serve(chain, bits=EASY, **settings)
    miner = server.join("shed")
    block = miner.jobs[-1].block()
    assert miner.submit(block) is None
    assert node.wait_for_block() == block.id
    miner.next_job(block.id)
    server.run.wait_for_log(f"block {block.id} .* accepted")
    server.run.stop().expect()
    assert f"shed found block {block.id}" in server.run.log
    assert adit.blocks()[block.id]["payee"] == node.address


@BOTH_DIALECTS
def test_the_login_is_as_firmware_needs_it(serve, chain):
    _, server = serve(chain)
    server.join()
    miner = RemoteMiner(server.port)
    miner.call("mining.suggest_difficulty", 0.5)
    miner.subscribe()
    miner.log_in("rig", "x")
    _, subscribed, authorized, target, job = map(json.loads, miner.heard)
    assert not any(b"\r" in line for line in miner.heard)
    assert list(subscribed) == list(authorized) == ["id", "result", "error"]
    assert len(miner.prefix) == 4
    if chain == "myriadcoin":
        assert subscribed["result"][2] == 4
        assert (target["method"], target["params"]) == ("mining.set_difficulty", [0.5])
        assert job["params"][8:] == [True]
    else:
        assert subscribed["result"] == [None, miner.prefix.hex()]
        assert (target["method"], target["params"]) == ("mining.set_target", ["000" + "f" * 61])
        assert job["params"][7:] == [True, "48_5", "ZcashPoW"]
    assert miner.call("mining.extranonce.subscribe")["result"] is True


@pytest.mark.parametrize(
    "params", [[], ["agent"], ["agent", None, "host", "3333"], ["agent", "old", "host", 3333], None]
)
def test_any_subscription_and_unknown_methods_are_answered(serve, params):
    _, server = serve()
    server.join()
    miner = RemoteMiner(server.port)
    miner.send(id="first", method="mining.multi_version", params=[1])
    assert miner.read() == {"id": "first", "result": None, "error": [OTHER, "unknown method", None]}
    miner.socket.sendall(b"\r\n" + json.dumps({"id": 9, "result": "pong"}).encode() + b"\r\n")
    miner.send(id=1, method="mining.subscribe", params=params)
    assert len(miner.read()["result"][1]) == 8
    miner.log_in("rig")


@pytest.mark.parametrize(
    ("program", "chain"),
    [("cpuminer-opt", "myriadcoin"), ("nheqminer", "bitcoinz"), ("silentarmy", "bitcoinz")],
)
def test_a_real_miners_login_is_answered_as_it_was(serve, program, chain):
    def shape(message):
        return message["id"], message.get("method"), type(message.get("result"))

    transcript = recorded(f"stratum-{program}")
    said = [line for name, line in transcript.items() if "miner" in name][:-1]
    heard = [json.loads(line) for name, line in transcript.items() if "server" in name]
    heard = heard[: len(said) + 2]
    payee = re.search(r'"(\w+)\.shed"', "".join(said))
    node, server = serve(chain)
    miner = RemoteMiner(server.port)
    for line in said:
        miner.socket.sendall((line.replace(payee[1], node.address) if payee else line).encode())
    assert [shape(miner.read()) for _ in heard] == list(map(shape, heard))


@BOTH_DIALECTS
def test_each_refusal_has_its_code_and_is_counted(serve, chain):
    node, server = serve(chain)
    miner = server.join("rig", f"d={2**-31 if chain == 'myriadcoin' else 2**-12}")
    half = miner.targets[0]
    assert half == pytest.approx(2**255, rel=1e-4)
    good = (each for each in miner.jobs[0].shares() if each.value <= half)
    first, second, third = itertools.islice(good, 3)

    stranger = RemoteMiner(server.port)
    assert stranger.submit(first) == UNSUBSCRIBED
    stranger.subscribe()
    assert stranger.submit(first) == UNAUTHORIZED

    assert miner.submit(first) is None
    assert miner.submit(first) == DUPLICATE
    assert miner.submit(share_of(miner, low=half * 1.01)) == TOO_EASY
    assert miner.submit(dataclasses.replace(second, params=second.params[:-1])) == OTHER
    assert miner.submit(dataclasses.replace(second, params=["ffff", *second.params[1:]])) == STALE
    far = miner.jobs[0].shares(time=miner.jobs[0].time + 7201)
    assert miner.submit(next(each for each in far if each.value <= half)) == OTHER
    miner.next_job(node.mine())
    assert miner.submit(third) == STALE

    wait_until(lambda: server.worker("rig")["stale"] == 2, "the counts")
    row = server.worker("rig")
    assert (row["accepted"], row["invalid"]) == (1, 4)
    unit = 0xFFFF << 208 if chain == "myriadcoin" else 2**243
    assert row["best_share"] == pytest.approx(unit / first.value, rel=1e-3)


def test_a_wrong_solution_is_no_block_however_low_its_hash(serve):
    node, server = serve(bits=EASY)
    miner = server.join()
    block = miner.jobs[0].block()
    for nonce in range(100, 110):
        params = [*block.params[:2], f"{nonce:056x}", block.params[3]]
        assert miner.submit(dataclasses.replace(block, params=params)) == OTHER
    unprefixed = [*block.params[:3], block.params[3][2:].upper()]
    assert miner.submit(dataclasses.replace(block, params=unprefixed)) is None
    node.wait_for_block()
    assert [each.id for each in node.submissions] == [block.id]


@BOTH_DIALECTS
def test_a_late_block_is_sent_to_every_node(adit, start_node, start_proxy, chain):
    node = start_node(chain, bits=EASY)
    proxies = [start_proxy(node.rpc, "user:secret") for _ in range(2)]
    server = Server(adit, *proxies[0].args, *proxies[1].args[:2], *node.payout)
    miner = server.join()
    block = miner.jobs[0].block()
    for _ in range(2):
        miner.next_job(node.mine())
    assert miner.submit(block) is None
    for proxy in proxies:
        wait_until(lambda p=proxy: block.id in submitted(p, CHAINS[chain].layout), "the block")


@pytest.mark.parametrize("farewell", ["close", "reset", "no line feed"])
def test_the_block_of_a_miner_that_has_gone_is_sent(serve, farewell):
    node, server = serve(bits=EASY)
    miner = server.join()
    block = miner.jobs[0].block()
    line = json.dumps({"id": 4, "method": "mining.submit", "params": ["rig", *block.params]})
    if farewell == "reset":
        miner.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    ahead = '{"id":3,"method":"mining.ping"}\n' * 50
    miner.socket.sendall((ahead + line + "\n" * (farewell != "no line feed")).encode())
    miner.close()
    assert node.wait_for_block() == block.id


@pytest.mark.parametrize(
    ("ahead", "stops"),
    [(b"\n" * 30_000, False), (b"x" * 9000 + b"\n", False), (b'{"result":0}\n' * 400, True)],
    ids=["flood", "long", "stop"],
)
def test_a_block_behind_other_lines_outlasts_a_limit_and_a_stop(adit, serve, ahead, stops):
    node, server = serve(bits=EASY)
    miner = server.join()
    block = miner.jobs[0].block()
    server.run.process.send_signal(signal.SIGSTOP)
    miner.socket.sendall(ahead)
    miner.send(id=4, method="mining.submit", params=["rig", *block.params])
    if stops:
        server.run.process.terminate()
    server.run.process.send_signal(signal.SIGCONT)
    if not stops:
        node.wait_for_block()
    server.run.stop().expect()
    assert block.id in adit.blocks()


def test_a_block_counts_though_it_misses_the_miners_target(serve):
    node, server = serve()
    miner = server.join("rig", "d=1000")
    job = miner.next_job(node.ease())
    assert miner.targets[-1] >= job.network_target, "the miner would keep blocks to itself"
    block = job.block()
    assert block.value > miner.targets[0]
    assert miner.submit(block) is None
    assert node.wait_for_block() == block.id


@BOTH_DIALECTS
def test_no_two_miners_search_the_same_header(adit, serve, chain):
    node, first = serve(chain)
    second = Server(adit, *node.args, *node.payout)
    jobs = [server.join().jobs[0] for server in (first, second) for _ in range(20)]
    own = bytes(4 if chain == "myriadcoin" else 28)
    assert len({job.header(own, 0) for job in jobs}) == len(jobs)


@BOTH_DIALECTS
def test_a_new_difficulty_brings_a_new_header_and_spares_older_shares(serve, chain):
    _, server = serve(chain, "--stratum-difficulty", "1e-12", "--refresh", 3600)
    miner = server.join("rig", "x")
    old = miner.jobs[0].shares()
    assert miner.call("mining.suggest_target", "00" * 8 + "ff" * 24)["result"] is True
    job = miner.next_job()
    assert miner.targets[-1] == pytest.approx(2**192)
    assert job.params[0] != miner.jobs[0].params[0]
    assert job.time > miner.jobs[0].time
    share = next(old)
    assert miner.submit(share) is None
    assert miner.submit(next(job.shares())) == TOO_EASY

    miner.call("mining.suggest_difficulty", 1e-12)
    renamed = dataclasses.replace(share, params=[miner.next_job().params[0], *share.params[1:]])
    assert miner.submit(renamed) == DUPLICATE


def test_a_fast_miner_gets_a_harder_target_unless_it_fixed_its_own(serve):
    _, server = serve("bitcoinz", "--stratum-difficulty", 2**-13)
    free, fixed = server.join("free", "x"), server.join("fixed", f"x;d={2**-13}")
    for shares in zip(free.jobs[0].shares(), fixed.jobs[0].shares(), strict=False):
        assert [free.submit(shares[0]), fixed.submit(shares[1])] == [None, None]
        if len(free.targets) > 1:
            break
    assert free.targets[1] < free.targets[0] / 2
    assert fixed.targets == [2**256 - 1]
    assert server.join("least", "md=4").targets == [2**241 - 1]


@BOTH_DIALECTS
def test_another_address_is_refused_with_the_reason(serve, chain):
    node, server = serve(chain)
    server.join(f"{node.address}.rig7")
    server.worker("rig7")
    other = CHAINS[chain].networks["regtest"].addresses.key_hash(bytes(range(20)))
    for login in (other, f"{other}.rig", f" {other}:rig", f"solo:{other}"):
        miner = RemoteMiner(server.port)
        miner.subscribe()
        code, reason, _ = miner.call("mining.authorize", login, "x")["error"]
        assert code == UNAUTHORIZED
        assert f"would not pay {other}" in reason
        assert miner.read_to_end() == []


def test_a_password_is_demanded_and_never_shown(serve):
    _, server = serve("bitcoinz", "--stratum-pass", "open,sesame")
    for password in ("open,sesame", "open,sesame,d=2", "d=2;open,sesame", "d=2, open,sesame"):
        server.join("rig", password)
    for password in ("", "open", "open,sesame2", "d=2", "open,sesame,d=nan", "open,sesame,d=-1"):
        with pytest.raises(ConnectionRefusedError):
            server.join("rig", password)
    assert "sesame" not in server.run.log + server.fetch("/status")


def test_without_work_miners_are_sent_away_until_it_returns(serve):
    node, server = serve()
    miner = server.join()
    node.stop()
    assert "no work" in miner.read_to_end()[-1]["error"][1]
    assert "no work" in RemoteMiner(server.port).subscribe()["error"][1]
    node.start()
    assert server.join().jobs[0].parent == node.rpc("getbestblockhash")


def test_pacing_holds_remote_miners(serve):
    node, server = serve("bitcoinz", "--interval", 3000, tip_age=4000)
    miner = server.join()
    tip = node.mine()
    assert "no work" in miner.read_to_end()[-1]["error"][1]
    assert tip not in [job.parent for job in miner.jobs]


@pytest.mark.threads
@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "not a JSON object"),
        (b"[" * 5000 + b"\n", "not a JSON object"),
        (b'{"id":1,"method":"\xff\0"}\n', "not a JSON object"),
        (b"x" * 9000, "over 8192 bytes"),
        (b'{"id":1,"method":"mining.submit"}\n' * 600, "too many messages"),
        (b"\n" * 600, "too many messages"),
    ],
    ids=["http", "nested", "binary", "long", "flood", "blank"],
)
def test_a_bad_client_is_told_why_and_harms_no_other(serve, sent, reason):
    node, server = serve(bits=EASY)
    miner, bad = server.join(), RemoteMiner(server.port)
    bad.socket.sendall(sent)
    assert reason in bad.read_to_end()[-1]["error"][1]
    assert miner.submit(miner.jobs[0].block()) is None
    node.wait_for_block()


def test_a_slow_login_ends_and_a_quiet_miner_goes_on_getting_jobs(serve):
    _, server = serve("bitcoinz", "--refresh", 3600)
    miner, slow = server.join(), RemoteMiner(server.port)
    slow.socket.sendall(b'{"id":1,')
    assert "no login within 15 seconds" in slow.read_to_end()[-1]["error"][1]
    assert miner.next_job().time > miner.jobs[0].time


def test_miners_cannot_take_the_descriptors_that_a_block_needs(adit, start_node, cleanup):
    node = start_node("bitcoinz", bits=EASY)
    args = ["mine", "-d", "none", "--stratum-bind", 0, *node.args, *node.payout]
    run = adit.start(*args, wrapper=["prlimit", "--nofile=128:128"])
    port = int(run.wait_for_log(r"serving miners at \S+:(\d+)")[1])
    miner = RemoteMiner.joined(port)
    for _ in range(200):
        cleanup.enter_context(socket.create_connection(("127.0.0.1", port)))
    run.wait_for_log("there is room for 64 connections")
    block = miner.jobs[0].block()
    assert miner.submit(block) is None
    assert node.wait_for_block() == block.id
    run.stop().expect()
    assert block.id in adit.blocks()


def test_rejected_remote_blocks_do_not_end_the_run(serve):
    node, server = serve(bits=EASY, reject="bad-cb-amount")
    miner = server.join()
    for attempt in range(5):
        block = miner.jobs[-1].block(1000 * attempt)
        assert miner.submit(block) is None
        server.run.wait_for_log(f"block {block.id} .* rejected")
    node.change(reject=None)
    block = miner.jobs[-1].block(9000)
    assert miner.submit(block) is None
    assert node.wait_for_block() == block.id


def test_one_jobs_rival_blocks_are_bounded(serve):
    node, server = serve(bits=EASY)
    miner = server.join()
    job = miner.jobs[0]
    blocks = itertools.islice((s for s in job.shares() if s.value <= job.network_target), 20)
    assert [miner.submit(block) for block in blocks] == [None] * 16 + [STALE] * 4
    assert miner.submit(miner.next_job(node.wait_for_block()).block()) is None


def test_names_stay_text_and_their_number_is_bounded(serve):
    _, server = serve()
    first = server.join('<b>"\\\x1b[2J\n%n')
    server.worker('<b>"\\?[2J %n')
    miners = [*(server.join(f"rig{number}") for number in range(300)), first]
    assert server.worker("(others)")["connections"] > 0
    assert len(server.status()["workers"]) == 256
    assert "\x1b" not in server.run.log + server.fetch("/metrics")
    miners[0].close()
    wait_until(lambda: server.worker("rig0")["connections"] == 0, "a worker to go")
    miners.append(server.join("newcomer"))
    server.worker("newcomer")
    assert len(server.status()["workers"]) == 256


def test_a_port_in_use_is_an_error_that_a_restart_may_mend(adit, start_node):
    node = start_node()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        bind = ["--stratum-bind", taken.getsockname()[1]]
        result = adit.run("mine", "-d", "none", *bind, *node.args, *node.payout).expect(1)
    assert "Address already in use" in result.log


def test_a_name_in_latin_1_is_read_as_it_was_meant(serve):
    node, server = serve(bits=EASY)
    server.join().close()
    miner = RemoteMiner(server.port)
    miner.subscribe()

    def send(method, *params):
        line = json.dumps({"id": 9, "method": method, "params": params}, ensure_ascii=False)
        miner.socket.sendall(line.encode("latin-1") + b"\n")

    send("mining.authorize", "Hütte", "x")
    block = miner.next_job().block()
    send("mining.submit", "Hütte", *block.params)
    server.run.wait_for_log(f"Hütte found block {block.id}")
    node.wait_for_block()


@pytest.mark.threads
def test_each_of_many_miners_gets_each_job_once(serve):
    node, server = serve("bitcoinz", "--refresh", 3600)
    miners = [server.join() for _ in range(300)]
    for leaving in (0, 1, 150):
        miners.pop(leaving).close()
        tip = node.mine()
        for miner in miners:
            miner.next_job(tip)
    for miner in miners:
        names = [job.params[0] for job in miner.jobs]
        assert len(set(names)) == len(names)
