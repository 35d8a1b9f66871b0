"""A ZeroMQ publisher of `hashblock`: ZMTP 3.0 with no security."""

from __future__ import annotations

import contextlib
import itertools
import socket
from io import BufferedReader

from node.encoding import little
from node.web import HOST, Listener

_TOPIC = b"hashblock"
_GREETING = (b"\xff" + bytes(8) + b"\x7f\x03\x00NULL").ljust(64, b"\0")
_MORE, _LONG, _COMMAND = 1, 2, 4
_SUBSCRIBE = b"\x01"


def _frame(flags: int, body: bytes) -> bytes:
    return bytes([flags, len(body)]) + body


def _read_frame(stream: BufferedReader) -> tuple[int, bytes] | None:
    flags = stream.read(1)
    if not flags:
        return None
    return flags[0], stream.read(int.from_bytes(stream.read(8 if flags[0] & _LONG else 1), "big"))


class Publisher(Listener):
    """Announces tips to its `subscribers`, unless it is `muted`."""

    def __init__(self) -> None:
        super().__init__(self._converse)
        self.url = f"tcp://{HOST}:{self.port}"
        self.subscribers: set[socket.socket] = set()
        self.muted = False
        self._sequence = itertools.count()

    def publish(self, block_id: bytes) -> None:
        """Send the topic, the id in display order, and a sequence number."""
        message = _frame(_MORE, _TOPIC) + _frame(_MORE, block_id[::-1])
        message += _frame(0, little(next(self._sequence)))
        for subscriber in [] if self.muted else list(self.subscribers):
            with contextlib.suppress(OSError):
                subscriber.send(message, socket.MSG_DONTWAIT)

    def _converse(self, connection: socket.socket) -> None:
        with contextlib.ExitStack() as stack:
            stack.callback(self.subscribers.discard, connection)
            stream = stack.enter_context(connection.makefile("rb"))
            connection.sendall(_GREETING)
            stream.read(len(_GREETING))
            connection.sendall(_frame(_COMMAND, b"\x05READY\x0bSocket-Type\0\0\0\x03PUB"))
            while frame := _read_frame(stream):
                flags, body = frame
                if not flags & _COMMAND and (_SUBSCRIBE + _TOPIC).startswith(body):
                    self.subscribers.add(connection)
