import re
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import pytest
import requests

from voiceloop.studio.prompts import load_prompts

SAMPLE_RATE = 48_000
LAUNCH_CODE = """
from voiceloop.commands.app import run_command_line
from voiceloop.studio import fit_manager
fit_manager.FIT_SETTINGS.update(vector_steps=2, network_steps=2, vocoder_steps=1)
run_command_line()
"""


@dataclass
class StudioProcess:
    process: subprocess.Popen
    directory: Path
    port: int
    secret: str

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/{self.secret}/"

    def send_request(self, method, path, data=None, headers=None, **query):
        with requests.Session() as session:
            session.trust_env = False
            return session.request(method, self.url + path, query, data, headers, timeout=120)

    def find_fit_worker(self):
        (worker,) = psutil.Process(self.process.pid).children()
        return worker

    def kill_process(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def start_studio(tmp_path):
    """`start_studio()` runs the real command, whose fits have only a few steps."""

    def start_process(port=0, directory=tmp_path / "my vöice"):
        command = [sys.executable, "-c", LAUNCH_CODE, "studio", directory, "--port", str(port)]
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, text=True, umask=0o022
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        match = re.search(r"http://127.0.0.1:(\d+)/(\w+)/", process.stdout.readline())
        assert match, log_path.read_text()
        return StudioProcess(process, directory, int(match[1]), match[2])

    with (log_path := tmp_path / "log").open("w") as log, ExitStack() as stack:
        yield start_process
    assert log_path.read_text() == ""


@pytest.fixture(scope="session")
def wait_until():
    def poll_condition(condition):
        for _ in range(2400):
            if result := condition():
                return result
            time.sleep(0.05)
        raise AssertionError("timed out waiting for the condition")

    return poll_condition


@pytest.fixture(scope="session")
def prompts():
    """Pairs of a take's name and its sentence, in the studio's order."""
    return list(load_prompts().items())


@pytest.fixture(scope="session")
def synthesize_take(voice, prompts):
    """`synthesize_take(index)` is that prompt at 48 kHz, with silence at each end."""

    def synthesize_prompt(index):
        samples = voice.speak(prompts[index][1], sample_rate=SAMPLE_RATE).samples
        samples = np.pad(0.4 * samples / np.abs(samples).max(), 14_400)
        return (samples + np.random.default_rng(0).normal(0, 1e-4, len(samples))).astype("<f4")

    return synthesize_prompt


@pytest.fixture(scope="session")
def take_samples(synthesize_take):
    return synthesize_take(0)


@pytest.fixture(scope="session")
def upload_takes(prompts, synthesize_take):
    def upload_prompts(studio, indices):
        for index in indices:
            path, data = f"takes/{prompts[index][0]}", synthesize_take(index).tobytes()
            assert studio.send_request("PUT", path, data, rate=SAMPLE_RATE).ok

    return upload_prompts
