"""Tracking F0, within a range that follows the speaker."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from voiceloop.features.autocorrelation import track_autocorrelation_peaks
from voiceloop.features.framing import (
    BLACKMAN,
    FramedSignal,
    build_windows,
    compute_spectra,
    iter_batches,
)
from voiceloop.features.libraries import import_library

_STEP_MS = 5  # DIO's limit on jumps between frames assumes this step
_WORLD_RANGE_HZ = 71.0, 800.0
_LOW_FLOOR_THRESHOLD_HZ = (
    52  # below this, WORLD's default floor would cut off part of a speaker's range
)
_VOICING_EXTENSION_MS = 20
_AUTOCORRELATION_STEP_MS = 10
_RANGE_STEP_MS = 20  # quartiles need fewer frames than a contour does
_MAX_REFINEMENT = 0.2  # as a fraction of F0; a larger correction is discarded


class PitchRange(NamedTuple):
    """The range in which to search for a speaker's F0."""

    floor: float = 60.0  # in hertz
    ceiling: float = 600.0


def estimate_pitch_range(signals: Iterable[np.ndarray], sample_rate: int) -> PitchRange:
    """Estimate the range of one speaker's `signals`.

    It is rounded, so that a few more recordings seldom change it.
    """
    f0 = np.concatenate(
        [
            track_autocorrelation_peaks(signal, sample_rate, _RANGE_STEP_MS, (38, 900), 0.5)
            for signal in signals
        ]
    )
    if not f0.any():
        return PitchRange()
    limits_hz = np.quantile(f0[f0 > 0], [0.25, 0.75]) * [0.6, 2.0]
    floor, ceiling = 2 ** (np.round(4 * np.log2(limits_hz)) / 4)
    return PitchRange(round(max(floor, 35)), round(ceiling))


def track_pitch(
    signal: np.ndarray, sample_rate: int, hop_ms: int, method: str, pitch_range: PitchRange
) -> tuple[np.ndarray, np.ndarray]:
    """Return the F0 of the float64 `signal` in hertz, 0 where unvoiced, and each frame's time.

    `method` is `praat`, `dio` or `harvest`, and searches within `pitch_range`. The first is
    Praat's algorithm in NumPy, and the other two need pyworld.
    """
    if method == "praat":
        times = np.arange(len(signal) * 1000 // (sample_rate * hop_ms) + 1) * hop_ms / 1000
        return _track_with_extended_voicing(signal, sample_rate, times, pitch_range), times
    pyworld = import_library("pyworld")
    floor = pitch_range.floor if pitch_range.floor < _LOW_FLOOR_THRESHOLD_HZ else _WORLD_RANGE_HZ[0]
    limits = {"f0_floor": floor, "f0_ceil": max(pitch_range.ceiling, _WORLD_RANGE_HZ[1])}
    f0, times = getattr(pyworld, method)(signal, sample_rate, frame_period=_STEP_MS, **limits)
    f0, times = (np.ascontiguousarray(track[:: hop_ms // _STEP_MS]) for track in (f0, times))
    return (pyworld.stonemask(signal, f0, times, sample_rate) if method == "dio" else f0), times


def _track_with_extended_voicing(
    signal: np.ndarray, sample_rate: int, times: np.ndarray, pitch_range: PitchRange
) -> np.ndarray:
    """Track F0 with creak and vowel edges as voiced: as noise they would make a voice hoarse."""
    coarse_f0 = track_autocorrelation_peaks(
        signal, sample_rate, _AUTOCORRELATION_STEP_MS, pitch_range, 0.2, reject_outliers=True
    )
    if not coarse_f0.any():
        return np.zeros_like(times)
    voiced_times = np.flatnonzero(coarse_f0) * _AUTOCORRELATION_STEP_MS / 1000
    next_indices = np.searchsorted(voiced_times, times).clip(max=len(voiced_times) - 1)
    distances = np.minimum(
        np.abs(voiced_times[next_indices] - times),
        np.abs(voiced_times[np.maximum(next_indices - 1, 0)] - times),
    )
    f0 = np.exp(np.interp(times, voiced_times, np.log(coarse_f0[coarse_f0 > 0])))
    is_voiced = distances <= (_VOICING_EXTENSION_MS + 1) / 1000
    f0[is_voiced] = refine_f0(signal, sample_rate, f0[is_voiced], times[is_voiced])
    return f0 * is_voiced


def refine_f0(
    samples: np.ndarray, sample_rate: int, f0: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Correct the positive `f0` at `times` by its harmonics' instantaneous frequencies.

    This is WORLD's StoneMask: two harmonics give an estimate, which locates the first six.
    """
    periods, refined_f0 = sample_rate / f0, f0.copy()
    signal = FramedSignal(samples, int(4 * periods.max(initial=1)))
    for indices, fft_size in iter_batches(4 * periods):
        windows = build_windows(3 * periods[indices] + 3, BLACKMAN)
        frames = signal.read_frames(times[indices] * sample_rate, windows.shape[1])
        spectra, derivative_spectra = (
            compute_spectra(frames * weights, fft_size)
            for weights in (windows, np.gradient(windows, axis=1))
        )
        estimates, rows = f0[indices] / sample_rate, np.arange(len(indices))[:, None]
        for harmonics in np.arange(1, 3), np.arange(1, 7):
            bins = (
                np.rint(np.outer(estimates, harmonics) * fft_size)
                .clip(0, fft_size // 2)
                .astype(int)
            )
            values = spectra[rows, bins].astype(np.complex128) + 1e-20
            frequencies = bins / fft_size - (derivative_spectra[rows, bins] / values).imag / (
                2 * np.pi
            )
            estimates = np.vecdot(np.abs(values), frequencies) / np.vecdot(
                np.abs(values), harmonics
            )
        is_close = np.abs(estimates * periods[indices] - 1) <= _MAX_REFINEMENT
        refined_f0[indices[is_close]] = estimates[is_close] * sample_rate
    return refined_f0
