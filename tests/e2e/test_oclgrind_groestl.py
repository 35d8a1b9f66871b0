"""The Myriad-Groestl kernels under Oclgrind, which checks every access, race and API call."""

import random
import shutil

import pytest

from harness import CPU


@pytest.mark.skipif(not shutil.which("oclgrind"), reason="oclgrind is not installed")
@pytest.mark.parametrize("kib", [48, 99, 227])
def test_each_geometry_is_clean_and_agrees_with_the_cpu(adit, seed, tmp_path, kib):
    report = tmp_path / "oclgrind.log"
    oclgrind = (
        *("oclgrind", "--data-races", "--uninitialized", "--check-api", "--log", str(report)),
        *("--max-wgsize", "8", "--compute-units", "2", "--local-mem-size", str(kib * 1024)),
    )
    header = random.Random(seed).randbytes(76) + (2**24 - 11).to_bytes(4, "little")
    args = ("solve", "--nonces", 29, "--target", "7f" + "ff" * 31)
    simulated = adit.run(*args, "-d", "opencl:0", stdin=header.hex(), wrapper=oclgrind, timeout=280)
    assert report.read_text() == ""
    assert simulated.expect().out == adit.run(*args, *CPU, stdin=header.hex()).expect().out
