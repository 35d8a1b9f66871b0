"""What a release stored opens whole. Release 365a27f wrote these journals: never edit them."""

import json
import shutil

import pytest

from harness import CPU, ROOT

JOURNALS = {
    "own": ROOT / "tests" / "e2e" / "journal-format-1",
    "fixture": ROOT.parent / "shared" / "fixtures" / "released" / "journal-format-1",
}


@pytest.fixture(params=JOURNALS.values(), ids=JOURNALS)
def listed(request, adit):
    """Puts a journal in place, and gives what the release listed of it."""
    if not request.param.exists():
        pytest.skip("../shared/fixtures is absent")
    shutil.copytree(request.param, adit.state_dir, copy_function=shutil.copyfile)
    for folder in adit.state_dir, *adit.state_dir.iterdir():
        folder.chmod(0o700)
    return json.loads(request.param.with_suffix(".json").read_text())


def test_lists_what_the_release_listed(adit, listed):
    assert list(adit.blocks().values()) == listed


def test_submits_the_releases_pending_block(adit, litecoind, listed):
    [pending] = [each["id"] for each in listed if each["state"] == "pending"]
    assert adit.run("generate", 1, *CPU, *litecoind.args).expect().lines == [pending]
    assert litecoind.rpc("getbestblockhash") == pending
    assert adit.blocks()[pending]["state"] == "accepted"
