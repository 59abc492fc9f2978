"""Repeated runs into one directory. A threshold stands in for transcription."""

import json
import resource
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voiceloop.audio.mono import stream_mono
from voiceloop.audio.writers import open_audio_writer
from voiceloop.corpora.source_recordings import SourceRecording
from voiceloop.prepare import preparation
from voiceloop.prepare.config import PrepareConfig
from voiceloop.prepare.phrases import ClipSegment
from voiceloop.runtime.errors import VoiceLoopError

SAMPLE_RATE = 8000
PAUSE = np.zeros(SAMPLE_RATE, np.float32)


def make_sentence(seed):
    """Return 2 s of noise with a random syllable rhythm."""
    generator = np.random.default_rng(seed)
    times = np.arange(2 * SAMPLE_RATE)
    amplitude = np.interp(times, times[::400], generator.uniform(0.2, 1, 40) ** 2)
    return (amplitude * generator.normal(0, 0.15, len(times))).astype(np.float32)


def segment_by_level(recording, *_):
    samples = np.concatenate(list(stream_mono(recording.audio, SAMPLE_RATE)))
    times = np.flatnonzero(np.abs(samples) > np.abs(samples).max() / 30) / SAMPLE_RATE
    runs = np.split(times, np.flatnonzero(np.diff(times) > 0.5) + 1)
    text = f"Some spoken words{recording.text}"
    return [ClipSegment((round(run[0] - 0.2, 3), round(run[-1] + 0.2, 3)), text) for run in runs]


class Workspace:
    def __init__(self, directory):
        self.directory, self.output = directory, directory / "out"

    def write_recording(self, name, seeds=range(5), gain=1.0, delay=0):
        parts = [part for seed in seeds for part in (PAUSE, gain * make_sentence(seed))]
        with open_audio_writer(self.directory / name, SAMPLE_RATE) as write:
            write(np.concatenate([PAUSE[:delay], *parts, PAUSE]))

    def prepare_clips(self, *names, text=""):
        paths = [self.directory / name for name in names or ["memo.wav"]]
        recordings = [SourceRecording(path.stem, "anna", path, text=text) for path in paths]
        return preparation.prepare_recordings(recordings, self.output, PrepareConfig())

    def list_clips(self):
        return sorted(self.output.glob("*.wav"))

    def edit_clips(self):
        """Trim the first clip, delete the second, and correct the third's text."""
        trimmed, deleted, corrected, *_ = self.list_clips()
        soundfile.write(trimmed, soundfile.read(trimmed)[0][4000:], SAMPLE_RATE)
        deleted.unlink()
        deleted.with_suffix(".txt").unlink()
        corrected.with_suffix(".txt").write_text("Corrected.")
        self.edited_files = {p: p.read_bytes() for p in (trimmed, corrected.with_suffix(".txt"))}

    def assert_edits_survive(self, clip_count=4):
        assert {path: path.read_bytes() for path in self.edited_files} == self.edited_files
        assert len(self.list_clips()) == len(list(self.output.glob("*.txt"))) == clip_count

    def count_texts(self, ending):
        return sum(path.read_text().endswith(f"{ending}\n") for path in self.output.glob("*.txt"))

    def downgrade_state(self):
        """Leave `.prepare` as the first release wrote it."""
        (path,) = self.output.glob(".prepare/*.json")
        record = json.loads(path.read_text())
        clips = {
            name: {"span": clip["span"], "text": clip["text"], "reason": ""}
            for name, clip in record["clips"].items()
        }
        fields = {"stem": record["stem"], "finished_with": "0" * 32, "left_out": []}
        path.write_text(json.dumps(fields | {"clips": clips}))
        next(self.output.glob(".prepare/*-envelope.npy")).unlink()


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "_segment_recording", segment_by_level)
    workspace = Workspace(tmp_path)
    workspace.write_recording("memo.wav")
    assert len(workspace.prepare_clips().utterances) == 5
    return workspace


@pytest.fixture(params=["current", "first release"])
def edited(workspace, request):
    if request.param == "first release":
        workspace.downgrade_state()
    workspace.edit_clips()
    return workspace


def test_new_script_replaces_only_unmodified_clips(edited):
    edited.prepare_clips(text=" again")
    edited.assert_edits_survive()
    assert edited.count_texts("again") == 2


