"""Each trainer's step on the meta device, which simulates a GPU: it has shapes and no values.

Reading a value from it fails too, so these also show that no step waits for the device.
"""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.training_cases import VocoderCase
from voiceloop.align.config import AlignerConfig
from voiceloop.align.ctc import MEL_BAND_COUNT, CtcAligner
from voiceloop.align.ctc_training import fit_aligner
from voiceloop.align.distillation import train_frame_classifier
from voiceloop.runtime.settings import parse_settings
from voiceloop.text.words import PronouncedWord
from voiceloop.training.config import TrainingConfig
from voiceloop.training.distributed import ProcessGroup
from voiceloop.voicefile.model_config import ModelConfig

META_GROUP = ProcessGroup(device=torch.device("meta"))
RECIPES = yaml.safe_load((Path(__file__).parents[2] / "params.yaml").read_bytes())["recipes"]
ALIGNER_CONFIG = AlignerConfig(blocks=1, width=8, steps=3)

pytestmark = pytest.mark.slow


class SingleDeviceMode(TorchDispatchMode):
    """Enforces CUDA's rule, which meta's products lack: only scalars and copies cross devices."""

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        if operator != torch.ops.aten.copy_.default and any(tensor.is_meta for tensor in tensors):
            cpu_shapes = [
                tuple(tensor.shape) for tensor in tensors if tensor.is_cpu and tensor.ndim
            ]
            assert not cpu_shapes, f"{operator} was given {cpu_shapes} on the CPU"
        if operator == torch.ops.aten._ctc_loss_backward.default:  # meta lacks it
            return torch.empty_like(args[1])
        return operator(*args, **kwargs or {})


@pytest.fixture(autouse=True)
def simulate_cuda(monkeypatch):
    # PyTorch has the fused step for meta, but leaves meta out of its list of devices.
    monkeypatch.setattr(sys.modules["torch.optim.adam"], "_device_dtype_check_for_fused", id)
    # It has no autocast either, not even to disable.
    monkeypatch.setattr(torch, "is_autocast_enabled", lambda *_: False)
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    with SingleDeviceMode():
        yield


@pytest.fixture
def create_recipe_trainer(job, create_trainer):
    def create_meta_trainer(recipe_name):
        recipe = RECIPES[recipe_name]
        model_config = parse_settings(ModelConfig, recipe["model"], "model")
        small_model = replace(
            model_config,
            embedding=16,
            slots=3,
            context=model_config.context[:1],
            postnet=model_config.postnet[:1],
        )
        training = parse_settings(TrainingConfig, recipe["training"], "training")
        recipe_job = replace(job, initial_model=small_model, training=training)
        return create_trainer(recipe_job, device=META_GROUP.device, chunk_ms=40)

    return create_meta_trainer


def train_two_chunks(trainer, examples):
    return trainer.train_batch(trainer.loader.load_batch(examples, np.arange(2)), 2)


@pytest.mark.parametrize("recipe_name", RECIPES)
def test_acoustic_trainer(recipe_name, create_recipe_trainer, examples):
    assert train_two_chunks(create_recipe_trainer(recipe_name), examples).is_meta


def test_tensor_left_on_cpu_is_detected(create_recipe_trainer, examples):
    trainer = create_recipe_trainer("compact")
    classifier = trainer.objective.terms[-1].classifier
    classifier.basis = torch.zeros(classifier.basis.shape)
    with pytest.raises(AssertionError, match="on the CPU"):
        train_two_chunks(trainer, examples)


def test_vocoder_trainer(tmp_path):
    assert VocoderCase(tmp_path).make_step_function(META_GROUP)().is_meta


def test_aligner_trainer():
    words = [PronouncedWord(text="a", phones=("a",))]
    clips = [(np.zeros((length, MEL_BAND_COUNT), np.float32), words) for length in (3, 4)]
    assert fit_aligner(clips, ALIGNER_CONFIG, META_GROUP).memory.weight_hh_l0.grad.is_meta


def test_distillation_trainer(monkeypatch):
    monkeypatch.setattr("voiceloop.align.distillation._WINDOW_FRAMES", 3)
    aligner = CtcAligner(replace(ALIGNER_CONFIG, steps=1), ["_", "a"])
    frames, labels = np.zeros((9, MEL_BAND_COUNT), np.float32), np.zeros(9, np.int64)
    train_frame_classifier(aligner, frames, labels, META_GROUP.device)
    assert aligner.output.weight.grad.is_meta
