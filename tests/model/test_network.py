"""The reference values are those that the original code gave for a tiny model."""

from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn import functional

from benchmarks import plain
from benchmarks.training_cases import PAPER_VOICE_CONFIG
from voiceloop.export.original.checkpoint import convert_state_dict
from voiceloop.model import scan
from voiceloop.model.network import VoiceLoopModel
from voiceloop.training.batches import TrainingBatch
from voiceloop.training.config import TrainingConfig
from voiceloop.training.losses.base import LossContext
from voiceloop.training.losses.objective import TrainingObjective
from voiceloop.training.losses.registry import select_loss_types
from voiceloop.voicefile.model_config import ModelConfig

REFERENCE = {
    name: torch.from_numpy(array)
    for name, array in np.load(Path(__file__).with_name("loop-tiny.npz")).items()
}
DIMENSIONS = replace(PAPER_VOICE_CONFIG.dimensions, speaker_count=3)
PAPER_CONFIG = ModelConfig(embedding=16, slots=4, gaussians=3)
ALIGNED_CONFIG = ModelConfig(
    embedding=16, slots=3, gaussians=2, frames_per_step=2, aligned=True, marks=True, context=(1, 2)
)


def get_reference_tensors(prefix):
    names = [name for name in REFERENCE if name.startswith(prefix)]
    return convert_state_dict({name.removeprefix(prefix): REFERENCE[name] for name in names})


def compute_loss(network, chunk, state=None):
    context = LossContext(voice_config=PAPER_VOICE_CONFIG, training_config=TrainingConfig(batch=3))
    objective = TrainingObjective(
        loss_type(weight, context)
        for loss_type, weight in select_loss_types(context.training_config)
        if loss_type.applies_to_model(network.model_config)
    )
    encoded, initial_state = network.encode_tokens(*chunk[:3])
    return objective(network, encoded, state or initial_state, chunk)


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected.to(actual.dtype), atol=1e-4, rtol=0)


@pytest.fixture(params=["unrolled", "convolution", "scan"])
def each_implementation(request, monkeypatch):
    monkeypatch.setattr(scan, "should_use_scan", lambda _: request.param == "scan")
    monkeypatch.setattr(
        "voiceloop.model.convolution.should_use_fast_convolution",
        lambda *_: request.param == "convolution",
    )


@pytest.fixture
def network():
    network = VoiceLoopModel(PAPER_CONFIG, DIMENSIONS)
    network.load_state_dict(get_reference_tensors("weights/"))
    return network


