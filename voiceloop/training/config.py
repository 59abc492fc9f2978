"""The training sections of a recipe. docs/recipes.md explains each key."""

import math
from dataclasses import dataclass, field
from typing import Literal

_COARSE_FRAMES_WEIGHT = 0.3


def _require_positive(config: object, *names: str) -> None:
    for name in names:
        value = getattr(config, name)
        if value is not None and not value > 0:
            raise ValueError(f"{name} is {value}, and must be above 0")


def _require_non_negative(config: object, *names: str) -> None:
    for name in names:
        if not (value := getattr(config, name)) >= 0:
            raise ValueError(f"{name} is {value}, and must be 0 or more")


def _require_fraction(config: object, *names: str) -> None:
    for name in names:
        if not 0 <= (value := getattr(config, name)) <= 1:
            raise ValueError(f"{name} is {value}, and must be from 0 to 1")


@dataclass(frozen=True, kw_only=True)
class TrainingConfig:
    """The settings that both phases share."""

    batch: int
    optimizer: Literal["adam", "muon"] = "adam"
    weight_decay: float = 0.0
    emphasis: float = 0.0  # a cepstral column's loss is weighted by its deviation to this power
    advance_weight: float = 5.0  # of an aligned model's timing, relative to a column's mean loss
    jitter: float = 0.0  # the deviation of the noise on aligned positions, in tokens
    clarity: float = 0.0  # the weight of the phone classifier's loss
    windows: bool = False  # train on one chunk from anywhere in each utterance; needs alignment
    repeats: dict[str, int] = field(default_factory=dict)  # in an epoch, by speaker or language
    losses: dict[str, float] = field(default_factory=dict)  # weights by name; see `loss_weights`

    def __post_init__(self) -> None:
        _require_positive(self, "batch")
        _require_non_negative(
            self, "weight_decay", "emphasis", "advance_weight", "jitter", "clarity"
        )
        for name, count in self.repeats.items():
            if count < 1:
                raise ValueError(f"repeats.{name} is {count}, and must be 1 or more")
        for name, weight in self.losses.items():
            if not 0 <= weight < math.inf:
                raise ValueError(f"losses.{name} is {weight}, and must be 0 or more")

    @property
    def loss_weights(self) -> dict[str, float]:
        """The weight of each loss term: the defaults, which `losses` overrides and extends."""
        return {
            "frames": 1.0,
            "advance": self.advance_weight,
            "coarse_frames": _COARSE_FRAMES_WEIGHT,
            "clarity": self.clarity,
        } | self.losses


@dataclass(frozen=True, kw_only=True)
class PhaseConfig:
    """The schedule of one phase, which ends after `epochs` or `steps`, whichever comes first."""

    noise_factor: float
    chunk_ms: int
    rate: float  # the peak learning rate
    epochs: int
    steps: int | None = None
    warmup: float = 0.0  # the fraction of the phase over which the learning rate rises from zero
    decay: float = 0.0  # the fraction, at the end, over which it falls to zero
    minutes: float | None = None  # with more speech than this, `steps` grow in proportion
    curriculum: int | None = None  # in steps; see `get_chunk_limit`

    def __post_init__(self) -> None:
        _require_positive(self, "chunk_ms", "rate", "epochs", "steps", "minutes", "curriculum")
        _require_non_negative(self, "noise_factor")
        _require_fraction(self, "warmup", "decay")

    def get_step_limit(self, speech_minutes: float) -> int | None:
        """Return the maximum number of updates for `speech_minutes` of data, if there is one."""
        scale = max(speech_minutes / (self.minutes or speech_minutes), 1)
        return self.steps and round(self.steps * scale)

    def get_chunk_limit(self, step: int) -> int | None:
        """Return how many of a batch's chunks to train on at `step`, or None for all.

        Attention starts on an utterance's first phone, and drifts more the longer it runs, so
        alignment is learned far sooner from the beginnings.
        """
        return self.curriculum and 1 + step // self.curriculum

    def get_learning_rate(self, step: int, total_steps: int) -> float:
        """Return the learning rate at `step` of `total_steps`."""
        warmup_factor = (step + 1) / max(self.warmup * total_steps, 1)
        decay_factor = (total_steps - step) / max(self.decay * total_steps, 1)
        return self.rate * min(warmup_factor, decay_factor, 1)


@dataclass(frozen=True, kw_only=True)
class VocoderTrainingConfig:
    """The schedule and the losses of the learned vocoder."""

    steps: int
    rate: float  # the peak learning rate
    start: Literal["bundled", "new"] = "bundled"  # a base voice's own vocoder precedes both
    adversarial: float = 0.5  # the weight of the adversarial loss, relative to spectral distance
    critics_from: float = 0.0  # the fraction of the steps before the discriminators are used
    generated: float = 0.6  # the fraction of segments whose frames the voice generated

    def __post_init__(self) -> None:
        _require_positive(self, "rate")
        _require_non_negative(self, "steps", "adversarial")
        _require_fraction(self, "critics_from", "generated")

    def get_learning_rate(self, step: int) -> float:
        """Return the learning rate at `step`."""
        return self.rate * min((step + 1) / 30, 1, 2 * (1 - step / self.steps) + 0.05)
