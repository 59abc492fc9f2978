"""Grading how much synthetic speech sounds like a person's recordings."""

from collections.abc import Iterable

import numpy as np

from voiceloop.speaker_encoder.encoder import load_speaker_encoder
from voiceloop.speaker_encoder.frontend import compute_band_powers

# Each grade's least likeness. docs/cloning.md compares them with an independent verifier.
_GRADE_THRESHOLDS = {"similar": 0.65, "uncertain": 0.55, "different": -np.inf}


def compute_likeness(
    clips: Iterable[np.ndarray], reference_clips: Iterable[np.ndarray], sample_rate: int
) -> float:
    """Return the cosine between the vectors of all `clips` and of all `reference_clips`.

    The encoder is the bundled one, for which the grades are calibrated.
    """
    vector, reference = (
        load_speaker_encoder().encode_band_powers(
            compute_band_powers(c, sample_rate) for c in group
        )
        for group in (clips, reference_clips)
    )
    return float(vector @ reference)


def grade_likeness(likeness: float) -> str:
    """Return `similar`, `uncertain` or `different` for a result of `compute_likeness`."""
    return next(grade for grade, minimum in _GRADE_THRESHOLDS.items() if likeness >= minimum)
