"""The status server and its page, as Prometheus, scripts and a browser see them."""

import contextlib
import functools
import http.server
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from harness import CPU, HARD, TIMEOUT, Exit, free_port, wait_until
from harness.stratum import Server

MARKUP = """<img src=x onerror="document.title='run'"><b>\\"""
ESCAPED = """&lt;img src=x onerror="document.title='run'"&gt;&lt;b&gt;\\"""
UNREACHABLE_BITS = 0x1900FFFF  # 2^64 hashes a block


# What scripts and dashboards rely on since the first release.
RELEASED = {
    "status": """algorithm block_work blocks chain chance_in_a_day devices finds generate height
        history network network_rate nodes payee rate reason seconds_to_block share state templates
        text unit uptime_seconds version""",
    "devices": "attempts celsius id invalid name rate restarts solutions state text watts",
    "nodes": "name state trouble url",
    "finds": "height id reward state time",
    "metrics": """block_work blocks device_attempts_total device_info device_invalid_total
        device_rate device_restarts_total device_solutions_total device_state expected_block_seconds
        height info mining network_rate node_in_use node_up rate templates_total uptime_seconds""",
}

# Ten times as fast, so that a stuck thread is seen in seconds.
FAST = ["faketime", "-m", "-f", "+0 x10"]


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


class Miner:
    """adit, mining with its server on a free port."""

    def __init__(self, adit, *args, **how):
        devices = () if "-d" in args else CPU
        self.running = adit.start("mine", *args, *devices, "--api-bind", "0", **how)
        self.url = self.running.wait_for_log(r"status page at (\S+)")[1]

    def get(self, path, method="GET"):
        connection = HTTPConnection(urlsplit(self.url).netloc, timeout=TIMEOUT)
        connection.request(method, path)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def status_when(self, condition):
        def check():
            status = json.loads(self.get("/status")[1])
            return condition(status) and status

        return wait_until(check, "the status")


@pytest.fixture
def node(start_node):
    return start_node(subversion=f"/Myriadcoin:0.18.1({MARKUP})/")


@pytest.fixture
def miner(adit, node):
    """It has found some blocks, and now mines one that it will never find."""
    miner = Miner(adit, *node.args, "--coinbase-addr", node.address)
    wait_until(lambda: node.mined, "a block")
    node.retarget(UNREACHABLE_BITS)
    miner.status_when(
        lambda status: (
            status["height"] == node.rpc.height() + 1
            and status["block_work"] > 2**63
            and status["blocks"]["pending"] == 0
            and status["devices"][0]["state"] == "mining"
            and status["rate"] > 0
        )
    )
    return miner


@pytest.mark.threads
def test_status_tells_what_is_mined_and_found(miner, node):
    status = miner.status_when(lambda status: status["state"] == "mining")
    assert (status["chain"], status["network"]) == ("Myriadcoin", "regtest")
    assert (status["algorithm"], status["unit"]) == ("myr-gr", "H/s")
    assert node.address in status["payee"]
    assert status["block_work"] == pytest.approx(2**64, rel=1e-4)
    assert status["seconds_to_block"] == pytest.approx(2**64 / status["rate"], rel=1e-4)
    assert [(each["id"], each["state"]) for each in status["devices"]] == [("cpu", "mining")]
    assert [each["state"] for each in status["nodes"]] == ["in use"]
    assert MARKUP in status["nodes"][0]["name"]
    accepted = {find["id"] for find in status["finds"] if find["state"] == "accepted"}
    assert accepted
    assert accepted <= set(node.mined)
    [last] = (find for find in status["finds"] if find["id"] == node.mined[-1])
    assert last["confirmations"] == node.rpc("getblockheader", last["id"])["confirmations"]
    assert last["confirmations_needed"] == 101
    miner.running.stop().expect()


def test_released_names_stay(miner):
    status = miner.status_when(lambda status: status["rate"])
    names = {key: status[key][0].keys() for key in ("devices", "nodes", "finds")}
    names["status"] = status.keys()
    names["metrics"] = re.findall(r"^adit_(\w+)", miner.get("/metrics")[1], re.MULTILINE)
    for key, released in RELEASED.items():
        assert set(released.split()) <= set(names[key])


def test_metrics_pass_promtool(miner, node):
    code, metrics = miner.get("/metrics")
    assert code == 200
    assert f"\nadit_height {node.rpc.height() + 1}\n" in metrics
    assert re.search(r'^adit_device_attempts_total\{device="cpu"\} [1-9]', metrics, re.MULTILINE)
    subprocess.run([tool("promtool"), "check", "metrics"], input=metrics.encode(), check=True)


@pytest.mark.threads
def test_health_follows_the_node(miner, node):
    assert miner.get("/healthz") == (200, "mining\n")
    node.stop()
    wait_until(lambda: miner.get("/healthz")[0] == 503, "adit to report ill health")
    assert miner.status_when(lambda status: status["nodes"][0]["state"] == "down")["reason"]
    node.start()
    wait_until(lambda: miner.get("/healthz")[0] == 200, "adit to recover")
    miner.running.stop().expect()


