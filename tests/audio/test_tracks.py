import av
import numpy as np
import pytest

from voiceloop.audio.decoder import UnusableAudioError, has_audio_track
from voiceloop.audio.mono import stream_mono
from voiceloop.audio.recording import read_recording

SAMPLE_RATE = 16_000
TIME = np.arange(3 * SAMPLE_RATE) / SAMPLE_RATE
FIRST = 0.4 * np.sin(900 * TIME) * np.sin(5 * TIME) ** 2
SECOND = 0.4 * np.sin(1300 * TIME) * np.sin(8 * TIME) ** 2
SILENCE = np.zeros(len(TIME))
HISS = np.random.default_rng(0).normal(0, 0.3, len(TIME)).clip(-1, 1)


def write_tracks(path, **tracks):
    with av.open(path, "w") as file:
        streams = {title: file.add_stream("alac", SAMPLE_RATE, layout="mono") for title in tracks}
        for title, stream in streams.items():
            stream.metadata["title"] = title
        for title, stream in streams.items():
            frame = av.AudioFrame.from_ndarray(tracks[title][None].astype("f4"), "flt", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, 0
            file.mux(stream.encode(frame) + stream.encode())
    return path


def assert_decodes_to(path, expected):
    samples = np.concatenate(list(stream_mono(path, SAMPLE_RATE)))
    np.testing.assert_allclose(samples, expected, atol=1e-3)


@pytest.mark.parametrize("suffix", ["mkv", "mp4"])
@pytest.mark.parametrize("unused", [SILENCE, HISS], ids=["silence", "hiss"])
def test_track_without_speech_is_never_selected(suffix, unused, tmp_path):
    assert_decodes_to(write_tracks(tmp_path / f"a.{suffix}", Desktop=unused, Mic=SECOND), SECOND)
    assert_decodes_to(write_tracks(tmp_path / f"b.{suffix}", Mic=FIRST, Desktop=unused), FIRST)


def test_duplicate_tracks_need_no_choice(tmp_path):
    path = write_tracks(tmp_path / "a.mkv", Mix=FIRST, Copy=np.roll(FIRST, 500) / 2, Empty=SILENCE)
    assert_decodes_to(path, FIRST)


@pytest.mark.parametrize("other", [SECOND, FIRST + SECOND], ids=["separate", "mixed"])
def test_different_tracks_are_named_and_chosen_by_renaming(other, tmp_path):
    path = write_tracks(tmp_path / "talk.mkv", Desktop=other, Empty=SILENCE, Mic=FIRST)
    message = r"1 \(Desktop\) and 3 \(Mic\).*talk\.track1\.mkv or talk\.track3\.mkv"
    with pytest.raises(UnusableAudioError, match=message):
        read_recording(path)
    assert has_audio_track(path)
    path = path.rename(tmp_path / "talk.track3.mkv")
    assert_decodes_to(path, FIRST)
    with pytest.raises(UnusableAudioError, match="has 3 audio tracks"):
        read_recording(path.rename(tmp_path / "talk.track4.mkv"))


def test_file_with_only_silent_tracks_is_silent(tmp_path):
    with pytest.raises(UnusableAudioError, match=r"^silent"):
        read_recording(write_tracks(tmp_path / "a.mkv", Desktop=SILENCE, Mic=SILENCE))
