import json
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from voiceloop.commands.app import run_command_line
from voiceloop.server import run
from voiceloop.server.sockets import ListenAddress


def run_serve(flags):
    run_command_line(["serve", *flags])


class ListenAttemptError(Exception):
    pass


@pytest.fixture
def block_listening(monkeypatch):
    """Stop the command where it would open its first socket."""

    def raise_error(address):
        raise ListenAttemptError

    monkeypatch.setattr(ListenAddress, "open_listener", raise_error)
    monkeypatch.delenv("VOICELOOP_API_KEY", raising=False)


@pytest.mark.parametrize(
    ("flags", "expected_text"),
    [
        ("--host 0.0.0.0", "needs a key"),
        ("--host ::", "needs a key"),
        ("--host 192.0.2.1 --allow-host 192.0.2.1", "needs a key"),
        ("--port 70000", "no port 70000"),
        ("--api-key hunter2", "set VOICELOOP_API_KEY"),
        ("--api-key-file absent", "no file absent"),
        ("--allow-origin *", "not one site"),
        ("--allow-origin chat.example", "not one site"),
        ("--allow-host http://a.example", "not a host name"),
        ("--max-requests 0", "1 or more"),
        ("--wyoming-host 127.0.0.1", "add --wyoming-port"),
        ("--voice absent.vloop", "no voice at"),
    ],
)
def test_invalid_flags_give_one_line_error(block_listening, flags, expected_text):
    with pytest.raises(SystemExit, match=expected_text) as raised:
        run_serve(flags.split())
    assert "\n" not in str(raised.value) and "hunter2" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_key_file_allows_non_loopback_address(block_listening, tmp_path, encoding):
    (path := tmp_path / "key").write_text("secret\r\n", encoding)
    with pytest.raises(ListenAttemptError):
        run_serve(["--host", "0.0.0.0", "--api-key-file", str(path)])


def test_empty_key_is_rejected(block_listening, tmp_path, monkeypatch):
    monkeypatch.setenv("VOICELOOP_API_KEY", " ")
    with pytest.raises(SystemExit, match="needs a key"):
        run_serve(["--host", "0.0.0.0"])
    (path := tmp_path / "key").write_text("\n")
    with pytest.raises(SystemExit, match="the key is empty"):
        run_serve(["--api-key-file", str(path)])


def test_port_in_use_is_reported():
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        pytest.raises(SystemExit, match="in use"),
    ):
        run_serve(["--port", str(listener.getsockname()[1])])


def test_plain_install_names_missing_extra():
    code = "import sys; sys.modules['uvicorn'] = None; import runpy; "
    code += "runpy.run_module('voiceloop', run_name='__main__')"
    result = subprocess.run([sys.executable, "-c", code, "serve"], capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "[serve]" in line


@pytest.mark.parametrize(
    ("flags", "expected_addresses"),
    [
        ("--host 0.0.0.0", ["0.0.0.0", "127.0.0.1"]),
        ("--host ::", ["::", "127.0.0.1"]),
        ("--host 127.0.0.2", ["127.0.0.2", "127.0.0.2"]),
        ("--wyoming-host 0.0.0.0", ["127.0.0.1", "0.0.0.0"]),
    ],
)
def test_wyoming_is_exposed_only_by_its_own_flag(monkeypatch, flags, expected_addresses):
    addresses = []

    def create_unbound_socket(address):
        addresses.append(address.ip_address)
        return socket.socket()

    monkeypatch.setattr(ListenAddress, "open_listener", create_unbound_socket)
    monkeypatch.setattr(run, "run_server", lambda *_, **__: None)
    monkeypatch.setenv("VOICELOOP_API_KEY", "secret")
    run_serve([*flags.split(), "--wyoming-port", "0"])
    assert addresses == expected_addresses


@pytest.mark.slow
@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_stopping_leaves_no_process(start_server, signal_number):
    with (
        start_server("--wyoming-port", "0") as server,
        socket.create_connection(("127.0.0.1", server.wyoming_port)) as connection,
    ):
        connection.sendall(json.dumps({"type": "synthesize-start"}).encode() + b"\n")
        server.wait_for_requests(1)
        children = psutil.Process(server.process.pid).children()
        assert children
        server.process.send_signal(signal_number)
        server.process.wait(60)
        for _ in range(600):
            if not (children := list(filter(is_alive, children))):
                break
            time.sleep(0.1)
        assert not children
    assert server.log_path.read_text() == ""


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
