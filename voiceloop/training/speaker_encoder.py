"""Training the speaker encoder, from the segments of many speakers."""

from collections.abc import Sequence

import numpy as np
import scipy.linalg

from voiceloop.runtime.progress import track_progress
from voiceloop.speaker_encoder.encoder import SpeakerEncoder, compute_supervector
from voiceloop.speaker_encoder.frontend import FEATURE_COUNT, compute_speech_features
from voiceloop.speaker_encoder.mixture import GaussianMixture
from voiceloop.training.speaker_segments import augment_segment

_COMPONENT_COUNT = 128
_EM_ITERATIONS = 25
_EM_BATCH_FRAMES = 80_000
_FRAME_STRIDE = 8  # neighbouring frames add little to the background model
_MIN_RELATIVE_VARIANCE = 0.02
_VERSION_COUNT = 3  # of each segment: itself, and augmented copies
_PRINCIPAL_COMPONENT_COUNT = 700
_SUBSPACE_ITERATIONS = 6
_MIN_SPEAKER_SEGMENTS = 3  # for a speaker to count towards the within-speaker covariance
_VECTOR_WIDTH = 64
_WHITENING_EXPONENT = 0.25  # or the first few axes would dominate the cosine
MIN_SEGMENT_COUNT = 2 * _PRINCIPAL_COMPONENT_COUNT


def train_speaker_encoder(segments_by_speaker: Sequence[Sequence[np.ndarray]]) -> SpeakerEncoder:
    """Train on the band powers in `segments_by_speaker`, with at least one for each speaker."""
    rng = np.random.default_rng(0)
    features = [
        compute_speech_features(augment_segment(powers, rng) if version else powers)
        for segments in track_progress(segments_by_speaker, "Augmenting")
        for powers in segments
        for version in range(_VERSION_COUNT)
    ]
    frames = np.concatenate([each.frames[::_FRAME_STRIDE] for each in features])
    background = train_background_model(frames, _COMPONENT_COUNT, rng)
    supervectors = np.array([compute_supervector(background, each) for each in features])
    mean = supervectors.mean(0)
    supervectors -= mean
    clean_offsets = supervectors[::_VERSION_COUNT, :-FEATURE_COUNT].copy()
    axes = _find_principal_axes(clean_offsets, _PRINCIPAL_COMPONENT_COUNT, rng)
    axes = scipy.linalg.block_diag(axes, np.eye(FEATURE_COUNT, dtype=np.float32))
    segment_counts = np.array(list(map(len, segments_by_speaker)))
    discriminants = find_discriminant_axes(supervectors @ axes, segment_counts)
    projection = (axes @ discriminants).astype(np.float32)
    return SpeakerEncoder(background=background, projection=projection, offset=-mean @ projection)


def train_background_model(
    frames: np.ndarray, component_count: int, rng: np.random.Generator
) -> GaussianMixture:
    """Fit a mixture to `frames` by expectation maximization on random batches."""
    mixture = GaussianMixture(
        priors=np.full(component_count, 1 / component_count, np.float32),
        means=rng.choice(frames, component_count, replace=False) / 2,
        variances=np.tile(frames.var(0), (component_count, 1)),
    )
    min_variances = _MIN_RELATIVE_VARIANCE * mixture.variances[0]
    for _ in track_progress(range(_EM_ITERATIONS), "Fitting the background model"):
        batch = rng.choice(frames, _EM_BATCH_FRAMES)
        posteriors = mixture.compute_posteriors(batch)
        counts = posteriors.sum(0)
        means, squares = (posteriors.T @ x / counts[:, None] for x in (batch, np.square(batch)))
        variances = np.maximum(squares - np.square(means), min_variances)
        mixture = GaussianMixture(priors=counts / counts.sum(), means=means, variances=variances)
    return mixture


def _find_principal_axes(rows: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Approximate the first `count` principal axes of the centred `rows`, by subspace iteration."""
    covariance = rows.T @ rows
    axes = rng.standard_normal((rows.shape[1], count), np.float32)
    for _ in range(_SUBSPACE_ITERATIONS):
        axes = scipy.linalg.qr(covariance @ axes, mode="economic")[0]
    return axes


def find_discriminant_axes(rows: np.ndarray, segment_counts: np.ndarray) -> np.ndarray:
    """Return the linear discriminants [columns, `_VECTOR_WIDTH`] of the centred `rows`.

    `rows` are ordered by speaker, and each speaker has every version of `segment_counts` segments.
    """
    rows, row_counts = rows.astype(np.float64), _VERSION_COUNT * segment_counts
    means = np.add.reduceat(rows, np.cumsum(row_counts) - row_counts) / row_counts[:, None]
    counts = segment_counts.repeat(row_counts)
    is_counted = counts >= _MIN_SPEAKER_SEGMENTS
    residuals = (rows - means.repeat(row_counts, 0))[is_counted]
    residuals *= np.sqrt(counts[is_counted] / (counts[is_counted] - 1))[:, None]  # Bessel's
    within = residuals.T @ residuals / len(residuals)
    weights = np.sqrt(row_counts) / np.sqrt(row_counts).sum()
    ratios, axes = scipy.linalg.eigh((means.T * weights) @ means, within)
    return (axes / (1 + ratios) ** _WHITENING_EXPONENT)[:, ::-1][:, :_VECTOR_WIDTH]
