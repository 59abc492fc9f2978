"""Both servers on real sockets, with a short timeout and a pool that renders instantly."""

import asyncio
import json
import socket
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, suppress

import numpy as np
import psutil
import pytest

from voiceloop.server import limits, wyoming_service
from voiceloop.server.access import AccessPolicy
from voiceloop.server.app import create_app
from voiceloop.server.catalogue import VoiceCatalogue
from voiceloop.server.jobs import SpeechService
from voiceloop.server.sockets import ListenAddress, create_http_server
from voiceloop.server.wyoming_service import WyomingServer

TEXT = "Hello. " * 9


def format_http_request(**fields):
    body = json.dumps({"input": TEXT, "response_format": "pcm", **fields})
    head = f"POST /v1/audio/speech HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


def format_event(event_type, **data):
    return json.dumps({"type": event_type, "data": data}).encode() + b"\n"


class SilencePool:
    def submit_task(self, task, deadline):
        future = Future()
        future.set_result(np.zeros(20 * task.sample_rate, np.float32))
        return future


class LocalServers:
    def __init__(self, voice, stack):
        self.service = SpeechService(VoiceCatalogue({"one": voice}), SilencePool(), 1)
        self.http_server = create_http_server(create_app(self.service, AccessPolicy()))
        self.listeners, self._stack = {}, stack
        for protocol in "http", "wyoming":
            listener = stack.enter_context(ListenAddress.from_host("127.0.0.1", 0).open_listener())
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)  # a stall shows at once
            self.listeners[protocol] = listener

    def open_connection(self, protocol, data):
        connection = socket.create_connection(self.listeners[protocol].getsockname(), 60)
        self._stack.enter_context(connection).sendall(data)
        return connection

    def count_open_connections(self):
        """Count the server's sockets, which stay open while a closed transport has data to send."""
        ports = {listener.getsockname()[1] for listener in self.listeners.values()}
        return sum(
            entry.laddr.port in ports and entry.status != psutil.CONN_LISTEN
            for entry in psutil.Process().net_connections("tcp4")
        )


@asynccontextmanager
async def start_servers(voice):
    with ExitStack() as stack:
        servers = LocalServers(voice, stack)
        handler = WyomingServer(servers.service).handle_connection
        stack.callback(
            (await asyncio.start_server(handler, sock=servers.listeners["wyoming"])).close
        )
        http_task = asyncio.create_task(servers.http_server.serve([servers.listeners["http"]]))
        await wait_until(lambda: servers.http_server.started)
        try:
            yield servers
        finally:
            servers.http_server.should_exit = servers.http_server.force_exit = True
            await http_task


async def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        await asyncio.sleep(0.01)
    raise AssertionError("timed out waiting for the condition")


@pytest.mark.parametrize(
    ("protocol", "data", "repeated_data"),
    [
        pytest.param("http", b"", b"", id="no request"),
        pytest.param("http", b"GET / HTTP/1.1\r\nName: ", b"a", id="slow headers"),
        pytest.param("http", format_http_request()[:-5], b"", id="incomplete body"),
        pytest.param("http", format_http_request(), b"", id="unread stream"),
        pytest.param("http", format_http_request(response_format="wav"), b"", id="unread file"),
        pytest.param("wyoming", b"", b"", id="no event"),
        pytest.param("wyoming", b'{"type": "', b"a", id="slow event"),
        pytest.param(
            "wyoming", format_event("synthesize-start"), format_event("ping"), id="no text"
        ),
        pytest.param("wyoming", format_event("synthesize", text=TEXT), b"", id="unread audio"),
    ],
)
def test_stalled_connection_is_closed(voice, monkeypatch, protocol, data, repeated_data):
    monkeypatch.setattr(limits, "CLIENT_TIMEOUT_SECONDS", 0.3)
    monkeypatch.setattr(wyoming_service, "_LINGER_SECONDS", 0.01)

    async def stall_connection():
        async with start_servers(voice) as servers:
            connection = servers.open_connection(protocol, data)

            def is_closed():
                with suppress(ConnectionError):
                    connection.sendall(repeated_data)
                return not (servers.count_open_connections() or servers.service.jobs)

            await wait_until(servers.count_open_connections)
            await wait_until(is_closed)

    asyncio.run(stall_connection())


def test_slow_response_outlasts_timeout(voice, monkeypatch):
    """The timeout is for a stalled client, and not for a request that waits for a worker."""
    monkeypatch.setattr(limits, "CLIENT_TIMEOUT_SECONDS", 0.1)
    future = Future()
    monkeypatch.setattr(SilencePool, "submit_task", lambda *_: future)

    async def wait_for_worker():
        async with start_servers(voice) as servers:
            connection = servers.open_connection("http", format_http_request(input="Hi."))
            await wait_until(lambda: servers.service.jobs)
            await asyncio.sleep(0.35)
            future.set_result(np.zeros(100, np.float32))
            assert await asyncio.to_thread(connection.recv, 12) == b"HTTP/1.1 200"

    asyncio.run(wait_for_worker())


def test_each_protocol_has_its_own_request_limit(voice):
    async def exceed_limits():
        async with start_servers(voice) as servers:

            async def read_reply(protocol, data):
                return await asyncio.to_thread(servers.open_connection(protocol, data).recv, 1000)

            event = format_event("synthesize", text=TEXT)
            assert b"audio-start" in await read_reply("wyoming", event)
            assert b'"error"' in await read_reply("wyoming", event)
            assert (await read_reply("http", format_http_request())).startswith(b"HTTP/1.1 200")
            reply = await read_reply("http", format_http_request())
            assert reply.startswith(b"HTTP/1.1 429") and b"retry-after: 1" in reply

    asyncio.run(exceed_limits())
