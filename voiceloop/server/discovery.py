"""Advertising the Wyoming port by mDNS, so that Home Assistant discovers it."""

import ipaddress
import logging
import socket

import zeroconf
from wyoming.zeroconf import HomeAssistantZeroconf

logger = logging.getLogger(__name__)

_MAX_HOST_NAME_BYTES = 40  # a DNS label has at most 63


async def advertise_wyoming(host: str, port: int) -> HomeAssistantZeroconf | None:
    """Advertise the listener at `host` and `port`, unless `host` is a loopback address.

    Returns:
        The responder, which answers queries while it is referenced and the event loop runs.
    """
    address = ipaddress.ip_address(host)
    if address.is_loopback:
        return None
    if address.version == 6:
        _log_failure("discovery needs an IPv4 --wyoming-host")
        return None
    host_name = socket.gethostname().partition(".")[0].encode()[:_MAX_HOST_NAME_BYTES]
    name = f"voiceloop-{host_name.decode(errors='ignore')}-{port}"
    try:
        responder = HomeAssistantZeroconf(port, name, None if address.is_unspecified else host)
        await responder.register_server()
    except (OSError, zeroconf.Error) as error:
        _log_failure(str(error) or type(error).__name__)
        return None
    return responder


def _log_failure(cause: str) -> None:
    logger.warning("Wyoming is not advertised (%s): enter its address in Home Assistant", cause)
