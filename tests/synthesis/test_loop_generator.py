"""The exported graphs against the PyTorch model that they were traced from."""

from itertools import islice

import numpy as np
import pytest
import torch

from benchmarks import plain
from voiceloop.export.onnx_export import export_network
from voiceloop.model.network import VoiceLoopModel
from voiceloop.synthesis.loop_generator import LoopGenerator
from voiceloop.text.tokens import MARK_COUNT
from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.config import FeatureConfig, InferenceConfig, VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig

pytestmark = pytest.mark.slow  # each model is traced

SPEAKER_WEIGHTS = torch.tensor([[0.3, 0.7]])
SMALL_SIZES = {"embedding": 8, "slots": 3, "gaussians": 2}
ALIGNED_OPTIONS = {"frames_per_step": 2, "aligned": True, "marks": True, "context": (1, 2)}


def make_voice_config(hop_ms=10):
    return VoiceConfig(
        language="en-us",
        features=FeatureConfig.from_sample_rate("world", 16_000, hop_ms),
        phones=list("_aək"),
        marks=MARK_COUNT,
        speakers=["x", "y"],
        mean=[0.0] * 63,
        deviation=[1.0] * 63,
    )


def create_network(hop_ms=10, **options):
    torch.manual_seed(0)
    dimensions = make_voice_config(hop_ms).dimensions
    return VoiceLoopModel(ModelConfig(**options), dimensions).requires_grad_(False)


def export_voice(network):
    inference = InferenceConfig(speaker="x", postfilter=1.4, pitch_gains=[1.0, 1.0])
    return export_network(network, make_voice_config(), inference)


def generate_with_both(network, voice_file, token_count):
    """Return ONNX Runtime's result, and PyTorch's frames, attention and post-net residual."""
    tokens = torch.randint(0, 4, (1, token_count, 8))
    result = LoopGenerator(voice_file).generate_frames(
        tokens[0].numpy(), SPEAKER_WEIGHTS[0].numpy()
    )
    encoded, state = network.encode_tokens(tokens, torch.ones(1, token_count, 1), SPEAKER_WEIGHTS)
    frames, slots, weights = [torch.zeros(1, 1, 63)], [], []
    for _ in result.attention:
        step = network.decode_step(encoded, state, frames[-1][:, -1])
        state = step.state
        frames.append(step.frames)
        slots.append(state.buffer[:, : network.slot_width])
        weights.append(step.attention)
    attention, residual = torch.stack(weights, 1), torch.zeros(1)
    if network.postnet is not None:
        inputs = torch.stack(slots, 1), attention, encoded.phones, SPEAKER_WEIGHTS
        residual = network.compute_postnet_residual(*inputs, torch.ones(1, len(slots), 1))
    return result, (torch.cat(frames[1:], 1) + residual)[0].numpy(), attention[0], residual


@pytest.mark.parametrize(
    "options", [{}, ALIGNED_OPTIONS | {"dropout": 0.5}], ids=["paper", "aligned"]
)
def test_saved_voice_matches_pytorch(options, tmp_path):
    network = create_network(**SMALL_SIZES, **options)
    export_voice(network).write(tmp_path / "voice")
    for token_count in 3, 11:
        result, expected_frames, expected_attention, _ = generate_with_both(
            network, VoiceFile.read(tmp_path / "voice"), token_count
        )
        np.testing.assert_allclose(result.attention, expected_attention, atol=1e-4)
        np.testing.assert_allclose(result.frames, expected_frames, atol=1e-4)
        assert result.is_finished and (np.diff(result.token_end_times) > 0).all()


@pytest.mark.parametrize(("slots", "operator"), [(9, b"MatMulNBits"), (26, b"DynamicQuantize")])
def test_quantized_step_is_close_to_float(slots, operator):
    network = create_network(hop_ms=5, embedding=64, slots=slots, gaussians=2)
    voice_file = export_voice(network)
    step_graph = voice_file.graphs["step"]
    assert step_graph.count(operator) >= 3 and len(step_graph) < 50_000
    tokens, speaker_weights = torch.randint(0, 4, (1, 6, 8)), np.eye(2, dtype=np.float32)[1]
    actual = LoopGenerator(voice_file).generate_frames(tokens[0].numpy(), speaker_weights).frames
    frames = plain.generate_frames(network, tokens[..., 0], torch.ones(1, 6), torch.tensor([1]))
    expected = torch.cat(list(islice(frames, len(actual)))).numpy()
    assert np.linalg.norm(actual - expected) < 0.01 * np.linalg.norm(expected)


def test_quantized_postnet_and_context_are_close_to_float():
    sizes = {"embedding": 128, "slots": 2, "gaussians": 2, "postnet_width": 128}
    network = create_network(**sizes, aligned=True, context=(1,), postnet=(1, 2))
    network.postnet.output.reset_parameters()
    voice_file = export_voice(network)
    assert all(b"DynamicQuantize" in voice_file.graphs[name] for name in ("start", "postnet"))
    result, expected, _, _ = generate_with_both(network, voice_file, 5)
    assert np.linalg.norm(result.frames - expected) < 0.02 * np.linalg.norm(expected)


def test_postnet_matches_pytorch():
    postnet_options = {"speaker_context": True, "postnet": (1, 2), "postnet_width": 16}
    network = create_network(**SMALL_SIZES, **ALIGNED_OPTIONS, **postnet_options, dropout=0.5)
    torch.nn.init.normal_(network.postnet.output.weight)
    result, expected, _, residual = generate_with_both(network, export_voice(network), 5)
    assert residual.std() > 1
    np.testing.assert_allclose(result.frames, expected, atol=1e-3)
