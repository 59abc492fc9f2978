"""Batches of windows whose length follows F0, and operations on their spectra."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

HANN = 0.5, 0.5, 0.0  # the coefficients of a window's cosine series
BLACKMAN = 0.42, 0.5, 0.08
_WINDOW_LENGTHS_PER_OCTAVE = 96
BATCH_SAMPLES = 2**16  # so that a batch's intermediate arrays stay in the CPU cache


class FramedSignal:
    """Reads frames of up to `max_length` from `samples`, whose first and last values repeat."""

    def __init__(self, samples: np.ndarray, max_length: int) -> None:
        self._padding = max_length
        padded = np.pad(samples.astype(np.float32), (max_length, 2 * max_length), "edge")
        self._frames = sliding_window_view(padded, max_length)

    def read_frames(self, centers: np.ndarray, length: int) -> np.ndarray:
        """Return [frames, `length`], with the sample nearest each of `centers` at `length // 2`."""
        starts = (centers + 0.501).astype(int) + self._padding - length // 2
        return self._frames[starts, :length]

    def read_windowed_frames(self, centers: np.ndarray, windows: np.ndarray) -> np.ndarray:
        """Return the frames at `centers` times `windows`, each with a mean of zero."""
        frames = self.read_frames(centers, windows.shape[1])
        frames -= (np.vecdot(frames, windows) / np.einsum("ft->f", windows))[:, None]
        frames *= windows
        return frames


def iter_batches(min_fft_sizes: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
    """Yield the indices of frames that can share an FFT size, and that size."""
    powers_of_two = 2 ** np.ceil(np.log2(min_fft_sizes)).astype(int)
    fft_sizes = np.where(
        min_fft_sizes <= powers_of_two * 0.75, powers_of_two * 3 // 4, powers_of_two
    )
    for fft_size in sorted(set(fft_sizes.tolist())):
        indices, batch_size = np.flatnonzero(fft_sizes == fft_size), BATCH_SAMPLES // fft_size
        for start in range(0, len(indices), batch_size):
            yield indices[start : start + batch_size], fft_size


def build_windows(lengths: np.ndarray, coefficients: tuple[float, float, float]) -> np.ndarray:
    """Return a centred window within 0.4% of each of `lengths`, padded to the longest."""
    steps = np.rint(np.log2(lengths) * _WINDOW_LENGTHS_PER_OCTAVE).astype(int)
    # One table covers two octaves, and so any batch of `iter_batches`.
    octave = int(steps.min()) // _WINDOW_LENGTHS_PER_OCTAVE
    table = _get_window_table(octave, coefficients)
    margin = table.shape[1] // 2 - int(2 ** (steps.max() / _WINDOW_LENGTHS_PER_OCTAVE - 1)) - 1
    return table[steps - octave * _WINDOW_LENGTHS_PER_OCTAVE, margin : table.shape[1] - margin]


@cache
def _get_window_table(octave: int, coefficients: tuple[float, float, float]) -> np.ndarray:
    lengths = 2 ** (octave + np.arange(0, 2, 1 / _WINDOW_LENGTHS_PER_OCTAVE, dtype=np.float32))
    offsets = np.arange(-(2 ** (octave + 1)), 2 ** (octave + 1) + 1, dtype=np.float32)
    cosines = np.cos((2 * np.pi * offsets / lengths[:, None]).clip(-np.pi, np.pi))
    constant, first, second = coefficients
    return (2 * second * cosines + first) * cosines + (constant - second)


def compute_spectra(frames: np.ndarray, fft_size: int) -> np.ndarray:
    """Return the complex64 spectra of `frames`, divided by the square root of `fft_size`."""
    padded = np.zeros((len(frames), fft_size), np.float32)  # `rfft`'s own padding disables SIMD
    padded[:, : frames.shape[1]] = frames
    return np.fft.rfft(padded, norm="ortho")  # without a norm, NumPy works in float64


def compute_power_spectra(frames: np.ndarray, fft_size: int) -> np.ndarray:
    """Return the squared magnitudes of `compute_spectra`."""
    return np.square(np.abs(compute_spectra(frames, fft_size)))


def mirror_below_f0(spectra: np.ndarray, f0_bins: np.ndarray) -> np.ndarray:
    """Add to `spectra`, in place, their mirror image around F0 / 2, as a harmonic at 0 Hz."""
    positions = f0_bins[:, None] - np.arange(int(f0_bins.max()) + 1)
    indices, rows = positions.clip(0).astype(int), np.arange(len(spectra))[:, None]
    lower, upper = spectra[rows, indices], spectra[rows, indices + 1]
    mirrored = lower + (upper - lower) * (positions - indices)
    spectra[:, : positions.shape[1]] += mirrored * (positions >= 0)
    return spectra


def smooth_spectra(spectra: np.ndarray, width_bins: np.ndarray) -> np.ndarray:
    """Average each of `spectra` over a rectangular window of its `width_bins`, which exceeds 1."""
    half_widths = (width_bins / 2).astype(np.float32)[:, None]
    margin = int(half_widths.max() + 0.5)
    weights = (half_widths + 0.5 - np.arange(margin + 1, dtype=np.float32)).clip(0, 1)
    padded = np.hstack([spectra[:, margin:0:-1], spectra, spectra[:, -2 : -margin - 2 : -1]])
    # One flat array is far faster to shift than its rows, whose padding keeps them apart.
    flat, total = padded.ravel(), padded.copy()
    pair = np.zeros_like(padded)
    for shift in range(1, margin + 1):
        np.add(flat[: -2 * shift], flat[2 * shift :], out=pair.ravel()[shift:-shift])
        if weights[:, shift].min() < 1:
            pair *= weights[:, shift, None]
        total += pair
    total *= 1 / (2 * half_widths)
    return total[:, margin:-margin]
