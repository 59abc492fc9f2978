import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

import psutil
import pytest

from voiceloop.runtime.temporary_directories import create_temporary_directory

SCRIPT = """
import os, signal, sys, time
from voiceloop.runtime import subprocesses
from voiceloop.runtime.errors import exit_on_user_error
from voiceloop.runtime.temporary_directories import create_temporary_directory
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, getattr(signal, sys.argv[1]))
subprocesses._SUPERVISOR = getattr(subprocesses, sys.argv[2])
with exit_on_user_error(), create_temporary_directory("test") as directory:
    (directory / "copy.wav").touch()
    command = ["sh", "-c", "sleep 100 & echo $$ $!; wait"]
    with subprocesses.start_supervised_process(command, directory, os.environ, sys.stdout.buffer):
        time.sleep(100)
"""


@pytest.fixture(autouse=True)
def isolated_temporary_root(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@contextmanager
def start_script(hangup_handler="SIG_DFL", supervisor="_SHELL_SUPERVISOR"):
    """Yield a process that holds a temporary directory, and its child and grandchild."""
    command = [sys.executable, "-c", SCRIPT, hangup_handler, supervisor]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield process, [psutil.Process(int(pid)) for pid in process.stdout.readline().split()]
        finally:
            process.kill()


def wait_for_exit(process):
    for _ in range(1000):
        try:
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_signal_leaves_no_file_and_no_process(signal_number, tmp_path):
    with start_script() as (process, descendants):
        assert list(tmp_path.rglob("copy.wav")) and len(descendants) == 2
        process.send_signal(signal_number)
        assert process.wait() == 128 + signal_number
    assert all(map(wait_for_exit, descendants)) and not list(tmp_path.iterdir())


@pytest.mark.parametrize("supervisor", ["_SHELL_SUPERVISOR", "_PYTHON_SUPERVISOR"])
def test_next_run_removes_only_directories_of_killed_runs(supervisor, tmp_path):
    (tmp_path / "voiceloop-mine/work").mkdir(parents=True)
    with start_script(supervisor=supervisor) as (process, descendants):
        with create_temporary_directory("other") as directory:
            assert not list(directory.iterdir()) and not directory.parent.stat().st_mode & 0o077
        process.kill()
    assert all(map(wait_for_exit, descendants)) and list(tmp_path.rglob("copy.wav"))
    with create_temporary_directory("next"):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["voiceloop-mine"]


def test_run_under_nohup_survives_hangup():
    with start_script("SIG_IGN") as (process, _):
        process.send_signal(signal.SIGHUP)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
