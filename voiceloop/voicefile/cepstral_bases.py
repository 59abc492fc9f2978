"""The frequency axis of a mel-cepstrum, which analysis and synthesis share."""

from functools import cache

import numpy as np

from voiceloop.voicefile.world_columns import CEPSTRUM


def warp_frequencies(angles: np.ndarray, warping: float) -> np.ndarray:
    """Map `angles`, from 0 to pi, to the axis of a mel-cepstrum with `warping`."""
    return angles + 2 * np.arctan(warping * np.sin(angles) / (1 - warping * np.cos(angles)))


@cache
def build_spectrum_bases(bin_count: int, warping: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the matrices from cepstra to log amplitude and to phase, from 0 Hz to Nyquist."""
    phases = np.outer(
        np.arange(CEPSTRUM.stop), warp_frequencies(np.linspace(0, np.pi, bin_count), warping)
    )
    return np.cos(phases).astype(np.float32), -np.sin(phases).astype(np.float32)
