"""Access control for the HTTP server: the API key, and the Host and Origin headers."""

import hmac
import ipaddress
import re
from dataclasses import dataclass, field

from starlette.datastructures import Headers

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.server.limits import RequestError

API_KEY_VARIABLE = "VOICELOOP_API_KEY"

_AUTHORITY_PATTERN = r"(\[[0-9a-f:.]+\]|[\w.-]+)(?::\d+)?"


@dataclass(frozen=True, kw_only=True)
class AccessPolicy:
    """The clients that may use the HTTP server.

    Attributes:
        api_key: The bearer token that requests need, if any.
        allowed_origins: Other sites whose pages may send requests, from `parse_origin`.
        allowed_hosts: Other names of this machine, from `parse_host`.
    """

    api_key: str | None = field(default=None, repr=False)
    allowed_origins: tuple[str, ...] = ()
    allowed_hosts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.api_key is not None and not re.fullmatch("[!-~]+", self.api_key):
            raise VoiceLoopError(
                "the key is empty or cannot go in a header: use one word of ASCII letters, digits "
                "and punctuation"
            )

    def check_listen_address(self, ip_address: str) -> None:
        """Refuse to listen on `ip_address` without a key, unless it is a loopback address."""
        if self.api_key is None and not is_loopback(ip_address):
            raise VoiceLoopError(
                f"other machines can reach {ip_address}, so it needs a key: set "
                f"{API_KEY_VARIABLE}, or give --api-key-file"
            )

    def check_site(self, headers: Headers) -> None:
        """Reject a request whose Host or Origin in `headers` is not allowed."""
        authority = headers.get("host", "").lower()
        host = _extract_host(authority)
        # A site can resolve its own name to this machine (DNS rebinding), and is then the same
        # origin. It cannot know a key.
        is_known_host = host in ("localhost", *self.allowed_hosts) or is_loopback(host)
        if self.api_key is None and not is_known_host:
            raise RequestError(
                f"this server does not answer to the name {host!r}: use localhost, or start it "
                "with --allow-host and that name",
                "host_not_allowed",
                403,
            )
        origin = headers.get("origin")
        if origin not in (
            None,
            f"http://{authority}",
            f"https://{authority}",
            *self.allowed_origins,
        ):
            raise RequestError(
                f"pages of {origin!r} may not use this server: start it with --allow-origin and "
                "that address",
                "origin_not_allowed",
                403,
            )

    def check_api_key(self, headers: Headers) -> None:
        """Reject a request whose `headers` lack the key, if there is one."""
        if self.api_key is None:
            return
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_match = hmac.compare_digest(token.strip().encode(), self.api_key.encode())
        if not (is_match and scheme.lower() == "bearer"):
            message = "the key is missing or wrong: send the header `Authorization: Bearer KEY`"
            raise RequestError(message, "invalid_api_key", 401)


def is_loopback(host: str) -> bool:
    """Return whether `host` is a loopback IP address."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def parse_host(text: str) -> str:
    """Return the host name in `text`, in lower case and without a port."""
    if not (host := _extract_host(text)):
        raise VoiceLoopError(f"{text!r} is not a host name: write one like host.docker.internal")
    return host


def parse_origin(text: str) -> str:
    """Normalize the URL `text` to the Origin header that a browser would send."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(rf"[a-z][a-z0-9+.-]*://{_AUTHORITY_PATTERN}", origin):
        raise VoiceLoopError(f"{text!r} is not one site: write one like http://localhost:3000")
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def _extract_host(authority: str) -> str:
    """Return `authority` without its port, or an empty string if it is malformed."""
    match = re.fullmatch(_AUTHORITY_PATTERN, authority.lower())
    return match[1].strip("[]") if match else ""
