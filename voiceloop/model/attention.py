"""Attention by a mixture of Gaussians that moves forward along the tokens."""

from typing import NamedTuple

import torch
from torch import Tensor

_GAUSSIAN_PEAK_DENSITY = 0.39894228
_EPSILON = 1e-5
_PHONES_PER_MS = 0.01  # the paper's 0.05 per step of 5 ms


class GaussianMixture(NamedTuple):
    """The parameters of one step's attention. Each is [..., gaussians]."""

    weights: Tensor
    precisions: Tensor
    strides: Tensor  # how far each mean moves in this step, in tokens

    @property
    def mean_stride(self) -> Tensor:
        return (self.weights * self.strides).sum(-1, keepdim=True)


def compute_gaussian_mixture(controls: Tensor, step_ms: int) -> GaussianMixture:
    """Convert `controls`, the outputs of N_a for a step of `step_ms`, to a mixture."""
    logits, log_precisions, log_strides = controls.float().chunk(3, -1)
    return GaussianMixture(
        weights=logits.softmax(-1) + _EPSILON,
        precisions=log_precisions.exp() + _EPSILON,
        strides=log_strides.exp() * (_PHONES_PER_MS * step_ms),
    )


def advance_attention(
    controls: Tensor,
    means: Tensor,
    forced_means: Tensor | None,
    token_indices: Tensor,
    *,
    step_ms: int,
    is_aligned: bool,
) -> tuple[Tensor, Tensor]:
    """Return one step's unnormalized attention [batch, tokens], and the means after the step.

    Args:
        controls: The outputs of N_a, [batch, 3 * gaussians].
        means: The means before the step.
        forced_means: The means after the step, if an aligner gives them.
        token_indices: 0, 1, 2 and so on, as floats.
        step_ms: The duration of the step.
        is_aligned: Whether the Gaussians share one mean.
    """
    mixture = compute_gaussian_mixture(controls, step_ms)
    if forced_means is None:
        means = means + (mixture.mean_stride if is_aligned else mixture.strides)
    else:
        means = forced_means
    exponents = (means.unsqueeze(-1) - token_indices).square() * -0.5
    # Far from a mean, exp underflows through denormal numbers, which are very slow on a CPU.
    densities = (mixture.precisions.unsqueeze(-1) * exponents).clamp(min=-40).exp()
    return torch.sum(mixture.weights.unsqueeze(-1) * densities, 1) * _GAUSSIAN_PEAK_DENSITY, means
