"""Passes calls on to a node, and notes when each piece left the caller and each reply the node."""

from __future__ import annotations

import contextlib
import socket
import struct
import threading
import time
from urllib.parse import urlsplit

from node.web import HOST, Listener

SO_TIMESTAMPNS = 35


def receive(connection: socket.socket) -> tuple[bytes, float]:
    """What has come to a socket with SO_TIMESTAMPNS, and when the kernel took it in."""
    data, notes, _, _ = connection.recvmsg(1 << 16, 99)
    if not data:
        raise ConnectionResetError
    seconds, nanoseconds = struct.unpack("qq", notes[0][2]) if notes else (time.time(), 0)
    return data, seconds + nanoseconds / 1e9


class Relay(Listener):
    """Its times leave out Python's own delay, which is as long as what is measured."""

    def __init__(self, node_url: str) -> None:
        super().__init__(self._pass_calls)
        self.url = f"http://{HOST}:{self.port}"
        self.blocks: list[float] = []  # when all of each submitblock call had come
        self.replies: list[tuple[float, bytes]] = []
        self._node = (HOST, urlsplit(node_url).port or 0)
        # The kernel stamps packets only while some socket asks, and a call may precede its accept.
        self._reservation.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        self.start()

    def _pass_calls(self, caller: socket.socket) -> None:
        caller.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPNS, 1)
        with socket.create_connection(self._node) as node:
            node.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self._pass_replies, args=(node, caller), daemon=True).start()
            call = b""
            try:
                while True:
                    piece, arrived = receive(caller)
                    node.sendall(piece)
                    call += piece
                    if call.endswith((b"}", b"]")):
                        if b'"submitblock"' in call:
                            self.blocks.append(arrived)
                        call = b""
            finally:
                node.shutdown(socket.SHUT_RDWR)

    def _pass_replies(self, node: socket.socket, caller: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while piece := node.recv(1 << 16):
                self.replies.append((time.time(), piece))
                caller.sendall(piece)
            caller.shutdown(socket.SHUT_WR)
