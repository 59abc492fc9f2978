"""The paper's equations, implemented directly: one frame at a time, in float32.

This is the baseline for speed and an oracle for tests. It uses only the model's weights.
"""

from collections.abc import Iterator
from itertools import count

import torch
from torch import Tensor, nn
from torch.nn import functional

from voiceloop.model.network import VoiceLoopModel


def generate_frames(
    network: VoiceLoopModel,
    phone_ids: Tensor,
    phone_mask: Tensor,
    speaker_indices: Tensor,
    previous_frames: Tensor | None = None,
) -> Iterator[Tensor]:
    """Yield frames [batch, columns].

    Args:
        network: Gives the weights.
        phone_ids: [batch, phones].
        phone_mask: [batch, phones], 0 in padding.
        speaker_indices: [batch].
        previous_frames: [batch, steps, columns], for teacher forcing. Without them it never ends.
    """

    def apply_mlp(name: str, buffer: Tensor) -> Tensor:
        first, second = (network.get_submodule(f"{name}.{layer}") for layer in ("first", "second"))
        return second(first(buffer.flatten(1)).relu())

    speaker = network.speakers(speaker_indices)
    phones = network.phones(phone_ids) * phone_mask[..., None]
    indices = torch.arange(phone_ids.shape[1], device=speaker.device)
    frame = zero_frame = speaker.new_zeros(len(speaker), network.dimensions.column_count)
    means = speaker.new_zeros(len(speaker), network.model_config.gaussians)
    buffer = torch.cat([speaker, zero_frame], 1)[:, None].repeat(1, network.model_config.slots, 1)
    for step in count() if previous_frames is None else range(previous_frames.shape[1]):
        logits, log_precisions, log_strides = apply_mlp("n_a", buffer).chunk(3, 1)
        weights, precisions = logits.softmax(1) + 1e-5, log_precisions.exp() + 1e-5
        means = means + 0.05 * log_strides.exp()
        densities = torch.exp(-precisions[..., None] * (means[..., None] - indices) ** 2 / 2)
        attention = 0.39894228 * (weights[..., None] * densities).sum(1)
        context = (attention[:, None] @ phones)[:, 0]
        speaker_offset = network.f_u(speaker).tanh()
        previous_frame = frame if previous_frames is None else previous_frames[:, step]
        update_input = torch.cat([context + speaker_offset, previous_frame / 30], 1)
        slot = apply_mlp("n_u", torch.cat([update_input[:, None], buffer[:, :-1]], 1))
        slot = slot + torch.cat([speaker_offset, zero_frame], 1)
        buffer = torch.cat([slot[:, None], buffer[:, :-1]], 1)
        frame = network.output(apply_mlp("n_o", buffer) + network.f_o(speaker))
        yield frame


def compute_loss(
    network: VoiceLoopModel,
    phone_ids: Tensor,
    phone_mask: Tensor,
    speaker_indices: Tensor,
    frames: Tensor,
    *,
    noise: float,
) -> Tensor:
    """Compute the squared error per frame of `frames`, which are fed back under `noise`."""
    previous_frames = functional.pad(frames, (0, 0, 1, -1)) + noise * torch.randn_like(frames)
    generated = generate_frames(network, phone_ids, phone_mask, speaker_indices, previous_frames)
    return (torch.stack(list(generated), 1) - frames).square().sum(-1).mean()


def update_weights(network: VoiceLoopModel, optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    """Make one clipped update of `network` on `loss`, unless its gradient has exploded."""
    optimizer.zero_grad()
    loss.backward()
    if nn.utils.clip_grad_norm_(network.parameters(), 0.5) <= 10_000:
        optimizer.step()
    network.limit_norms()
