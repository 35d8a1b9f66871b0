"""Everything about a practice node that can be chosen."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """None means the chain's own value. Those after `rpc_threads` may change while it runs."""

    chain: str
    network: str = "regtest"
    height: int | None = None  # of the tip at the start
    tip_age: int = 60  # seconds, at the start
    genesis: str | None = None  # with `subversion`: pose as some other fork
    subversion: str | None = None
    zmq: bool = False
    rpc_threads: int = 4

    bits: int | None = None
    equihash: tuple[int, int] | None = None
    personalization: str | None = None
    algorithm: str | None = None  # of Myriadcoin's templates: sha256d, scrypt or groestl
    segwit: bool = True
    rules: tuple[str, ...] = ()  # added to the template's rules

    transactions: int = 0  # in a template, besides the coinbase
    transaction_size: int = 0  # bytes of padding in each
    churn: bool = False  # other transactions in every template
    template_cache: float = 0  # seconds that a template outlives a change of the mempool

    payee: str | None = None  # of a coinbase that the node builds
    shielded: bool = False  # pay a shielded address instead
    coinbase_version: int | None = None
    nu5: bool | None = None  # Zebra's commitment era: by default Canopy on regtest, else NU5

    peers: int = 1
    syncing: bool = False
    headers_ahead: int = 0  # known headers without blocks; Zebra does not show them
    peers_ahead: int = 0  # Komodo's `longestchain` is this far above the tip
    no_template: str | None = None  # Zebra's error 0: payee, mempool or committing
    reject: str | None = None  # turn down every valid block for this reason
