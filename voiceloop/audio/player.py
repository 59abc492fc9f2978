"""Streaming audio to the default sound device."""

import threading
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager

import miniaudio
import numpy as np

from voiceloop.audio.writers import SampleWriter, to_int16
from voiceloop.runtime.errors import VoiceLoopError

_PERIOD_MS = 30
_PERIOD_COUNT = 3  # in the device's buffer
_MAX_BUFFERED_SECONDS = 3  # a write blocks while more is buffered
_DEVICE_TIMEOUT_SECONDS = 10
# The null backend is excluded, since it would discard the audio without an error.
_BACKENDS = "WASAPI", "COREAUDIO", "SNDIO", "PULSEAUDIO", "ALSA", "OSS"


@contextmanager
def open_player(sample_rate: int) -> Iterator[SampleWriter]:
    """Yield a function that plays samples at `sample_rate`.

    The block exits when playback has finished, or at once after an exception.
    """
    buffer = _PlaybackBuffer(sample_rate)
    try:
        with miniaudio.PlaybackDevice(
            nchannels=1,
            sample_rate=sample_rate,
            buffersize_msec=_PERIOD_MS,
            callback_periods=_PERIOD_COUNT,
            backends=[miniaudio.Backend[name] for name in _BACKENDS],
            app_name="VoiceLoop",
        ) as device:
            next(periods := buffer.iter_periods())
            device.start(periods)
            yield buffer.write
            buffer.wait_until_drained(0)
            time.sleep((_PERIOD_COUNT + 1) * _PERIOD_MS / 1000)
    except miniaudio.MiniaudioError:
        raise VoiceLoopError(
            "there is no sound device to play on: add -o speech.wav, or pipe the audio"
        ) from None


class _PlaybackBuffer:
    """Passes samples to the device's thread."""

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate = sample_rate
        self._samples = np.zeros(0, np.int16)
        self._underrun_samples = 0  # played as silence since the buffer emptied
        self._consumed = threading.Condition()

    def write(self, samples: np.ndarray) -> None:
        self.wait_until_drained(_MAX_BUFFERED_SECONDS * self._sample_rate)
        with self._consumed:
            # The underrun has already supplied part of this chunk's leading silence.
            leading_silence = len(samples) - len(np.trim_zeros(samples, "f"))
            self._samples = np.append(
                self._samples, to_int16(samples[min(leading_silence, self._underrun_samples) :])
            )
            self._underrun_samples = 0

    def wait_until_drained(self, max_sample_count: int) -> None:
        with self._consumed:
            while len(self._samples) > max_sample_count:
                if not self._consumed.wait(_DEVICE_TIMEOUT_SECONDS):
                    raise VoiceLoopError("the sound device stopped: check it, or add -o speech.wav")

    def iter_periods(self) -> Generator[bytes, int]:
        sample_count = yield b""
        while True:
            with self._consumed:
                period, self._samples = self._samples[:sample_count], self._samples[sample_count:]
                self._underrun_samples += sample_count - len(period)
                self._consumed.notify()
            sample_count = yield period.tobytes().ljust(2 * sample_count, b"\0")
