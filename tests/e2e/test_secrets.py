"""Credentials go to their own node, and nowhere else."""

import base64
import ssl
import subprocess
from pathlib import Path

import pytest

from harness import CPU, HARD, Exit, Miner, faults, wait_until
from node.web import Reply, WebServer

PASSWORD = "correct-horse-battery"
KEY = "0123456789madeupkey"
LOGIN = f"miner:{PASSWORD}"


@pytest.fixture
def bystander(cleanup):
    """A server that must hear nothing; `heard` lists what it did."""
    heard = []
    server = WebServer(heard.append)
    server.heard = heard
    server.start()
    cleanup.callback(server.close)
    return server


def with_login(url, login):
    return url.replace("://", f"://{login}@")


def login_args(style, proxy, folder):
    config = folder / "adit.conf"
    config.write_text(f"url = {proxy.url}\nuser = miner\npass = {PASSWORD}\n")
    config.chmod(0o600)
    return {
        "cookie": proxy.args,
        "short options": proxy.args,
        "joined options": [f"--url={proxy.url}", "-uminer", f"--pass={PASSWORD}"],
        "url": ["-o", with_login(proxy.url, LOGIN)],
        "file": ["-c", config],
        "key in the path": ["-o", with_login(f"{proxy.url}/v2/{KEY}", LOGIN)],
        "key in the query": ["-o", with_login(f"{proxy.url}?key={KEY}", LOGIN)],
    }[style]


@pytest.mark.parametrize(
    "style",
    [
        "cookie",
        "short options",
        "joined options",
        "url",
        "file",
        "key in the path",
        "key in the query",
    ],
)
def test_no_secret_is_shown_or_stored(adit, start_node, start_proxy, tmp_path, style):
    node = start_node(network="main", bits=HARD)
    proxy = start_proxy(node.rpc, None if style == "cookie" else LOGIN)
    args = login_args(style, proxy, tmp_path)
    miner = Miner(adit, *args, *node.payout, "-D")
    miner.wait_for_hashing()

    def echo(call, _forward):
        return Reply(404, f"Cannot POST {call.request.path}".encode())

    for fault in (echo, faults.reply(Reply(401)), faults.NOT_JSON, faults.CUT_REPLY):
        injection = proxy.inject(fault, times=1)
        wait_until(lambda injection=injection: injection.hits, "the fault")
    node.ease()
    wait_until(lambda: miner.status()["finds"], "a find")
    proxy.down()
    miner.run.wait_for_log("refused")

    process = Path(f"/proc/{miner.run.process.pid}")
    seen = [(process / "cmdline").read_text(), *map(miner.fetch, ["/", "/status", "/metrics"])]
    results = [
        miner.run.stop(),
        *(adit.run(command, *args, "-D") for command in ("blocks", "check")),
    ]
    seen += [result.out + result.log for result in results]
    stored = [path.read_text(errors="replace") for path in adit.home.rglob("*") if path.is_file()]
    assert stored
    login = proxy.credentials.text
    assert all((KEY in call.request.path) == style.startswith("key") for call in proxy.calls())
    for secret in (KEY, login.partition(":")[2], base64.b64encode(login.encode()).decode()):
        assert not [text for text in seen + stored if secret in text]


@pytest.mark.parametrize(
    "url", [f"ftp://{LOGIN}@127.0.0.1", f"http://{LOGIN}@127.0.0.1:99999", f"http://{LOGIN}@"]
)
def test_a_bad_url_is_not_echoed_with_its_password(adit, url):
    assert PASSWORD not in adit.run("-o", url).expect(Exit.USAGE).log


def test_each_url_keeps_its_own_credentials(adit, start_node, bystander):
    node = start_node(credentials=LOGIN)
    other = with_login(bystander.url, "other:secret")
    node.generate(adit, 1, "-o", other, "-o", with_login(node.url, LOGIN))
    own = "Basic " + base64.b64encode(b"other:secret").decode()
    assert {request.headers["authorization"] for request in bystander.heard} == {own}


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_follows_no_redirect(adit, start_node, start_proxy, bystander, status):
    proxy = start_proxy(start_node().rpc)
    proxy.inject(faults.reply(Reply(status, headers={"Location": bystander.url})))
    assert "redirect" in adit.run("generate", 1, *CPU, *proxy.args).expect(Exit.NODE).log
    assert not bystander.heard


def test_ignores_a_long_poll_address(adit, start_node, start_proxy, bystander):
    proxy = start_proxy(start_node(bits=HARD).rpc)
    elsewhere = faults.edit_result(lambda template: template | {"longpolluri": bystander.url})
    proxy.inject(elsewhere, "getblocktemplate")
    adit.start(*CPU, *proxy.args, "--longpoll")
    wait_until(lambda: len(proxy.calls("getbestblockhash")) > 5, "some polls")
    assert not bystander.heard


def test_takes_no_proxy_from_the_environment(adit, start_node, bystander):
    node = start_node()
    env = dict.fromkeys(["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"], bystander.url)
    assert adit.run("generate", 1, *CPU, *node.args, env=env).expect().lines == node.mined
    assert not bystander.heard


def certify(folder, name):
    """A server context with a self-signed certificate for `name`, and that certificate's file."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=node"
    files = ["-keyout", key, "-out", certificate, "-addext", f"subjectAltName={name}"]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context, certificate


def test_https_with_a_trusted_certificate(adit, start_node, start_proxy, tmp_path):
    node, (context, certificate) = start_node(), certify(tmp_path, "IP:127.0.0.1")
    node.generate(adit, 2, *start_proxy(node.rpc, tls=context).args, "--ca-file", certificate)


@pytest.mark.parametrize(("name", "trusted"), [("IP:127.0.0.1", False), ("DNS:node.test", True)])
def test_https_refuses_other_certificates(adit, start_node, start_proxy, tmp_path, name, trusted):
    context, certificate = certify(tmp_path, name)
    proxy = start_proxy(start_node().rpc, tls=context)
    trust = ["--ca-file", certificate] if trusted else []
    result = adit.run("generate", 1, *CPU, *proxy.args, *trust).expect(Exit.NODE)
    assert "certificate" in result.log
    assert not proxy.calls()
