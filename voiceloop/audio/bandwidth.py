"""Estimating a recording's bandwidth, which may be far below its Nyquist frequency."""

import numpy as np

_BAND_HZ = 125
_MIN_CUTOFF_HZ = 3000
_CUTOFF_DROP_DB = 25  # speech rolls off far more slowly than a low-pass filter


def estimate_bandwidth(samples: np.ndarray, sample_rate: int) -> float:
    """Return the low-pass cutoff of `samples` in hertz, or half of `sample_rate` if none shows."""
    frame_length = round(sample_rate / _BAND_HZ)
    if len(samples) < frame_length:
        return sample_rate / 2
    frames = (
        samples[: len(samples) // frame_length * frame_length]
        .reshape(-1, frame_length)
        .astype(np.float32)
    )
    power = np.square(
        np.abs(np.fft.rfft(frames * np.blackman(frame_length).astype(np.float32)))
    ).mean(0)
    level_db = 10 * np.log10(power + 1e-20)
    max_level_above = np.maximum.accumulate(level_db[::-1])[::-1]
    bands = np.arange(_MIN_CUTOFF_HZ // _BAND_HZ, len(level_db) - 5)
    mean_level_below = level_db[bands[:, None] + np.arange(-6, 0)].mean(axis=1)
    cutoff_indices = np.flatnonzero(max_level_above[bands + 5] < mean_level_below - _CUTOFF_DROP_DB)
    if not len(cutoff_indices):
        return sample_rate / 2
    band, passband_level = bands[cutoff_indices[0]], mean_level_below[cutoff_indices[0]]
    cutoff_band = band + np.argmax(max_level_above[band:] < passband_level - _CUTOFF_DROP_DB / 2)
    return float(cutoff_band * sample_rate / frame_length)
