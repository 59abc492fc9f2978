"""Measures of a recording's quality that cost little more than decoding it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voiceloop.audio.decoder import TimeSpan, UnusableAudioError
from voiceloop.audio.noise import estimate_snr_db
from voiceloop.audio.recording import read_recording

_SAMPLE_RATE = 16_000
_FRAME_LENGTH = 320  # 20 ms
_DECAY_FRAMES = 3
_DECAY_BINS = slice(10, 80)  # 500 to 4000 Hz, where a room rings more than the vocal tract does
_DECAY_QUANTILE = 0.97


@dataclass(frozen=True, kw_only=True)
class ClipQuality:
    """The measurements of one clip. Those of an unusable clip are NaN."""

    snr_db: float = np.nan
    clipped_fraction: float = np.nan
    bandwidth_hz: float = np.nan
    decay_db: float = np.nan


def measure_clip_quality(path: Path, span: TimeSpan | None = None) -> ClipQuality:
    """Measure `span` of the file `path`."""
    try:
        recording = read_recording(path, _SAMPLE_RATE, span)
    except UnusableAudioError:
        return ClipQuality()
    return ClipQuality(
        snr_db=estimate_snr_db(recording.samples, _SAMPLE_RATE),
        clipped_fraction=recording.clipped_fraction,
        bandwidth_hz=recording.bandwidth,
        decay_db=_measure_decay_db(recording.samples),
    )


def _measure_decay_db(samples: np.ndarray) -> float:
    """Return how far the level of `samples` falls within 60 ms at their sharpest offsets.

    A stop consonant silences dry speech at once, and reverberation fills that silence.
    """
    frames = samples[: len(samples) // _FRAME_LENGTH * _FRAME_LENGTH].reshape(-1, _FRAME_LENGTH)
    spectra = np.fft.rfft(frames * np.hanning(_FRAME_LENGTH))[:, _DECAY_BINS]
    level_db = 10 * np.log10(np.square(np.abs(spectra)).sum(1) + 1e4)  # floored, for a noise gate
    return float(np.quantile(level_db[:-_DECAY_FRAMES] - level_db[_DECAY_FRAMES:], _DECAY_QUANTILE))
