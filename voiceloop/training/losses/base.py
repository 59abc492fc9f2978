"""What training requires of a loss term."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from torch import Tensor, nn

from voiceloop.model.base import AcousticModel, TeacherForcedOutput
from voiceloop.training.batches import TrainingBatch
from voiceloop.training.config import TrainingConfig
from voiceloop.voicefile.config import VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig


@dataclass(frozen=True, kw_only=True)
class LossContext:
    """The settings from which a loss term is built."""

    voice_config: VoiceConfig
    training_config: TrainingConfig
    custom: Mapping[str, Any] = field(default_factory=dict)  # the user's params, unchecked


@dataclass(frozen=True, kw_only=True)
class LossInputs:
    """One teacher-forced chunk: its targets, and what the network made of it."""

    network: AcousticModel
    chunk: TrainingBatch
    output: TeacherForcedOutput
    frames: Tensor  # the prediction of `chunk.frames`, after any post-net


class LossTerm(nn.Module, ABC):
    """One term of the loss. Any parameters of its own are trained and checkpointed with the model.

    Args:
        weight: The term's weight in `training.losses`.
        context: The run's settings.
    """

    # A reported term is part of the loss curves, and so selects the best weights. Any other is
    # auxiliary, and is not computed in validation.
    is_reported: ClassVar[bool] = False

    def __init__(self, weight: float, context: LossContext) -> None:
        super().__init__()
        self.weight = weight

    @classmethod
    def applies_to_model(cls, model_config: ModelConfig) -> bool:
        """Return whether the term is defined for a model of `model_config`."""
        return True

    @abstractmethod
    def forward(self, inputs: LossInputs) -> Tensor:
        """Compute the weighted term, summed over the frames of `inputs.chunk.frame_mask`.

        On CUDA it is captured in a graph, so it must not read a tensor's value on the host.
        """
