"""Real node software on loopback, cut off from every network.

litecoind comes from Debian's package. The others are taken from the folder named by ADIT_NODES,
where `zcash-params` holds the proving parameters of zcashd's descendants.
"""

from __future__ import annotations

import json
import os
import socket
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pytest

from harness import TIMEOUT, Adit, Proxy, Rpc, RpcError, free_port, wait_until
from node.chains import Family

# Debian's /usr/bin/litecoind is a wrapper that writes to ~/.litecoin.
LITECOIND = Path("/usr/lib/litecoin/litecoind")

# Every address below is that of private key 1, so that a test can spend its reward.
PAYOUT_KEY = "cMahea7zqjxrtgAbB7LSGbcQUr1uX1ojuat9jZodMN87JcbXMTcA"
PAYOUT_SCRIPT = "76a914751e76e8199196d454941c45d1b3a323f1433bd688ac"
TEST_ADDRESS = "mrCDrCybB6J1vRfbwM5hemdJz73FwDBC8r"

# A setting's value, a list of values for one that is repeated, or None to leave it out.
Settings = dict[str, object]

_ISOLATED: Settings = {"dnsseed": 0, "discover": 0, "listenonion": 0, "upnp": 0}
_SMALL: Settings = {"disablewallet": 1, "dbcache": 4, "maxsigcachesize": 1, "checkblockindex": 0}
# A chain that holds only its genesis block counts as synced, and a silent peer is never dropped.
_PRIVATE: Settings = {"maxtipage": 2**31 - 1, "minimumchainwork": "00", "peertimeout": 86400}


@dataclass(frozen=True)
class Software:
    """A chain's node program. `folder` is its default data directory, under the home directory.

    `options` go on its command line, and `key` is the private key of its addresses. With
    `needs_twin`, a second node runs beside it as the peer that it wants.
    """

    program: str
    chain: str
    folder: str
    conf: str
    addresses: dict[str, str]
    settings: Settings = field(default_factory=dict)
    rules: tuple[str, ...] = ("segwit",)
    mine_args: tuple[str, ...] = ()
    family: Family = Family.CORE
    options: tuple[str, ...] = ()
    key: str = PAYOUT_KEY
    needs_twin: bool = False

    def __str__(self) -> str:
        return self.program

    def path(self) -> Path:
        """The executable. Skips the test if there is none, except that CI must have litecoind."""
        if self.program == LITECOIND.name:
            if not LITECOIND.exists() and "CI" not in os.environ:
                pytest.skip("the litecoind package is not installed")
            return LITECOIND
        folder = os.environ.get("ADIT_NODES")
        if not folder or not Path(folder, self.program).exists():
            pytest.skip(f"ADIT_NODES does not name a folder with {self.program}")
        return Path(folder, self.program).resolve()


