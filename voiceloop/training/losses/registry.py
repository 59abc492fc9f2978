"""The loss terms that a recipe can name in `training.losses`."""

from voiceloop.runtime.registry import Registry
from voiceloop.training.config import TrainingConfig
from voiceloop.training.losses.base import LossTerm

type WeightedLossTypes = list[tuple[type[LossTerm], float]]

LOSSES = Registry[type[LossTerm]](
    "loss",
    {
        "frames": "voiceloop.training.losses.regression:FrameLoss",
        "advance": "voiceloop.training.losses.regression:AdvanceLoss",
        "coarse_frames": "voiceloop.training.losses.regression:CoarseFrameLoss",
        "clarity": "voiceloop.training.losses.clarity:ClarityLoss",
    },
)


def select_loss_types(training_config: TrainingConfig) -> WeightedLossTypes:
    """Return the class and the weight of each term that `training_config` uses, in sum order."""
    entries = [(LOSSES[name], weight) for name, weight in training_config.loss_weights.items()]
    return [(loss_type, weight) for loss_type, weight in entries if weight]
