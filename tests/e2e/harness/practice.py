"""The practice node, with a client attached."""

from __future__ import annotations

from pathlib import Path

from harness.client import Rpc
from node.server import Node
from node.settings import Settings


class PracticeNode(Node):
    """A practice node in this process. `args` points adit at it, and `rpc` calls it."""

    def __init__(self, settings: Settings, credentials: str | Path, port: int = 0) -> None:
        super().__init__(settings, credentials, port)
        self.rpc = Rpc(self.url, credentials)
