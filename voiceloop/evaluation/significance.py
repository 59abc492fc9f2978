"""Testing whether two runs' metrics differ significantly.

The margin has two parts. Sampling error over sentences is estimated from the scores. Another seed
moves all sentences together, which one pair of runs cannot show, so each metric has a fixed
allowance for it. docs/experiments.md lists them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from scipy import special

from voiceloop.evaluation.metric_scores import CONFIDENCE_LEVEL, MetricScores


class MetricScale(NamedTuple):
    """How to interpret a metric.

    Attributes:
        better_direction: Which values are better. `nearer` means nearer to `target`.
        target: A well-trained voice's value.
        seed_allowance: How far another seed may move the value of such a voice.
    """

    better_direction: Literal["lower", "higher", "nearer"]
    target: float
    seed_allowance: float

    def compute_shortfall(self, value: float) -> float:
        """Compute how much worse than the target `value` is."""
        excess = value - self.target
        shortfalls = {"lower": max(excess, 0), "higher": max(-excess, 0), "nearer": abs(excess)}
        return shortfalls[self.better_direction]


# The metrics of the recordings say nothing about a voice, and get no verdict.
METRIC_SCALES = {
    "wer": MetricScale("lower", 0.05, 0.015),
    "wer_vocoder": MetricScale("lower", 0.05, 0.015),
    "cer": MetricScale("lower", 0.02, 0.015),  # as for wer, which varies more
    "mos": MetricScale("higher", 4.5, 0.12),
    "mos_vocoder": MetricScale("higher", 4.5, 0.12),
    "similarity": MetricScale("higher", 0.9, 0.015),
    "speaker_accuracy": MetricScale("higher", 1, 0.02),
    "mcd_db": MetricScale("lower", 4.5, 0.1),
    "f0_rmse_hz": MetricScale("lower", 15, 2),
    "voicing_error": MetricScale("lower", 0.1, 0.02),
    "duration_ratio": MetricScale("nearer", 1, 0.03),
    "pitch_spread_ratio": MetricScale("nearer", 1, 0.08),
    "unfinished": MetricScale("lower", 0, 0.02),
}
_SHORTFALL_WEIGHT = 0.25  # poor voices vary more, so their shortfall adds to the seed allowance
_MIN_CLUSTER_COUNT = 3


@dataclass(frozen=True, kw_only=True)
class MetricDifference:
    """A metric's change from the baseline.

    Attributes:
        change: The candidate's value minus the baseline's.
        margin: The largest change that chance explains; infinite under 3 sentences or windows.
        is_improvement: None for a ratio, where either direction may be intended.
    """

    change: float
    margin: float
    is_improvement: bool | None

    @property
    def is_significant(self) -> bool:
        return abs(self.change) > self.margin

    @property
    def verdict(self) -> str:
        if not self.is_significant:
            return "within chance" if math.isfinite(self.margin) else "too little speech"
        if self.is_improvement is None:
            return "higher" if self.change > 0 else "lower"
        return "better" if self.is_improvement else "worse"


def compute_sampling_margin(baseline: MetricScores, candidate: MetricScores, alpha: float) -> float:
    """Compute a t-test's margin for `candidate.value - baseline.value`, at the level `alpha`.

    A sentence that both have is paired. Windows never are.
    """
    cluster_count = min(baseline.cluster_count, candidate.cluster_count)
    if cluster_count < _MIN_CLUSTER_COUNT:
        return math.inf
    baseline_influences = baseline.compute_influences()
    candidate_influences = candidate.compute_influences()
    if baseline.sentences and candidate.sentences:
        influences = [
            candidate_influences.get(text, 0) - baseline_influences.get(text, 0)
            for text in baseline_influences | candidate_influences
        ]
    else:
        influences = [*baseline_influences.values(), *candidate_influences.values()]
    critical_value = -float(special.stdtrit(cluster_count - 1, alpha / 2))  # Student's t quantile
    return critical_value * math.hypot(*influences)


def compute_differences(
    baseline: Mapping[str, MetricScores], candidates: Sequence[Mapping[str, MetricScores]]
) -> list[dict[str, MetricDifference]]:
    """Test each of `candidates` against `baseline`, with Bonferroni's correction over all tests."""
    shared_metrics = [
        [name for name in METRIC_SCALES if name in baseline and name in candidate]
        for candidate in candidates
    ]
    alpha = (1 - CONFIDENCE_LEVEL) / max(sum(map(len, shared_metrics)), 1)
    return [
        {
            name: _compute_difference(baseline[name], candidate[name], METRIC_SCALES[name], alpha)
            for name in names
        }
        for candidate, names in zip(candidates, shared_metrics, strict=True)
    ]


def _compute_difference(
    baseline: MetricScores, candidate: MetricScores, scale: MetricScale, alpha: float
) -> MetricDifference:
    change = candidate.value - baseline.value
    shortfall = sum(map(scale.compute_shortfall, (baseline.value, candidate.value))) / 2
    seed_margin = scale.seed_allowance + _SHORTFALL_WEIGHT * shortfall
    improvements = {"lower": change < 0, "higher": change > 0, "nearer": None}
    return MetricDifference(
        change=change,
        margin=math.hypot(compute_sampling_margin(baseline, candidate, alpha), seed_margin),
        is_improvement=improvements[scale.better_direction],
    )
