"""Pitch, and the spectral and pitch distances between synthesized speech and a recording."""

from dataclasses import dataclass

import librosa
import numpy as np

from voiceloop.features.pitch import estimate_pitch_range, track_pitch

_MCD_SCALE_DB = 6.1418  # 10 * sqrt(2) / ln(10)
_MCD_COEFFICIENTS = slice(1, 25)


@dataclass(frozen=True, kw_only=True)
class AcousticDistances:
    """Distances along the time warp that best matches two utterances.

    Attributes:
        mcd_db: The mel-cepstral distortion.
        f0_rmse_hz: Over frames where both are voiced. If there are none, unvoiced counts as 0 Hz.
        voicing_error: The fraction of frames where only one is voiced.
    """

    mcd_db: float
    f0_rmse_hz: float
    voicing_error: float


def estimate_f0(samples: np.ndarray, sample_rate: int, hop_ms: int) -> np.ndarray:
    """Estimate F0 every `hop_ms` from `samples` at `sample_rate`.

    Metrics use this and not the predicted frames, so that a vocoder's fault shows too.
    """
    signal = samples.astype(np.float64)
    pitch_range = estimate_pitch_range([signal], sample_rate)
    return track_pitch(signal, sample_rate, hop_ms, "dio", pitch_range)[0]


def compute_pitch_spread(f0: np.ndarray) -> float:
    """Compute the standard deviation of log `f0` over voiced frames."""
    return float(np.log(f0[f0 > 0]).std()) if f0.any() else 0.0


def compute_mcd(
    synthesized_frames: np.ndarray, reference_frames: np.ndarray
) -> tuple[float, np.ndarray]:
    """Compute the MCD in decibels between `synthesized_frames` and `reference_frames`.

    Also returns the path [steps, 2] of the dynamic time warping between their mel-cepstra.
    """
    cost, path = librosa.sequence.dtw(
        synthesized_frames[:, _MCD_COEFFICIENTS].T, reference_frames[:, _MCD_COEFFICIENTS].T
    )
    return float(_MCD_SCALE_DB * cost[-1, -1] / len(path)), path


def compute_acoustic_distances(
    frames: tuple[np.ndarray, np.ndarray], f0: tuple[np.ndarray, np.ndarray], pace: float = 1.0
) -> AcousticDistances:
    """Compute the distances between a synthesized utterance and its reference.

    Args:
        frames: The WORLD frames of each, the synthesized first.
        f0: The F0 of each one's audio.
        pace: How much faster the synthesized audio runs than its frames.
    """
    mcd_db, path = compute_mcd(*frames)
    path = np.rint(path / [pace, 1]).astype(int)
    synthesized_f0, reference_f0 = (
        track[np.minimum(indices, len(track) - 1)]
        for track, indices in zip(f0, path.T, strict=True)
    )
    is_voiced = (synthesized_f0 > 0) & (reference_f0 > 0)
    f0_errors = (synthesized_f0 - reference_f0)[is_voiced if is_voiced.any() else ~is_voiced]
    return AcousticDistances(
        mcd_db=mcd_db,
        f0_rmse_hz=float(np.sqrt(np.square(f0_errors).mean())),
        voicing_error=float(np.mean((synthesized_f0 > 0) != (reference_f0 > 0))),
    )