LITECOIN = Software(
    "litecoind",
    "litecoin",
    ".litecoin",
    "litecoin.conf",
    {"regtest": TEST_ADDRESS},
    {"vbparams": "mweb:-2:0:0:0"},
    rules=("mweb", "segwit"),
)
MYRIADCOIN = Software(
    "myriadcoind",
    "myriadcoin",
    ".myriadcoin",
    "myriadcoin.conf",
    {
        "main": "MJaRnao1s62a2zAKSkmG582KbLKianqb7v",
        "test": "cbRMCi7xqwds7TTcNhRNVtNDWW7ZeuZzGL",
        "regtest": TEST_ADDRESS,
    },
    {"algo": "groestl"},
)
BITCOIN_GOLD = Software(
    "bgoldd",
    "bitcoin-gold",
    ".bitcoingold",
    "bitcoingold.conf",
    {"main": "GUXByHDZLvU4DnVH9imSFckt3HEQ5cFgE5", "test": TEST_ADDRESS, "regtest": TEST_ADDRESS},
    {"btgheight": 1},
)
# bgoldd with one change: regtest has the main network's Equihash sizes, 200,9 and 144,5.
BITCOIN_GOLD_FULL_SIZE = replace(BITCOIN_GOLD, program="bgoldd-fullsize", settings={})
# As released, auroracoind leaves some regtest parameters unset. Give it the main network's.
AURORACOIN = Software(
    "auroracoind",
    "auroracoin",
    ".auroracoin",
    "auroracoin.conf",
    {"regtest": "stGGcqSupoFABvkuJe5Uvei7RfuQZbHqrK"},
    mine_args=("scrypt",),
)
_ZCASH_ADDRESS = "tmLPctKo9j49rtCSKpwEBpLBeykiTGomGQs"
_ZCASHD: Settings = {"minetolocalwallet": 0, "showmetrics": 0}
BITCOINZ = Software(
    "bitcoinzd",
    "bitcoinz",
    ".bitcoinz",
    "bitcoinz.conf",
    {"regtest": _ZCASH_ADDRESS},
    _ZCASHD | {"mineraddress": _ZCASH_ADDRESS},
    family=Family.ZCASHD,
)
# bitcoinzd with one change: regtest has the main network's Equihash size, 144,5.
BITCOINZ_FULL_SIZE = replace(BITCOINZ, program="bitcoinzd-fullsize")
_YCASH_ADDRESS = "smPim6gsfV5Rh7nMrJXGHzGzNM7ccxfTv5g"
# Overwinter, Sapling and the Ycash upgrade, from the first block.
YCASH_FORK = ["5ba81b19:1", "76b809bb:1", "374d694f:1"]
YCASH = Software(
    "ycashd",
    "ycash",
    ".ycash",
    "ycash.conf",
    {"test": _YCASH_ADDRESS, "regtest": _YCASH_ADDRESS},
    _ZCASHD | {"mineraddress": _YCASH_ADDRESS, "nuparams": YCASH_FORK},
    family=Family.ZCASHD,
)
# ycashd with one change: regtest takes 192,7 from the Ycash upgrade on, as the other networks do.
YCASH_FULL_SIZE = replace(YCASH, program="ycashd-fullsize")
ZCLASSIC = Software(
    "zclassicd",
    "zclassic",
    ".zclassic",
    "zclassic.conf",
    {
        "main": "t1UYsZVJkLPeMjxEtACvSxfWuNmddpWfxzs",
        "test": _ZCASH_ADDRESS,
        "regtest": _ZCASH_ADDRESS,
    },
    _ZCASHD | {"mineraddress": _ZCASH_ADDRESS, "bootstrap": 0},
    family=Family.ZCASHD,
    needs_twin=True,
)
ZERO = replace(ZCLASSIC, program="zerod", chain="zero", folder=".zero", conf="zero.conf")
GEMLINK = replace(
    ZCLASSIC,
    program="gemlinkd",
    chain="gemlink",
    folder=".gemlink",
    conf="gemlink.conf",
    addresses=ZCLASSIC.addresses | {"main": "s1Xt1mrPG6QvByYAQdnxZ8cKck8XoTt3xBY"},
)
_KOMODO_ADDRESS = "RKxTdfmtxtfLDKZBgx6SvNkBtNu9jRYnLh"
KOMODO = Software(
    "komodod",
    "komodo",
    ".komodo",
    "komodo.conf",
    {"main": _KOMODO_ADDRESS, "regtest": _KOMODO_ADDRESS},
    _ZCASHD | {"mineraddress": _KOMODO_ADDRESS},
    family=Family.ZCASHD,
    key="Up1YVLk7uuErCHVQyFCtfinZngmdwfyfc47WCQ8oJxgowjVzNeqs",
)
# Its settings are tables of zebrad.toml, and `chain` is [network]. See real_zebra.py.
ZEBRA = Software(
    "zebrad",
    "zcash",
    ".cache/zebra",
    "../../.config/zebrad.toml",
    {"test": _ZCASH_ADDRESS, "regtest": _ZCASH_ADDRESS},
    {"mining": {"miner_address": _ZCASH_ADDRESS}},
    family=Family.ZEBRA,
)

# For each network: the line that selects it, and its folder in the data directory.
_NETWORKS = {
    "main": ("", ""),
    "test": ("testnet=1", "testnet3"),
    "regtest": ("regtest=1", "regtest"),
}


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {_toml(each)}' for key, each in value.items()) + "}"
    return json.dumps(value)


