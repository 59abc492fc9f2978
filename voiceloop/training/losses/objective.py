"""The teacher-forced loss of one chunk of a batch."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from voiceloop.model.base import AcousticModel, DecoderState, EncoderOutput
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.training.batches import TrainingBatch
from voiceloop.training.losses.base import LossInputs, LossTerm


class ChunkLoss(NamedTuple):
    """Sums over the frames of a chunk, without its padding."""

    reported: Tensor  # the terms that the loss curves show
    total: Tensor  # with the auxiliary terms: what is minimized
    terms: Tensor  # [terms], detached; an auxiliary term is 0 in validation
    state: DecoderState  # detached, for the next chunk


class TrainingObjective(nn.Module):
    """Runs a network on noisy targets, and sums the loss terms.

    Args:
        terms: The terms, in the order of their sum.
        feedback_noise: The deviation of the noise on each frame that is fed back.
        position_noise: The deviation of the noise on an aligned model's positions, in tokens.
    """

    def __init__(
        self, terms: Iterable[LossTerm], *, feedback_noise: float = 0, position_noise: float = 0
    ) -> None:
        super().__init__()
        self.terms = nn.ModuleList(terms)
        self._feedback_noise, self._position_noise = feedback_noise, position_noise
        if not any(term.is_reported for term in self.terms):
            raise VoiceLoopError(
                "training.losses leaves no term to validate with: give frames a weight above 0"
            )

    def forward(
        self,
        network: AcousticModel,
        encoded: EncoderOutput,
        state: DecoderState,
        chunk: TrainingBatch,
    ) -> ChunkLoss:
        """Compute the loss of `network` on `chunk`, starting from `state`."""
        model_config = network.model_config
        previous_frames = _add_noise(chunk.previous_frames, self._feedback_noise)
        positions = None
        if model_config.aligned:
            positions = _add_noise(chunk.positions[:, 1:], self._position_noise)
        output = network.decode_teacher_forced(encoded, state, previous_frames, positions)
        frames = output.frames
        if model_config.postnet:
            step_mask = chunk.frame_mask[:, :: model_config.frames_per_step, None]
            frames = frames + network.compute_postnet_residual(
                output.slots, output.attention, encoded.phones, chunk.speaker_weights, step_mask
            )
        inputs = LossInputs(network=network, chunk=chunk, output=output, frames=frames)
        zero = frames.new_zeros(())
        values = {
            term: term(inputs) if term.is_reported or network.training else zero
            for term in self.terms
        }
        reported = sum((value for term, value in values.items() if term.is_reported), zero)
        total = sum((value for term, value in values.items() if not term.is_reported), reported)
        next_state = DecoderState(*(tensor.detach().float() for tensor in output.state))
        return ChunkLoss(reported, total, torch.stack(list(values.values())).detach(), next_state)


def _add_noise(tensor: Tensor, deviation: float) -> Tensor:
    return tensor + deviation * torch.randn_like(tensor)
