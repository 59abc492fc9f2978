"""Squared errors of the frames and of their timing."""

import numpy as np
import torch
from torch import Tensor

from voiceloop.features.registry import create_feature_extractor
from voiceloop.training.batches import TrainingBatch
from voiceloop.training.losses.base import LossContext, LossInputs, LossTerm
from voiceloop.voicefile.model_config import ModelConfig

_TOTAL_COLUMN_WEIGHT = 63  # a frame's error has the scale of WORLD's columns, for any features


class FrameLoss(LossTerm):
    """The squared error of the final frames, with a weight for each column."""

    is_reported = True
    column_weights: Tensor

    def __init__(self, weight: float, context: LossContext) -> None:
        super().__init__(weight, context)
        extractor = create_feature_extractor(context.voice_config.features)
        deviation = np.array(context.voice_config.deviation, np.float32)
        column_weights = torch.tensor(
            extractor.compute_loss_weights(deviation, context.training_config.emphasis)
        )
        column_weights *= _TOTAL_COLUMN_WEIGHT / column_weights.sum()
        self.register_buffer("column_weights", column_weights, persistent=False)

    def forward(self, inputs: LossInputs) -> Tensor:
        return self._compute_error(inputs.frames, inputs.chunk)

    def _compute_error(self, frames: Tensor, chunk: TrainingBatch) -> Tensor:
        frame_errors = ((frames - chunk.frames).square() * self.column_weights).sum(-1)
        return self.weight * (frame_errors * chunk.frame_mask).sum()


class CoarseFrameLoss(FrameLoss):
    """The same error before the post-net, since those are the frames that are fed back."""

    is_reported = False

    @classmethod
    def applies_to_model(cls, model_config: ModelConfig) -> bool:
        return bool(model_config.postnet)

    def forward(self, inputs: LossInputs) -> Tensor:
        return self._compute_error(inputs.output.frames, inputs.chunk)


class AdvanceLoss(LossTerm):
    """The squared error of each step's advance along the tokens, against the aligner's."""

    is_reported = True

    @classmethod
    def applies_to_model(cls, model_config: ModelConfig) -> bool:
        return model_config.aligned

    def forward(self, inputs: LossInputs) -> Tensor:
        frames_per_step = inputs.network.model_config.frames_per_step
        step_mask = inputs.chunk.frame_mask[:, frames_per_step - 1 :: frames_per_step]
        errors = (inputs.output.advances - inputs.chunk.positions.diff()).square() * step_mask
        return self.weight * _TOTAL_COLUMN_WEIGHT * frames_per_step * errors.sum()
