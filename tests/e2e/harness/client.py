"""A JSON-RPC client for any node, real or practice."""

from __future__ import annotations

import contextlib
import json
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from harness.waiting import TIMEOUT
from node.web import Reply, basic_authorization


class RpcError(Exception):
    """A JSON-RPC error, or the HTTP status of a reply that is not JSON."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"{message} ({code})")
        self.code = code
        self.message = message


class Rpc:
    """Calls a node: `rpc("getblockhash", 0)`. Safe to share between threads.

    `credentials` is `user:password`, or a cookie file that is read again for each call.
    A node that cannot be reached raises OSError.
    """

    def __init__(self, url: str, credentials: str | Path) -> None:
        self.url = url
        self.credentials = credentials

    def post(self, body: bytes) -> Reply:
        """Send a request as it is, and return the reply whatever its status."""
        secret = self.credentials
        headers = {
            "Authorization": basic_authorization(
                secret.read_text().strip() if isinstance(secret, Path) else secret
            ),
            "Content-Type": "application/json",
        }
        address = urlsplit(self.url).netloc
        with contextlib.closing(HTTPConnection(address, timeout=TIMEOUT)) as connection:
            connection.request("POST", "/", body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.read())

    def __call__(self, method: str, *params: object) -> Any:
        """The result of one call; raises RpcError for an error."""
        request = {"jsonrpc": "1.0", "id": 1, "method": method, "params": params}
        reply = self.post(json.dumps(request).encode())
        if not reply.body.startswith(b"{"):
            raise RpcError(reply.status, reply.body.decode())
        answer = json.loads(reply.body)
        if error := answer.get("error"):
            raise RpcError(error["code"], error["message"])
        return answer["result"]

    def height(self) -> int:
        """The height of the best block."""
        return int(self("getblockcount"))

    def ids_above(self, height: int) -> list[str]:
        """The ids of the best chain's blocks above `height`, lowest first."""
        return [self("getblockhash", each) for each in range(height + 1, self.height() + 1)]
