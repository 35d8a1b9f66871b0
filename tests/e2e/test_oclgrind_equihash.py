"""The Equihash kernels under Oclgrind, which checks every access, race and API call."""

import json
import shutil

import pytest

from harness import CPU

# Chosen for having several solutions.
HEADER = bytes(136) + (50).to_bytes(4, "little")


def solutions(run):
    return sorted(json.loads(run.expect().out)["solutions"])


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")
@pytest.mark.parametrize("threads", [16, 64])
def test_the_smallest_size_is_clean_and_agrees_with_the_cpu(adit, tmp_path, threads):
    report = tmp_path / "oclgrind.log"
    # Not --uninitialized: it takes every vector literal for undefined.
    oclgrind = (
        *("oclgrind", "--data-races", "--check-api", "--log", str(report)),
        *("--max-wgsize", str(threads)),
    )
    args = ("solve", "--algo", "48,5", "--pers", "ZcashPoW")
    stdin = HEADER.hex()
    simulated = adit.run(*args, "-d", "opencl:0", stdin=stdin, wrapper=oclgrind, timeout=280)
    assert report.read_text() == ""
    assert solutions(simulated) == solutions(adit.run(*args, *CPU, stdin=stdin))
    assert len(solutions(simulated)) > 1
