"""Chains for a real zebrad: regtest with chosen upgrades, and a private one that checks work."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import TIMEOUT, RpcError, wait_until
from real_nodes import ZEBRA, RealNode
from recordings import recorded

# Valid addresses whose keys nobody has: Sapling, and unified with only an Orchard receiver.
SAPLING = (
    "zregtestsapling13l5grsaqvcvhpmeldhcpfr0d069rfzyd89k2kwuq6fl43hc3rganmuj94k5ssq3c0rxuyz7r8sx"
)
UNIFIED = (
    "uregtest1rvp7el0j6gck3rd9n32c44e3djuqly6segdmdk8u5et3ahgq2674m3kjh8vf2dzphjr2kp4tcmac58cutfwq"
    "qxsg3qe3lyj3rclee7k7"
)

# One upgrade at each height from 3. Before that, the chain is on Canopy.
EVERY_UPGRADE = {"NU5": 3, "NU6": 4, "NU6.1": 5, "NU6.2": 6, "NU6.3": 7, "NU7": 8}


def upgrades(heights: dict[str, int]) -> dict[str, Any]:
    """The `chain` setting for a regtest chain with upgrades at these heights."""
    return {"testnet_parameters": {"activation_heights": heights}}


def _private_network(heights: dict[str, int]) -> dict[str, Any]:
    parameters = {
        "network_name": "Private",
        "network_magic": [97, 100, 105, 116],
        "disable_pow": False,
        "target_difficulty_limit": "7fffff".ljust(64, "0"),
        "slow_start_interval": 0,
        "activation_heights": {"Canopy": 1} | heights,
        "funding_streams": [],
        "lockbox_disbursements": [],
        "checkpoints": False,
    }
    # Otherwise the peer turns a restarted node away for minutes.
    return {"testnet_parameters": parameters, "max_connections_per_ip": 100}


def start_private(
    start_real: Callable[..., RealNode], heights: dict[str, int], home: Path | None = None
) -> RealNode:
    """A zebrad on a private chain where every second 200,9 solution makes a block.

    It grows from testnet's genesis block. A second zebrad is its peer, since it gives no template
    until one has answered. adit takes the ten-year-old tip for a sign that the node is behind.
    """
    network = _private_network(heights)
    peer = start_real(ZEBRA, "test", chain=network, mining=None)
    assert peer.rpc("submitblock", recorded("ycash/testnet-genesis")["block_hex"]) is None
    network["initial_testnet_peers"] = [f"127.0.0.1:{peer.peer_port}"]
    node = start_real(ZEBRA, "test", home, chain=network)
    wait_for_answer(node.template)
    return node


def wait_for_answer(call: Callable[[], Any], timeout: float = TIMEOUT) -> Any:
    """Repeat a call until the node has a result for it."""

    def attempt() -> list[Any]:
        with contextlib.suppress(RpcError, TimeoutError):
            return [call()]
        return []

    return wait_until(attempt, "zebrad's answer", timeout)[0]
