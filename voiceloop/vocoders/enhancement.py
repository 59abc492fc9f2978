"""Restoring the fast modulation of WORLD frames, which a squared-error loss averages away."""

import numpy as np

from voiceloop.vocoders.cepstrum import apply_postfilter, compute_amplitudes
from voiceloop.vocoders.interpolation import smooth_frames
from voiceloop.voicefile.config import FeatureConfig, InferenceConfig
from voiceloop.voicefile.world_columns import CEPSTRUM, LOG_F0

# For each: the smoothing width in ms that separates fast modulation, and the gain on it.
_SPECTRUM_DETAIL = 15, 0.6
_PITCH_DETAIL = 50, 1.0
_EXPANDER_THRESHOLD_DB = 30  # below the loud frames; quieter frames are expanded downwards by 2:1
_MAX_ATTENUATION_DB = 20
_CEPSTRUM_SHARPENING_MS, _F0_SMOOTHING_MS = 15, 35  # deviations of Gaussian windows
_SHARPENED_COLUMNS = slice(2, CEPSTRUM.stop)  # level and tilt would overshoot at each onset
_MIN_TOKEN_SECONDS = 1e-4
_TYPICAL_TOKEN_SECONDS = 0.1  # about keeps an utterance's length


def correct_modulation(frames: np.ndarray, hop_ms: int, strength: float) -> np.ndarray:
    """Return a copy of `frames` with faster spectra and a slower F0, by `strength` from 0 to 1.

    Averaging blurs the spectrum's transitions. The fast movement of generated F0 is mostly error,
    which a speaker's pitch gain would magnify.
    """
    frames = frames.copy()
    corrections = (_SHARPENED_COLUMNS, _CEPSTRUM_SHARPENING_MS, 1), (LOG_F0, _F0_SMOOTHING_MS, -1)
    for columns, width_ms, sign in corrections:
        fast_modulation = frames[:, columns] - smooth_frames(frames[:, columns], width_ms / hop_ms)
        frames[:, columns] += sign * strength * fast_modulation
    return frames


def scale_duration_contrast(durations: np.ndarray, exponent: float) -> np.ndarray:
    """Raise the tokens' `durations` to the power `exponent`, in units of a typical one."""
    ratios = np.maximum(durations, _MIN_TOKEN_SECONDS) / _TYPICAL_TOKEN_SECONDS
    return _TYPICAL_TOKEN_SECONDS * np.exp(exponent * np.log(ratios))


def enhance_world_frames(
    frames: np.ndarray, config: FeatureConfig, inference: InferenceConfig
) -> np.ndarray:
    """Return a copy of `frames` with the `detail` and `postfilter` of `inference` applied."""
    frames = add_detail(frames, config, inference.detail) if inference.detail else frames.copy()
    if inference.postfilter != 1:
        frames[:, CEPSTRUM] = apply_postfilter(
            frames[:, CEPSTRUM], inference.postfilter, config.warping
        )
    return frames


def add_detail(frames: np.ndarray, config: FeatureConfig, strength: float) -> np.ndarray:
    """Amplify the fast modulation of `frames` by `strength`, and attenuate quiet frames.

    Averaging fills closures and pauses with noise, which the attenuation removes.
    """
    frames = frames.copy()
    for columns, (width_ms, gain) in (CEPSTRUM, _SPECTRUM_DETAIL), (LOG_F0, _PITCH_DETAIL):
        fast_modulation = frames[:, columns] - smooth_frames(
            frames[:, columns], width_ms / config.hop_ms
        )
        frames[:, columns] += strength * gain * fast_modulation
    level_db = 10 * np.log10(
        np.square(compute_amplitudes(frames[:, CEPSTRUM], 129, config.warping)).mean(1)
    )
    attenuation_db = np.clip(
        np.quantile(level_db, 0.9) - _EXPANDER_THRESHOLD_DB - level_db, 0, _MAX_ATTENUATION_DB
    )
    frames[:, 0] -= strength * attenuation_db * np.log(10) / 20
    return frames
