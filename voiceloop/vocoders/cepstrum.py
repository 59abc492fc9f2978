"""Mel-cepstra as filters."""

import numpy as np

from voiceloop.voicefile.cepstral_bases import build_spectrum_bases, warp_frequencies
from voiceloop.voicefile.config import FeatureConfig
from voiceloop.voicefile.world_columns import CEPSTRUM

_POSTFILTER_BINS = 513


def build_log_amplitude_basis(frequencies_hz: np.ndarray, config: FeatureConfig) -> np.ndarray:
    """Return the matrix from cepstra to log amplitude at `frequencies_hz`, clamped to Nyquist."""
    angles = warp_frequencies(
        np.minimum(2 * frequencies_hz / config.sample_rate, 1) * np.pi, config.warping
    )
    return np.cos(np.outer(np.arange(CEPSTRUM.stop), angles)).astype(np.float32)


def convert_to_lower_sample_rate(
    frames: np.ndarray, config: FeatureConfig, target_config: FeatureConfig
) -> np.ndarray:
    """Convert WORLD `frames` from `config` to `target_config`, whose sample rate is no higher."""
    if config.sample_rate == target_config.sample_rate:
        return frames
    frequencies_hz = (
        warp_frequencies(np.linspace(0, np.pi, 256), -target_config.warping)
        * target_config.sample_rate
        / 2
        / np.pi
    )
    transform = build_log_amplitude_basis(frequencies_hz, config) @ np.linalg.pinv(
        build_log_amplitude_basis(frequencies_hz, target_config)
    )
    frames = frames.copy()
    frames[:, CEPSTRUM] = frames[:, CEPSTRUM] @ transform
    frames[:, 0] += np.log(target_config.sample_rate / config.sample_rate) / 2
    return frames


def compute_amplitudes(cepstra: np.ndarray, bin_count: int, warping: float) -> np.ndarray:
    """Return the amplitude spectra of `cepstra`: the square root of `pysptk.mc2sp`."""
    return np.exp((cepstra @ build_spectrum_bases(bin_count, warping)[0]).clip(-30, 30))


def apply_postfilter(cepstra: np.ndarray, strength: float, warping: float) -> np.ndarray:
    """Apply Merlin's post-filter: raise spectral contrast by `strength`, at constant energy."""
    sharpened = cepstra.copy()
    sharpened[:, 2:] *= strength
    powers = (
        np.square(compute_amplitudes(version, _POSTFILTER_BINS, warping))
        for version in (cepstra, sharpened)
    )
    original_energy, sharpened_energy = (
        power.sum(1) - (power[:, 0] + power[:, -1]) / 2 for power in powers
    )
    sharpened[:, 0] += np.log(original_energy / sharpened_energy) / 2
    return sharpened
