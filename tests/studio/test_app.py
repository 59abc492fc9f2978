import io
import socket
import subprocess
from dataclasses import replace

import numpy as np
import psutil
import pytest
import requests
import soundfile

pytestmark = pytest.mark.slow


def get_error_message(response, expected_status):
    assert response.status_code == expected_status
    return response.json()["error"]["message"]


def test_killing_studio_loses_no_take_and_ends_its_fit(
    start_studio, prompts, take_samples, upload_takes, wait_until
):
    studio, path = start_studio(), f"takes/{prompts[0][0]}"
    upload_takes(studio, range(3))
    assert studio.send_request("POST", "fit", name="anna").ok
    assert "already" in get_error_message(studio.send_request("POST", "fit", name="ben"), 409)
    worker = studio.find_fit_worker()
    assert studio.secret not in str([worker.cmdline(), worker.environ(), studio.process.args])
    with socket.create_connection(("127.0.0.1", studio.port)) as connection:
        head = f"PUT /{studio.secret}/{path}?rate=48000 HTTP/1.1\r\nHost: localhost\r\n"
        connection.sendall(f"{head}Content-Length: 900000\r\n\r\n".encode())
        connection.sendall((take_samples / 2).tobytes()[:400_000])
        studio.kill_process()
    wait_until(
        lambda: not any(p == worker and p.status() != "zombie" for p in psutil.process_iter())
    )

    restarted = start_studio(studio.port)
    assert studio.send_request("GET", "state").status_code == 403  # the secret is new
    assert "stopped before it was ready" in restarted.send_request("GET", "fit").json()["message"]
    state = restarted.send_request("GET", "state").json()
    assert (state["sentences"][0]["take"]["flaws"], state["voices"]) == ([], [])
    samples, sample_rate = soundfile.read(io.BytesIO(restarted.send_request("GET", path).content))
    assert sample_rate == 48_000
    assert np.abs(samples - take_samples).max() <= 2**-23


def test_other_accounts_sites_and_invalid_input_are_rejected(start_studio, prompts, take_samples):
    studio, path, take = start_studio(), f"takes/{prompts[0][0]}", take_samples.tobytes()
    sockets = psutil.Process(studio.process.pid).net_connections()
    assert [entry.laddr.ip for entry in sockets] == ["127.0.0.1"]
    assert len(studio.secret) >= 32
    with requests.Session() as session:
        session.trust_env = False
        assert session.get(studio.url.removesuffix("/"), timeout=120).url == studio.url
    routes = [("GET", route) for route in ("state", path, "fit", "studio.js", "voices/1")]
    routes += [("PUT", path), ("PUT", "files"), ("POST", "fit"), ("DELETE", path)]
    for method, route in [("GET", ""), *routes]:
        for secret in ".", studio.secret[:-1], "é":  # "." leaves the segment out of the URL
            response = replace(studio, secret=secret).send_request(method, route)
            assert studio.secret not in get_error_message(response, 403)
    for headers in [
        {"Origin": "https://site.example"},
        {"Origin": "null"},
        {"Host": f"site.example:{studio.port}"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]:
        for method, route in routes:
            response = studio.send_request(method, route, None, headers)
            assert "own page" in get_error_message(response, 403)
    for data, rate in (take, "x"), (take, 1), (take[:-1], 48_000), (b"\xff" * 96_000, 48_000):
        get_error_message(studio.send_request("PUT", path, data, rate=rate), 422)
    get_error_message(studio.send_request("PUT", path, b"", rate=48_000), 422)
    get_error_message(studio.send_request("PUT", path, bytes(1_500_000), rate=8000), 413)
    get_error_message(studio.send_request("PUT", "takes/other", take, rate=48_000), 404)
    get_error_message(studio.send_request("GET", "voices/1"), 404)
    assert [entry.name for entry in studio.directory.rglob("*")] == [".studio"]

    command = [*studio.process.args[:-1], str(studio.port)]
    second_studio = subprocess.run(command, capture_output=True, text=True)
    assert second_studio.returncode == 1
    assert second_studio.stderr.startswith("error: cannot listen on port")


def test_uploads_are_private_and_replace_nothing(
    start_studio, take_samples, upload_takes, tmp_path
):
    (directory := tmp_path / "existing").mkdir(0o755)
    studio, flac = start_studio(directory=directory), io.BytesIO()
    soundfile.write(flac, take_samples, 48_000, format="FLAC")

    def upload_file(name, data):
        return studio.send_request("PUT", "files", data, name=name)

    for name in "../../a memo.flac", "a memo.flac", "C:\\x\\.run.py":
        assert upload_file(name, flac.getvalue()).ok
    assert upload_file("a memo.txt", b"Hello.").ok
    assert "different" in get_error_message(upload_file("a memo.txt", b"Bye."), 409)
    assert "no sound" in get_error_message(upload_file("b.wav", b"print()"), 400)
    assert (directory / "a memo.txt").read_text() == "Hello."
    studio.send_request("DELETE", "files", name="../log")
    files = studio.send_request("DELETE", "files", name="run.audio").json()["files"]
    expected_seconds = pytest.approx(len(take_samples) / 48_000, abs=0.6)  # without silent ends
    assert files == [
        {"name": "a memo.flac", "seconds": expected_seconds, "problem": None},
        {"name": "a memo.txt", "seconds": None, "problem": None},
    ]
    assert len(list(directory.rglob("*.audio/*"))) == 1
    upload_takes(studio, [0])
    assert [path for path in directory.rglob("*") if path.stat().st_mode & 0o077] == []
