import math
import os
import socket
import tracemalloc
from itertools import product

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from voiceloop.audio.decoder import (
    UnusableAudioError,
    has_audio_track,
    measure_duration,
    open_audio,
)
from voiceloop.audio.mono import stream_mono
from voiceloop.audio.recording import read_recording

SAMPLE_RATE = 48_000
TIME = np.arange(5 * SAMPLE_RATE) / SAMPLE_RATE
SWEEP = (0.4 * np.sin(2 * np.pi * (150 + 40 * TIME) * TIME) * np.sin(5 * TIME)).astype(np.float32)
CODECS = {
    "m4a": ("ipod", "aac"),
    "alac": ("ipod", "alac"),
    "aac": ("adts", "aac"),
    "webm": ("webm", "libopus"),
    "opus": ("ogg", "libopus"),
    "mp3": ("mp3", "libmp3lame"),
    "wma": ("asf", "wmav2"),
    "mp4": ("mp4", "aac"),
    "mkv": ("matroska", "flac"),
    "ts": ("mpegts", "mp2"),
    "wav": ("wav", "pcm_s16le"),
    "flac": ("flac", "flac"),
}


def encode_file(path, audio_format, samples=SWEEP, **options):
    """Write `samples` to `path`. MP4 and MKV get a video track first."""
    container_format, codec = CODECS[audio_format]
    with av.open(path, "w", format=container_format, options=options) as file:
        video = audio_format in ("mp4", "mkv") and file.add_stream("mpeg4", 1, width=16, height=16)
        audio = file.add_stream(codec, SAMPLE_RATE, layout="mono", bit_rate=96_000)
        if video:
            file.mux(video.encode(av.VideoFrame(16, 16, "yuv420p")) + video.encode())
        for start in range(0, len(samples), 4800):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + 4800], "flt", "mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, start
            file.mux(audio.encode(frame))
        file.mux(audio.encode())
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Encode each format under a misleading extension."""
    directory = tmp_path_factory.mktemp("formats")
    return {
        audio_format: encode_file(directory / f"{audio_format}.ogg", audio_format)
        for audio_format in CODECS
    }


def read_mono(path, rate=SAMPLE_RATE, span=None):
    return np.concatenate(list(stream_mono(path, rate, span)))


@pytest.mark.parametrize("audio_format", CODECS)
def test_each_format_decodes_to_its_input(audio_format, files):
    samples = read_mono(files[audio_format])
    assert len(samples) == pytest.approx(len(SWEEP), abs=0.1 * SAMPLE_RATE)
    excerpt = SWEEP[SAMPLE_RATE : SAMPLE_RATE + 4800]
    search_window = samples[SAMPLE_RATE - 4800 : SAMPLE_RATE + 9600]
    lag = (
        2 * np.correlate(search_window, excerpt) - np.correlate(search_window**2, excerpt * 0 + 1)
    ).argmax()
    assert np.std(search_window[lag : lag + 4800] - excerpt) < 0.15 * excerpt.std()
    assert read_recording(files[audio_format], 16_000).seconds == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize("audio_format", CODECS)
def test_span_equals_slice_of_full_decode(audio_format, files):
    samples, tolerance = (
        read_mono(files[audio_format]),
        48 if audio_format in ("webm", "mkv") else 0,
    )  # these count in ms
    for start, end in (0.25, 1), (2.5, 3.75), (4, math.inf):
        part = read_mono(files[audio_format], span=(start, end))
        assert len(part) == pytest.approx(
            min(end * SAMPLE_RATE, len(samples)) - start * SAMPLE_RATE, abs=tolerance
        )
        start_indices = range(
            int(start * SAMPLE_RATE) - tolerance, int(start * SAMPLE_RATE) + tolerance + 1
        )
        assert (
            min(np.std(samples[index : index + 9600] - part[:9600]) for index in start_indices)
            < 0.005
        )
    for span in (4, 6), (60, 62), (60, math.inf):
        with pytest.raises(UnusableAudioError, match=r"^no audio: .* ends before"):
            read_mono(files[audio_format], span=span)


@pytest.mark.parametrize("channels", [1, 2, 8])
@pytest.mark.parametrize(
    "audio_format",
    [
        "wav:PCM_U8",
        "wav:PCM_16",
        "wav:PCM_24",
        "wav:PCM_32",
        "wav:FLOAT",
        "wav:DOUBLE",
        "wav:ULAW",
        "flac:PCM_16",
        "flac:PCM_24",
        "aiff:PCM_16",
        "caf:PCM_24",
        "w64:PCM_16",
        "au:PCM_16",
        "nist:PCM_16",
        "rf64:PCM_16",
    ],
)
def test_lossless_samples_equal_libsndfile_output(audio_format, channels, tmp_path):
    container_format, subtype = audio_format.split(":")
    noise = np.random.default_rng(0).uniform(-1, 1, (17_000, channels))
    soundfile.write(tmp_path / "a", noise, 8000, subtype, format=container_format)
    with open_audio(tmp_path / "a") as decoder:
        decoded = np.concatenate([block for block, _ in decoder.iter_blocks()], axis=1)
    assert np.array_equal(
        decoded.T, soundfile.read(tmp_path / "a", -1, 0, None, "float32", True)[0]
    )


@pytest.mark.parametrize("audio_format", ["m4a", "webm", "opus", "mp3", "mp4"])
def test_truncated_compressed_file_is_rejected(audio_format, tmp_path):
    path = encode_file(
        tmp_path / "a", audio_format, **{"movflags": "faststart"} if "4" in audio_format else {}
    )
    path.write_bytes(path.read_bytes()[: int(0.7 * path.stat().st_size)])
    for read_file in read_recording, measure_duration:
        with pytest.raises(UnusableAudioError, match=r"^undecodable"):
            read_file(path)


@pytest.mark.parametrize("fraction", [0.3, 0.9])
@pytest.mark.parametrize(
    ("audio_format", "movflags"),
    [
        ("webm", ""),
        ("mkv", ""),
        *product(["m4a", "mp4"], ["", "faststart", "frag_keyframe+empty_moov"]),
    ],
)
def test_truncated_container_is_rejected_on_opening(audio_format, fraction, movflags, tmp_path):
    options = {"movflags": movflags} if movflags else {}
    path = encode_file(tmp_path / "a", audio_format, SWEEP[:SAMPLE_RATE], **options)
    assert measure_duration(path) == pytest.approx(1, abs=0.1)
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    with pytest.raises(UnusableAudioError, match="truncated"), open_audio(path):
        pass


@pytest.mark.parametrize("audio_format", CODECS)
def test_duration_is_measured(audio_format, files):
    assert measure_duration(files[audio_format]) == pytest.approx(5, abs=0.1)


def test_m4a_with_trailing_junk_is_not_truncated(files, tmp_path):
    (tmp_path / "a").write_bytes(files["m4a"].read_bytes() + b"TAG" + b"x" * 125)
    assert measure_duration(tmp_path / "a") == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(("audio_format", "options"), [("webm", {"live": "1"}), ("aac", {})])
def test_file_without_declared_duration_is_not_truncated(audio_format, options, tmp_path):
    """Browsers record such WebM. From its silent start, FFmpeg overrates the length of AAC."""
    path = encode_file(tmp_path / "a", audio_format, np.append(SWEEP * 0, SWEEP), **options)
    assert read_recording(path).seconds == pytest.approx(5.25, abs=0.1)


def test_mp3_with_trailing_junk_is_not_truncated(files, tmp_path):
    (tmp_path / "a").write_bytes(files["mp3"].read_bytes() + b"LYRICSBEGIN" * 30)
    assert read_recording(tmp_path / "a").seconds == pytest.approx(5, abs=0.1)


def test_long_file_without_declared_duration_is_rejected(files, monkeypatch):
    monkeypatch.setattr("voiceloop.audio.recording._MAX_FILE_SECONDS", 3)
    with pytest.raises(UnusableAudioError, match=r"^too long: over 3 s"):
        read_recording(files["aac"])


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.mp3\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\nreal.mp3\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\n{url}/real.mp3\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["a.wav", "a.m3u8"])
def test_playlist_opens_no_file_or_url(playlist, name, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "real.mp3").symlink_to(files["mp3"])
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        (tmp_path / name).write_text(playlist.format(url=url))
        with pytest.raises(UnusableAudioError, match="not an ordinary audio or video"):
            read_recording(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["concat:a|b", "take%d.png", os.fsdecode(b"caf\xe9.wav")])
def test_file_name_is_not_interpreted(name, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).symlink_to(files["wav"])
    assert len(read_mono((tmp_path / name).relative_to(tmp_path))) == len(SWEEP)


def test_non_utf8_tag_is_ignored(tmp_path):
    with soundfile.SoundFile(tmp_path / "a.wav", "w", SAMPLE_RATE, 1) as file:
        file.title = "cafe"
        file.write(SWEEP)
    (tmp_path / "a.wav").write_bytes((tmp_path / "a.wav").read_bytes().replace(b"cafe", b"caf\xe9"))
    assert len(read_mono(tmp_path / "a.wav")) == len(SWEEP)


def test_fifo_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(UnusableAudioError, match="not an ordinary file"):
        read_recording(tmp_path / "a.wav")


def test_video_without_samples_has_no_audio_track(tmp_path):
    assert not has_audio_track(encode_file(tmp_path / "a.mp4", "mp4", SWEEP[:0]))


@pytest.mark.parametrize("second_channel_gain", [1, 0, -1])
def test_stream_equals_resampled_usable_channels(second_channel_gain, tmp_path):
    soundfile.write(
        tmp_path / "a.wav", np.stack([SWEEP, second_channel_gain * SWEEP], 1), SAMPLE_RATE, "FLOAT"
    )
    expected = soxr.resample(SWEEP, SAMPLE_RATE, 16_000)
    np.testing.assert_allclose(read_mono(tmp_path / "a.wav", 16_000), expected, atol=1e-5)


def test_stream_memory_is_bounded(tmp_path):
    soundfile.write(tmp_path / "a.flac", np.zeros(8000 * 300, np.int16), 8000)
    tracemalloc.start()
    sample_count = sum(map(len, stream_mono(tmp_path / "a.flac", 16_000)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sample_count == 16_000 * 300 and peak < 1e6


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.sampled_from(list(CODECS)), st.integers(0, 600), st.binary(min_size=1, max_size=8))
def test_corrupt_file_decodes_or_is_rejected(files, audio_format, offset, junk):
    data = bytearray(files[audio_format].read_bytes())
    data[offset : offset + len(junk)] = junk
    (path := files[audio_format].with_name("damaged")).write_bytes(data)
    try:
        assert read_recording(path, 16_000).samples.any()
    except UnusableAudioError as reason:
        assert str(reason).startswith(("undecodable", "too ", "silent"))
