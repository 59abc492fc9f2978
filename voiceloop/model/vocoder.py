"""The learned vocoder's network, which sets the gains of pulses and noise in each band."""

import math

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from voiceloop.vocoders.source_filter import BAND_COUNT, BAND_FREQUENCIES_HZ, NOISE_INPUT_COUNT

_WIDTH = 224
_DILATIONS = 1, 2, 1, 2
_INPUT_WIDTH = BAND_COUNT + 4 + NOISE_INPUT_COUNT
_NOISE_FLOOR_DB = -30.0  # relative to the pulses, before the network's correction


class _ResidualBlock(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(_WIDTH)
        self.window = nn.Linear(3 * _WIDTH, _WIDTH)
        self.mix = nn.Linear(_WIDTH, _WIDTH)

    def forward(self, inputs: Tensor) -> Tensor:
        padding, normalized = self.dilation, self.norm(inputs)
        padded = functional.pad(normalized, (0, 0, padding, padding))
        taps = torch.cat([padded[:, : -2 * padding], normalized, padded[:, 2 * padding :]], -1)
        return inputs + 0.5 * self.mix(functional.silu(self.window(taps)))


class VocoderNetwork(nn.Module):
    """Predicts a correction to WORLD's mix of pulses and noise."""

    floor: Tensor  # [bands]: the noise's level in decibels at an aperiodicity of 0
    band: Tensor  # [bands]: the weight of the frame's aperiodicity

    def __init__(self) -> None:
        super().__init__()
        self.input = nn.Linear(_INPUT_WIDTH, _WIDTH)
        self.blocks = nn.Sequential(*map(_ResidualBlock, _DILATIONS))
        self.norm = nn.LayerNorm(_WIDTH)
        self.output = nn.Linear(_WIDTH, 2 * 2 * (BAND_COUNT + 1))
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)
        for name, points in ("floor", [_NOISE_FLOOR_DB, 0, 0]), ("band", [0, 1, 0]):
            curve = np.interp(BAND_FREQUENCIES_HZ, [0, 3000, 8000], points)
            self.register_buffer(name, torch.tensor(curve, dtype=torch.float32))

    def forward(self, conditioning: Tensor) -> Tensor:
        """Compute log gains [batch, 2 * time, 2, bands] from `SourceFilter`'s `conditioning`."""
        levels, voicing, log_f0, aperiodicity, noise = conditioning.split(
            [BAND_COUNT, 1, 1, 1, NOISE_INPUT_COUNT], -1
        )
        mean_level = levels.mean(-1, keepdim=True)
        scalars = (mean_level - 5) / 1.5, 2 * voicing - 1, 3 * (log_f0 - 5), aperiodicity / 5 + 1
        hidden = self.input(torch.cat([(levels - mean_level) / 1.5, *scalars, noise], -1))
        corrections = self.output(self.norm(self.blocks(hidden))).float()
        corrections = corrections.unflatten(-1, (2, 2, BAND_COUNT + 1))
        world_gains = self._compute_world_gains(voicing, aperiodicity).unsqueeze(2)
        return (world_gains + corrections[..., :-1] + corrections[..., -1:]).flatten(1, 2)

    def _compute_world_gains(self, voicing: Tensor, aperiodicity: Tensor) -> Tensor:
        """Compute WORLD's mix, but with neither source ever off, so that it can be corrected."""
        voiced = voicing.clamp(0.0, 1.0) * (aperiodicity / -2).clamp(0.0, 1.0)
        noise_db = (self.floor + aperiodicity * self.band).clamp(_NOISE_FLOOR_DB, 0.0) * voiced
        noise_gain = noise_db * (math.log(10) / 20)
        pulse_gain = (1 - (2 * noise_gain).exp()).clamp(min=0.01).log() / 2
        return torch.stack([pulse_gain, noise_gain], 2)
