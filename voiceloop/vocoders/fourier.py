"""Fourier transforms and overlap-add that NumPy runs, PyTorch trains through and export traces.

A traced transform is a matrix product: ONNX Runtime's own is slow unless its size is a power of 2.
"""

from types import ModuleType
from typing import Any

import numpy as np

from voiceloop.voicefile.tracing.array import is_symbolic

Array = Any  # NumPy's in synthesis, PyTorch's in training, and a symbolic one in export


def compute_rfft(signals: Array, length: int, offset: int, fft_size: int) -> Array:
    """Transform `signals` [count, `length`], which start at `offset` among `fft_size` zeros.

    Returns [count, 2, bins], the real and imaginary parts divided by `fft_size`.
    """
    if is_symbolic(signals):
        cosines, sines = _build_dft_matrices(signals, offset, offset + length, fft_size)
        return np.stack([signals @ (cosines.T / fft_size), signals @ (sines.T / -fft_size)], 1)
    padded = np.zeros((len(signals), fft_size), np.float32)
    padded[:, offset : offset + length] = signals
    spectra = np.fft.rfft(padded, norm="forward")  # without a norm, NumPy works in float64
    return np.stack([spectra.real, spectra.imag], 1)


def invert_rfft(xp: ModuleType, real: Array, imaginary: Array, fft_size: int) -> Array:
    """Return signals of `fft_size` with the spectra `real` and `imaginary`, in the library `xp`."""
    if is_symbolic(real):
        # The cosines are even and the sines odd, so half of each matrix is enough.
        cosines, sines = _build_dft_matrices(real, 0, fft_size // 2 + 1, fft_size)
        weights = np.r_[1, np.full(fft_size // 2 - 1, 2), 1][:, None] / fft_size
        even, odd = real @ (cosines * weights), imaginary @ (sines * weights)
        return np.concatenate([even - odd, (even + odd)[..., -2:0:-1]], -1)
    if xp is not np:
        return xp.fft.irfft(real + 1j * imaginary)
    spectra = np.empty(real.shape, np.complex64)
    spectra.real, spectra.imag = real, imaginary
    return np.fft.irfft(spectra)


def overlap_add(xp: ModuleType, segments: Array, segment_count: int) -> Array:
    """Sum `segments` [batch, steps, `segment_count`, samples], each step a segment later."""
    zeros = xp.zeros_like(segments[:, :1, 0])
    total = xp.concatenate([segments[:, :, 0]] + [zeros] * (segment_count - 1), 1)
    for index in range(1, segment_count):
        total[:, index : index + 1 - segment_count or None] += segments[:, :, index]
    return total.reshape(total.shape[0], -1)


def _build_dft_matrices(like: Array, start: int, stop: int, fft_size: int) -> tuple[Array, Array]:
    """Return cosines and sines [bins, `stop` - `start`]. A host computes them when it loads."""
    bins, times = np.arange(fft_size // 2 + 1, like=like), np.arange(start, stop, like=like)
    angles = bins[:, None] * times % fft_size * (2 * np.pi / fft_size)
    return np.cos(angles), np.sin(angles)
