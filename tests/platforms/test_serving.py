import json
import os
import re
import sys
import time
import urllib.request

import numpy as np
import psutil
import pytest

from voiceloop.runtime.subprocesses import start_supervised_process


@pytest.mark.slow
def test_server_speaks_and_exits_with_its_parent(working_directory, voice):
    command = [sys.executable, "-m", "voiceloop", "serve", "--port", "0"]
    environment = os.environ | {"VOICELOOP_WORKERS": "1"}
    with (
        (working_directory / "log").open("wb") as log,
        start_supervised_process(command, working_directory, environment, log) as server,
    ):
        while not (
            address := re.search(rb"http://\S+/v1", (working_directory / "log").read_bytes())
        ):
            assert server.poll() is None, (working_directory / "log").read_bytes()
            time.sleep(0.1)
        body = {"model": "tts-1", "voice": "slt", "input": "Hello.", "response_format": "pcm"}
        request = urllib.request.Request(
            f"{address[0].decode()}/audio/speech",
            json.dumps(body).encode(),
            {"Content-Type": "application/json"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            received = np.frombuffer(response.read(), "<i2") / 32767
        workers = psutil.Process(server.pid).children(recursive=True)
    expected = voice.speak("Hello.", "slt", sample_rate=24_000).samples
    np.testing.assert_allclose(received, expected, atol=0.01)
    _, survivors = psutil.wait_procs(workers, timeout=5)
    assert workers and all(process.status() == psutil.STATUS_ZOMBIE for process in survivors)
