"""Adapting a pretrained aligner to one corpus, by self-training a new output layer.

The network's own alignments label its hidden states. A linear discriminant learns from them the
start, middle and end of each phone of the corpus, also of phones that the network never saw, and
aligns the corpus again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voiceloop.align.search import find_phone_spans, search_monotonic_path
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.words import PronouncedWord

_STATES_PER_PHONE = 3  # so that each phone lasts at least as many frames
_ITERATION_COUNT = 3
_COVARIANCE_SHRINKAGE = 0.3  # of the mean variance; a few seconds of speech need it
_SCORE_SCALE = 0.3  # the discriminant's scores are overconfident


@dataclass(frozen=True)
class EncodedClip:
    """The network's `hidden_states` [frames, width] for a clip, and the clip's `words`."""

    hidden_states: np.ndarray
    words: Sequence[PronouncedWord]

    @property
    def phones(self) -> list[str]:
        return [phone for word in self.words for phone in word.unstressed_phones]


@dataclass(frozen=True)
class StateClassifier:
    """A linear classifier of hidden states, with `_STATES_PER_PHONE` classes for each phone."""

    inventory: PhoneInventory
    weights: np.ndarray  # [width, classes]
    biases: np.ndarray  # [classes]

    def align_clip(self, clip: EncodedClip) -> np.ndarray | None:
        """Return each phone's first and end frame [phones, 2], or None if `clip` is too short."""
        phone_ids = np.array([self.inventory.get_phone_id(phone) for phone in clip.phones])
        classes = (phone_ids[:, None] * _STATES_PER_PHONE + np.arange(_STATES_PER_PHONE)).ravel()
        if len(clip.hidden_states) < len(classes):
            return None
        scores = _SCORE_SCALE * (clip.hidden_states @ self.weights + self.biases)
        # The search pads the scores with 0 for a certain pause, so none may be higher.
        scores -= scores.max(1, keepdims=True)
        word_ends = np.cumsum([len(word.phones) for word in clip.words]) * _STATES_PER_PHONE - 1
        spans = find_phone_spans(scores[:, classes], scores[:, 0], word_ends, search_monotonic_path)
        phone_spans = spans.reshape(-1, _STATES_PER_PHONE, 2)
        return np.c_[phone_spans[:, 0, 0], phone_spans[:, -1, 1]]


def adapt_classifier(clips: Sequence[EncodedClip], spans: Sequence[np.ndarray]) -> StateClassifier:
    """Self-train a classifier on `clips`, starting from each one's frame `spans` [phones, 2]."""
    classifier = _fit_classifier(clips, spans)
    for _ in range(_ITERATION_COUNT):
        new_spans = map(classifier.align_clip, clips)
        spans = [old if new is None else new for old, new in zip(spans, new_spans, strict=True)]
        classifier = _fit_classifier(clips, spans)
    return classifier


def _fit_classifier(clips: Sequence[EncodedClip], spans: Sequence[np.ndarray]) -> StateClassifier:
    phones = {phone for clip in clips for phone in clip.phones}
    inventory = PhoneInventory([PAUSE, *sorted(phones - {PAUSE})])
    width = clips[0].hidden_states.shape[1]
    counts = np.zeros((len(inventory.phones) * _STATES_PER_PHONE, 1))
    sums, scatter = np.zeros((len(counts), width)), np.zeros((width, width))
    for clip, clip_spans in zip(clips, spans, strict=True):
        labels = _label_frames(clip, clip_spans, inventory)
        indicators = (np.arange(len(counts))[:, None] == labels).astype(np.float32)
        counts += indicators.sum(1, keepdims=True)
        sums += indicators @ clip.hidden_states
        scatter += clip.hidden_states.T @ clip.hidden_states
    covariance = (scatter - sums.T @ (sums / np.maximum(counts, 1))) / counts.sum()
    covariance += (_COVARIANCE_SHRINKAGE * covariance.trace() / width + 1e-6) * np.eye(width)
    # Each state has one more frame at its phone's mean, since a brief phone skips some states.
    phone_sums, phone_counts = (
        totals.reshape(len(inventory.phones), _STATES_PER_PHONE, -1).sum(1)
        for totals in (sums, counts)
    )
    phone_means = np.repeat(phone_sums / np.maximum(phone_counts, 1), _STATES_PER_PHONE, 0)
    means = (sums + phone_means) / (counts + 1)
    weights = np.linalg.solve(covariance, means.T)
    biases = -0.5 * np.sum(means.T * weights, 0)
    return StateClassifier(inventory, weights.astype(np.float32), biases.astype(np.float32))


def _label_frames(clip: EncodedClip, spans: np.ndarray, inventory: PhoneInventory) -> np.ndarray:
    """Return each frame's class: a third of a phone in `spans`, or 0 for a pause."""
    frame_indices = np.arange(len(clip.hidden_states))
    phone_indices = np.searchsorted(spans[:-1, 1], frame_indices, "right")
    starts, ends = spans[phone_indices].T
    states = (frame_indices + 0.5 - starts) * _STATES_PER_PHONE // (ends - starts)
    phone_ids = np.array([inventory.get_phone_id(phone) for phone in clip.phones])
    labels = phone_ids[phone_indices] * _STATES_PER_PHONE + states.astype(int)
    return np.where((starts <= frame_indices) & (frame_indices < ends), labels, 0)
