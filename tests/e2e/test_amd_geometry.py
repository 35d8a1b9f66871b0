"""The kernels as an AMD driver that allows only 256 threads gets them, run by PoCL."""

import json
import random

import pytest

from harness import CPU

LIMITS = {"POCL_MAX_WORK_GROUP_SIZE": "256"}
EQUIHASH = ("--pers", "ZcashPoW")
CASES = {
    "myr-gr": (80, ("--nonces", 3000, "--target", "0f" + "ff" * 31)),
    "200,9": (140, EQUIHASH),
    "144,5": (140, EQUIHASH),
}


@pytest.fixture
def pocl(adit):
    for each in json.loads(adit.run("devices", "--json").expect().out):
        if "pocl" in each["driver"].lower():
            return each["id"]
    return pytest.skip("PoCL is not installed")


@pytest.mark.timeout(900)
@pytest.mark.parametrize("algorithm", CASES)
def test_256_threads_and_64_kib_find_what_the_cpu_finds(adit, pocl, algorithm):
    size, options = CASES[algorithm]
    header = random.Random(1).randbytes(size).hex()

    def solve(*device):
        args = ("solve", "-a", algorithm, *options, *device)
        result = json.loads(adit.run(*args, stdin=header, env=LIMITS, timeout=800).expect().out)
        return sorted(result["nonces" if algorithm == "myr-gr" else "solutions"])

    expected = solve(*CPU)
    assert expected
    assert solve("-d", pocl, "--shared-memory", 64) == expected
