"""Real node software judges what a GPU finds. Each case is skipped without its device."""

import json
import struct

import pytest

from real_nodes import BITCOIN_GOLD, BITCOIN_GOLD_FULL_SIZE, MYRIADCOIN

# One transaction, shaped like a coinbase: submitblock wants that much before it looks at the work.
BODY = "01" + "01000000" + "01" + "00" * 32 + "ffffffff" + "025151" + "ffffffff" + "00" + "00" * 4


@pytest.fixture(params=["cuda:0", "opencl:0"])
def device(request, adit):
    """The options that choose one GPU."""
    devices = json.loads(adit.run("devices", "--json").expect().out)
    has_gpu = any(each["default"] and each["id"] != "cpu" for each in devices)
    if not has_gpu or request.param not in [each["id"] for each in devices]:
        pytest.skip(f"{request.param} is not a GPU of this machine")
    return ["-d", request.param]


def test_myriadcoin_accepts_blocks_under_main_network_rules(adit, device, start_real):
    node = start_real(MYRIADCOIN, "main")
    node.generate(adit, 20, *device, *node.payout)


def test_bitcoin_gold_main_network_verifies_solutions(adit, device, start_real, seed):
    """The node checks a solution first, by the header's height; `high-hash` means it passed."""
    node = start_real(BITCOIN_GOLD, "main", btgheight=None)
    height, time, bits = 640000, 1593262906, 0x1D080980
    headers = [
        struct.pack("<I64xI28xIIQQ16x", 0x20000000, height, time, bits, seed, nonce).hex()
        for nonce in range(12)
    ]
    algorithm = ("-a", "equihash144_5", "--pers", "BgoldPoW")
    lines = adit.run("solve", *algorithm, *device, stdin="\n".join(headers) + "\n").expect().lines
    solved = [
        header + "64" + solution
        for header, line in zip(headers, lines, strict=True)
        for solution in json.loads(line)["solutions"]
    ]

    assert {node.rpc("submitblock", header + BODY) for header in solved} == {"high-hash"}
    damaged = f"{int(solved[0], 16) ^ 1:0{len(solved[0])}x}"
    assert node.rpc("submitblock", damaged + BODY) == "invalid-solution"


def test_bitcoin_gold_accepts_full_size_blocks(adit, device, start_real):
    node = start_real(BITCOIN_GOLD_FULL_SIZE)
    node.mine(1999)
    blocks = node.generate(adit, 4, *device, *node.payout)
    sizes = [len(node.rpc("getblock", block)["solution"]) // 2 for block in blocks]
    assert sizes == [1344, 100, 100, 100]
