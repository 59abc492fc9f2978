"""The aperiodicity of the band at 3 kHz, by Morise's D4C (2016), batched over frames."""

from functools import cache

import numpy as np

from voiceloop.features.framing import (
    BLACKMAN,
    HANN,
    FramedSignal,
    build_windows,
    compute_power_spectra,
    compute_spectra,
    iter_batches,
    mirror_below_f0,
    smooth_spectra,
)

_BAND_CENTER_HZ = 3000
_MIN_F0_HZ = 47
_WINDOW_PERIODS = 4
_FFT_PERIODS = 4.5
_PEAK_BIN_COUNT = 22  # the main lobe of the band's window, which holds the periodic power
_VOICING_EDGES_HZ = 100, 4000, 7900
_MIN_LOW_BAND_FRACTION = 0.85  # of the power between those edges, in a voiced frame
_MIN_POWER = 1e-20


def estimate_aperiodicity(
    samples: np.ndarray, sample_rate: int, f0: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Return the aperiodicity in decibels at `times`. It is 0 where `f0` is, and in fricatives."""
    aperiodicity = np.zeros(len(f0))
    signal = FramedSignal(samples, (_WINDOW_PERIODS + 1) * sample_rate // _MIN_F0_HZ)
    voiced_indices = np.flatnonzero(f0)
    periods = sample_rate / np.maximum(f0, _MIN_F0_HZ)
    for batch, fft_size in iter_batches(_FFT_PERIODS * periods[voiced_indices]):
        indices = voiced_indices[batch]
        centers, lengths = times[indices] * sample_rate, _WINDOW_PERIODS * periods[indices]
        frames = _normalize_frames(
            signal.read_windowed_frames(centers, build_windows(lengths, HANN))
        )
        powers = compute_power_spectra(frames, fft_size)
        edge_bins = np.ceil(np.multiply(_VOICING_EDGES_HZ, fft_size / sample_rate)).astype(int)
        low, high, _ = np.add.reduceat(powers, edge_bins, 1).T
        is_voiced = low > _MIN_LOW_BAND_FRACTION * (low + high)
        if not is_voiced.any():
            continue
        indices = indices[is_voiced]
        group_delays = _compute_group_delays(
            signal, centers[is_voiced], periods[indices], powers[is_voiced]
        )
        window = _get_nuttall_window(2 * (_BAND_CENTER_HZ * fft_size // sample_rate) + 1)
        powers = np.sort(compute_power_spectra(group_delays[:, : len(window)] * window, fft_size))
        ratios = (powers[:, :-_PEAK_BIN_COUNT].sum(1) + _MIN_POWER) / (powers.sum(1) + _MIN_POWER)
        aperiodicity[indices] = 10 * np.log10(ratios) + (sample_rate / periods[indices] - 100) / 50
    return np.minimum(aperiodicity, 0)


def _normalize_frames(frames: np.ndarray) -> np.ndarray:
    frames *= 1 / np.sqrt(np.vecdot(frames, frames) + _MIN_POWER)[:, None]
    return frames


def _compute_group_delays(
    signal: FramedSignal, centers: np.ndarray, periods: np.ndarray, powers: np.ndarray
) -> np.ndarray:
    """Return D4C's static group delay: a sinusoid along frequency, if a frame is periodic."""
    fft_size = 2 * (powers.shape[1] - 1)
    lengths, f0_bins = _WINDOW_PERIODS * periods, fft_size / periods
    windows = build_windows(lengths, BLACKMAN)
    offsets = np.arange(windows.shape[1], dtype=np.float32) - windows.shape[1] // 2
    delays = offsets + (np.rint(lengths / 2) + 1).astype(np.float32)[:, None]
    centroids = np.zeros_like(powers)
    for shift in -0.25, 0.25:  # in periods; the sum does not depend on the pulses' positions
        frames = _normalize_frames(signal.read_windowed_frames(centers + shift * periods, windows))
        spectra, delayed_spectra = (compute_spectra(x, fft_size) for x in (frames, frames * delays))
        products = spectra.view(np.float32) * delayed_spectra.view(np.float32)
        centroids += products[:, ::2] + products[:, 1::2]
    powers = smooth_spectra(mirror_below_f0(powers, f0_bins), f0_bins)
    group_delays = mirror_below_f0(centroids, f0_bins) / (powers + 1e-14)
    group_delays = smooth_spectra(group_delays, f0_bins / 2)
    return group_delays - smooth_spectra(group_delays, f0_bins)


@cache
def _get_nuttall_window(length: int) -> np.ndarray:
    cosines = np.cos(np.outer(np.linspace(0, 2 * np.pi, length), np.arange(4)))
    return (cosines @ [0.355768, -0.487396, 0.144232, -0.012604]).astype(np.float32)
