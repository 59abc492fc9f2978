"""A user's own features, vocoder or generator needs one class and one registry entry."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from voiceloop import Voice, VoiceLoopError
from voiceloop.features.compatibility import is_vocoder_compatible
from voiceloop.features.registry import FEATURES
from voiceloop.synthesis.loop_generator import LoopGenerator
from voiceloop.synthesis.registry import GENERATORS
from voiceloop.vocoders.registry import VOCODERS
from voiceloop.voicefile.archive import VoiceFile

PHONES = ["h", "ə", "l", "oʊ"]


class CodecFeatures:
    is_parametric, frame_format, column_count = False, "codec", 63

    def __init__(self, config):
        self.config = config


class ConstantVocoder:
    frame_format, needs_training = "codec", False

    def __init__(self, voice_file):
        self._hop_samples = voice_file.config.features.hop_samples

    def enhance_frames(self, frames):
        return frames.copy()

    def vocode_frames(self, frames):
        return np.full(len(frames) * self._hop_samples, 0.25, np.float32)


class ZeroGenerator(LoopGenerator):
    def generate_frames(self, *arguments):
        result = super().generate_frames(*arguments)
        return replace(result, frames=np.zeros_like(result.frames))


@pytest.fixture
def register():
    registered = []

    def register_entry(registry, name, entry):
        registry.register(name, entry)
        registered.append((registry, name))

    yield register_entry
    for registry, name in registered:
        registry.unregister(name)


@pytest.fixture
def voice_file():
    return VoiceFile.read(Path(__file__).parents[1] / "voicefile/format2")


def test_registered_features_and_vocoder_are_used(voice_file, register, tmp_path):
    features = replace(voice_file.config.features, kind="codec")
    replace(
        voice_file,
        config=replace(voice_file.config, features=features),
        inference=replace(voice_file.inference, vocoder="constant"),
    ).write(tmp_path / "voice.vloop")
    with pytest.raises(VoiceLoopError, match="has the features 'codec': upgrade voiceloop"):
        Voice.load(tmp_path)
    register(FEATURES, "codec", CodecFeatures)
    with pytest.raises(VoiceLoopError, match="has the vocoder 'constant': upgrade voiceloop"):
        Voice.load(tmp_path)
    register(VOCODERS, "constant", ConstantVocoder)
    assert set(Voice.load(tmp_path).synthesize_phones(PHONES).samples) == {0.25}
    assert [kind for kind in FEATURES if is_vocoder_compatible("constant", kind)] == ["codec"]


def test_stored_model_name_selects_generator(voice_file, register):
    expected = Voice(voice_file).synthesize_phones(PHONES).frames
    renamed = replace(voice_file, model=replace(voice_file.model, name="zero"))
    np.testing.assert_array_equal(Voice(renamed).synthesize_phones(PHONES).frames, expected)
    register(GENERATORS, "zero", ZeroGenerator)
    assert expected.any() and not Voice(renamed).synthesize_phones(PHONES).frames.any()


@pytest.mark.parametrize("kind", list(FEATURES))
def test_default_vocoders_can_read_their_features(kind):
    names = FEATURES[kind].vocoders
    assert all(is_vocoder_compatible(name, kind) for name in names)
    assert not VOCODERS[names[-1]].needs_training
