"""Giving generated mel-cepstra the mean and the variance of a speaker's own.

Squared error shrinks each coefficient towards its mean, the finer ones most. This is the global
variance method of Toda and Tokuda, as a gain and an offset for each coefficient.
"""

import numpy as np

from voiceloop.voicefile.world_columns import CEPSTRUM

_GAIN_RANGE = 0.8, 4.0
_BROAD_COEFFICIENT_COUNT = 2  # level and tilt, which are never exaggerated

IDENTITY_VARIANCE_TRANSFORM = np.repeat([[1], [0]], CEPSTRUM.stop, 1).astype(np.float32)


def fit_variance_transform(
    generated: np.ndarray, recorded: np.ndarray, strength: float
) -> np.ndarray:
    """Return gains and offsets [2, 60] that map `generated` speech frames to `recorded` ones.

    A `strength` above 1 exaggerates the variance, and 0 gives the identity.
    """
    if not strength or min(len(generated), len(recorded)) < 2:
        return IDENTITY_VARIANCE_TRANSFORM
    generated_cepstra, recorded_cepstra = generated[:, CEPSTRUM], recorded[:, CEPSTRUM]
    gains = recorded_cepstra.std(0) / np.maximum(generated_cepstra.std(0), 1e-6)
    gains[_BROAD_COEFFICIENT_COUNT:] *= strength
    gains = gains.clip(*_GAIN_RANGE)
    return np.array(
        [gains, recorded_cepstra.mean(0) - gains * generated_cepstra.mean(0)], np.float32
    )


def apply_variance_transform(frames: np.ndarray, transform: np.ndarray) -> np.ndarray:
    """Return a copy of `frames` with the gains and offsets of `transform` applied."""
    frames = frames.copy()
    frames[:, CEPSTRUM] = frames[:, CEPSTRUM] * transform[0] + transform[1]
    return frames
