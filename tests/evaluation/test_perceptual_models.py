import numpy as np
import pytest

from voiceloop.evaluation.mos import predict_mos
from voiceloop.evaluation.speaker_embeddings import compute_centroid, compute_speaker_embedding

pytestmark = pytest.mark.slow


def test_noise_lowers_predicted_mos(voice, sentences):
    clips = [voice.speak(text).samples for text in sentences[:3]]
    noisy_clips = [clip + np.random.default_rng(0).normal(0, 0.03, len(clip)) for clip in clips]
    assert predict_mos(clips, voice.sample_rate) > 4
    assert predict_mos(noisy_clips, voice.sample_rate) < 3.5


def test_embedding_is_nearer_to_same_speaker(voice, sentences):
    def embed_sentence(text, speaker):
        return compute_speaker_embedding(voice.speak(text, speaker).samples, voice.sample_rate)

    centroid = compute_centroid([embed_sentence(text, "slt") for text in sentences[1:4]])
    similarities = {name: embed_sentence(sentences[0], name) @ centroid for name in ("slt", "bdl")}
    assert similarities["slt"] > similarities["bdl"] + 0.2


def test_embedding_of_silence_is_finite():
    assert np.isfinite(compute_speaker_embedding(np.zeros(800), 16000)).all()
