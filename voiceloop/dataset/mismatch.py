"""Finding transcripts that do not match their audio.

An aligner forces a path through any transcript. So the corpus's own alignments train a linear
discriminant frame classifier, and an utterance is suspect when its frames are classified as other
phones than those they were aligned to.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

CEPSTRAL_COEFFICIENT_COUNT = 16
_STATES_PER_PHONE = 3  # a phone's start, middle and end differ acoustically
_MAX_SPEAKER_MEDIAN_RATIO = 1.4
_MAX_AGREEMENT_UTTERANCES = 1000  # an even sample of a larger corpus


@dataclass(frozen=True)
class AlignedUtterance:
    """An utterance's cepstra, with the phones that they were aligned to."""

    cepstra: np.ndarray  # [time, CEPSTRAL_COEFFICIENT_COUNT]
    phone_ids: np.ndarray  # [phones], from 1, as 0 is silence
    frame_spans: np.ndarray  # [phones, 2]
    speaker_index: int


class MismatchScores(NamedTuple):
    """How badly each transcript fits its audio, and how well they all do.

    Attributes:
        scores: Each utterance's mean log-likelihood gap between a frame's best and aligned phone.
        agreement: The fraction of phones that fit a frame worse than its aligned phone does, with
            the classifier trained on the other utterances. Chance is 0.5.
    """

    scores: np.ndarray
    agreement: float


def compute_mismatch_scores(
    iter_utterances: Callable[[], Iterable[AlignedUtterance]], phone_count: int
) -> MismatchScores:
    """Score the utterances of `iter_utterances`, whose phone ids are below `phone_count`.

    `iter_utterances` is called once for each pass, so that the corpus need not fit in memory.
    """
    width, class_count = 2 * CEPSTRAL_COEFFICIENT_COUNT, phone_count * _STATES_PER_PHONE
    speaker_means = _compute_speaker_means(iter_utterances())

    def iter_centered() -> Iterator[tuple[AlignedUtterance, np.ndarray, np.ndarray]]:
        for utterance in iter_utterances():
            features, labels = _compute_features_and_labels(utterance)
            yield utterance, features - speaker_means[utterance.speaker_index], labels

    class_sums, class_sizes = np.zeros((class_count, width)), np.zeros(class_count)
    scatter, utterance_count = np.zeros((width, width)), 0
    for _, features, labels in iter_centered():
        utterance_count += 1
        np.add.at(class_sums, labels, features)
        class_sizes += np.bincount(labels, minlength=class_count)
        scatter += features.T @ features
    class_means = class_sums / np.maximum(class_sizes, 1)[:, None]
    covariance = (scatter - class_sums.T @ class_means) / class_sizes.sum() + 1e-6 * np.eye(width)
    precision = np.linalg.inv(covariance)

    def score_phones(features: np.ndarray, sums: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return the log-likelihood of each phone's best state, as [time, phones]."""
        means = sums / np.maximum(sizes, 1)[:, None]
        weights = precision @ means.T
        biases = np.where(sizes > 0, -0.5 * np.sum(means.T * weights, 0), -np.inf)
        likelihoods = (features @ weights + biases).reshape(len(features), -1, _STATES_PER_PHONE)
        return reduce(np.maximum, likelihoods.T).T  # `max` is slow along a short last axis

    scores, worse_count, compared_count = [], 0.0, 0.0
    stride = -(-utterance_count // _MAX_AGREEMENT_UTTERANCES)
    for index, (utterance, features, labels) in enumerate(iter_centered()):
        aligned_phones = np.arange(len(features)), labels // _STATES_PER_PHONE
        likelihoods = score_phones(features, class_sums, class_sizes)
        gaps = likelihoods.max(1) - likelihoods[aligned_phones]
        scores.append(gaps.sum() / max(np.count_nonzero(labels), 1))
        if index % stride:
            continue
        # Leave this utterance out, since a few recordings would agree with any transcripts.
        other_sums = class_sums.copy()
        np.subtract.at(other_sums, labels, features)
        other_sizes = class_sizes - np.bincount(labels, minlength=class_count)
        likelihoods = score_phones(features, other_sums, other_sizes)
        is_known = np.isfinite(likelihoods)
        is_compared = is_known & (is_known[aligned_phones] & (labels > 0))[:, None]
        is_compared[aligned_phones] = False
        is_worse = is_compared & (likelihoods < likelihoods[aligned_phones][:, None])
        # Each phone has equal weight, since an aligner stretches the few that happen to fit.
        frame_weights = np.zeros(len(features))
        for start, end in utterance.frame_spans:
            frame_weights[start:end] = 1 / max(end - start, 1)
        worse_count += frame_weights @ is_worse.sum(1)
        compared_count += frame_weights @ is_compared.sum(1)
    return MismatchScores(np.array(scores), worse_count / compared_count if compared_count else 1.0)


def find_outliers(scores: np.ndarray, speaker_indices: np.ndarray, limit: float) -> np.ndarray:
    """Return which `scores` exceed `limit` times the median of their speaker in `speaker_indices`.

    A speaker's median is clipped to near the corpus's, since most of their transcripts may be
    wrong.
    """
    corpus_median = np.median(scores)
    medians = np.empty(len(scores))
    for speaker_index in np.unique(speaker_indices):
        mask = speaker_indices == speaker_index
        medians[mask] = np.clip(
            np.median(scores[mask]), corpus_median, _MAX_SPEAKER_MEDIAN_RATIO * corpus_median
        )
    return scores > limit * medians


def _compute_speaker_means(utterances: Iterable[AlignedUtterance]) -> dict[int, np.ndarray]:
    """Return the mean features of each speaker's non-silent frames."""
    sums: dict[int, np.ndarray] = {}
    frame_counts: dict[int, int] = {}
    for utterance in utterances:
        features, labels = _compute_features_and_labels(utterance)
        speech, speaker = features[labels > 0], utterance.speaker_index
        sums[speaker] = sums.get(speaker, 0) + speech.sum(0)
        frame_counts[speaker] = frame_counts.get(speaker, 0) + len(speech)
    return {speaker: sums[speaker] / max(frame_counts[speaker], 1) for speaker in sums}


def _compute_features_and_labels(utterance: AlignedUtterance) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's cepstrum with its deltas, and its class: a state of a phone."""
    cepstra = utterance.cepstra.astype(np.float64)
    labels = np.zeros(len(cepstra), np.int64)
    for phone_id, (start, end) in zip(utterance.phone_ids, utterance.frame_spans, strict=True):
        frame_count = len(labels[start:end])
        states = np.arange(frame_count) * _STATES_PER_PHONE // max(frame_count, 1)
        labels[start:end] = phone_id * _STATES_PER_PHONE + states
    return np.hstack([cepstra, np.gradient(cepstra, axis=0)]), labels
