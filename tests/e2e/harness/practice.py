"""The practice node, with a client attached."""

from __future__ import annotations

from pathlib import Path

from harness.client import Rpc
from harness.program import CPU, Adit, Result
from harness.proxy import Proxy
from harness.waiting import wait_until
from node.block import Header, Layout
from node.encoding import Reader, shown
from node.server import Node
from node.settings import Settings

# Values of `bits`: every second hash wins, or none does in the life of a test.
EASY = 0x207FFFFF
HARD = 0x1700FFFF


def block_id(block: str, layout: Layout = Layout.BITCOIN) -> str:
    """The id of a block given in hex."""
    return shown(Header.read(Reader(bytes.fromhex(block[:4000])), layout).id)


def submitted(proxy: Proxy, layout: Layout = Layout.BITCOIN) -> list[str]:
    """The id in each submitblock call that the proxy has seen."""
    return [block_id(call.params[0], layout) for call in proxy.calls("submitblock")]


class PracticeNode(Node):
    """A practice node in this process, which `rpc` calls.

    `args` points adit at it, and `payout` has adit pay, or expect, `address`.
    """

    def __init__(self, settings: Settings, credentials: str | Path, port: int = 0) -> None:
        super().__init__(settings, credentials, port)
        self.rpc = Rpc(self.url, credentials)
        self.payout = ["--coinbase-addr", self.address]

    def generate(self, adit: Adit, count: int, *args: object) -> Result:
        """Run `adit generate`, and require that it submitted exactly the blocks that it printed.

        It mines on one CPU thread, straight against this node, unless `args` say otherwise.
        """
        blocks, submissions = len(self.mined), len(self.submissions)
        defaults = [*(() if "-d" in args else CPU), *(() if "-o" in args else self.args)]
        result = adit.run("generate", count, *defaults, *args).expect()
        assert len(result.lines) == count, f"{len(result.lines)} ids for {count} blocks"
        assert result.lines == self.mined[blocks:], "the printed ids are not the new blocks"
        verdicts = {each.verdict for each in self.submissions[submissions:]}
        assert verdicts <= {None, "duplicate"}, f"the node answered {verdicts}"
        return result

    def retarget(self, bits: int) -> str:
        """Change the difficulty, starting with a new tip, which is returned."""
        with self._ledger.changed:  # so that no template has the one without the other
            self.change(bits=bits)
            return self.mine()

    def ease(self) -> str:
        """Drop the difficulty, starting with a new tip, which is returned."""
        return self.retarget(EASY)

    def wait_for_block(self) -> str:
        """Wait for the chain to hold a submitted block, and give the first."""
        return wait_until(lambda: self.mined, "a block on the chain")[0]
