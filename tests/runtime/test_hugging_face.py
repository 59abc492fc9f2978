import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from voiceloop.runtime.hugging_face import REVISIONS

REPOSITORY = "openai/whisper-tiny"
CONTENTS = b"weights" * 100
SCRIPT = f"""
import time
import huggingface_hub.constants  # reads the telemetry switch before VoiceLoop sets it
from voiceloop.runtime.errors import exit_on_user_error
from voiceloop.runtime.hugging_face import download_model_file
time.sleep = lambda seconds: None  # between retries
with exit_on_user_error():
    print(download_model_file({REPOSITORY!r}, "model.safetensors").read_text())
"""


class HubHandler(BaseHTTPRequestHandler):
    """Serves one file, and refuses to be a proxy."""

    def do_CONNECT(self):
        self.send_error(403)

    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        self.send_response(200)
        self.send_header("ETag", '"abc"')
        self.send_header("X-Repo-Commit", REVISIONS[REPOSITORY])
        self.send_header("Content-Length", str(len(CONTENTS)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"" if self.server.drops_downloads else CONTENTS)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.requests, server.drops_downloads = [], False
        server.address = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def run_download(cache_directory, **variables):
    environment = {"PATH": os.environ["PATH"], "HF_HOME": str(cache_directory), **variables}
    command = [sys.executable, "-c", SCRIPT]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.slow
def test_pinned_file_is_downloaded_once_without_telemetry(hub, tmp_path):
    assert run_download(tmp_path, HF_ENDPOINT=f"http://{hub.address}").stdout.split() == [
        CONTENTS.decode()
    ]
    for path, user_agent in hub.requests:
        assert REVISIONS[REPOSITORY] in path and "torch" not in user_agent
    hub.requests.clear()
    assert run_download(tmp_path, HF_ENDPOINT=f"http://{hub.address}").returncode == 0
    assert hub.requests == []


@pytest.mark.slow
@pytest.mark.parametrize("failure", ["proxy refusal", "dropped download"])
def test_failed_download_is_reported_without_traceback(hub, tmp_path, failure):
    hub.drops_downloads = True
    variables = {"HF_ENDPOINT": f"http://{hub.address}"}
    if failure == "proxy refusal":
        variables = {
            "HF_ENDPOINT": f"https://{hub.address}",
            "HTTPS_PROXY": variables["HF_ENDPOINT"],
        }
    result = run_download(tmp_path, **variables)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("error: could not download model.safetensors")
