"""The examples in docs/regtest.md, run as they are written."""

import os
import re
import subprocess
import sys

import pytest

from harness import ROOT, TIMEOUT
from real_nodes import LITECOIN


def examples(language):
    page = (ROOT / "docs" / "regtest.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```$", page, re.DOTALL | re.MULTILINE)


@pytest.fixture
def run(adit):
    """Run a command as a user would who has adit on the path."""
    LITECOIN.path()
    (adit.home / "bin").mkdir()
    (adit.home / "bin" / "adit").symlink_to(adit.path)
    env = adit.env | {"PATH": f"{adit.home / 'bin'}{os.pathsep}{adit.env['PATH']}"}

    def checked(*command):
        options = {"env": env, "cwd": adit.home, "timeout": 3 * TIMEOUT}
        result = subprocess.run(command, check=False, text=True, capture_output=True, **options)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return checked


def test_the_script(run):
    [script] = examples("bash")
    run("bash", "-c", script)


def test_the_fixture_and_its_tests(adit, run):
    (adit.home / "test_examples.py").write_text("\n\n".join(examples("python")))
    assert "3 passed" in run(sys.executable, "-m", "pytest", "--basetemp", adit.home / "tmp")
