"""A metric as a ratio of sums over sentences, with its bootstrap confidence interval."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

CONFIDENCE_LEVEL = 0.95
_RESAMPLE_COUNT = 4000
_MIN_DENOMINATOR = 1e-6


@dataclass(frozen=True)
class MetricScores:
    """Each item's contribution to a metric. The fields are keys in scores.json.

    Attributes:
        amounts: Each item's numerator, such as its word errors.
        totals: Each item's denominator, such as its words.
        sentences: Each item's text, or None for windows of audio, which belong to no one text.
    """

    amounts: list[float]
    totals: list[float]
    sentences: list[str] | None

    @classmethod
    def from_arrays(
        cls, amounts: ArrayLike, totals: ArrayLike = 1, sentences: Iterable[str] | None = None
    ) -> MetricScores:
        """Broadcast `amounts` and `totals`. Without `totals`, the metric is a mean.

        Items that have the same text in `sentences` are resampled together.
        """
        amounts, totals = np.broadcast_arrays(np.asarray(amounts, float), np.asarray(totals, float))
        texts = None if sentences is None else list(sentences)
        return cls(amounts.tolist(), totals.tolist(), texts)

    @property
    def value(self) -> float:
        """The metric over all items."""
        return sum(self.amounts) / max(sum(self.totals), _MIN_DENOMINATOR)

    @property
    def cluster_count(self) -> int:
        """The number of distinct sentences, or of windows."""
        return len(set(self.sentences) if self.sentences else self.amounts)

    def compute_confidence_interval(self) -> tuple[float, float]:
        """Compute a percentile bootstrap interval, with a fixed seed."""
        _, amounts, totals = self._sum_by_cluster()
        random = np.random.default_rng(0)
        indices = random.integers(len(amounts), size=(_RESAMPLE_COUNT, len(amounts)))
        values = amounts[indices].sum(1) / totals[indices].sum(1).clip(min=_MIN_DENOMINATOR)
        low, high = np.quantile(values, [(1 - CONFIDENCE_LEVEL) / 2, (1 + CONFIDENCE_LEVEL) / 2])
        return float(low), float(high)

    def compute_influences(self) -> dict[str | int, float]:
        """Compute each sentence's or window's influence. Their squares sum to the variance."""
        labels, amounts, totals = self._sum_by_cluster()
        influences = (amounts - self.value * totals) / max(totals.sum(), _MIN_DENOMINATOR)
        bessel_factor = np.sqrt(len(labels) / max(len(labels) - 1, 1))
        return dict(zip(labels, (influences * bessel_factor).tolist(), strict=True))

    def _sum_by_cluster(self) -> tuple[list[str | int], np.ndarray, np.ndarray]:
        """Sum the items of each text, because its speakers' errors are correlated."""
        item_labels = self.sentences or np.arange(len(self.amounts))
        labels, indices = np.unique(item_labels, return_inverse=True)
        amounts, totals = np.bincount(indices, self.amounts), np.bincount(indices, self.totals)
        return labels.tolist(), amounts, totals
