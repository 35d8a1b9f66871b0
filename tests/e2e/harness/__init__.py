"""What the end-to-end tests share: adit in a private home, an RPC client and a faulty proxy."""

from harness.client import Rpc, RpcError
from harness.practice import PracticeNode
from harness.program import CPU, ROOT, Adit, Exit, Result, Running
from harness.proxy import Call, Proxy
from harness.waiting import TIMEOUT, free_port, wait_until

__all__ = [
    "CPU",
    "ROOT",
    "TIMEOUT",
    "Adit",
    "Call",
    "Exit",
    "PracticeNode",
    "Proxy",
    "Result",
    "Rpc",
    "RpcError",
    "Running",
    "free_port",
    "wait_until",
]
