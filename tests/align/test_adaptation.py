import numpy as np
import pytest

from voiceloop.align.adaptation import EncodedClip, adapt_classifier
from voiceloop.text.words import PronouncedWord

PHONES = ["a", "x", "y", "ʁ", "ç"]


def generate_clip(random, phone_means):
    """Return a clip of two words between pauses, and its true spans."""
    phone_ids = random.permutation(len(PHONES))
    lengths = random.integers(6, 15, len(PHONES) + 3)
    class_ids = [-1, *phone_ids[:2], -1, *phone_ids[2:], -1]
    states = np.repeat(phone_means[class_ids], lengths, 0)
    phones = tuple(PHONES[phone_id] for phone_id in phone_ids)
    words = [PronouncedWord("one", phones[:2]), PronouncedWord("two", phones[2:])]
    spans = np.c_[lengths.cumsum() - lengths, lengths.cumsum()][np.array(class_ids) >= 0]
    return EncodedClip(states + random.normal(0, 0.5, states.shape), words), spans


@pytest.mark.parametrize("seed", range(3))
def test_self_training_recovers_boundaries_from_inexact_ones(seed):
    random = np.random.default_rng(seed)
    phone_means = random.normal(size=(len(PHONES) + 1, 16))
    clips, spans = zip(*(generate_clip(random, phone_means) for _ in range(41)), strict=True)
    initial_spans = [clip_spans + random.integers(-2, 3) for clip_spans in spans[1:]]
    assert np.mean(np.equal(initial_spans, spans[1:])) < 0.4
    classifier = adapt_classifier(clips[1:], initial_spans)
    assert np.mean(np.array([classifier.align_clip(clip) for clip in clips]) == spans) > 0.9
    assert classifier.align_clip(EncodedClip(clips[0].hidden_states[:14], clips[0].words)) is None
