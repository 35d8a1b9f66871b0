"""Blocks of real size and difficulty, mined on a GPU and judged by the practice node."""

import json

import pytest

from harness import HARD, Miner, wait_until

# 2^28 hashes a block.
MYRIAD_BITS = 0x1D0FFFFF
# 16 solutions a block.
EQUIHASH_BITS = 0x200FFFFF

YCASH = {"subversion": "/YcashCpp:4.5.0/", "equihash": (192, 7), "personalization": "ZcashPoW"}
ZCASH_GENESIS = "00040fe8ec8471911baa1db1266ea15dd06b4a8a5c453883c000b031973dce08"

CHAINS = {
    "myr-gr": ("myriadcoin", {"bits": MYRIAD_BITS}),
    "144,5": ("bitcoin-gold", {"bits": EQUIHASH_BITS}),
    "192,7": ("bitcoinz", {"bits": EQUIHASH_BITS, "genesis": ZCASH_GENESIS, **YCASH}),
    "200,9": ("zcash", {"bits": EQUIHASH_BITS}),
}


@pytest.fixture(params=["cuda", "opencl"])
def device(request, adit):
    """A card of any make by this API: a default device, or the same card under the other API."""
    listed = json.loads(adit.run("devices", "--json").expect().out)
    addresses = {each["pci"] for each in listed if each["default"] and each["pci"]}
    for each in listed:
        is_card = each["default"] or each["pci"] in addresses
        if is_card and each.get("usable", True) and each["id"].startswith(request.param):
            return each["id"]
    return pytest.skip(f"there is no GPU under {request.param}")


@pytest.mark.parametrize(("chain", "settings"), CHAINS.values(), ids=CHAINS)
def test_every_block_is_accepted(adit, start_node, device, chain, settings):
    node = start_node(chain, network="main", transactions=3, **settings)
    payout = [] if "genesis" in settings else node.payout
    assert device in node.generate(adit, 3, "-d", device, *payout).log


def test_mining_goes_on_when_the_nonce_runs_out(adit, start_node, device):
    node = start_node(bits=HARD)
    miner = Miner(adit, "-d", device, *node.args, "--refresh", 3600)
    wait_until(lambda: miner.attempts() > 1.1 * 2**32, "more hashes than one header allows", 240)
    assert miner.run.stop().expect().log.count("work for height") == 1
