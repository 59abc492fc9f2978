"""`voiceloop serve`."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from voiceloop.runtime.errors import VoiceLoopError, report_missing_extra

_REPEATED = Parameter(show_default=False)


def run_serve_command(
    *,
    voice: Annotated[tuple[Path, ...], _REPEATED] = (),
    host: str = "127.0.0.1",
    port: int = 8000,
    wyoming_port: int | None = None,
    wyoming_host: str | None = None,
    api_key_file: Path | None = None,
    api_key: Annotated[str | None, Parameter(show=False, allow_leading_hyphen=True)] = None,
    allow_origin: Annotated[tuple[str, ...], _REPEATED] = (),
    allow_host: Annotated[tuple[str, ...], _REPEATED] = (),
    max_requests: int = 64,
) -> None:
    """Speak for other programs, over OpenAI's speech API and Home Assistant's Wyoming.

    The key comes from VOICELOOP_API_KEY or --api-key-file, and the number of processes from
    VOICELOOP_WORKERS (default: one for each core).

    Args:
        voice: A trained voice, or `bundled` (the default). May be repeated.
        host: The address for HTTP. One that other machines can reach needs a key.
        port: The port for HTTP. 0 is any free port.
        wyoming_port: Also speak Wyoming on this port, usually 10200.
        wyoming_host: The address for Wyoming, which has no key. Default: this machine only.
            Any other address is advertised to Home Assistant by mDNS.
        api_key_file: Holds the key that HTTP clients need. Default: $VOICELOOP_API_KEY.
        api_key: Always refused, with an error that does not echo the key.
        allow_origin: A site whose pages may use the server. May be repeated.
        allow_host: A host name, besides localhost, that needs no key. May be repeated.
        max_requests: The limit on each protocol's requests at one time.
    """
    # NumPy reads it on import. Each worker process uses one core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with report_missing_extra("serve", "serving"):
        from voiceloop.documents.reader import read_text
        from voiceloop.server import access
        from voiceloop.server.catalogue import VoiceCatalogue
        from voiceloop.server.run import run_server
        from voiceloop.server.sockets import LOOPBACK_HOST, ListenAddress, format_authority
    if api_key is not None:
        raise VoiceLoopError(
            "other users could see a key on the command line: set VOICELOOP_API_KEY, or give "
            "--api-key-file"
        )
    if max_requests < 1:
        raise VoiceLoopError(f"--max-requests is {max_requests}: give 1 or more")
    if wyoming_host and wyoming_port is None:
        raise VoiceLoopError("--wyoming-host has no port: add --wyoming-port 10200")
    environment_key = os.environ.get(access.API_KEY_VARIABLE, "").strip() or None
    policy = access.AccessPolicy(
        api_key=read_text(api_key_file).strip() if api_key_file else environment_key,
        allowed_origins=tuple(map(access.parse_origin, allow_origin)),
        allowed_hosts=tuple(map(access.parse_host, allow_host)),
    )
    http_address = ListenAddress.from_host(host, port)
    policy.check_listen_address(http_address.ip_address)
    catalogue = VoiceCatalogue.from_paths(voice)
    with ExitStack() as stack:
        http_listener, wyoming_listener = stack.enter_context(http_address.open_listener()), None
        url = f"http://{format_authority(http_listener)}"
        key_note = " (needs the key)" if policy.api_key else ""
        lines = [f"Type and listen at {url}/", f"OpenAI's API is at {url}/v1{key_note}"]
        if wyoming_port is not None:
            # Wyoming has no key, so only --wyoming-host may expose it to other machines.
            default_host = host if access.is_loopback(http_address.ip_address) else LOOPBACK_HOST
            wyoming_address = ListenAddress.from_host(wyoming_host or default_host, wyoming_port)
            wyoming_listener = stack.enter_context(wyoming_address.open_listener())
            reach_note = "open to everyone who can reach it"
            if access.is_loopback(wyoming_address.ip_address):
                reach_note = "this machine only; --wyoming-host changes that"
            lines.append(f"Wyoming is at tcp://{format_authority(wyoming_listener)} ({reach_note})")
        run_server(
            catalogue,
            policy,
            http_listener=http_listener,
            wyoming_listener=wyoming_listener,
            max_requests=max_requests,
            on_ready=lambda: print(*lines, "Ctrl-C stops the server.", sep="\n", flush=True),
        )
