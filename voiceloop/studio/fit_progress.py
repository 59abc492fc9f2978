"""Estimating the progress of a whole fit from the events of its stages."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from voiceloop.studio.fit_messages import ProgressMessage


class _StageEstimate(NamedTuple):
    description: str
    seconds: float  # roughly, for three minutes of speech on two cores
    is_training: bool = False


STAGE_ESTIMATES = {
    "download": _StageEstimate("Reading the recordings", 18),
    "phonemize": _StageEstimate("Reading the text", 2),
    "align": _StageEstimate("Matching the words to the sound", 5),
    "features": _StageEstimate("Analysing the recordings", 8),
    "dataset": _StageEstimate("Checking the recordings", 2),
    "train_phase1": _StageEstimate("Finding the nearest voice", 6, is_training=True),
    "train_phase2": _StageEstimate("Learning how you speak", 22, is_training=True),
    "train_vocoder": _StageEstimate("Learning how you sound", 20, is_training=True),
    "vocode": _StageEstimate("Finishing the voice", 12),
    "verdict": _StageEstimate("Testing the voice", 10),
}
_TOTAL_SECONDS = sum(estimate.seconds for estimate in STAGE_ESTIMATES.values())
_MIN_TIMED_SECONDS = 5  # of estimated training, before its speed is extrapolated


@dataclass(frozen=True, kw_only=True)
class FitProgress:
    """What the page shows: a `description`, the `fraction` done and, once known, `seconds_left`."""

    description: str
    fraction: float
    seconds_left: float | None


def estimate_progress(
    messages: Sequence[ProgressMessage], start_time: float, now: float
) -> FitProgress:
    """Estimate progress at the time `now`, from the `messages` of a fit that began at `start_time`.

    The time left follows the speed of training, which does not depend on the recordings.
    """
    stage = next(iter(STAGE_ESTIMATES))
    start_times, counted_fraction, task_label = {stage: start_time}, 0.0, ""
    for message in messages:
        event = message.event
        if event.stage in STAGE_ESTIMATES and event.stage not in start_times:
            stage, counted_fraction = event.stage, 0.0
            start_times[stage] = message.timestamp
        task_label = ""
        if event.total and (event.unit == "step" or not STAGE_ESTIMATES[stage].is_training):
            task_fraction = min(event.completed / event.total, 1)
            counted_fraction = max(counted_fraction, task_fraction)
            task_label = "" if event.is_final else f"{event.task} ({task_fraction:.0%})"

    # Imports and model loading count nothing, so the elapsed time also moves the bar.
    estimate, stage_seconds = STAGE_ESTIMATES[stage], max(now - start_times[stage], 0)
    timed_fraction = stage_seconds / (stage_seconds + estimate.seconds / 2)
    count_weight = 0.95 if estimate.is_training else 0.4
    stage_fraction = count_weight * counted_fraction + (1 - count_weight) * timed_fraction

    completed_seconds = estimated_training_seconds = 0.0
    for name, other in STAGE_ESTIMATES.items():
        seconds = other.seconds * (stage_fraction if name == stage else 1)
        completed_seconds += seconds
        estimated_training_seconds += seconds * other.is_training
        if name == stage:
            break
    seconds_left = None
    if estimated_training_seconds >= _MIN_TIMED_SECONDS:
        training_seconds = start_times.get("vocode", now) - start_times["train_phase1"]
        slowdown = training_seconds / estimated_training_seconds
        seconds_left = slowdown * (_TOTAL_SECONDS - completed_seconds)
    # Long recordings are cut and transcribed in the first stage, which can take many minutes.
    description = task_label if stage == "download" and task_label else estimate.description
    return FitProgress(
        description=description,
        fraction=completed_seconds / _TOTAL_SECONDS,
        seconds_left=seconds_left,
    )
