"""An acoustic model and a loss term from outside the package train, export and speak."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from voiceloop import Voice, VoiceLoopError
from voiceloop.export.config import VocodeConfig
from voiceloop.export.onnx_export import export_network
from voiceloop.model.base import (
    AcousticModel,
    DecoderState,
    DecoderStep,
    EncoderOutput,
    TeacherForcedOutput,
)
from voiceloop.model.checkpoint import load_network
from voiceloop.model.registry import ACOUSTIC_MODELS
from voiceloop.training.losses.base import LossTerm
from voiceloop.training.losses.registry import LOSSES
from voiceloop.voicefile.model_config import ModelConfig


class ElmanModel(AcousticModel):
    """A plain recurrent network that reads the tokens near its position."""

    hidden_layer_prefixes = ("recurrence",)

    def __init__(self, model_config, dimensions):
        super().__init__(model_config, dimensions)
        hidden_width = model_config.options["hidden_width"]
        self.recurrence = nn.Linear(self.buffer_width + self.slot_width, self.buffer_width)
        self.output = nn.Sequential(
            nn.Linear(self.buffer_width, hidden_width),
            nn.ReLU(),
            nn.Linear(hidden_width, model_config.frames_per_step * dimensions.column_count),
        )
        self.advance = nn.Linear(self.buffer_width, 1)

    def encode_tokens(self, tokens, token_mask, speaker_weights):
        speaker = speaker_weights @ self.speakers.weight
        slot_offset = functional.pad(speaker, (0, self.dimensions.column_count))
        indices = torch.arange(tokens.shape[1], dtype=torch.float32, device=tokens.device)
        phones = self.phones(tokens[..., 0]) * token_mask
        state = DecoderState(slot_offset.tanh(), torch.full_like(speaker_weights[:, :1], -0.5))
        return EncoderOutput(phones, indices, slot_offset, speaker), state

    def decode_step(self, encoded, state, previous_frame):
        attention = (-4 * (state.means + 0.25 - encoded.places).square()).softmax(-1)
        context = (attention.unsqueeze(1) @ encoded.phones).squeeze(1) + encoded.frame_offset
        inputs = torch.cat([state.buffer, context, previous_frame / 30], 1)
        buffer = (self.recurrence(inputs) + encoded.slot_offset).tanh()
        means = state.means + self.advance(buffer).sigmoid()
        frames = self.output(buffer).unflatten(1, (-1, self.dimensions.column_count))
        return DecoderStep(DecoderState(buffer, means), frames, attention, means.squeeze(1))

    def decode_teacher_forced(self, encoded, state, previous_frames, positions=None):
        outputs = []
        for previous_frame, position in zip(previous_frames.unbind(1), positions.T, strict=True):
            step = self.decode_step(encoded, state, previous_frame)
            advance = step.position - state.means[:, 0]
            state = step.state._replace(means=position.unsqueeze(1))
            outputs.append((step.frames, step.attention, advance, state.buffer))
        frames, attention, advances, slots = (torch.stack(x, 1) for x in zip(*outputs, strict=True))
        return TeacherForcedOutput(frames.flatten(1, 2).float(), attention, advances, state, slots)


class LevelLoss(LossTerm):
    """Pulls column 0 towards a level in `custom`, and trains a parameter of its own to it."""

    def __init__(self, weight, context):
        super().__init__(weight, context)
        self.level = context.custom["level"]
        self.estimate = nn.Parameter(torch.zeros(()))

    def forward(self, inputs):
        errors = (inputs.frames[..., 0] - self.level).square()
        errors = errors + (self.estimate - self.level).square()
        return self.weight * (errors * inputs.chunk.frame_mask).sum()


@pytest.fixture(autouse=True)
def register_extensions():
    ACOUSTIC_MODELS.register("elman", ElmanModel)
    LOSSES.register("level", LevelLoss)
    yield
    ACOUSTIC_MODELS.unregister("elman")
    LOSSES.unregister("level")


@pytest.fixture
def elman_job(job):
    model_config = ModelConfig(name="elman", embedding=16, slots=1, frames_per_step=2, aligned=True)
    return replace(job, initial_model=model_config, custom={"elman": {"hidden_width": 24}})


@pytest.fixture
def export_voice(outputs, voice_config, tmp_path):
    def write_voice():
        # These statistics make the frames audible: the level, voicing and log F0.
        mean = [5.0] + [0.0] * 59 + [1.0, 5.0, -5.0]
        config = replace(voice_config, mean=mean, deviation=[0.1] * 63)
        inference = VocodeConfig().build_inference_config(config)
        voice_file = export_network(load_network(outputs.network_path), config, inference)
        voice_file.write(tmp_path / "extension.vloop")
        return tmp_path / "extension.vloop"

    return write_voice


@pytest.mark.slow
def test_registered_model_trains_and_speaks_without_its_module(
    elman_job, run_job, read_curve, outputs, export_voice, tmp_path
):
    run_job(elman_job)
    training_losses = read_curve()[:, 1]
    assert training_losses[-1] < 0.5 * training_losses[0]
    network = load_network(outputs.network_path)
    assert type(network) is ElmanModel and network.output[0].out_features == 24
    voice_path = export_voice()
    speech = Voice.load(voice_path).speak("A bad cab.")
    # Each phone lasted 40 ms in training.
    phone_count = len(speech.attention[0].phones)
    assert 0.02 * phone_count < speech.seconds < 0.08 * phone_count + 0.3
    assert np.isfinite(speech.samples).all() and speech.samples.any()
    command = [sys.executable, "-m", "voiceloop", "synth", "--voice", voice_path]
    subprocess.run([*command, "--text", "A bad cab.", "-o", tmp_path / "a.wav"], check=True)
    assert (tmp_path / "a.wav").stat().st_size > len(speech.samples)


@pytest.mark.slow
def test_registered_loss_changes_what_voice_says(job, run_job, export_voice, monkeypatch):
    monkeypatch.setenv("VOICELOOP_WORKERS", "2")  # the second process has registered nothing
    training = replace(job.training, losses={"level": 50})
    job = replace(job, initial_model=replace(job.initial_model, marks=False), training=training)
    loudness = []
    for level in -8, 8:
        run_job(replace(job, custom={"level": level}), rate=0.04)
        loudness.append(Voice.load(export_voice()).speak("A bad cab.").samples.std())
        monkeypatch.setenv("VOICELOOP_WORKERS", "1")
    assert loudness[1] > 2 * loudness[0] > 0


def test_parameters_of_loss_term_are_trained_and_checkpointed(job, create_trainer, train_rows):
    training = replace(job.training, clarity=0, losses={"level": 1})
    trainer = create_trainer(replace(job, training=training, custom={"level": 3}))
    train_rows(trainer, range(8))
    assert trainer.state_dict()["weights"]["objective.terms.2.estimate"] > 0.02


def test_unknown_model_is_named(job, run_job):
    with pytest.raises(VoiceLoopError, match=r"elmann.*elman"):
        run_job(replace(job, initial_model=ModelConfig(name="elmann")))


def test_documented_loss_trains(job, create_trainer, train_rows):
    page = (Path(__file__).parents[2] / "docs/extending.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
    try:
        weights = []
        for losses, lag in ({}, 1), ({"delta": 5}, 1), ({"delta": 5}, 2):
            training = replace(job.training, losses=losses)
            trainer = create_trainer(
                replace(job, training=training, custom={"delta": {"lag": lag}})
            )
            train_rows(trainer, range(8))
            weights.append(trainer.network.output.weight)
    finally:
        LOSSES.unregister("delta")
    assert not weights[0].equal(weights[1]) and not weights[1].equal(weights[2])
