"""Utterances as padded tensors, and their division into chunks of one update each."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from voiceloop.dataset.examples import CONTEXT_TOKEN_COUNT, TrainingExample
from voiceloop.voicefile.config import VoiceConfig


class TrainingBatch(NamedTuple):
    """Padded utterances, or a chunk of their steps."""

    tokens: Tensor  # [batch, tokens, 1 + marks]
    token_mask: Tensor  # [batch, tokens, 1]
    speaker_weights: Tensor  # [batch, speakers], one-hot
    previous_frames: Tensor  # [batch, steps, columns]: the frame before each step
    positions: Tensor  # [batch, steps + 1]: the aligned position before each step, and at the end
    frames: Tensor  # [batch, steps * frames per step, columns], standardized
    frame_mask: Tensor  # [batch, steps * frames per step]
    phone_ids: Tensor  # [batch, steps * frames per step]: the phone of each frame

    def slice_steps(self, steps: slice) -> Self:
        """Return the chunk of `steps`, with all the tokens."""
        frames_per_step = self.frames.shape[1] // self.previous_frames.shape[1]
        frame_slice = slice(steps.start * frames_per_step, steps.stop * frames_per_step)
        return self._replace(
            previous_frames=self.previous_frames[:, steps],
            positions=self.positions[:, steps.start : steps.stop + 1],
            frames=self.frames[:, frame_slice],
            frame_mask=self.frame_mask[:, frame_slice],
            phone_ids=self.phone_ids[:, frame_slice],
        )

    def crop_distant_tokens(self, multiple: int) -> Self:
        """Keep a `multiple` of tokens near the positions, so that long utterances cost no more."""
        first_indices, last_indices = self.positions[:, [0, -1]].round().long().unbind(1)
        max_span = int((last_indices - first_indices).max()) + 1
        token_count = round_up(max_span + 2 * CONTEXT_TOKEN_COUNT, multiple)
        if (excess_count := self.tokens.shape[1] - token_count) <= 0:
            return self
        starts = (first_indices - CONTEXT_TOKEN_COUNT).clamp(0, excess_count).unsqueeze(1)
        indices = torch.arange(len(starts)).unsqueeze(1), starts + torch.arange(token_count)
        return self._replace(
            tokens=self.tokens[indices],
            token_mask=self.token_mask[indices],
            positions=self.positions - starts,
        )


class BatchShape(NamedTuple):
    """The sizes of a batch, with its padding."""

    batch_size: int
    token_count: int
    mark_count: int
    step_count: int
    frames_per_step: int


def round_up(value: int, multiple: int) -> int:
    """Round `value` up to a multiple of `multiple`."""
    return -(-value // multiple) * multiple


def split_into_chunks(step_count: int, max_length: int, multiple: int | None = None) -> list[slice]:
    """Split steps into chunks of equal length, because a short remainder gives a noisy update.

    Args:
        step_count: The number of steps.
        max_length: The maximum length of a chunk.
        multiple: If given, the chunks have one length that is a multiple of it, or `max_length`.
            The last one may then extend past `step_count`.
    """
    chunk_count = -(-step_count // max_length)
    if multiple:
        length = min(round_up(-(-step_count // chunk_count), multiple), max_length)
        return [slice(start, start + length) for start in range(0, step_count, length)]
    return [
        slice(step_count * index // chunk_count, step_count * (index + 1) // chunk_count)
        for index in range(chunk_count)
    ]


def collate_examples(
    examples: Sequence[TrainingExample], shape: BatchShape, voice_config: VoiceConfig
) -> TrainingBatch:
    """Pad `examples` to `shape`, and standardize their frames by `voice_config`."""
    batch_size, frames_per_step = shape.batch_size, shape.frames_per_step
    padded_length, hop_ms = shape.step_count * frames_per_step, voice_config.hop_ms
    tokens = np.zeros((batch_size, shape.token_count, 1 + shape.mark_count), np.int64)
    token_mask = np.zeros((batch_size, shape.token_count, 1), np.float32)
    speaker_weights = np.zeros((batch_size, len(voice_config.speakers)), np.float32)
    frames = np.zeros((batch_size, padded_length, len(voice_config.mean)), np.float32)
    frame_mask = np.zeros((batch_size, padded_length), np.float32)
    positions = np.zeros((batch_size, shape.step_count + 1), np.float32)
    phone_ids = np.zeros((batch_size, padded_length), np.int64)
    mean, deviation = np.array([voice_config.mean, voice_config.deviation], np.float32)
    step_seconds = np.arange(shape.step_count + 1) * frames_per_step * hop_ms / 1000
    frame_seconds = (np.arange(padded_length) + 0.5) * hop_ms / 1000
    token_edges = np.arange(shape.token_count + 1) - 0.5
    for row, example in enumerate(examples):
        token_count, frame_count = len(example.tokens), len(example.frames)
        tokens[row, :token_count], token_mask[row, :token_count] = example.tokens, 1
        speaker_weights[row, example.speaker_index] = 1
        frames[row, :frame_count] = (example.frames - mean) / deviation
        frame_mask[row, :frame_count] = 1
        edge_seconds = np.concatenate([[example.start_seconds], example.token_end_seconds])
        positions[row] = np.interp(step_seconds, edge_seconds, token_edges[: token_count + 1])
        token_indices = edge_seconds[1:-1].searchsorted(frame_seconds[:frame_count])
        phone_ids[row, :frame_count] = example.tokens[token_indices, 0]
    last_frames = frames[:, frames_per_step - 1 : -1 : frames_per_step]
    previous_frames = np.pad(last_frames, ((0, 0), (1, 0), (0, 0)))
    inputs = tokens, token_mask, speaker_weights, previous_frames, positions
    return TrainingBatch(*map(torch.from_numpy, (*inputs, frames, frame_mask, phone_ids)))
