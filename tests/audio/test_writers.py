import io
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import av
import numpy as np
import pytest
import soundfile

from voiceloop.audio.writers import MEDIA_TYPES, AudioMetadata, open_audio_writer, open_encoder
from voiceloop.runtime.errors import VoiceLoopError

STREAMABLE_FORMATS = ["wav", "pcm", "flac", "mp3", "ogg", "opus", "aac"]


def make_sweep(rate, seconds=1.0):
    times = np.arange(round(rate * seconds)) / rate
    return (0.5 * np.sin(2 * np.pi * (200 + 300 * times) * times)).astype(np.float32)


def decode_bytes(data, format, rate):
    if format == "pcm":
        return np.frombuffer(data, "<i2") / 32768
    if format in ("wav", "ogg", "opus") and soundfile.info(io.BytesIO(data)).samplerate == rate:
        return soundfile.read(io.BytesIO(data))[0]
    resampler = av.AudioResampler("flt", "mono", rate)
    with av.open(io.BytesIO(data)) as file:
        frames = [
            frame
            for input_frame in [*file.decode(), None]
            for frame in resampler.resample(input_frame)
        ]
    return np.concatenate([frame.to_ndarray()[0] for frame in frames])


def assert_encodes_samples(data, format, rate, samples):
    """Compare the decoded `data` with `samples`, and return its delay in samples."""
    decoded = decode_bytes(data, format, rate)
    assert 0 <= len(decoded) - len(samples) + 1 < 0.15 * rate
    decoded = np.append(decoded, 0)
    delay = np.correlate(decoded[:6000], samples[:3000]).argmax()
    assert np.corrcoef(decoded[delay:][: len(samples)], samples)[0, 1] > 0.98
    return delay


class UnseekableFile:
    def __init__(self):
        self.data = b""

    def write(self, data):
        self.data += data

    def flush(self):
        pass


@pytest.mark.parametrize("rate", [22050, 24000])
@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_file_round_trips(format, rate, tmp_path):
    with open_audio_writer(path := tmp_path / f"a.{format}", rate) as write:
        for chunk in np.split(make_sweep(rate), [0, 1, 5000]):
            write(chunk)
    delay = assert_encodes_samples(path.read_bytes(), format, rate, make_sweep(rate))
    assert delay <= 1 or format == "aac"  # which has no header to state its delay in
    if format in ("wav", "flac", "mp3", "ogg", "opus"):
        assert soundfile.info(path).duration == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("format", STREAMABLE_FORMATS)
def test_pipe_receives_audio_incrementally(format):
    samples = make_sweep(24000, 4)
    if format == "ogg":  # Vorbis sends pages of 4 kB, which a pure tone takes long to fill
        samples += np.random.default_rng(0).normal(0, 0.02, len(samples))
    with open_encoder(pipe := UnseekableFile(), format, 24000) as write:
        write(samples[:72000])
        early_size = len(pipe.data)
        write(samples[72000:])
    assert early_size > len(pipe.data) / 2
    assert_encodes_samples(pipe.data, format, 24000, samples)


@pytest.mark.parametrize("name", ["a.mp3", "a"])
def test_fifo_receives_stream(name, tmp_path):
    os.mkfifo(fifo := tmp_path / name)
    with ThreadPoolExecutor() as pool:
        future = pool.submit(fifo.read_bytes)
        with open_audio_writer(fifo, 16000) as write:
            write(make_sweep(16000))
    assert fifo.is_fifo()
    assert_encodes_samples(future.result(), fifo.suffix[1:] or "wav", 16000, make_sweep(16000))


@contextmanager
def limit_file_size(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("format", MEDIA_TYPES)
def test_full_disk_keeps_previous_file(format, tmp_path):
    def save_audio():
        with open_audio_writer(path, 16000) as write:
            write(make_sweep(16000, 0.2))

    path = tmp_path / f"a.{format}"
    save_audio()
    original_bytes = path.read_bytes()
    for size in 0, len(original_bytes) // 2, len(original_bytes) - 1:
        with (
            pytest.raises(VoiceLoopError, match=r"could not write .*free some"),
            limit_file_size(size),
        ):
            save_audio()
        assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == original_bytes


def test_chapters_can_be_added_after_audio(tmp_path):
    metadata = AudioMetadata({"title": "A book"})
    with open_audio_writer(tmp_path / "a.m4b", 16000, metadata=metadata) as write:
        write(make_sweep(16000, 3))
        metadata.chapters += [(f"Café; {index}=", index / 100) for index in range(300)]
    with av.open(tmp_path / "a.m4b") as file:
        chapters = [
            (chapter["metadata"]["title"], chapter["start"] * chapter["time_base"])
            for chapter in file.chapters()
        ]
        assert file.metadata["title"] == "A book"
    assert [(title, float(start)) for title, start in chapters] == metadata.chapters


@pytest.mark.parametrize(
    ("format", "rate", "message"),
    [
        ("mp3", 20000, "22050, 24000"),
        ("m4b", 16000, "cannot be streamed"),
        ("wma", 8000, "unknown"),
    ],
)
def test_format_limitation_is_reported(format, rate, message):
    with (
        pytest.raises(VoiceLoopError, match=message),
        open_encoder(pipe := UnseekableFile(), format, rate),
    ):
        pass
    assert not pipe.data
