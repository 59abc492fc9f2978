"""A voice carries the licence notice of each voice whose weights it holds."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from voiceloop.export import packaging, vocoder
from voiceloop.export.config import VocodeConfig
from voiceloop.export.notices import join_notices
from voiceloop.model.checkpoint import save_network
from voiceloop.model.registry import create_acoustic_model
from voiceloop.training.config import VocoderTrainingConfig
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.model_config import ModelConfig

NO_UTTERANCES = pd.DataFrame({"split": [], "speaker": [], "seconds": []})
CORPUS = SimpleNamespace(has_precomputed_features=False, noisiness=0.0, notice="")


@pytest.fixture(scope="module")
def bundled():
    return VoiceFile.read(BUNDLED_VOICE_DIRECTORY)


@pytest.fixture
def build_voice(bundled, tmp_path, monkeypatch):
    """Return a function that runs the last two stages, without the steps that read recordings."""
    monkeypatch.setattr("voiceloop.export.calibration.ExampleStore", lambda _: None)
    monkeypatch.setattr("voiceloop.export.calibration.read_utterances", lambda _: NO_UTTERANCES)
    monkeypatch.setattr(packaging, "read_utterances", lambda _: SimpleNamespace(speaker=["anna"]))
    monkeypatch.setattr(vocoder, "generate_vocoder_clips", lambda *_: [])
    monkeypatch.setattr(vocoder, "train_vocoder", lambda *_: vocoder.get_vocoder_weights(bundled))

    def run_stages(base, vocoder_start, config=bundled.config):
        speakers = [*(base.config.speakers if base else []), "anna"]
        config = replace(config, speakers=speakers, speaker_languages=[])
        config.write(tmp_path)
        model_config = base.model if base else ModelConfig(embedding=8, slots=2)
        save_network(tmp_path / "a.pt", create_acoustic_model(model_config, config.dimensions))
        arrays = {}
        if vocoder_start:
            settings = VocoderTrainingConfig(steps=1, rate=0.1, start=vocoder_start)
            arrays = vocoder.train_vocoder_for_network(
                tmp_path / "a.pt", tmp_path, CORPUS, settings, base, 1, tmp_path
            )
        np.savez(tmp_path / "vocoder.npz", allow_pickle=False, **arrays)
        arrays = dict(np.load(tmp_path / "vocoder.npz"))
        voice = packaging.package_voice(
            tmp_path / "a.pt", arrays, tmp_path, CORPUS, VocodeConfig(), base
        )
        voice.write(tmp_path / "anna.vloop")
        return VoiceFile.read(tmp_path / "anna.vloop")

    return run_stages


@pytest.mark.parametrize("vocoder_start", [None, "bundled"])
def test_fitted_voice_has_notice_of_its_base_once(build_voice, bundled, vocoder_start):
    assert "Carnegie Mellon University" in bundled.notice
    assert build_voice(bundled, vocoder_start).notice == bundled.notice


def test_base_without_vocoder_adds_notice_of_bundled_one(build_voice, bundled):
    vocoder_names = vocoder.get_vocoder_weights(bundled)
    weights = {
        name: array
        for name, array in bundled.weights.items()
        if name not in vocoder_names and not name.startswith("adaptation")
    }
    base = replace(bundled, weights=weights, notice="Copyright the base's makers.")
    assert build_voice(base, "bundled").notice == f"{base.notice}\n\n{bundled.notice}"


@pytest.mark.slow
@pytest.mark.parametrize("vocoder_start", [None, "new", "bundled"])
def test_new_voice_has_notice_only_if_its_vocoder_starts_from_bundled(
    build_voice, bundled, vocoder_start
):
    # Statistics of its own, since a voice with the bundled one's is taken to be fitted from it.
    config = replace(bundled.config, mean=[value + 0.5 for value in bundled.config.mean])
    expected = bundled.notice if vocoder_start == "bundled" else ""
    assert build_voice(None, vocoder_start, config).notice == expected


def test_joined_notices_are_not_repeated():
    assert join_notices(join_notices("first", "second"), "second") == "first\n\nsecond"
    assert join_notices("", "second") == "second"
