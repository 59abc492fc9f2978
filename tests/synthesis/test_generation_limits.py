from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from voiceloop import Voice, VoiceLoopError
from voiceloop.synthesis import loop_generator
from voiceloop.voicefile.archive import VoiceFile


@pytest.fixture(params=["format1/original.vloop", "format2"], ids=["paper", "aligned"])
def voice_file(request):
    voice_file = VoiceFile.read(Path(__file__).parents[1] / "voicefile" / request.param)
    assert voice_file.model.aligned == (request.param == "format2")
    return voice_file


def test_stuck_attention_is_an_error(voice_file):
    weights = dict(voice_file.weights)
    for name, value in ("network.n_a.second.weight", 0), ("network.n_a.second.bias", -20):
        weights[name] = np.full_like(weights[name], value)
    with pytest.raises(VoiceLoopError, match="never reached the end"):
        Voice(replace(voice_file, weights=weights)).synthesize_phones(["h", "ə", "l", "oʊ"])


def test_step_history_respects_memory_limit(voice_file, monkeypatch):
    generator = loop_generator.LoopGenerator(voice_file)
    speaker_weights = np.eye(len(voice_file.config.speakers), dtype=np.float32)[0]
    inputs = np.zeros((40, 8), np.int64), speaker_weights
    complete = generator.generate_frames(*inputs)
    monkeypatch.setattr(loop_generator, "MAX_TENSOR_BYTES", 10 * complete.buffer.nbytes)
    truncated = generator.generate_frames(*inputs)
    assert complete.is_finished and not truncated.is_finished and len(truncated.attention) < 10
