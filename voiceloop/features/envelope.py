"""The spectral envelope as a mel-cepstrum, by Morise's CheapTrick (2015), batched over frames."""

from functools import lru_cache

import numpy as np

from voiceloop.features.framing import (
    HANN,
    FramedSignal,
    build_windows,
    compute_power_spectra,
    iter_batches,
    mirror_below_f0,
    smooth_spectra,
)
from voiceloop.voicefile.cepstral_bases import build_spectrum_bases
from voiceloop.voicefile.config import FeatureConfig
from voiceloop.voicefile.world_columns import CEPSTRUM, fade_above_bandwidth

_WINDOW_PERIODS = 3
_FFT_PERIODS = 4  # a shorter transform would alias the cepstrum's peak at two periods
_RECOVERY_GAIN = 0.3  # of the lifter that restores the contrast lost to smoothing
_SILENCE_POWER = 1.3e-7  # WORLD's level for digital silence, on the 16-bit scale


def estimate_mel_cepstra(
    samples: np.ndarray, f0: np.ndarray, config: FeatureConfig, bandwidth_hz: float
) -> np.ndarray:
    """Return the mel-cepstrum of each hop of `samples`, which have the 16-bit scale.

    `f0` is in hertz and positive in every frame. The envelope fades above `bandwidth_hz`.
    """
    periods = config.sample_rate / f0
    signal = FramedSignal(samples, config.fft_size)
    matrix, offset = _build_warping_transform(
        config.sample_rate, config.fft_size, config.warping, bandwidth_hz
    )
    mel_cepstra = np.empty((len(f0), CEPSTRUM.stop), np.float32)
    for indices, fft_size in iter_batches(np.minimum(_FFT_PERIODS * periods, config.fft_size)):
        windows = build_windows(_WINDOW_PERIODS * periods[indices], HANN)
        frames = signal.read_windowed_frames(indices * config.hop_samples, windows)
        f0_bins = fft_size / periods[indices]
        powers = mirror_below_f0(compute_power_spectra(frames, fft_size), f0_bins)
        powers = smooth_spectra(powers, f0_bins * 2 / 3)
        powers *= (fft_size / np.vecdot(windows, windows))[:, None]
        log_powers = np.log(powers + _SILENCE_POWER).astype(np.complex64)
        cepstra = np.fft.irfft(log_powers)[:, : min(fft_size // 2, len(matrix))].copy()
        quefrencies = np.arange(1, cepstra.shape[1], dtype=np.float32)
        angles = quefrencies * (np.pi / periods[indices]).astype(np.float32)[:, None]
        sines = np.sin(angles)
        cepstra[:, 1:] *= sines / angles * (1 + 2 * _RECOVERY_GAIN * sines * sines)
        # In float64, because float32's rounding would follow the count of BLAS threads.
        mel_cepstra[indices] = cepstra @ matrix[: cepstra.shape[1]] + offset
    return mel_cepstra


def convert_to_mel_cepstra(
    log_powers: np.ndarray, sample_rate: int, warping: float, bandwidth_hz: float
) -> np.ndarray:
    """Return the mel-cepstra of `log_powers` [frames, bins], faded above `bandwidth_hz`."""
    bin_count, log_amplitudes = log_powers.shape[1], log_powers / 2
    if bandwidth_hz < sample_rate / 2:
        frequencies_hz = np.linspace(0, sample_rate / 2, bin_count)
        log_amplitudes = fade_above_bandwidth(log_amplitudes, frequencies_hz, bandwidth_hz)
    # A cosine transform along the warped axis: the trapezoidal rule, with that axis's slope.
    cosines = np.cos(np.linspace(0, np.pi, bin_count))
    weights = (1 - warping**2) / (1 - 2 * warping * cosines + warping**2) * 2 / (bin_count - 1)
    weights[[0, -1]] /= 2
    mel_cepstra = log_amplitudes @ (build_spectrum_bases(bin_count, warping)[0] * weights).T
    mel_cepstra[:, 0] /= 2
    return mel_cepstra


@lru_cache(64)
def _build_warping_transform(
    sample_rate: int, fft_size: int, warping: float, bandwidth_hz: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return `convert_to_mel_cepstra` as a matrix and an offset, for cepstra as its input."""
    # Higher quefrencies are finer than a mel-cepstrum resolves at any frequency.
    unit_cepstra = np.eye(fft_size // 4 + 1, fft_size, -1)  # the first row is zero
    log_powers = 2 * np.fft.rfft(unit_cepstra).real
    log_powers[1] /= 2
    responses = convert_to_mel_cepstra(log_powers, sample_rate, warping, bandwidth_hz)
    return responses[1:] - responses[0], responses[0]
