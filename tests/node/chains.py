"""The chains that the practice node can stand in for."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from node.address import Addresses
from node.block import Layout
from node.proof import Equihash, Proof

T = TypeVar("T")

COIN = 10**8


class Family(enum.Enum):
    """Whose code the real node descends from, which decides how it answers."""

    CORE = enum.auto()
    ZCASHD = enum.auto()
    ZEBRA = enum.auto()


def in_force(schedule: Mapping[int, T], height: int) -> T:
    """The value at `height`, from a table of the heights at which values begin."""
    return schedule[max(start for start in schedule if start <= height)]


@dataclass(frozen=True)
class Network:
    """One network. `height` is the default tip, and `time` its time where that is not the present.

    `run_limits` bound blocks in a row, 0 for none. `gaps` are the least seconds between blocks.
    """

    genesis: str
    addresses: Addresses
    proofs: Mapping[int, Proof]
    height: int = 0
    time: int = 0
    run_limits: Mapping[int, int] = field(default_factory=lambda: {0: 0})
    gaps: Mapping[int, int] = field(default_factory=lambda: {0: 0})


@dataclass(frozen=True)
class Chain:
    """One chain. `reasons` holds the node's own words for rejections: None where it says null."""

    title: str
    family: Family
    subversion: str
    layout: Layout
    version: int
    subsidy: int
    networks: Mapping[str, Network]
    bits: int = 0x207FFFFF
    future_seconds: int = 7200
    client_rules: tuple[str, ...] = ()
    segwit_rules: tuple[str, ...] = ("!segwit", "taproot")
    multi_algorithm: bool = False
    funding_percent: int = 0
    reports_download: bool = False
    estimates_height: bool = False
    subversion_in_info: bool = True
    symbol: str = ""
    reasons: Mapping[str, str | None] = field(default_factory=dict)


_TINY = Equihash(48, 5)
_ZCASH = Equihash(200, 9)
_GOLD = Equihash(144, 5, "BgoldPoW")
_BITCOINZ = Equihash(144, 5, "BitcoinZ")
_YCASH = Equihash(192, 7)
_ZERO = Equihash(192, 7, "ZERO_PoW")
_GEMLINK = Equihash(144, 5, "sngemPoW")

_T_MAIN = Addresses("1cb8", ("1cbd",))
_T_TEST = Addresses("1d25", ("1cba",))
_S_TEST = Addresses("1c95", ("1c2a",))
_KOMODO = Addresses("3c", ("55",))

_ZCASH_MAIN = "00040fe8ec8471911baa1db1266ea15dd06b4a8a5c453883c000b031973dce08"
_ZCASH_TEST = "05a60a92d99d85997cce3b87616c089f6124d7342af37106edc76126334a2c38"
_ZCASH_REGTEST = "029f11d80ef9765602235e1bc9727e3eb6ba20839319f761fee920d63401e327"

_ZCASHD_REASONS: dict[str, str | None] = {
    "invalid-solution-size": "bad-equihash-solution-size",
    "prev-blk-not-found": "bad-prevblk",
    "bad-version(0x00000003)": "version-too-low",
}
_KOMODO_SILENCES = dict.fromkeys(
    ["invalid-solution", "invalid-solution-size", "high-hash", "time-too-new", "prev-blk-not-found"]
)

