"""The speaker encoder's input: mel-cepstra of the speech frames, and their deltas."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voiceloop.audio.resampling import resample_audio

SAMPLE_RATE = 16_000
FRAME_RATE = 100
BAND_COUNT = 64
_CEPSTRUM_COUNT, _DELTA_COUNT = 40, 20
FEATURE_COUNT = _CEPSTRUM_COUNT + _DELTA_COUNT

_WINDOW_LENGTH = 512
_BAND_RANGE_HZ = 50, 7400  # resamplers and codecs attenuate the rest of the 8 kHz
_SPEECH_RANGE_DB = 30  # under the loud frames
_MIN_SPEECH_TO_FLOOR_DB = 6
_MIN_RELATIVE_POWER = 1e-6  # of the mean, so that digital silence has a finite level


class SpeechFeatures(NamedTuple):
    """The features of the speech in one segment."""

    frames: np.ndarray  # [speech frames, FEATURE_COUNT], without their mean
    mean: np.ndarray  # [FEATURE_COUNT], which does not depend on the gain


def compute_band_powers(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return the mel band powers [frames, BAND_COUNT] of mono `samples`, at `FRAME_RATE`."""
    samples = resample_audio(samples.astype(np.float32), sample_rate, SAMPLE_RATE)
    emphasized = np.pad(samples[1:] - 0.97 * samples[:-1], _WINDOW_LENGTH // 2)
    frames = sliding_window_view(emphasized, _WINDOW_LENGTH)[:: SAMPLE_RATE // FRAME_RATE]
    window = np.hanning(_WINDOW_LENGTH).astype(np.float32)
    spectra = np.fft.rfft(frames * window, norm="forward")  # without a norm, NumPy uses float64
    return (np.square(spectra.real) + np.square(spectra.imag)) @ _build_mel_filters()


def find_speech_frames(band_powers: np.ndarray) -> np.ndarray:
    """Return a mask of the frames that are loud, and above the noise floor if any are."""
    level_db = 10 * np.log10(band_powers.sum(1) + 1e-30)
    floor_db, peak_db = np.quantile(level_db, [0.05, 0.95])
    threshold_db = max(peak_db - _SPEECH_RANGE_DB, floor_db + _MIN_SPEECH_TO_FLOOR_DB)
    return level_db >= min(threshold_db, peak_db - _MIN_SPEECH_TO_FLOOR_DB)


def compute_speech_features(band_powers: np.ndarray) -> SpeechFeatures:
    """Convert `band_powers`, as `compute_band_powers` returns them, to the encoder's input."""
    relative_powers = band_powers / (band_powers.mean() + np.float32(1e-30))
    cepstra = np.log(relative_powers + _MIN_RELATIVE_POWER) @ _build_cosine_basis()
    padded = np.pad(cepstra[:, :_DELTA_COUNT], ((2, 2), (0, 0)), "edge")
    deltas = 2 * (padded[4:] - padded[:-4]) + padded[3:-1] - padded[1:-3]
    frames = np.hstack([cepstra, deltas / 4])[find_speech_frames(band_powers)]
    mean = frames.mean(0)
    return SpeechFeatures(frames - mean, mean)


@cache
def _build_mel_filters() -> np.ndarray:
    bin_mels = np.log1p(np.fft.rfftfreq(_WINDOW_LENGTH, 1 / SAMPLE_RATE) / 700)
    low_mel, high_mel = np.log1p(np.array(_BAND_RANGE_HZ) / 700)
    edges = np.linspace(low_mel, high_mel, BAND_COUNT + 2)
    triangles = [np.interp(bin_mels, three, [0, 1, 0]) for three in sliding_window_view(edges, 3)]
    return np.stack(triangles, 1, dtype=np.float32)


@cache
def _build_cosine_basis() -> np.ndarray:
    angles = np.outer(np.arange(BAND_COUNT) + 0.5, np.arange(_CEPSTRUM_COUNT)) * np.pi / BAND_COUNT
    return (np.cos(angles) * np.sqrt(2 / BAND_COUNT)).astype(np.float32)