@pytest.mark.parametrize("method", ["write_bytes", "rename", "unlink", "replace"])
@pytest.mark.parametrize("call_count", range(4))
def test_interruption_keeps_edits_and_deletions(edited, method, call_count, monkeypatch):
    original, calls = getattr(Path, method), []

    def interrupt_call(*arguments, **options):
        calls.append(arguments)
        if len(calls) == call_count + 1:
            raise KeyboardInterrupt
        return original(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, method, interrupt_call)
        edited.prepare_clips(text=" again")
    edited.prepare_clips(text=" again")
    edited.assert_edits_survive()
    assert edited.count_texts("again") == 2


def test_renamed_recording_keeps_its_clips(edited):
    (edited.directory / "memo.wav").rename(edited.directory / "anna.wav")
    assert len(edited.prepare_clips("anna.wav", text=" again").utterances) == 4
    edited.assert_edits_survive()
    assert edited.count_texts("again") == 2


def test_retagged_recording_keeps_its_clips(edited):
    names = edited.list_clips()
    with soundfile.SoundFile(edited.directory / "memo.wav", "r+") as file:
        file.title = "Memo"
    edited.prepare_clips()
    edited.assert_edits_survive()
    assert edited.list_clips() == names


@pytest.mark.parametrize("name", ["memo.wav", "final.mp3"])
def test_edited_recording_adds_only_new_audio(edited, name):
    edited.write_recording(name, [9, 0, 1, 2, 3, 4], gain=0.5, delay=1234)
    edited.prepare_clips(name)
    edited.assert_edits_survive(clip_count=5)


def test_sentence_cut_from_recording_loses_its_clip(workspace):
    workspace.edit_clips()
    workspace.write_recording("memo.wav", [0, 1, 2, 4])
    workspace.prepare_clips()
    workspace.assert_edits_survive(clip_count=3)


def test_recording_split_in_two_keeps_its_clips(edited):
    edited.write_recording("end.wav", [3, 4])
    edited.write_recording("start.wav", [0, 1, 2])
    for name in "end.wav", "start.wav":
        edited.prepare_clips(name)
        edited.assert_edits_survive()


def test_different_recording_with_same_name_and_words_is_added(edited):
    edited.write_recording("memo.wav", range(10, 15))
    edited.prepare_clips()
    edited.assert_edits_survive(clip_count=9)


def test_copy_in_same_run_is_duplicate(workspace):
    shutil.copy(workspace.directory / "memo.wav", workspace.directory / "copy.wav")
    for _ in range(2):
        manifest = workspace.prepare_clips("memo.wav", "copy.wav")
        assert len(manifest.utterances) == len(workspace.list_clips()) == 5
        assert [reject.reason.partition(":")[0] for reject in manifest.rejects] == ["duplicate"]


def test_deleting_every_clip_starts_afresh(workspace):
    for path in workspace.output.glob("memo*"):
        path.unlink()
    assert len(workspace.prepare_clips().utterances) == 5


@pytest.mark.parametrize("contents", [b"", b'{"stem": ', b"[]", b'{"stem": 1}', b"\xff\xfe\xfd"])
def test_damaged_record_is_reported_and_can_be_deleted(workspace, contents):
    workspace.edit_clips()
    (path,) = workspace.output.glob(".prepare/*.json")
    path.write_bytes(contents)
    with pytest.raises(VoiceLoopError, match=f"{path.name} is damaged: delete it"):
        workspace.prepare_clips()
    path.unlink()
    workspace.prepare_clips()
    workspace.assert_edits_survive(clip_count=5)


def test_damaged_envelope_is_rebuilt(workspace):
    next(workspace.output.glob(".prepare/*.npy")).write_bytes(b"\x93NUMPY")
    (workspace.directory / "memo.wav").rename(workspace.directory / "anna.wav")
    workspace.prepare_clips("anna.wav")
    assert len(workspace.list_clips()) == 5


@pytest.mark.parametrize("max_file_size", [100, 20_000])
def test_full_disk_is_reported_and_loses_nothing(edited, max_file_size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, limits[1]))
    try:
        with pytest.raises(VoiceLoopError, match="free some space"):
            edited.prepare_clips(text=" again")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    edited.assert_edits_survive()
