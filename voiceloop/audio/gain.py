"""Changing the level of audio without clicks or clipping."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_LIMITER_CEILING = 0.99
_BLOCK_SECONDS = 0.005
_LIMITER_RADIUS_BLOCKS = 4  # the limiter's attack and release time
_RAMP_SECONDS = 0.02


def apply_segment_gains(
    samples: np.ndarray, sample_rate: int, decibels: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Apply a gain to each segment of `samples`, with short ramps between segments.

    `decibels` holds each segment's gain, and `ends` its end time in seconds. A ramp lies in the
    louder segment, where it changes the level least.
    """
    lengths = np.diff(ends, prepend=0)
    ramps = np.minimum(_RAMP_SECONDS, lengths / 2)
    steps = np.diff(decibels, prepend=decibels[0], append=decibels[-1])
    starts = ends - lengths + ramps * (steps[:-1] > 0)
    times = np.column_stack([starts, ends - ramps * (steps[1:] < 0)]).ravel()
    gains = np.interp(np.arange(len(samples)) / sample_rate, times, 10 ** (decibels / 20).repeat(2))
    return samples * gains.astype(np.float32)


def limit_peaks(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Attenuate `samples` around each peak that would clip, and nowhere else."""
    if np.abs(samples).max(initial=0) <= 1:
        return samples
    block_length = round(_BLOCK_SECONDS * sample_rate)
    starts = np.arange(0, len(samples), block_length)
    max_gains = _LIMITER_CEILING / np.maximum.reduceat(np.abs(samples), starts).clip(
        _LIMITER_CEILING
    )
    # The minimum's window is a block wider than the mean's, so no gain exceeds `max_gains`.
    window_minima = sliding_window_view(
        np.pad(max_gains, 2 * _LIMITER_RADIUS_BLOCKS - 1, "edge"), 2 * _LIMITER_RADIUS_BLOCKS + 1
    ).min(1)
    smoothed_gains = sliding_window_view(window_minima, 2 * _LIMITER_RADIUS_BLOCKS - 1).mean(1)
    gains = np.interp(np.arange(len(samples)), starts + block_length / 2, smoothed_gains)
    return samples * gains.astype(np.float32)


def fade_edges(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Fade `samples` in and out, so that separately resampled chunks join without a click."""
    indices = np.arange(len(samples), dtype=np.float32)
    return samples * np.minimum(
        np.minimum(indices, indices[::-1]) / (_BLOCK_SECONDS * sample_rate), 1
    )
