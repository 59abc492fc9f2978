"""Training the denoiser that `voiceloop.audio.denoise` runs."""

import cyclopts
import numpy as np
import torch
from torch import nn

from voiceloop.audio.denoise import (
    BAND_CENTERS_HZ,
    DILATIONS,
    WEIGHTS_PATH,
    compute_network_inputs,
    predict_log_gains,
)
from voiceloop.corpora.stored_corpus import StoredCorpus
from voiceloop.data.paths import CORPUS_DIRECTORY
from voiceloop.runtime.progress import ProgressTask
from voiceloop.runtime.terminal import report_to_terminal
from voiceloop.training.devices import CPU, get_fastest_dtype
from voiceloop.training.noise_mixtures import NoiseMixtureSampler
from voiceloop.training.optimizer import Muon

_STEP_COUNT = 2400
_WIDTH = 160
_BATCH_SIZE = 16
_LEARNING_RATE = 0.003
_COMPRESSION_EXPONENT = 0.15  # of power: nearly a logarithm, as a voice's features are


def train_denoiser(sampler: NoiseMixtureSampler, step_count: int) -> dict[str, np.ndarray]:
    """Train a new denoiser for `step_count` batches from `sampler`, and return its weights."""
    torch.manual_seed(0)
    weights, dtype = dict(_build_layers().named_parameters()), get_fastest_dtype(CPU)
    muon = Muon([weight for weight in weights.values() if weight.ndim == 2], 0.02)
    adam = torch.optim.Adam([weight for weight in weights.values() if weight.ndim == 1], fused=True)
    with ProgressTask("Training the denoiser", step_count) as task:
        for step in range(step_count):
            pairs = [sampler.sample_pair() for _ in range(_BATCH_SIZE)]
            noisy_power, clean_power = (np.stack(arrays) for arrays in zip(*pairs, strict=True))
            inputs = map(torch.from_numpy, compute_network_inputs(noisy_power))
            with torch.autocast("cpu", dtype, dtype == torch.bfloat16):
                log_gains = predict_log_gains(torch, weights, *inputs)
            noisy, clean = (
                torch.from_numpy((power + 1e-9) ** _COMPRESSION_EXPONENT)
                for power in (noisy_power, clean_power)
            )
            denoised = noisy * (2 * _COMPRESSION_EXPONENT * log_gains).exp()
            loss = nn.functional.mse_loss(denoised, clean)
            for weight in weights.values():
                weight.grad = None
            loss.backward()
            fraction_done = step / step_count
            learning_rate = _LEARNING_RATE * min(0.04 + 30 * fraction_done, 1 - fraction_done)
            adam.param_groups[0]["lr"] = learning_rate
            adam.step()
            muon.step(learning_rate, torch.ones(()))
            task.advance(detail=f"loss={loss.item():.5f}")
    return {name: weight.detach().half().numpy() for name, weight in weights.items()}


def _build_layers() -> nn.ModuleDict:
    band_count = len(BAND_CENTERS_HZ)
    sizes = dict.fromkeys(("frame", "clip"), (2 * band_count, _WIDTH))
    sizes |= dict.fromkeys(("slope", "offset"), (_WIDTH, band_count))
    for index in range(len(DILATIONS)):
        sizes |= {f"context{index}": (3 * _WIDTH, _WIDTH), f"mix{index}": (_WIDTH, _WIDTH)}
    return nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})


def replace_bundled_weights() -> None:
    """Train the denoiser on the clean speech of this project's corpus, and replace its weights."""
    with report_to_terminal():
        sampler = NoiseMixtureSampler(StoredCorpus(CORPUS_DIRECTORY), np.random.default_rng(0))
        np.savez(WEIGHTS_PATH, allow_pickle=False, **train_denoiser(sampler, _STEP_COUNT))


if __name__ == "__main__":
    cyclopts.run(replace_bundled_weights)
