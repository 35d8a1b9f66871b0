"""Finding a node by its files. Each file names a port of the test's own, never a usual one."""

import json
from urllib.parse import urlsplit

from harness import CPU, Exit, free_port, wait_until
from real_nodes import LITECOIN


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def port(node):
    return urlsplit(node.url).port


def assert_mines_on(adit, node, *args):
    height = node.rpc.height()
    ids = adit.run("generate", 1, *args).expect().lines
    assert ids == [node.rpc("getblockhash", height + 1)]


def test_zebra(adit, start_node):
    node = start_node("zcash", adit.home / ".cache" / "zebra" / ".cookie")
    settings = f'[network]\nnetwork = "Regtest"\n[rpc]\nlisten_addr = "127.0.0.1:{port(node)}"\n'
    write(adit.home / ".config" / "zebrad.toml", settings)
    assert_mines_on(adit, node)


def test_a_password_without_a_user(adit, start_node):
    """Debian's litecoind writes such a file."""
    node = start_node("litecoin", ":secret")
    settings = f"rpcpassword=secret\nregtest=1\nregtest.rpcport={port(node)}\n"
    write(adit.home / ".litecoin" / "litecoin.conf", settings)
    assert_mines_on(adit, node)


def test_a_chain_section_says_where_to_look(adit, start_node):
    node = start_node("myriadcoin", adit.home / "moved" / "regtest" / ".cookie")
    section = f"[chain myriadcoin]\ndatadir = ~/moved\nrpc_port = {port(node)}\n"
    write(adit.home / "adit.conf", section)
    assert_mines_on(adit, node, "-c", "adit.conf")


def test_mine_waits_for_a_node_to_appear(adit, start_node):
    running = adit.start(*CPU)
    running.wait_for_log("found no node")
    staged = adit.home / "staged"
    node = start_node("myriadcoin", "me:secret")
    settings = f"regtest=1\nrpcuser=me\nrpcpassword=secret\nregtest.rpcport={port(node)}\n"
    write(staged / "myriadcoin.conf", settings)
    staged.rename(adit.home / ".myriadcoin")
    wait_until(node.rpc.height, "a block")


def test_a_url_borrows_credentials_only_for_its_own_port(adit, start_node):
    node, other = (start_node("myriadcoin", "me:secret") for _ in range(2))
    settings = f"regtest=1\nrpcuser=me\nrpcpassword=secret\nregtest.rpcport={port(node)}\n"
    write(adit.home / ".myriadcoin" / "myriadcoin.conf", settings)
    assert_mines_on(adit, node, "-o", node.url)
    # The other node would take the same password, had it been sent.
    adit.run("generate", 1, "-o", other.url).expect(Exit.NODE)


def test_a_url_with_a_data_directory_uses_its_cookie(adit, start_node, tmp_path):
    node = start_node("myriadcoin", tmp_path / "data" / "regtest" / ".cookie")
    assert_mines_on(adit, node, "-o", node.url, "--datadir", tmp_path / "data")


def test_a_crashed_node_is_not_mistaken_for_a_running_one(adit, start_real):
    node = start_real(LITECOIN, home=adit.home)
    node.close()
    assert node.cookie.exists()
    assert "is not running" in adit.run("generate", 1).expect(Exit.NODE).log


def test_reads_tangled_files_as_litecoind_does(adit, start_real):
    """The node itself judges the rules: adit gets in only if both read the same port and cookie."""
    node = start_real(LITECOIN, home=adit.home)
    node.stop()
    conf = node.datadir / LITECOIN.conf
    usual = conf.read_text().replace("regtest=1\n", "").replace(f"rpcport={port(node)}\n", "")
    write(
        node.datadir / "more.conf", usual + "rpccookiefile=first # wins\r\nrpccookiefile=second\n"
    )
    write(
        conf,
        f"rpcport={free_port()}\nrpccookiefile=top\nincludeconf=more.conf\n"
        f"[regtest]\nrpcport={free_port()}\nrpccookiefile=undone\nnorpccookiefile=1\n",
    )
    write(node.datadir / "regtest" / "settings.json", json.dumps({"rpcport": str(port(node))}))
    node.rpc.credentials = node.datadir / "regtest" / "first"
    node.start("-regtest")
    assert_mines_on(adit, node)


def test_data_directory_overrides_the_files_as_litecoind_does(adit, litecoind):
    """A container's file names the folder as the container sees it."""
    litecoind.stop()
    conf = litecoind.datadir / LITECOIN.conf
    write(conf, "datadir=/nonexistent/data\n" + conf.read_text())
    litecoind.start(f"-datadir={litecoind.datadir}")
    assert_mines_on(adit, litecoind, "--datadir", litecoind.datadir)


def test_mine_waits_for_a_data_directory(adit, start_node):
    running = adit.start(*CPU, "--datadir", adit.home / "disk", "--ca-file", "disk/ca.pem")
    running.wait_for_log("is mounted")
    node = start_node("myriadcoin", "me:secret")
    settings = f"regtest=1\nrpcuser=me\nrpcpassword=secret\nregtest.rpcport={port(node)}\n"
    write(adit.home / "staged" / "myriadcoin.conf", settings)
    (adit.home / "staged").rename(adit.home / "disk")
    wait_until(node.rpc.height, "a block")
