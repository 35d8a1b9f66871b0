"""adit as users get it: built from a git URL, then installed or packaged, with the source gone."""

import os
import re
import shutil
import socket
import subprocess

import pytest

from harness import CPU, ROOT, TIMEOUT

pytestmark = pytest.mark.timeout(1200)

FORMS = ["install", "deb/usr", "tarball"]
UNIT = "lib/systemd/system/adit.service"


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    assert result.returncode == 0, result.stdout
    return result.stdout


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """A folder with the last commit in each of FORMS, and the packages."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = tmp_path_factory.mktemp("shipped")
    source, build = folder / "source", folder / "source" / "build"
    run("git", "clone", ROOT.as_uri(), source)
    run("cmake", "-S", source, "-B", build, "-DADIT_TESTS=OFF", "-DADIT_CUDA_ARCHS=75")
    run("cmake", "--build", build, "--parallel", str(len(os.sched_getaffinity(0))))
    run("cmake", "--install", build, "--prefix", folder / "install")
    run("cpack", "--config", build / "CPackConfig.cmake", "-B", folder)
    shutil.rmtree(source)

    run("dpkg-deb", "--extract", *folder.glob("adit_*.deb"), folder / "deb")
    (folder / "tarball").mkdir()
    run("tar", "-xf", *folder.glob("adit-*.tar.gz"), "-C", folder / "tarball", "--strip=1")
    return folder


@pytest.fixture(params=FORMS)
def prefix(request, shipped, adit):
    adit.path = shipped / request.param / "bin" / "adit"
    return shipped / request.param


def test_it_comes_with_its_manual_and_unit(prefix):
    for name in (
        "share/man/man1/adit.1",
        "share/man/man5/adit.conf.5",
        "share/bash-completion/completions/adit",
        "share/doc/adit/adit.conf.example",
        "share/doc/adit/copyright",
        UNIT,
    ):
        assert (prefix / name).stat().st_size > 0


@pytest.mark.usefixtures("prefix")
@pytest.mark.parametrize("chain", ["myriadcoin", "bitcoin-gold"])
def test_it_mines_on_the_practice_node(adit, start_node, chain):
    node = start_node(chain)
    ids = adit.run("generate", 1, *node.args, *CPU).expect().lines
    assert len(ids) == 1
    assert ids == node.mined


@pytest.mark.usefixtures("prefix")
def test_it_mines_on_litecoind(adit, litecoind):
    litecoind.generate(adit, 1, *CPU)


def test_the_deb_needs_libraries_but_no_driver(shipped):
    depends = run("dpkg-deb", "--field", *shipped.glob("adit_*.deb"), "Depends")
    assert "libcurl4" in depends
    assert "libmicrohttpd12" in depends
    assert not re.search("cuda|nvidia", depends)


def test_systemd_accepts_the_unit(shipped, tmp_path):
    # systemd looks for the program, which is not installed where it would look.
    text = (shipped / "deb/usr" / UNIT).read_text()
    unit = tmp_path / "adit.service"
    unit.write_text(text.replace("ExecStart=adit", f"ExecStart={shipped}/deb/usr/bin/adit"))
    assert "adit" not in run("systemd-analyze", "verify", "--man=no", unit)


def test_it_tells_systemd_that_it_is_ready_and_alive_even_with_the_node_down(
    adit, start_node, tmp_path
):
    node = start_node()
    node.stop()
    address = str(tmp_path / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(address)
        manager.settimeout(TIMEOUT)
        env = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "2000000"}
        running = adit.start("mine", *node.args, *CPU, env=env)
        heard = []
        while heard.count("WATCHDOG=1") < 2:
            heard += manager.recv(4096).decode().splitlines()
        assert "READY=1" in heard
    running.stop().expect()
