import asyncio
import json
import shutil
import socket
import subprocess
import sys

import pytest
import zeroconf

from voiceloop.server import discovery

UNSHARE = ["unshare", "--map-root-user", "--net"]
# The namespace's only link joins two of its own interfaces, so no packet can leave it.
NETWORK_SETUP = """
ip link set lo up
ip link add near type veth peer name far
ip address add 192.0.2.1/24 dev near
ip link set near up
ip link set far up
ip route add default dev near
exec "$@"
"""
BROWSER = """
import json, queue, re, subprocess, sys, zeroconf
command = [sys.executable, "-m", "voiceloop", "serve", "--port", "0", "--wyoming-port", "0"]
command += ["--wyoming-host", "0.0.0.0"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        port = next(match[1] for line in server.stdout if (match := re.search(r"tcp://.*:(\\d+)", line)))
        names, client, kind = queue.Queue(), zeroconf.Zeroconf(), "_wyoming._tcp.local."
        zeroconf.ServiceBrowser(client, kind, [lambda name, **_: names.put(name)])
        info = client.get_service_info(kind, names.get(timeout=60), timeout=60_000)
        print(json.dumps([info.parsed_addresses(), info.port, int(port)]))
    finally:
        server.kill()
"""  # noqa: E501


@pytest.fixture
def registrations(monkeypatch):
    """Replace the mDNS responder, and return the list of what it is asked to register."""
    calls = []

    class MockResponder:
        def __init__(self, port, name, host):
            self.arguments = name, host, port

        async def register_server(self):
            calls.append(self.arguments)

    monkeypatch.setattr(discovery, "HomeAssistantZeroconf", MockResponder)
    monkeypatch.setattr(socket, "gethostname", lambda: "desk.example")
    return calls


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("127.0.0.1", []),
        ("127.0.0.2", []),
        ("::1", []),
        ("0.0.0.0", [("voiceloop-desk-10200", None, 10200)]),
        ("192.0.2.1", [("voiceloop-desk-10200", "192.0.2.1", 10200)]),
    ],
)
def test_only_network_address_is_advertised(registrations, caplog, host, expected):
    asyncio.run(discovery.advertise_wyoming(host, 10200))
    assert registrations == expected and not caplog.text


def test_long_host_name_fits_dns_label(registrations, monkeypatch):
    monkeypatch.setattr(socket, "gethostname", lambda: "aé" * 30)
    asyncio.run(discovery.advertise_wyoming("0.0.0.0", 10200))
    assert zeroconf.service_type_name(f"{registrations[0][0]}._wyoming._tcp.local.")


def test_ipv6_address_gets_warning(registrations, caplog):
    asyncio.run(discovery.advertise_wyoming("::", 10200))
    assert not registrations and "IPv4" in caplog.text


@pytest.mark.parametrize("error", [OSError("no route"), zeroconf.NonUniqueNameException()])
def test_failure_does_not_stop_server(registrations, monkeypatch, caplog, error):
    async def raise_error(_):
        raise error

    monkeypatch.setattr(discovery.HomeAssistantZeroconf, "register_server", raise_error)
    assert asyncio.run(discovery.advertise_wyoming("0.0.0.0", 10200)) is None
    assert "enter its address" in caplog.text


@pytest.mark.slow
def test_real_browser_finds_server(monkeypatch):
    setup = [*UNSHARE, "sh", "-ec", NETWORK_SETUP, "sh"]
    if not (shutil.which("unshare") and shutil.which("ip")):
        pytest.skip("needs util-linux and iproute2")
    if subprocess.run([*setup, "true"]).returncode:
        pytest.skip("needs permission to make a network namespace")
    monkeypatch.setenv("VOICELOOP_WORKERS", "1")
    output = subprocess.check_output([*setup, sys.executable, "-c", BROWSER])
    addresses, advertised_port, listening_port = json.loads(output)
    assert addresses == ["192.0.2.1"] and advertised_port == listening_port
