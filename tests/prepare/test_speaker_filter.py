import numpy as np
import pytest
from scipy.signal import lfilter

from voiceloop.prepare.speaker_filter import label_speakers
from voiceloop.prepare.voice_activity import SAMPLE_RATE

PHRASE_SECONDS = 4.0


def synthesize_vowel(f0, formant_scale):
    samples = (np.arange(SAMPLE_RATE // 4) % round(SAMPLE_RATE / f0) == 0).astype(float)
    samples = lfilter([1], [1, -0.95], samples)
    for frequency in np.array([500, 1500, 2500, 3500, 4400]) * formant_scale:
        pole = 0.98 * np.exp(2j * np.pi * frequency / SAMPLE_RATE)
        samples = lfilter([1], np.poly([pole, pole.conjugate()]).real, samples)
    return samples / np.abs(samples).max()


def label_pattern(pattern, similarity, f0=110, formant_scale=1.0):
    """Label phrases `a` and `b`, where `b` has the given embedding similarity and voice."""
    is_second = np.array([letter == "b" for letter in pattern])
    centroids = np.eye(2, 64)
    centroids[1, :2] = similarity, np.sqrt(1 - similarity**2)
    noise = np.random.default_rng(0).normal(0, 0.03, (len(pattern), 64))
    embeddings = centroids[is_second.astype(int)] + noise
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    vowels = {False: synthesize_vowel(110, 1), True: synthesize_vowel(f0, formant_scale)}
    labels = label_speakers(
        embeddings,
        np.full(len(pattern), PHRASE_SECONDS),
        lambda indices: [vowels[is_second[index]] for index in indices],
    )
    return labels, is_second


@pytest.mark.parametrize("pattern", ["a" * 16 + "b" * 8, "a" * 8 + "b" * 8 + "a" * 8])
def test_same_voice_in_another_session_is_kept(pattern):
    labels, is_second = label_pattern(pattern, 0.68, f0=114)
    assert not labels.is_other_speaker.any()
    assert np.array_equal(labels.is_other_session, is_second)


@pytest.mark.parametrize(
    ("pattern", "voice"),
    [
        ("aab" * 8, {"similarity": 0.68}),
        ("bb" + "a" * 16, {"similarity": 0.68}),
        ("a" * 16 + "b" * 8, {"similarity": 0.5}),
        ("a" * 16 + "b" * 8, {"similarity": 0.68, "f0": 135}),
        ("a" * 16 + "b" * 8, {"similarity": 0.68, "formant_scale": 0.92}),
    ],
    ids=["interview", "announcement", "embedding", "pitch", "formants"],
)
def test_second_person_is_rejected(pattern, voice):
    labels, is_second = label_pattern(pattern, **voice)
    assert np.array_equal(labels.is_other_speaker, is_second)


def test_single_phrase_is_kept():
    assert not label_pattern("a", 0.5)[0].is_other_speaker.any()
