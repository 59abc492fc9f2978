"""Changing the sample rate."""

import numpy as np
import soxr


def resample_audio(samples: np.ndarray, source_rate: int, target_rate: int) -> np.ndarray:
    """Convert `samples` from `source_rate` to `target_rate`, keeping their dtype.

    soxr's own int16 path dithers, and so is not deterministic.
    """
    if source_rate == target_rate:
        return samples
    resampled = soxr.resample(samples.astype(np.float32), source_rate, target_rate)
    if samples.dtype == np.int16:
        resampled = np.rint(resampled).clip(-32768, 32767)
    return resampled.astype(samples.dtype)
