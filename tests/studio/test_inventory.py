import pytest
import soundfile

from voiceloop.data.records import RejectedRecording
from voiceloop.runtime.workers import make_killed_worker_error
from voiceloop.server.limits import RequestError
from voiceloop.studio.inventory import (
    check_fit_inputs,
    describe_directory,
    describe_rejects,
    remove_terminal_advice,
)
from voiceloop.studio.recording_directory import RecordingDirectory


@pytest.fixture
def directory(tmp_path, prompts):
    return RecordingDirectory(tmp_path, lambda _: dict(prompts))


def test_only_usable_recordings_count(directory, prompts, take_samples):
    directory.save_take(prompts[0][0], take_samples, 48_000)
    take_seconds = describe_directory(directory)["usable_seconds"]
    soundfile.write(directory.path / "untranscribed.wav", take_samples, 48_000)
    soundfile.write(directory.path / "silent.wav", 0 * take_samples, 48_000)
    state = describe_directory(directory)
    assert state["usable_seconds"] == pytest.approx(2 * take_seconds, abs=0.1)
    problems = {file["name"]: file["problem"] for file in state["files"]}
    assert problems == {"silent.wav": "silent", "untranscribed.wav": None}


def test_too_few_sentences_are_rejected_before_starting(directory, prompts, take_samples):
    with pytest.raises(RequestError, match="no usable recordings"):
        check_fit_inputs(directory, "anna")
    for name, _ in prompts[:2]:
        directory.save_take(name, take_samples, 48_000)
    with pytest.raises(RequestError, match="at least 3 sentences"):
        check_fit_inputs(directory, "anna")


def test_one_of_several_speakers_is_chosen_by_name(directory, prompts, take_samples):
    for speaker in "anna", "ben":
        speaker_directory = RecordingDirectory(directory.path / speaker, lambda _: dict(prompts))
        for name, _ in prompts[:3]:
            speaker_directory.save_take(name, take_samples, 48_000)
    check_fit_inputs(directory, "anna")
    with pytest.raises(RequestError, match=r"several people \(anna, ben\)"):
        check_fit_inputs(directory, "carl")


def test_rejects_are_named_as_on_the_page(directory, prompts):
    for file_name in "memo.txt", "memo.m4a":
        (directory.path / file_name).touch()
    ids = prompts[0][0], "memo", "memo-0003"
    assert describe_rejects(directory, [RejectedRecording(id, "anna", "silent") for id in ids]) == [
        f"• The take of “{prompts[0][1]}”: silent",
        "• “memo.m4a”: silent",
        "• A part of “memo.m4a”: silent",
    ]


def test_only_terminal_advice_is_removed():
    assert remove_terminal_advice(str(make_killed_worker_error())).endswith("lack of memory")
    assert remove_terminal_advice("it holds a, b: choose one with --speaker") == "it holds a, b"
    message = "could not write MY_MEMO.wav: free some space"
    assert remove_terminal_advice(message) == message
