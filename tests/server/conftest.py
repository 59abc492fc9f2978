import http.client
import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openai
import pytest

ROOT = Path(__file__).parents[2]


@dataclass
class ServerProcess:
    process: subprocess.Popen
    banner: str
    log_path: Path
    api_key: str

    @property
    def port(self):
        return int(re.search(r"http://127.0.0.1:(\d+)", self.banner)[1])

    @property
    def wyoming_port(self):
        return int(re.search(r"tcp://127.0.0.1:(\d+)", self.banner)[1])

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def create_client(self, api_key=None):
        return openai.OpenAI(
            base_url=f"{self.url}/v1",
            api_key=api_key or self.api_key or "unused",
            max_retries=0,
            http_client=openai.DefaultHttpxClient(trust_env=False),
        )

    def send_request(self, method, path, body=None, **headers):
        """Return the response, with its `data`. An underscore in a header's name is a hyphen."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            headers = {name.replace("_", "-"): value for name, value in headers.items()}
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            response.data = response.read()
            return response

    def fetch_json(self, path, **headers):
        return json.loads(self.send_request("GET", path, **headers).data)

    def wait_for_requests(self, expected_count):
        for _ in range(3000):
            if self.fetch_json("/health")["requests"] == expected_count:
                return
            time.sleep(0.02)
        raise AssertionError(f"the server never had {expected_count} requests")


@pytest.fixture(scope="session")
def start_server(tmp_path_factory):
    """`with start_server(*flags) as server` runs the real command, on loopback."""

    @contextmanager
    def run_command(*flags, api_key=""):
        log_path = tmp_path_factory.mktemp("server") / "log"
        command = [sys.executable, "-m", "voiceloop", "serve", "--port", "0", *map(str, flags)]
        environment = os.environ | {"VOICELOOP_WORKERS": "1", "VOICELOOP_API_KEY": api_key}
        with (
            log_path.open("w") as log,
            subprocess.Popen(
                command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, stderr=log, text=True
            ) as process,
        ):
            try:
                banner = ""
                while "Ctrl-C" not in banner:
                    line = process.stdout.readline()
                    assert line, log_path.read_text()
                    banner += line
                yield ServerProcess(process, banner, log_path, api_key)
            finally:
                process.kill()

    return run_command


@pytest.fixture(scope="session")
def server(start_server):
    flags = "--wyoming-port 0 --max-requests 3 --allow-origin https://Chat.example:443/"
    with start_server(*flags.split(), "--allow-host", "speech.example") as server:
        yield server
    assert server.log_path.read_text() == ""  # whatever the tests sent


@pytest.fixture(scope="session")
def server_with_key(start_server, tmp_path_factory):
    """Serves two voices: `bundled`, and a copy named `anna`."""
    voice_path = tmp_path_factory.mktemp("voices") / "anna.vloop"
    voice_path.write_bytes((ROOT / "voiceloop/bundled/voice.vloop").read_bytes())
    flags = "--voice", "bundled", "--voice", voice_path
    with start_server(*flags, api_key="a-key-for-tests") as server:
        yield server
    assert server.log_path.read_text() == ""


@pytest.fixture(scope="session")
def matches_speech():
    """Compares 16-bit `pcm` with `speech`, allowing for another process's rounding."""

    def compare_samples(pcm, speech):
        samples = np.frombuffer(pcm, "<i2") / 32767
        if samples.shape != speech.samples.shape:
            return False
        return np.linalg.norm(samples - speech.samples) < 0.02 * np.linalg.norm(speech.samples)

    return compare_samples
