"""What training and export require of an acoustic model.

The fields of `EncoderOutput` and `DecoderState` are input names in stored ONNX graphs.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from voiceloop.voicefile.config import DataDimensions
from voiceloop.voicefile.model_config import ModelConfig


class EncoderOutput(NamedTuple):
    """The tensors that are constant throughout an utterance."""

    phones: Tensor  # [batch, tokens, embedding], zero in padding
    places: Tensor  # [tokens]: the indices 0, 1, 2 and so on, as floats
    slot_offset: Tensor  # [batch, any width]: the speaker's term in the state
    frame_offset: Tensor  # [batch, any width]: the speaker's term in the output


class DecoderState(NamedTuple):
    """The tensors that one step passes to the next."""

    buffer: Tensor  # [batch, slots * slot width], the newest slot first
    means: Tensor  # [batch, gaussians], or [batch, 1] in an aligned model


class DecoderStep(NamedTuple):
    """The result of one free-running step."""

    state: DecoderState
    frames: Tensor  # [batch, frames per step, columns]
    attention: Tensor  # [batch, tokens]
    position: Tensor  # [batch]: token j spans j - 0.5 to j + 0.5, and speech ends after the last


class TeacherForcedOutput(NamedTuple):
    """The results of all the steps of a chunk."""

    frames: Tensor  # [batch, steps * frames per step, columns], before any post-net
    attention: Tensor  # [batch, steps, tokens]
    advances: Tensor  # [batch, steps]: the predicted change of position, in tokens
    state: DecoderState  # after the last step
    slots: Tensor  # [batch, steps, slot width]: what each step wrote to the buffer


class AcousticModel(nn.Module, ABC):
    """An autoregressive model from tokens to standardized frames.

    Args:
        model_config: The recipe's `model` section. `options` holds a subclass's own settings.
        dimensions: The sizes that the dataset determines.
    """

    # Muon optimizes the matrices whose names have these prefixes, and Adam all other parameters.
    hidden_layer_prefixes: ClassVar[tuple[str, ...]] = ()

    def __init__(self, model_config: ModelConfig, dimensions: DataDimensions) -> None:
        super().__init__()
        self.model_config, self.dimensions = model_config, dimensions
        self.step_ms = dimensions.hop_ms * model_config.frames_per_step
        self.slot_width = model_config.embedding + dimensions.column_count
        self.buffer_width = model_config.slots * self.slot_width
        self.mean_count = 1 if model_config.aligned else model_config.gaussians
        self.should_compile = False  # the trainer sets it where `torch.compile` saves time
        self.phones = nn.Embedding(dimensions.phone_count, model_config.embedding)
        self.speakers = nn.Embedding(dimensions.speaker_count, model_config.embedding)

    @abstractmethod
    def encode_tokens(
        self, tokens: Tensor, token_mask: Tensor, speaker_weights: Tensor
    ) -> tuple[EncoderOutput, DecoderState]:
        """Encode utterances, and return the state before their first step too.

        Args:
            tokens: [batch, tokens, 1 + marks].
            token_mask: [batch, tokens, 1], 0 in padding.
            speaker_weights: [batch, speakers], each speaker's fraction of the voice.
        """

    @abstractmethod
    def decode_step(
        self, encoded: EncoderOutput, state: DecoderState, previous_frame: Tensor
    ) -> DecoderStep:
        """Run one free-running step from `state`, after `previous_frame` [batch, columns]."""

    @abstractmethod
    def decode_teacher_forced(
        self,
        encoded: EncoderOutput,
        state: DecoderState,
        previous_frames: Tensor,
        positions: Tensor | None = None,
    ) -> TeacherForcedOutput:
        """Run the steps of a chunk on given frames.

        On CUDA it is captured in a graph, so it must not read a tensor's value on the host.

        Args:
            encoded: The encoded utterances.
            state: The state before the first step.
            previous_frames: [batch, steps, columns], the frame before each step.
            positions: [batch, steps], the position after each step. Only for an aligned model.
        """

    def compute_postnet_residual(
        self,
        slots: Tensor,
        attention: Tensor,
        phones: Tensor,
        speaker_weights: Tensor,
        step_mask: Tensor,
    ) -> Tensor:
        """Compute what is added to the frames of finished steps, if `model_config.postnet` is set.

        Args:
            slots: [batch, steps, slot width].
            attention: [batch, steps, tokens].
            phones: The encoded tokens.
            speaker_weights: [batch, speakers].
            step_mask: [batch, steps, 1], 0 in padding.
        """
        raise NotImplementedError(f"{type(self).__name__} has no post-net: unset model.postnet")

    @torch.no_grad()
    def limit_norms(self) -> None:
        """Keep the embeddings within the unit ball, if configured. Called after each update."""
        if self.model_config.limit_norms:
            for table in self.phones, self.speakers:
                table.weight.renorm_(2, 0, 1)
