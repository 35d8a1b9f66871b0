"""Fixtures for the end-to-end tests. Whatever one starts is stopped when its test ends."""

from __future__ import annotations

import contextlib
import os
import random
import ssl
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import Adit, PracticeNode, Proxy, Rpc
from node.settings import Settings
from real_nodes import LITECOIN, RealNode, Software


@pytest.fixture
def cleanup() -> Iterator[contextlib.ExitStack]:
    """Things to undo after the test."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def adit(tmp_path: Path) -> Iterator[Adit]:
    """The program under test, with an empty home."""
    with contextlib.closing(Adit(tmp_path)) as program:
        yield program


def new_cookie(folder: Path) -> Path:
    """A place for one more cookie."""
    return folder / f"node-{os.urandom(4).hex()}" / ".cookie"


@pytest.fixture
def start_node(tmp_path: Path, cleanup: contextlib.ExitStack) -> Callable[..., PracticeNode]:
    """`start_node("zcash", network="main")` starts a practice node; see node.settings."""

    def start(
        chain: str = "myriadcoin",
        credentials: str | Path | None = None,
        port: int = 0,
        **settings: Any,
    ) -> PracticeNode:
        node = PracticeNode(Settings(chain, **settings), credentials or new_cookie(tmp_path), port)
        cleanup.callback(node.close)
        return node

    return start


@pytest.fixture
def start_proxy(tmp_path: Path, cleanup: contextlib.ExitStack) -> Callable[..., Proxy]:
    """`start_proxy(rpc)` puts a proxy before that node, with a cookie unless told otherwise."""

    def start(
        upstream: Rpc, credentials: str | Path | None = None, tls: ssl.SSLContext | None = None
    ) -> Proxy:
        proxy = Proxy(upstream, credentials or new_cookie(tmp_path), tls)
        cleanup.callback(proxy.close)
        return proxy

    return start


@pytest.fixture
def seed(request: pytest.FixtureRequest) -> int:
    """The test's own seed, unless ADIT_SEED is a number or `random`. A failure shows it."""
    asked = os.environ.get("ADIT_SEED", zlib.crc32(request.node.name.encode()))
    value = random.randrange(2**32) if asked == "random" else int(asked)
    print(f"ADIT_SEED={value}")
    return value


@pytest.fixture
def start_real(tmp_path: Path, cleanup: contextlib.ExitStack) -> Callable[..., RealNode]:
    """`start_real(MYRIADCOIN, "test", algo="skein")` starts real software on an empty chain.

    adit can discover the node only if it is given `home=adit.home`.
    """

    def start(
        software: Software, network: str = "regtest", home: Path | None = None, **settings: object
    ) -> RealNode:
        home = home or tmp_path / f"{software}-{os.urandom(4).hex()}"
        node = RealNode(software, home, network, **settings)
        cleanup.callback(node.close)
        node.start()
        return node

    return start


@pytest.fixture
def litecoind(start_real: Callable[..., RealNode]) -> RealNode:
    """Debian's litecoind on an empty regtest chain, with MWEB off."""
    return start_real(LITECOIN)
