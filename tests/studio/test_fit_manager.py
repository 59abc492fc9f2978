import sys

import psutil
import pytest

from voiceloop.server.limits import RequestError
from voiceloop.studio.fit_manager import FitManager
from voiceloop.studio.recording_directory import RecordingDirectory


@pytest.fixture
def directory(tmp_path, prompts, take_samples):
    directory = RecordingDirectory(tmp_path, lambda _: dict(prompts))
    for name, _ in prompts[:3]:
        directory.save_take(name, take_samples, 48_000)
    return directory


def test_invalid_or_taken_name_is_rejected_before_starting(directory, voice):
    manager = FitManager(directory)
    for name in "", "../x", "a=1,b=2", "--voice", *voice.speakers[:2]:
        with pytest.raises(RequestError, match=r"cannot be a name|is taken") as raised:
            manager.start_fit(name)
        assert raised.value.code == "invalid_name"
    assert manager.get_status() == {"number": 0, "state": "idle"}


def test_stopped_fit_is_not_reported_as_interrupted(directory):
    manager, existing_children = FitManager(directory), set(psutil.Process().children())
    manager.start_fit("anna")
    (worker,) = set(psutil.Process().children()) - existing_children
    manager.stop_fit()
    assert not worker.is_running()
    assert manager.get_status() == {"number": 1, "state": "stopped"}
    assert FitManager(directory).get_status()["state"] == "idle"


def test_crashed_worker_names_its_log(directory, monkeypatch, wait_until):
    monkeypatch.setattr(sys, "executable", "false")
    manager = FitManager(directory)
    manager.start_fit("anna")
    message = wait_until(lambda: manager.get_status().get("message"))
    assert "fault in VoiceLoop" in message
    assert message.endswith("fit.log")


def test_voices_of_earlier_runs_are_listed_newest_first(directory):
    for name in "001/Zoë-B.vloop", "002/.partial.vloop", "010/anna.vloop":
        (path := directory.state_directory / "voices" / name).parent.mkdir(parents=True)
        path.touch()
    voices = FitManager(directory).describe_voices()
    assert [(entry["number"], entry["name"]) for entry in voices] == [(10, "anna"), (1, "Zoë-B")]
