import numpy as np
import pytest

from voiceloop.audio.denoise import WEIGHTS_PATH, compute_network_inputs, predict_log_gains
from voiceloop.corpora.ingest import ingest_recordings
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.cache import ResultCache
from voiceloop.data.records import CorpusManifest, Utterance
from voiceloop.training import denoiser
from voiceloop.training.noise_mixtures import NoiseMixtureSampler


@pytest.mark.slow
def test_short_training_brings_mixtures_nearer_to_their_speech(
    voice, sentences, tmp_path, monkeypatch
):
    monkeypatch.setattr(denoiser, "_BATCH_SIZE", 4)
    utterances = [
        Utterance(id=str(index), speaker="a", text=text, audio=tmp_path / f"{index}.wav")
        for index, text in enumerate(sentences[:3])
    ]
    for utterance in utterances:
        voice.speak(utterance.text).save(utterance.audio)
    manifest = CorpusManifest(utterances=utterances, rejects=[])
    ingest_recordings(manifest, tmp_path / "corpus", ResultCache(tmp_path / "cache"))
    sampler = NoiseMixtureSampler(StoredCorpus(tmp_path / "corpus"), np.random.default_rng(0))
    weights = denoiser.train_denoiser(sampler, 100)
    with np.load(WEIGHTS_PATH) as bundled_weights:
        expected_shapes = {name: array.shape for name, array in bundled_weights.items()}
    assert {name: array.shape for name, array in weights.items()} == expected_shapes
    noisy, clean = np.stack([sampler.sample_pair() for _ in range(16)], 1)
    denoised = noisy * np.exp(2 * predict_log_gains(np, weights, *compute_network_inputs(noisy)))
    errors = [np.mean((power**0.15 - clean**0.15) ** 2) for power in (denoised, noisy, noisy / 10)]
    assert errors[0] < min(errors[1:]) / 2
