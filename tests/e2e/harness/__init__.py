"""What the end-to-end tests share: adit in a private home, an RPC client and a faulty proxy."""

from harness.client import Rpc, RpcError
from harness.miner import Miner
from harness.practice import EASY, HARD, PracticeNode, block_id, submitted
from harness.program import CPU, ROOT, Adit, Exit, Result, Running
from harness.proxy import Call, Proxy
from harness.waiting import TIMEOUT, free_port, wait_until

__all__ = [
    "CPU",
    "EASY",
    "HARD",
    "ROOT",
    "TIMEOUT",
    "Adit",
    "Call",
    "Exit",
    "Miner",
    "PracticeNode",
    "Proxy",
    "Result",
    "Rpc",
    "RpcError",
    "Running",
    "block_id",
    "free_port",
    "submitted",
    "wait_until",
]
