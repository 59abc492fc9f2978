import pytest

from voiceloop.vocoders.registry import VOCODERS
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import InferenceConfig, VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig


@pytest.fixture
def vocode_frames():
    """Return a function that runs a vocoder without weights on frames of a `FeatureConfig`."""

    def run_vocoder(name, frames, features):
        empty_fields = {"phones": [], "marks": 0, "speakers": [], "mean": [], "deviation": []}
        voice_file = VoiceFile(
            config=VoiceConfig(language="en-us", features=features, **empty_fields),
            model=ModelConfig(),
            inference=InferenceConfig(speaker="", postfilter=1, pitch_gains=[]),
            weights={},
            graphs={},
        )
        return VOCODERS[name](voice_file).vocode_frames(frames)

    return run_vocoder