CHAINS = {
    "myriadcoin": Chain(
        "Myriadcoin",
        Family.CORE,
        "/Satoshi:0.18.1/",
        Layout.BITCOIN,
        version=0x205A0000,
        subsidy=1000 * COIN,
        client_rules=("segwit",),
        segwit_rules=("segwit",),
        multi_algorithm=True,
        networks={
            "main": Network(
                "00000ffde4c020b5938441a0ea3d314bf619eff0b38f32f78f7583cffa1ea485",
                Addresses("32", ("09",), "my", bech32m=False),
                {0: "groestl"},
                height=3_500_000,
                run_limits={0: 6},
            ),
            "test": Network(
                "0000017ce2a79c8bddafbbe47c004aa92b20678c354b34085f62b762084b9788",
                Addresses("58", ("bc",), "tm", bech32m=False),
                {0: "groestl"},
                run_limits={0: 0, 201: 6, 251: 3, 602: 6},
            ),
            "regtest": Network(
                "63b92987ddc93808aa33dddc80b3e52948bdfffaf2420bf4cd9c5137b54ea37c",
                Addresses("6f", ("c4",), "bcrt", bech32m=False),
                {0: "groestl"},
            ),
        },
    ),
    "litecoin": Chain(
        "Litecoin Core",
        Family.CORE,
        "/LitecoinCore:0.21.2.1/",
        Layout.BITCOIN,
        version=0x20000000,
        subsidy=50 * COIN,
        client_rules=("mweb", "segwit"),
        networks={
            "main": Network(
                "12a765e31ffd4059bada1e25190f6e98c99d9714d334efa41a195a7e7e04bfe2",
                Addresses("30", ("32", "05"), "ltc"),
                {0: "scrypt"},
            ),
            "test": Network(
                "4966625a4b2851d9fdee139e56211a0d88575f59ed816ff5e6a63deb4e3e29a0",
                Addresses("6f", ("3a", "c4"), "tltc"),
                {0: "scrypt"},
            ),
            "regtest": Network(
                "530827f38f93b43ed12af0b3ad25a288dc02ed74d6d7857862df51fc56c416f9",
                Addresses("6f", ("3a", "c4"), "rltc"),
                {0: "scrypt"},
            ),
        },
    ),
    "bitcoin-gold": Chain(
        "Bitcoin Gold",
        Family.CORE,
        "/Bitcoin Gold:0.21.3/",
        Layout.GOLD,
        version=0x20000000,
        subsidy=50 * COIN,
        future_seconds=4200,
        client_rules=("segwit",),
        networks={
            "main": Network(
                "000000000019d6689c085ae165831e934ff763ae46a2a6c172b3f1b60a8ce26f",
                Addresses("26", ("17",), "btg"),
                {0: "sha256d", 491_407: _ZCASH, 536_200: _GOLD},
                height=900_000,
            ),
            "test": Network(
                "00000000e0781ebe24b91eedc293adfea2f557b53ec379e78959de3853e6f9f6",
                Addresses("6f", ("c4",), "tbtg"),
                {0: _ZCASH, 14_300: _GOLD},
                height=100_000,
            ),
            # As with -btgheight=1.
            "regtest": Network(
                "0f9188f13cb7b2c71f2a335e3a4fc328bf5beb436012afca590b1a11466e2206",
                Addresses("6f", ("c4",), "btgrt"),
                {0: _TINY, 2001: Equihash(96, 5, "BgoldPoW")},
                height=2000,
            ),
        },
    ),
    "bitcoinz": Chain(
        "BitcoinZ",
        Family.ZCASHD,
        "/BB-8:2.2.0/",
        Layout.ZCASH,
        version=4,
        subsidy=3125 * COIN,
        bits=0x200F0F0F,
        future_seconds=300,
        funding_percent=20,
        reasons=_ZCASHD_REASONS,
        networks={
            "main": Network(
                "f499ee3d498b4298ac6a64205b8addb7c43197e2a660229be65db8a4534d75c1",
                _T_MAIN,
                {0: _ZCASH, 160_000: _BITCOINZ},
                height=1_800_000,
            ),
            "test": Network(
                "198659d06394e6d6b822495cd03dfe154987b48bfb83c137b18a2c62914b55f4",
                _T_TEST,
                {0: _ZCASH, 1200: _BITCOINZ},
                height=100_000,
            ),
            "regtest": Network(
                "7ca88ae305f04699bfa1823ec37ebd6c5873a7a9951a77edaa80eeeb6f136ac8",
                _T_TEST,
                {0: _TINY},
            ),
        },
    ),
    "ycash": Chain(
        "Ycash",
        Family.ZCASHD,
        "/YcashCpp:4.5.0/",
        Layout.ZCASH,
        version=4,
        subsidy=156_250_000,
        bits=0x200F0F0F,
        funding_percent=5,
        reports_download=True,
        reasons=_ZCASHD_REASONS,
        networks={
            "main": Network(
                _ZCASH_MAIN,
                Addresses("1c28", ("1c2c",)),
                {0: _ZCASH, 570_000: _YCASH},
                height=2_500_000,
            ),
            "test": Network(_ZCASH_TEST, _S_TEST, {0: _ZCASH, 510_248: _YCASH}, height=900_000),
            "regtest": Network(_ZCASH_REGTEST, _S_TEST, {0: _TINY}),
        },
    ),
    "zclassic": Chain(
        "ZClassic",
        Family.ZCASHD,
        "/MagicBean:2.1.2-beta6/",
        Layout.ZCASH,
        version=4,
        subsidy=39_062_500,
        bits=0x200F0F0F,
        estimates_height=True,
        subversion_in_info=False,
        reasons=_ZCASHD_REASONS,
        networks={
            "main": Network(
                "0007104ccda289427919efc39dc9e4d499804b7bebc22df55f8b834301260602",
                _T_MAIN,
                {0: _ZCASH, 585_318: _YCASH},
                height=3_000_000,
            ),
            "test": Network(
                "03e1c4bb705c871bf9bfda3e74b7f8f86bff267993c215a89d5795e3708e5e1f",
                _T_TEST,
                {0: _ZCASH, 6350: _YCASH},
            ),
            "regtest": Network(
                "0575f78ee8dc057deee78ef691876e3be29833aaee5e189bb0459c087451305a",
                _T_TEST,
                {0: _TINY},
            ),
        },
    ),
    "zero": Chain(
        "ZERO",
        Family.ZCASHD,
        "/Ambrym:3.3.1/",
        Layout.ZCASH,
        version=4,
        subsidy=10 * COIN,
        bits=0x200F0F0F,
        future_seconds=600,
        funding_percent=7,
        subversion_in_info=False,
        reasons=_ZCASHD_REASONS,
        networks={
            "main": Network(
                "068cbb5db6bc11be5b93479ea4df41fa7e012e92ca8603c315f9b1a2202205c6",
                _T_MAIN,
                {0: _ZERO},
                height=2_000_000,
            ),
            "test": Network(
                "09c59b03b8d80af0d0e05737fd3ccbd29cfa389fd17395ae5c99143c9e3ad434",
                _T_TEST,
                {0: _ZERO},
            ),
            "regtest": Network(
                "0275863eebea76f824674494b7f6a3770ac46c732aaa62b07328feaa9d79798b",
                _T_TEST,
                {0: Equihash(48, 5, "ZERO_PoW")},
            ),
        },
    ),
    "gemlink": Chain(
        "Gemlink",
        Family.ZCASHD,
        "/MagicBean:4.3.1/",
        Layout.ZCASH,
        version=4,
        subsidy=30 * COIN,
        bits=0x200F0F0F,
        future_seconds=360,
        subversion_in_info=False,
        funding_percent=20,
        reasons=_ZCASHD_REASONS,
        networks={
            "main": Network(
                "00068b35729d9d2b0c294ff1fe9af0094740524311a131de40e7f705e4c29a5b",
                Addresses("1c28", ("1c2d",)),
                {0: _GEMLINK},
                height=4_000_000,
                gaps={0: 0, 1_545_000: 20, 3_270_500: 8},
            ),
            "test": Network(
                "0739bced3341885cf221cf22b5e91cdb0f5da3cb34da982167c4c900723c725a",
                _T_TEST,
                {0: _GEMLINK},
                gaps={0: 0, 22_500: 20, 81_600: 8},
            ),
            "regtest": Network(
                "047c30b7734dbad47335383f9997a5d5d8d5e4b46fd0f02f23ec4fca27651b41",
                _T_TEST,
                {0: _TINY},
                gaps={0: 8},
            ),
        },
    ),
    "zcash": Chain(
        "Zebra",
        Family.ZEBRA,
        "/Zebra:7.0.0/",
        Layout.ZCASH,
        version=4,
        subsidy=156_250_000,
        bits=0x200F0F0F,
        funding_percent=8,
        networks={
            "main": Network(_ZCASH_MAIN, _T_MAIN, {0: _ZCASH}, height=3_000_000),
            "test": Network(_ZCASH_TEST, _T_TEST, {0: _ZCASH}, height=3_000_000),
            "regtest": Network(_ZCASH_REGTEST, _T_TEST, {0: _TINY}, time=1_296_688_602),
        },
    ),
    "komodo": Chain(
        "Komodo",
        Family.ZCASHD,
        "/MagicBean:0.9.0-beta1/",
        Layout.ZCASH,
        version=4,
        subsidy=3 * COIN,
        bits=0x200F0F0F,
        subversion_in_info=False,
        symbol="KMD",
        reasons=_ZCASHD_REASONS | _KOMODO_SILENCES | {"bad-cb-height": "inconclusive"},
        networks={
            "main": Network(
                "027e3758c3a65b12aa1046462b486d0a63bfa1beae327897f56c5cfb7daaae71",
                _KOMODO,
                {0: _ZCASH},
                height=4_000_000,
            ),
            "test": Network(
                "e46e999d6de5ef95427ea51b8242ef7949de22b340b6a484ff154b9991ec9452",
                Addresses("00", ("05",)),
                {0: _ZCASH},
            ),
            "regtest": Network(_ZCASH_REGTEST, _KOMODO, {0: _TINY}),
        },
    ),
}
