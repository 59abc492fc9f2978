"""Listening sockets, and the HTTP server that accepts connections on them."""

import asyncio
import socket
from typing import Any, NamedTuple, override

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.server import limits

LOOPBACK_HOST = "127.0.0.1"

_SHUTDOWN_TIMEOUT_SECONDS = 3  # for the requests in progress when the server is stopped


class ListenAddress(NamedTuple):
    """A resolved address. `socket_address` starts with the IP address and the port."""

    family: socket.AddressFamily
    socket_address: tuple[Any, ...]

    @classmethod
    def from_host(cls, host: str, port: int) -> ListenAddress:
        """Resolve `host` and `port`, preferring IPv4."""
        if not 0 <= port < 2**16:
            raise VoiceLoopError(f"there is no port {port}: use 1 to 65535, or 0 for any free one")
        try:
            candidates = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        except socket.gaierror, UnicodeError:
            raise VoiceLoopError(f"unknown host {host!r}: give one like 127.0.0.1") from None
        family, *_, socket_address = min(candidates, key=lambda info: info[0] != socket.AF_INET)
        return cls(family, socket_address)

    @property
    def ip_address(self) -> str:
        return self.socket_address[0]

    def open_listener(self) -> socket.socket:
        """Return a socket that listens on this address."""
        try:
            listener = socket.create_server(self.socket_address, family=self.family, backlog=1024)
        except OSError as error:
            cause = (error.strerror or "").partition(" (")[0].lower()
            raise VoiceLoopError(
                f"cannot listen on port {self.socket_address[1]} of {self.ip_address} ({cause}): "
                "choose another port"
            ) from None
        # Connections inherit it. Without it, the first audio can wait 40 ms behind the headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


def format_authority(listener: socket.socket) -> str:
    """Return the host and port of `listener` as a URL has them."""
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class _TimeoutProtocol(H11Protocol):
    """Aborts a connection whose client sends no complete headers, or stops reading.

    Uvicorn has a timeout for neither, and its `close` waits until the client has read everything.
    The application times the request's body.
    """

    @override
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._timer = self.loop.call_later(limits.CLIENT_TIMEOUT_SECONDS, self._abort_if_stalled)

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    @override
    def on_response_complete(self) -> None:
        self._restart_timer()
        super().on_response_complete()

    @override
    def pause_writing(self) -> None:
        self._restart_timer()
        super().pause_writing()

    def _restart_timer(self) -> None:
        self._timer.cancel()
        self._timer = self.loop.call_later(limits.CLIENT_TIMEOUT_SECONDS, self._abort_if_stalled)

    def _abort_if_stalled(self) -> None:
        is_responding = self.cycle is not None and not self.cycle.response_complete
        if is_responding and not self.flow.write_paused and not self.transport.is_closing():
            self._restart_timer()
        else:
            self.transport.abort()


def create_http_server(app: ASGIApp) -> uvicorn.Server:
    """Create the server for `app`."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http=_TimeoutProtocol,  # based on h11, which bounds the size of the headers
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # a URL can hold text or a secret
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
    )
    return uvicorn.Server(config)
