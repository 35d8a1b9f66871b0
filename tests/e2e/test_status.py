"""The status server and its page, as Prometheus, scripts and a browser see them."""

import functools
import http.server
import json
import re
import shutil
import socket
import subprocess
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from harness import CPU, TIMEOUT, Exit, wait_until

MARKUP = """<img src=x onerror="document.title='run'"><b>\\"""
ESCAPED = """&lt;img src=x onerror="document.title='run'"&gt;&lt;b&gt;\\"""
UNREACHABLE_BITS = 0x1900FFFF  # 2^64 hashes a block


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


class Miner:
    """adit, mining with its server on a free port."""

    def __init__(self, adit, *args):
        self.running = adit.start("mine", *args, *CPU, "--api-bind", "0")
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
    node.change(bits=UNREACHABLE_BITS)
    node.mine()
    miner.status_when(
        lambda status: (
            status["height"] == node.rpc.height() + 1
            and status["block_work"] > 2**63
            and status["blocks"]["pending"] == 0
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
    miner.running.stop().expect()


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


def test_a_port_in_use_is_named(adit, node):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = adit.run("mine", *node.args, *CPU, "--api-bind", port).expect(Exit.USAGE)
    assert f"port {port} of 127.0.0.1: Address already in use" in result.log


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
    assert node.mined[-1] in page
    assert ESCAPED in page
    assert "<img" not in page


def test_markup_in_any_name_stays_text_and_fits_a_phone(miner, tmp_path, cleanup):
    # A driver's names cannot be chosen, so the page is given an edited copy of the status.
    status = miner.status_when(lambda status: status["finds"])
    name = MARKUP + "w" * 100
    status |= {"chain": name, "reason": name, "payee": name}
    status["devices"][0]["name"] = status["nodes"][0]["name"] = name
    status["nodes"][0]["trouble"] = status["finds"][0]["reward"] = name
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
    assert page.count(ESCAPED) == 7
    assert "<img" not in page
    assert 'd="M0 0L50 100L100 50"' in page
    assert "overflow false" in page
