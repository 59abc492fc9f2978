import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import (
    create_atomically,
    make_file_names,
    refuse_overwrites,
    write_atomically,
)

UNFINISHED_WRITER = """
import sys
from pathlib import Path
from voiceloop.runtime import files
with getattr(files, sys.argv[1])(Path(sys.argv[2])) as temporary_path:
    temporary_path.write_text("complete")
    print(flush=True)
    sys.stdin.read()
"""


def write_new_text(path):
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("new")


@given(st.lists(st.text("aA./\\-2 é\0" + "語" * 2, max_size=4) | st.just("語" * 300)))
def test_any_names_become_distinct_safe_file_names(names):
    file_names = make_file_names(names)
    assert len({name.casefold() for name in file_names}) == len(names)
    for name in file_names:
        assert Path(name).stem == name != ".." and 0 < len(name.encode()) < 240


def test_file_names_avoid_windows_device_names():
    names = make_file_names(["Aux", "nul", "COM1", "Connie"])
    assert names == ["Aux-2", "nul-2", "COM1-2", "Connie"]


def test_failed_write_keeps_previous_file(tmp_path):
    (path := tmp_path / "a.txt").write_text("old")
    with pytest.raises(ZeroDivisionError), write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        raise ZeroDivisionError
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@pytest.mark.parametrize("target_exists", [True, False])
def test_write_follows_symlink(tmp_path, target_exists):
    (tmp_path / "other").mkdir()
    if target_exists:
        (tmp_path / "other/target").write_text("old")
    (tmp_path / "link").symlink_to("other/target")
    write_new_text(tmp_path / "link")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "other/target").read_text() == "new"


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o400])
def test_file_keeps_its_mode_and_is_private_during_write(tmp_path, mode):
    (path := tmp_path / "a").touch()
    path.chmod(mode)
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
        assert temporary_path.stat().st_mode & 0o077 == 0
    assert stat.S_IMODE(path.stat().st_mode) == mode and path.read_text() == "new"


def test_new_file_has_default_mode(tmp_path):
    write_new_text(tmp_path / "a")
    (tmp_path / "b").touch()
    assert (tmp_path / "a").stat().st_mode == (tmp_path / "b").stat().st_mode


def test_fifo_is_written_into(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    with ThreadPoolExecutor() as pool:
        contents = pool.submit(fifo.read_text)
        write_new_text(fifo)
    assert contents.result() == "new" and fifo.is_fifo()


def test_symlink_cycle_is_refused(tmp_path):
    (tmp_path / "a").symlink_to("a")
    with pytest.raises(VoiceLoopError, match=r"cannot write .*a, as the system answers"):
        write_new_text(tmp_path / "a")


@pytest.mark.parametrize("writer", [write_atomically, create_atomically])
@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGHUP])
def test_signal_removes_partial_file(tmp_path, writer, signal_number):
    previous_handler = signal.signal(signal_number, signal.SIG_DFL)
    with pytest.raises(SystemExit, match=str(128 + signal_number)), writer(tmp_path / "a") as path:
        path.write_text("half")
        assert signal.getsignal(signal_number) != signal.SIG_DFL
        signal.raise_signal(signal_number)
    assert signal.signal(signal_number, previous_handler) == signal.SIG_DFL
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("writer", ["write_atomically", "create_atomically"])
def test_next_run_removes_partial_files_of_killed_writers_only(tmp_path, writer):
    def start_writer(name):
        command = [sys.executable, "-c", UNFINISHED_WRITER, writer, tmp_path / name]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    (tmp_path / ".notes.partial").write_text("the user's")
    with start_writer("running.wav"):
        with start_writer("killed.wav") as killed_process:
            killed_process.kill()
        assert len(list(tmp_path.iterdir())) == 3
        write_new_text(tmp_path / "next.wav")
    assert {path.name for path in tmp_path.iterdir()} == {
        ".notes.partial",
        "running.wav",
        "next.wav",
    }
    assert (tmp_path / "running.wav").read_text() == "complete"


def test_ignored_hangup_stays_ignored(tmp_path):
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    with write_atomically(tmp_path / "a") as temporary_path:
        signal.raise_signal(signal.SIGHUP)
        temporary_path.write_text("new")
    assert signal.signal(signal.SIGHUP, previous_handler) == signal.SIG_IGN
    assert (tmp_path / "a").read_text() == "new"


def test_only_device_may_receive_two_outputs(tmp_path):
    refuse_overwrites([Path(os.devnull)], [Path(os.devnull)] * 2)
    with pytest.raises(VoiceLoopError, match="would overwrite the output"):
        refuse_overwrites([], [tmp_path / "a"] * 2)
