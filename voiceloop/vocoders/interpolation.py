"""Interpolating, smoothing and resampling frames along time."""

from collections.abc import Iterator

import numpy as np

from voiceloop.voicefile.tracing.array import is_symbolic


def interpolate_frames(frames: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Interpolate `frames` linearly at the fractional indices `positions`."""
    last_index = frames.shape[0] - 1
    left_indices = np.minimum(positions.astype(int), last_index)
    fractions = (positions - left_indices).astype(frames.dtype)[:, None]
    return (
        frames[left_indices] * (1 - fractions)
        + frames[np.minimum(left_indices + 1, last_index)] * fractions
    )


def filter_frames(values: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Correlate `values` along time with centred `taps` [odd count] or [odd count, columns].

    The first and last of `values` are repeated beyond the edges.
    """
    radius, length = len(taps) // 2, values.shape[0]
    padded = values.take(np.arange(-radius, length + radius, like=values), 0, mode="clip")
    return sum(  # type: ignore[return-value]
        padded[index : index - 2 * radius or None] * tap
        for index, tap in enumerate(taps.astype(values.dtype))
    )


def smooth_frames(values: np.ndarray, deviation: float) -> np.ndarray:
    """Smooth `values` along time, with a Gaussian window of `deviation` frames."""
    offsets = np.arange(-round(3 * deviation), round(3 * deviation) + 1)
    window = np.exp(-0.5 * np.square(offsets / deviation))
    return filter_frames(values, window / window.sum())


def resample_frames(frames: np.ndarray, hop_ms: int, target_hop_ms: int) -> np.ndarray:
    """Resample `frames` from a hop of `hop_ms` to one of `target_hop_ms`."""
    if hop_ms == target_hop_ms:
        return frames.copy()
    times_ms = np.arange(0, frames.shape[0] * hop_ms, target_hop_ms, like=frames)
    return interpolate_frames(frames, times_ms / hop_ms)


def iter_block_slices(values: np.ndarray, block_size: int) -> Iterator[slice]:
    """Yield slices that cover `values`, small enough for the CPU's cache. A graph gets only one."""
    if is_symbolic(values):
        yield slice(0, values.shape[0])
    else:
        for start in range(0, len(values), block_size):
            yield slice(start, min(start + block_size, len(values)))
