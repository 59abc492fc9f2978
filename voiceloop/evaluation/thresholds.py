"""Thresholds on metrics, for `voiceloop score` and for `make regression`."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from voiceloop.runtime.errors import VoiceLoopError

ThresholdSide = Literal["max", "min"]

# For these, 10% means 0.1.
_FRACTION_METRICS = "wer", "cer", "similarity", "speaker_accuracy", "voicing_error"


@dataclass(frozen=True)
class MetricThreshold:
    """The largest (`side` is max) or smallest (min) `value` that `metric` may have."""

    metric: str
    side: ThresholdSide
    value: float

    @classmethod
    def parse(cls, side: ThresholdSide, text: str) -> MetricThreshold:
        """Parse `text` such as `wer=0.1` or `wer=10%`, given with the option `side`."""
        metric, _, number_text = (part.strip() for part in text.lower().partition("="))
        is_percentage = number_text.endswith("%")
        try:
            value = float(f"{number_text[:-1].strip()}e-2" if is_percentage else number_text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            fix = "write a metric and a number with a decimal point, such as wer=0.1 or mos=4.2"
        elif is_percentage and metric not in _FRACTION_METRICS:
            fix = f"{metric} is not a percentage, so give a plain number"
        elif side == "max" and metric in _FRACTION_METRICS and value > 1 and not is_percentage:
            fix = f"that allows {value:.0%}, so write {value / 100:g} or {value:g}%"
        else:
            return cls(metric, side, value)
        raise VoiceLoopError(f"--{side} {text!r} is not a usable limit: {fix}")

    def is_satisfied(self, metrics: Mapping[str, float]) -> bool:
        """Return whether `metrics` meets this threshold. A missing or NaN value does not."""
        actual = metrics.get(self.metric, math.nan)
        return actual <= self.value if self.side == "max" else actual >= self.value

    def __str__(self) -> str:
        return f"at {'most' if self.side == 'max' else 'least'} {self.value:g}"


def find_threshold_violations(
    metrics: Mapping[str, float], thresholds: Iterable[MetricThreshold]
) -> list[str]:
    """Return a message for each of `thresholds` that `metrics` violates."""
    messages = []
    for threshold in thresholds:
        if not threshold.is_satisfied(metrics):
            actual = metrics.get(threshold.metric, math.nan)
            messages.append(f"{threshold.metric} is {actual:g}, and must be {threshold}")
    return messages
