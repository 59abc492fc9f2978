"""No command opens a connection, or leaves telemetry, once its models are downloaded.

Each runs in a network namespace of its own, which has only a loopback interface. The kernel counts
every attempt to reach another address there, and nothing can leave.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voiceloop.commands.app import COMMANDS
from voiceloop.runtime.hugging_face import download_transformers_model

pytestmark = pytest.mark.slow

REPOSITORY_ROOT = Path(__file__).parents[1]
UNSHARE = ["unshare", "--map-root-user", "--net"]
COUNTING_WRAPPER = """
ip link set lo up
sh -ec "$1"
status=$?
cat /proc/net/snmp /proc/net/snmp6 > "$HOME/counters"
exit $status
"""
# Starts a server, and gets the address that it prints.
SERVER_CLIENT = r"""
import re, subprocess, sys, urllib.request
command = ["voiceloop", *sys.argv[1:], "--port", "0"]
options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
with subprocess.Popen(command, **options) as server:
    try:
        matches = (re.search(r"http://127\S*\w", line) for line in server.stdout)
        opener = urllib.request.build_opener(urllib.request.HTTPCookieProcessor())
        assert b"<html" in opener.open(next(filter(None, matches))[0]).read()
    finally:
        server.terminate()
"""
TINY_FIT = "-S fit.vector_steps=2 -S fit.network_steps=2 -S fit.vocoder_steps=2"
SCRIPTS = {
    "synth": "voiceloop synth --text Hello. -o hello.mp3",
    "serve": "python client.py serve --wyoming-port 0",
    "studio": "python client.py studio recordings",
    "check": "voiceloop check memo/memo.wav",
    "prepare": "voiceloop prepare memo/memo.wav -o clips --whisper tiny --language en-us",
    "clone": "voiceloop clone memo/memo.wav --name anna -o clone.vloop",
    "fit": "voiceloop fit corpus --name anna -o anna.vloop --vector-only",
    "score": "voiceloop score --sentences corpus/000.txt --recordings corpus",
    "label": "voiceloop label corpus/000.wav --aligner $SOURCE/voiceloop/align/english/aligner.pt",
    "export": "voiceloop export voice $SOURCE/tests/export/original/loop-checkpoint/bestmodel.pth"
    " -o original.vloop",
    "init compare": f"""
        voiceloop init project && cd project
        dvc exp run -n a -S base=bundled -S corpus=folder -S source=../memo {TINY_FIT}
        voiceloop compare . a -o page.html
    """,
}


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory, tiny_corpus):
    if not shutil.which("ip") or subprocess.run([*UNSHARE, "true"]).returncode:
        pytest.skip("needs iproute2, and permission to make a network namespace")
    for repository in "facebook/wav2vec2-base-960h", "openai/whisper-tiny", "openai/whisper-base":
        download_transformers_model(repository)
    directory = tmp_path_factory.mktemp("inputs")
    ignored = shutil.ignore_patterns("00[6-9].*", "01?.*")
    shutil.copytree(tiny_corpus / "slt", directory / "corpus", ignore=ignored)
    clips = [soundfile.read(path)[0] for path in sorted(tiny_corpus.glob("slt/00?.wav"))]
    samples = np.concatenate([np.pad(clip, (0, 12_000)) for clip in clips])
    (directory / "memo").mkdir()
    soundfile.write(directory / "memo/memo.wav", samples, 16_000)
    (directory / "client.py").write_text(SERVER_CLIENT)
    return directory


def run_isolated(script, directory, home):
    """Run the shell `script`. Return its count of failed connections, and the files in `home`."""
    from huggingface_hub import constants

    environment = {name: os.environ[name] for name in ("VOICELOOP_WORKERS", "OMP_NUM_THREADS")}
    environment |= {"HOME": str(home), "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment["SOURCE"] = str(REPOSITORY_ROOT)
    command = [*UNSHARE, "sh", "-c", COUNTING_WRAPPER, "sh", script]
    result = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    rows = [line.split() for line in (home / "counters").read_text().splitlines()]
    counters = dict(row for row in rows if len(row) == 2)
    tables = [row for row in rows if len(row) > 2]
    for names, values in zip(tables[::2], tables[1::2], strict=True):
        counters |= dict(zip(names, values, strict=True))
    failures = "OutNoRoutes", "Ip6OutNoRoutes", "AttemptFails", "NoPorts", "Udp6NoPorts"
    return sum(int(counters.get(name, 0)) for name in failures), list(home.rglob("*"))


@pytest.mark.parametrize("name", SCRIPTS)
def test_command_makes_no_connection(name, input_directory, tmp_path):
    connection_count, files = run_isolated(SCRIPTS[name], input_directory, tmp_path)
    assert connection_count == 0
    assert [path for path in files if path.name in ("Microsoft", "telemetry")] == []


def test_every_command_is_covered():
    assert set(" ".join(SCRIPTS).split()) == set(COMMANDS)


def test_connection_and_telemetry_would_be_detected(input_directory, tmp_path):
    code = "import onnxruntime, socket; socket.socket().connect_ex(('127.0.0.1', 9))"
    connection_count, files = run_isolated(f'python -c "{code}"', input_directory, tmp_path)
    assert connection_count > 0 and "Microsoft" in {path.name for path in files}