def test_the_server_is_read_only_and_on_loopback(miner):
    assert miner.url.startswith("http://127.0.0.1:")
    assert miner.get("/status", "HEAD") == (200, "")
    assert miner.get("/status", "POST")[0] == 405
    assert miner.get("/adit.conf")[0] == 404


def test_a_port_in_use_ends_generate_and_is_waited_for_by_mine(adit, node):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        args, words = [*node.args, *CPU, "--api-bind", port], f"port {port} of 127.0.0.1: Address"
        assert words in adit.run("generate", 1, *args).expect(Exit.USAGE).log
        running = adit.start("mine", *args)
        running.wait_for_log(words)
        node.wait_for_block()
    running.wait_for_log("status page at")
    wait_until(lambda: "Myriadcoin regtest" in adit.run("status", port).expect().out, "the chain")


def test_localhost_is_served_in_both_families(adit, start_node):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("there is no IPv6")
    port = free_port()
    running = adit.start(*start_node(bits=HARD).args, *CPU, "--api-bind", f"localhost:{port}")
    for host in ("127.0.0.1", "[::1]"):
        running.wait_for_log(re.escape(f"http://{host}:{port}/"))
        assert json.loads(adit.run("status", f"{host}:{port}", "--json").expect().out)["version"]


@pytest.mark.threads
def test_slow_clients_do_not_lock_out_a_health_check(miner, cleanup):
    url = urlsplit(miner.url)
    *slow, check = (
        cleanup.enter_context(socket.create_connection((url.hostname, url.port)))
        for _ in range(300)
    )
    check.send(b"GET /healthz HTTP/1.0\r\n\r\n")

    def is_answered():
        for client in slow:  # so that none of them times out
            with contextlib.suppress(ConnectionError):
                client.send(b"G")
        return select.select([check], [], [], 1)[0]

    wait_until(is_answered, "the health check")
    assert b" 200 " in check.recv(100)


def test_signals_pause_and_resume(miner):
    miner.running.process.send_signal(signal.SIGUSR1)
    before = miner.status_when(lambda status: status["state"] == "paused")
    later = miner.status_when(lambda each: each["uptime_seconds"] > before["uptime_seconds"] + 1)
    assert later["devices"][0]["attempts"] == before["devices"][0]["attempts"]
    assert miner.get("/healthz")[0] == 200
    assert "\nadit_mining 0\n" in miner.get("/metrics")[1]
    miner.running.process.send_signal(signal.SIGUSR2)
    miner.status_when(lambda status: status["rate"] > 0)


def test_work_behind_the_headers_is_not_healthy(adit, start_node):
    node = start_node(network="main", bits=HARD, headers_ahead=5)
    faster = [*FAST[:-1], "+0 x40"]
    miner = Miner(adit, *node.args, *node.payout, "--rpc-timeout", 3600, wrapper=faster)
    status = miner.status_when(lambda status: status["state"] == "mining" and status["rate"] > 0)
    assert not status["healthy"]
    assert "stands still" in status["reason"]
    assert miner.get("/healthz")[0] == 503
    wait_until(lambda: "stands still" in miner.get("/healthz")[1], "the reason")
    assert "\nadit_mining 0\n" in miner.get("/metrics")[1]


def test_the_watchdog_is_fed_for_a_dead_node_and_not_for_a_stuck_poller(
    adit, start_node, tmp_path, cleanup
):
    cookie = tmp_path / "cookie"
    node = start_node(credentials=cookie, bits=HARD)
    systemd = cleanup.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    systemd.bind("")  # an abstract address
    env = {"NOTIFY_SOCKET": "@" + systemd.getsockname()[1:].decode()}
    # faketime does not speed up an idle device's wait for work, so one would seem to hang.
    no_device = ("-d", "none", "--stratum-bind", 0)
    miner = Miner(adit, *node.args, *no_device, "--rpc-timeout", 5, env=env, wrapper=FAST)

    def take_pings():
        """Those since the last call. adit waits if too many are left unread."""
        pings = []
        while select.select([systemd], [], [], 0)[0]:
            pings.append(systemd.recv(99))
        return pings

    def pings_until(condition, what):
        pings = []
        wait_until(lambda: pings.extend(take_pings()) or condition(), what)
        return pings + take_pings()

    def uptime():
        return miner.status_when(bool)["uptime_seconds"]

    def pings_within(seconds):
        end = uptime() + seconds
        return pings_until(lambda: uptime() > end, "time to pass")

    node.stop()
    pings_within(40)
    assert b"WATCHDOG=1" in wait_until(take_pings, "a ping")
    assert "adit is stuck" not in miner.running.log
    os.mkfifo(tmp_path / "fifo")  # opening it blocks, as on a hung disk
    (tmp_path / "fifo").replace(cookie)
    pings_until(lambda: "error: adit is stuck" in miner.running.log, "the error")
    assert pings_within(5) == []
    assert "polls the node is stuck" in miner.get("/healthz")[1]
    cookie.unlink()