class RealNode:
    """A node that runs from its default directory under `home`, on ports of its own.

    `settings` go into its configuration file, over the software's usual ones.
    `args` points adit at it, and `payout` has adit pay `address`, which is of its network.
    """

    def __init__(
        self, software: Software, home: Path, network: str = "regtest", **settings: object
    ) -> None:
        self._path = software.path()
        self._home = home
        self._process: subprocess.Popen[bytes] | None = None
        self._peer: socket.socket | None = None
        self.peer_port = free_port()
        self.twin: RealNode | None = None
        if software.needs_twin:
            single = replace(software, needs_twin=False)
            toward_us = {"maxconnections": None, "connect": f"127.0.0.1:{self.peer_port}"}
            self.twin = RealNode(single, home / "twin", network, **settings | toward_us)
            settings |= {"listen": 1}
        self.software = software
        self.network = network
        self.address = software.addresses[network]
        self.payout = ["--coinbase-addr", self.address]
        self.datadir = home / software.folder
        is_zebra = software.family is Family.ZEBRA
        self.cookie = self.datadir / ("" if is_zebra else _NETWORKS[network][1]) / ".cookie"
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.rpc = Rpc(self.url, self.cookie)
        self.args = ["-o", self.url, "--cookie", str(self.cookie)]
        if "rpcpassword" in settings:
            user, password = str(settings["rpcuser"]), str(settings["rpcpassword"])
            self.rpc.credentials = f"{user}:{password}"
            self.args[2:] = ["-u", user, "-p", password]
        # Zebra answers before it has a genesis block, which only its regtest makes itself.
        self._first_call = "getinfo" if is_zebra and network != "regtest" else "getbestblockhash"
        conf_lines = self._zebra_conf if is_zebra else self._conf
        lines = conf_lines(network, port, software.settings | settings)
        conf = (self.datadir / software.conf).resolve()
        for folder in (self.datadir, conf.parent):
            folder.mkdir(parents=True, exist_ok=True)
        conf.write_text("\n".join(lines) + "\n")
        if (
            parameters := self._path.with_name("zcash-params")
        ).is_dir() and software.family is Family.ZCASHD:
            (home / ".zcash-params").symlink_to(parameters)

    def _conf(self, network: str, port: int, settings: Settings) -> list[str]:
        lines = [_NETWORKS[network][0]]
        peers: Settings
        if self.software.family is Family.ZCASHD:
            peers = {"listen": 0, "maxconnections": 0, "connect": f"127.0.0.1:{self.peer_port}"}
            if settings.get("listen"):
                peers = {"connect": 0, "bind": "127.0.0.1", "port": self.peer_port}
        else:
            lines.append(f"[{network}]")
            peers = {"connect": 0, "listen": 1, "bind": "127.0.0.1", "port": self.peer_port}
        chosen = _ISOLATED | _SMALL | _PRIVATE | peers | {"rpcport": port} | settings
        for key, value in chosen.items():
            values = value if isinstance(value, list) else [value]
            lines += [f"{key}={each}" for each in values if each is not None]
        return lines

    def _zebra_conf(self, network: str, port: int, settings: dict[str, Any]) -> list[str]:
        tables: dict[str, Settings] = {
            "network": {
                "network": {"test": "Testnet", "regtest": "Regtest"}[network],
                "listen_addr": f"127.0.0.1:{self.peer_port}",
                "initial_mainnet_peers": [],
                "initial_testnet_peers": [],
                "cache_dir": False,
            },
            "rpc": {"listen_addr": f"127.0.0.1:{port}"},
        }
        settings["network"] = settings.pop("chain", {})
        lines = []
        for name in tables | settings:
            table = tables.get(name, {}) | (settings.get(name) or {})
            lines += [f"[{name}]", *(f"{key} = {_toml(value)}" for key, value in table.items())]
        return lines

    def start(self, *options: str) -> None:
        """Start the node, also after `stop`, and wait until it answers."""
        output = self.datadir / "output"
        # komodod chooses its network before it reads its configuration file.
        if self.software.program == KOMODO.program and self.network != "main":
            options = (f"-{_NETWORKS[self.network][0]}", *options)
        with output.open("w") as file:
            process = self._process = subprocess.Popen(
                [self._path, *self.software.options, *options],
                cwd=self.datadir,
                env={"PATH": os.environ["PATH"], "HOME": str(self._home)},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
            )

        def answers() -> bool:
            assert process.poll() is None, f"the node ended:\n{output.read_text()[-2000:]}"
            try:
                return bool(self.rpc(self._first_call))
            except (OSError, RpcError):
                return False

        wait_until(answers, f"{self.software} to start")
        if self.software.family is Family.CORE or self.twin:
            self.connect_peer()

    def connect_peer(self) -> None:
        """Give the node the peer it wants before it makes templates: any connection counts."""
        if self.twin:
            self.twin.start()  # zcashd drops a silent peer after a minute
        else:
            self._peer = socket.create_connection(("127.0.0.1", self.peer_port))
        wait_until(lambda: self.rpc("getconnectioncount") == 1, "the node to count its peer")

    def drop_peer(self) -> None:
        """Leave the node without a peer."""
        if self._peer:
            self._peer.close()
        if self.twin:
            self.twin.stop()

    def stop(self, timeout: float = TIMEOUT) -> None:
        """Shut the node down cleanly, keeping its chain."""
        if self._process:
            self._process.terminate()
            self._process.wait(timeout)
        self.drop_peer()

    def close(self) -> None:
        """End the node at once."""
        if self.twin:
            self.twin.close()
        self.drop_peer()
        if self._process:
            self._process.kill()
            self._process.wait()

    def mine(self, count: int = 1, address: str | None = None) -> list[str]:
        """Have the node mine blocks itself, and return their ids."""
        if self.software.family is not Family.CORE:
            return [self.rpc("generate", 1)[0] for _ in range(count)]
        payee, tries = address or self.address, 10**9
        return list(self.rpc("generatetoaddress", count, payee, tries, *self.software.mine_args))

    def generate(
        self,
        adit: Adit,
        count: int,
        *args: object,
        through: Proxy | None = None,
        timeout: float = TIMEOUT,
    ) -> list[str]:
        """Run `adit generate`, and require that the chain grew by exactly the ids it printed."""
        height = self.rpc.height()
        route = (through or self).args
        ids = adit.run("generate", count, *route, *args, timeout=timeout).expect().lines
        assert len(ids) == count, f"{len(ids)} ids for {count} blocks"
        assert ids == self.rpc.ids_above(height), "the printed ids are not the node's new blocks"
        return ids

    def template(self) -> dict[str, Any]:
        """The node's current block template."""
        return dict(self.rpc("getblocktemplate", {"rules": self.software.rules}))
