"""Running the HTTP and Wyoming servers until the process is stopped."""

import asyncio
import ctypes
import platform
import socket
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.workers import get_worker_count
from voiceloop.server.access import AccessPolicy
from voiceloop.server.app import create_app
from voiceloop.server.catalogue import VoiceCatalogue
from voiceloop.server.discovery import advertise_wyoming
from voiceloop.server.errors import configure_logging
from voiceloop.server.jobs import SpeechService
from voiceloop.server.limits import MAX_MESSAGE_BYTES
from voiceloop.server.sockets import create_http_server
from voiceloop.server.worker_pool import WorkerPool
from voiceloop.server.wyoming_service import WyomingServer

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h


def run_server(
    catalogue: VoiceCatalogue,
    policy: AccessPolicy,
    *,
    http_listener: socket.socket,
    wyoming_listener: socket.socket | None,
    max_requests: int,
    on_ready: Callable[[], None],
) -> None:
    """Serve the voices in `catalogue` until a signal stops the process.

    Args:
        catalogue: The voices.
        policy: The HTTP clients that are allowed.
        http_listener: The socket for HTTP.
        wyoming_listener: The socket for Wyoming, if it is enabled.
        max_requests: The limit on each protocol's active requests.
        on_ready: Called once the worker processes have loaded the voices.
    """
    configure_logging()
    _configure_allocator()
    for voice in catalogue.voices.values():
        with suppress(VoiceLoopError):
            list(voice.plan_utterances("1, 2."))  # loads what the first request would wait for

    async def serve_protocols(service: SpeechService) -> None:
        with ExitStack() as stack:
            if wyoming_listener:
                handler = WyomingServer(service).handle_connection
                server = await asyncio.start_server(
                    handler, sock=wyoming_listener, limit=MAX_MESSAGE_BYTES
                )
                stack.callback(server.close)
                _responder = await advertise_wyoming(*wyoming_listener.getsockname()[:2])
            on_ready()
            await create_http_server(create_app(service, policy)).serve([http_listener])

    with closing(WorkerPool(catalogue.voices, get_worker_count())) as pool:
        asyncio.run(serve_protocols(SpeechService(catalogue, pool, max_requests)))


def _configure_allocator() -> None:
    """Make glibc return freed memory to the system. Call it before any thread starts.

    glibc gives threads their own heaps, and once it has freed a large block, such as an encoder's,
    it keeps later ones there. Under many clients, each heap then grows to its own peak.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, 256 << 10)
