"""A loopback HTTP server that can be stopped and started again on one port."""

from __future__ import annotations

import base64
import contextlib
import itertools
import secrets
import socket
import ssl
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Request:
    """One HTTP request. Header names are in lower case; `connection` numbers its socket."""

    verb: str
    path: str
    headers: Mapping[str, str]
    body: bytes
    connection: int


@dataclass(frozen=True)
class Reply:
    """One HTTP reply. With `cut`, only that much of the body is sent before hanging up.

    A reply that is not `sized` has no Content-Length, and ends with its connection.
    """

    status: int
    body: bytes = b""
    headers: Mapping[str, str] = field(default_factory=dict)
    cut: int | None = None
    sized: bool = True

    def head(self) -> bytes:
        """The status line and headers as they are sent."""
        headers = {"Content-Type": "application/json", **self.headers}
        if self.sized:
            headers["Content-Length"] = str(len(self.body))
        lines = [f"HTTP/1.1 {self.status} {HTTPStatus(self.status).phrase}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        return "\r\n".join([*lines, "", ""]).encode()


def basic_authorization(credentials: str) -> str:
    """The Authorization header for `user:password`."""
    return "Basic " + base64.b64encode(credentials.encode()).decode()


class Credentials:
    """What a server demands: a fixed `user:password`, or a cookie that it keeps in a file."""

    def __init__(self, source: str | Path) -> None:
        self.source = source
        self.text = ""
        self.renew()

    def renew(self) -> None:
        """Replace the cookie, as a node does each time it starts. A password stays."""
        if isinstance(self.source, str):
            self.text = self.source
            return
        self.text = f"__cookie__:{secrets.token_hex(32)}"
        self.source.parent.mkdir(parents=True, exist_ok=True)
        draft = self.source.with_suffix(".new")
        draft.touch(0o600)
        draft.write_text(self.text)
        draft.replace(self.source)

    def admit(self, request: Request) -> bool:
        """Whether the request carries these credentials."""
        return request.headers.get("authorization") == basic_authorization(self.text)

    @property
    def args(self) -> list[str]:
        """The options that give a miner these credentials."""
        if isinstance(self.source, Path):
            return ["--cookie", str(self.source)]
        user, _, password = self.source.partition(":")
        return ["-u", user, "-p", password]


class Listener:
    """Serves each connection to a loopback port on a thread of its own.

    The port stays reserved until `close`, so while the listener is stopped a client is refused
    and never reaches some other program.
    """

    def __init__(self, serve: Callable[[socket.socket], None], port: int = 0) -> None:
        self._serve = serve
        self._reservation = socket.socket()
        self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reservation.bind((HOST, port))
        self.port: int = self._reservation.getsockname()[1]
        self._lock = threading.Lock()
        self._listening: socket.socket | None = None
        self._connections: set[socket.socket] = set()

    def start(self) -> None:
        """Accept connections."""
        with self._lock:
            if self._listening is None:
                self._listening = socket.create_server((HOST, self.port), backlog=256)
                threading.Thread(target=self._accept, args=[self._listening], daemon=True).start()

    def stop(self) -> None:
        """Refuse new connections and cut the open ones."""
        with self._lock:
            for each in filter(None, [self._listening, *self._connections]):
                with contextlib.suppress(OSError):
                    each.shutdown(socket.SHUT_RDWR)
            self._listening = None

    def close(self) -> None:
        """Stop for good and give the port up."""
        self.stop()
        self._reservation.close()

    def _accept(self, listening: socket.socket) -> None:
        with listening, contextlib.suppress(OSError):
            while True:
                connection, _ = listening.accept()
                with self._lock:
                    if self._listening is not listening:
                        connection.close()
                        return
                    self._connections.add(connection)
                threading.Thread(target=self._run, args=[connection], daemon=True).start()

    def _run(self, connection: socket.socket) -> None:
        with contextlib.suppress(OSError), connection.dup() as own:
            own.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._serve(own)
        with self._lock:
            self._connections.discard(connection)
            connection.close()


class WebServer(Listener):
    """Speaks HTTP/1.1 with keep-alive. When `answer` gives None, it hangs up without a reply."""

    def __init__(
        self,
        answer: Callable[[Request], Reply | None],
        port: int = 0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        super().__init__(self._converse, port)
        self.answer = answer
        self.url = f"{'https' if tls else 'http'}://{HOST}:{self.port}"
        self._tls = tls
        self._numbers = itertools.count()

    def _converse(self, connection: socket.socket) -> None:
        with self._tls.wrap_socket(connection, True) if self._tls else connection as stream:
            _Conversation(stream, self, next(self._numbers))


class _Conversation(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, stream: socket.socket, web: WebServer, number: int) -> None:
        self._web = web
        self._number = number
        super().__init__(stream, (HOST, 0), web)  # type: ignore[arg-type]

    def _exchange(self) -> None:
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body, self._number)
        reply = self._web.answer(request) if len(body) == length else None
        if reply is not None:
            self.wfile.write(reply.head() + reply.body[: reply.cut])
        if reply is None or reply.cut is not None or not reply.sized:
            self.close_connection = True

    do_GET = do_POST = do_CONNECT = _exchange