@pytest.fixture
def batch():
    return TrainingBatch(
        tokens=REFERENCE["phones"][..., None],
        token_mask=(torch.arange(9) < REFERENCE["phone_lengths"][:, None]).float()[..., None],
        speaker_weights=functional.one_hot(REFERENCE["speakers"]).float(),
        previous_frames=functional.pad(REFERENCE["frames"], (0, 0, 1, -1)),
        positions=torch.linspace(-0.5, 3.5, 49).expand(3, -1),
        frames=REFERENCE["frames"],
        frame_mask=(torch.arange(48) < REFERENCE["frame_lengths"][:, None]).float(),
        phone_ids=REFERENCE["phones"][:, torch.arange(48) // 12],
    )


@pytest.fixture
def aligned_batch(batch):
    return batch._replace(
        tokens=batch.tokens.repeat(1, 1, 3),
        previous_frames=batch.previous_frames[:, ::2],
        positions=batch.positions[:, ::2],
    )


def test_forced_frames_and_attention_match_original(network, batch, each_implementation):
    output = network.decode_teacher_forced(
        *network.encode_tokens(*batch[:3]), batch.previous_frames
    )
    assert_close(output.frames, REFERENCE["forced_frames"])
    assert_close(output.attention, REFERENCE["forced_attention"])


def test_loss_and_gradients_match_original(network, batch, each_implementation):
    loss = compute_loss(network, batch).reported / batch.frame_mask.sum()
    loss.backward()
    assert_close(loss, REFERENCE["loss"])
    expected_gradients = get_reference_tensors("gradients/")
    assert expected_gradients.keys() == dict(network.named_parameters()).keys()
    for name, parameter in network.named_parameters():
        assert_close(parameter.grad, expected_gradients[name])


def test_free_running_matches_original(network, batch):
    encoded, state = network.encode_tokens(*(tensor[:1] for tensor in batch[:3]))
    frames = torch.zeros(1, 1, 63)
    for step in range(48):
        state, frames, attention, _ = network.decode_step(encoded, state, frames[:, -1])
        assert_close(frames[0, 0], REFERENCE["free_frames"][step])
        assert_close(attention[0], REFERENCE["free_attention"][step])


def test_plain_loop_matches_original(network, batch):
    inputs = batch.tokens[..., 0], batch.token_mask[..., 0], REFERENCE["speakers"]
    forced_frames = plain.generate_frames(network, *inputs, batch.previous_frames)
    assert_close(torch.stack(list(forced_frames), 1), REFERENCE["forced_frames"])
    free_frames = islice(plain.generate_frames(network, *(tensor[:1] for tensor in inputs)), 48)
    assert_close(torch.cat(list(free_frames)), REFERENCE["free_frames"])


def test_chunk_losses_sum_to_whole(network, batch, each_implementation):
    first = compute_loss(network, batch.slice_steps(slice(0, 20)))
    second = compute_loss(network, batch.slice_steps(slice(20, 48)), first.state)
    assert not first.state.buffer.requires_grad
    expected = compute_loss(network, batch).reported
    torch.testing.assert_close(first.reported + second.reported, expected)


@pytest.mark.parametrize(
    "compiler",
    [None, *(pytest.param(name, marks=pytest.mark.slow) for name in ("working", "failing"))],
)
def test_scan_matches_unrolled_loop_in_aligned_model(aligned_batch, compiler, monkeypatch):
    graphs = []

    def compile_graph(graph, inputs):
        """Trace the cell as compiling for a GPU does, but generate no code."""
        graphs.append(graph)
        if compiler == "failing":
            raise RuntimeError("no kernel could be generated")
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    torch.compiler.reset()
    monkeypatch.setattr(scan, "_compile_function", cache(scan._compile_function.__wrapped__))
    monkeypatch.setattr(
        torch,
        "compile",
        partial(torch.compile, backend=compile_graph, fullgraph=compiler == "working"),
    )
    torch.manual_seed(0)
    network = VoiceLoopModel(replace(ALIGNED_CONFIG, postnet=(1,), postnet_width=8), DIMENSIONS)
    torch.nn.init.normal_(network.postnet.output.weight, std=0.1)
    network.should_compile = compiler is not None

    def compute_results():
        loss = compute_loss(network, aligned_batch)
        mean_loss = loss.total / aligned_batch.frame_mask.sum()
        return mean_loss, loss.state, torch.autograd.grad(mean_loss, list(network.parameters()))

    expected = compute_results()
    monkeypatch.setattr(scan, "should_use_scan", lambda _: True)
    torch.testing.assert_close(compute_results(), expected, atol=1e-5, rtol=1e-4)
    assert bool(graphs) == network.should_compile


def test_padding_changes_nothing_in_aligned_model(aligned_batch):
    torch.manual_seed(0)
    network = VoiceLoopModel(ALIGNED_CONFIG, DIMENSIONS)
    padded = TrainingBatch(*(tensor[2:] for tensor in aligned_batch))
    unpadded = padded._replace(tokens=padded.tokens[:, :4], token_mask=padded.token_mask[:, :4])
    losses = [compute_loss(network, batch).reported for batch in (padded, unpadded)]
    torch.testing.assert_close(*losses)


def test_only_embeddings_longer_than_one_are_scaled(network):
    with torch.no_grad():
        network.phones.weight[0] *= 10
    network.limit_norms()
    assert_close(network.phones.weight.norm(dim=1)[:2], torch.tensor([1, 0.9]))
