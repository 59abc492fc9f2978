"""Removing noise from speech, by a small network that gives a gain to each band of each frame.

Its target is the level of the clean speech, even in bands that noise masks. A filter that
silences such bands removes the weak sounds of speech too, and a voice learns to leave them out.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Array = Any  # a NumPy array for inference, and a PyTorch tensor in training

WEIGHTS_PATH = Path(__file__).parent / "denoiser/weights.npz"
DILATIONS = 1, 2, 4, 8  # of the blocks, in frames
# A band for each bin where harmonics lie, and wider ones above.
BAND_CENTERS_HZ = np.r_[np.arange(0, 1500, 31.25), np.geomspace(1500, 12_000, 80)]

_WINDOW_MS, _HOP_MS = 32, 10
_NOISE_FLOOR_FRAMES = 8  # averaged before the noise floor is measured
_MIN_RELATIVE_POWER = 1e-7  # of the mean


def denoise_speech(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return the int16 `samples`, at `sample_rate`, with their noise attenuated."""
    spectra = compute_stft(samples, sample_rate)
    is_nonzero = spectra.any(1)  # digital silence would bias the noise floor
    if is_nonzero.sum() < _NOISE_FLOOR_FRAMES:
        return samples
    power = np.abs(spectra[is_nonzero]) ** 2 @ build_filterbank(sample_rate)
    gains = np.exp(predict_log_gains(np, _load_weights(), *compute_network_inputs(power[None])))[0]
    spectra[is_nonzero] *= gains @ build_filterbank(sample_rate).T
    denoised = _invert_stft(spectra, sample_rate)[: len(samples)]
    return denoised.round().clip(-32768, 32767).astype(np.int16)


def compute_stft(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return the spectra [frames, bins] of `samples` at `sample_rate`."""
    window, hop = _get_window_and_hop(sample_rate)
    margin = len(window) // 2
    padded = np.pad(samples.astype(np.float32), (margin, margin + -len(samples) % hop))
    frames = sliding_window_view(padded, len(window))[::hop]
    return np.fft.rfft(frames * (2 * window), norm="forward")


def _invert_stft(spectra: np.ndarray, sample_rate: int) -> np.ndarray:
    window, hop = _get_window_and_hop(sample_rate)
    frames = np.fft.irfft(spectra, len(window), norm="forward") * (window / 2)
    indices = (hop * np.arange(len(frames))[:, None] + np.arange(len(window))).ravel()
    window_power = np.bincount(indices, np.tile(np.square(window), len(frames)))
    margin = len(window) // 2
    return np.bincount(indices, frames.ravel())[margin:] / window_power[margin:]


@cache
def build_filterbank(sample_rate: int) -> np.ndarray:
    """Return triangular filters [bins, bands] for `sample_rate`, which sum to 1 in each bin."""
    frequencies = np.fft.rfftfreq(len(_get_window_and_hop(sample_rate)[0]), 1 / sample_rate)
    triangles = [
        np.interp(frequencies, BAND_CENTERS_HZ, row) for row in np.eye(len(BAND_CENTERS_HZ))
    ]
    return np.stack(triangles, 1, dtype=np.float32)


def compute_network_inputs(power: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compute the network's gain-invariant inputs from `power` [batch, frames, bands].

    They are its level, its ratio to the noise floor, and the clip's floor and mean
    [batch, 1, 2 * bands].
    """
    batch, frame_count, band_count = power.shape
    power = power / power.mean((1, 2), keepdims=True) + _MIN_RELATIVE_POWER
    groups = power[:, : frame_count // _NOISE_FLOOR_FRAMES * _NOISE_FLOOR_FRAMES].reshape(
        batch, -1, _NOISE_FLOOR_FRAMES, band_count
    )
    sorted_power = np.sort(groups.mean(2), 1)
    noise_floor = sorted_power[:, : sorted_power.shape[1] // 5 + 1].mean(1, keepdims=True)
    summary = np.concatenate([noise_floor, sorted_power.mean(1, keepdims=True)], -1)
    return np.log(power) / 4 + 1, np.log(power / noise_floor) / 2, np.log(summary) / 4 + 1


def predict_log_gains(
    xp: ModuleType, weights: Mapping[str, Array], levels: Array, floor_ratios: Array, summary: Array
) -> Array:
    """Return log gains [batch, frames, bands] from the network with `weights`.

    `levels`, `floor_ratios` and `summary` come from `compute_network_inputs`. `xp` is the arrays'
    library.
    """

    def apply_linear(name: str, inputs: Array) -> Array:
        return inputs @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    hidden = apply_linear(
        "frame", xp.concatenate([levels, floor_ratios.clip(0)], -1)
    ) + apply_linear("clip", summary)
    frame_count = hidden.shape[1]
    for block, dilation in enumerate(DILATIONS):
        padded = xp.concatenate([hidden[:, :dilation] * 0, hidden, hidden[:, :dilation] * 0], 1)
        context = xp.concatenate([padded[:, n * dilation :][:, :frame_count] for n in range(3)], -1)
        hidden = hidden + apply_linear(
            f"mix{block}", apply_linear(f"context{block}", context).clip(0)
        )
    logits = floor_ratios * apply_linear("slope", hidden) + apply_linear("offset", hidden)
    return -xp.log1p(xp.exp(-logits.clip(-15, 15)))


def _get_window_and_hop(sample_rate: int) -> tuple[np.ndarray, int]:
    window = np.hanning(sample_rate * _WINDOW_MS // 1000 + 1)[:-1]
    return window.astype(np.float32), sample_rate * _HOP_MS // 1000


@cache
def _load_weights() -> dict[str, np.ndarray]:
    with np.load(WEIGHTS_PATH) as archive:
        return {name: archive[name].astype(np.float32) for name in archive}