def test_adit_status_prints_the_view_or_says_why_not(adit, miner, node):
    out = adit.run("status", miner.url).expect().out
    assert re.search(rf"^mining +Myriadcoin regtest +myr-gr +height {node.rpc.height() + 1}", out)
    assert MARKUP in out
    assert "--api-bind" in adit.run("status", free_port()).expect(Exit.NODE).log


@pytest.mark.threads
def test_workers_are_shown_and_their_loss_is_told(adit, start_node):
    server = Server(adit, *start_node(bits=HARD).args, "--on-event", "cat >>events")
    wait_until(lambda: server.fetch("/healthz").startswith("ready"), "work to serve")
    assert server.status()["healthy"]
    rig = server.join(MARKUP)
    share = next(each for each in rig.jobs[-1].shares() if each.value <= rig.targets[-1])
    assert rig.submit(share) is None
    assert rig.submit(share) is not None
    wait_until(lambda: server.worker(MARKUP)["invalid"], "the second share")
    wait_until(lambda: server.worker(MARKUP)["rate"], "the rate, which is worked out once a second")
    status = server.status()
    (worker,) = status["workers"]
    assert (status["state"], worker["accepted"], worker["stale"]) == ("mining", 1, 0)
    assert worker["best_share"] == pytest.approx((0xFFFF << 208) / share.value, rel=1e-6, abs=0)
    assert status["best_share"] == pytest.approx(worker["best_share"], rel=1e-6, abs=0)
    assert status["rate"] == worker["rate"] > 0

    url = server.run.wait_for_log(r"status page at (\S+)")[1]
    assert re.search(r"\nworker +….*><b>\\ .* 1 accepted +1 invalid", adit.run("status", url).out)
    rig.close()
    events = adit.home / "events"
    event = json.loads(wait_until(lambda: events.exists() and events.read_text(), "the event"))
    assert (event["event"], event["worker"]) == ("worker_lost", MARKUP)
    metrics = server.fetch("/metrics")
    assert re.search(r'\nadit_worker_accepted_total\{worker="<img .*"\} 1\n', metrics)
    subprocess.run([tool("promtool"), "check", "metrics"], input=metrics.encode(), check=True)


@pytest.mark.threads
def test_a_pool_is_shown_in_place_of_nodes(adit, start_node):
    server = Server(adit, *start_node(bits=HARD).args, "--stratum-difficulty", 1e-5)
    rig = Miner(adit, "-o", server.url, "-u", "rig", "-a", "myr-gr")
    status = rig.status_when(lambda each: each["healthy"] and each["pools"][0]["accepted"])
    assert (status["nodes"], status["pools"][0]["state"]) == ([], "in use")
    assert re.search(r"\npool +stratum\S+ +in use +\d+ accepted", adit.run("status", rig.url).out)
    server.run.stop()
    wait_until(lambda: rig.get("/healthz")[0] == 503, "the rig to miss its pool")
    rig.running.stop().expect()


def render(url, profile):
    """The document once its script has run, in a window as wide as a phone."""
    command = [
        tool("chromium"),
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={profile}",
        "--window-size=360,800",
        "--virtual-time-budget=1000",
        "--dump-dom",
        url,
    ]
    run = subprocess.run(command, capture_output=True, text=True, check=True, timeout=TIMEOUT)
    return run.stdout


def test_the_page_shows_the_status(miner, node, tmp_path):
    page = render(miner.url, tmp_path / "profile")
    assert re.search(r"<title>[\d.]+ [kMG]?H/s · adit</title>", page)
    assert '<span data-state="in use">' in page
    assert page.index(node.mined[-1]) < page.index("<h2>Rate")
    assert "of 101 confirmations" in page
    assert ESCAPED in page
    assert "<img" not in page


def test_markup_in_any_name_stays_text_and_fits_a_phone(miner, tmp_path, cleanup):
    # A driver's names cannot be chosen, so the page is given an edited copy of the status.
    status = miner.status_when(lambda status: status["finds"])
    name = MARKUP + "w" * 100
    status |= {"chain": name, "reason": name, "payee": name}
    status["devices"][0]["name"] = status["nodes"][0]["name"] = name
    status["nodes"][0]["trouble"] = status["finds"][0]["reward"] = name
    shares = {"accepted": 1, "text": {"rate": "1 H/s", "last_seen": "1 s"}}
    status["stratum"] = shares | {"address": "0.0.0.0:3333"}
    status["workers"] = [shares | {"name": name, "agent": name, "connections": 1}]
    status["history"]["rates"] = [4, 0, 2]
    measure = """<script>setTimeout(() => document.body.append(
        "overflow " + (document.documentElement.scrollWidth > innerWidth)), 900)</script>"""
    (tmp_path / "status").write_text(json.dumps(status))
    (tmp_path / "index.html").write_text(miner.get("/")[1] + measure)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    server = cleanup.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
    threading.Thread(target=server.serve_forever).start()
    cleanup.callback(server.shutdown)

    page = render(f"http://127.0.0.1:{server.server_port}/", tmp_path / "profile")
    assert page.count(ESCAPED) == 9
    assert "<img" not in page
    assert 'd="M0 0L50 100L100 50"' in page
    assert "overflow false" in page
