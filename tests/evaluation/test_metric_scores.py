import numpy as np
import pytest
from scipy import stats

from voiceloop.evaluation.metric_scores import MetricScores


def test_interval_of_ratio_matches_scipy_and_is_deterministic():
    random = np.random.default_rng(1)
    word_counts = random.integers(3, 20, 80)
    error_counts = random.binomial(word_counts, 0.1)
    expected = stats.bootstrap(
        (error_counts, word_counts),
        lambda amounts, totals, axis: amounts.sum(axis) / totals.sum(axis),
        paired=True,
        method="percentile",
        rng=random,
    ).confidence_interval
    scores = MetricScores.from_arrays(error_counts, word_counts)
    interval = scores.compute_confidence_interval()
    assert interval == pytest.approx(tuple(expected), abs=0.0015)
    assert interval == scores.compute_confidence_interval()


def test_second_speaker_with_same_scores_does_not_narrow_interval():
    values, texts = [1, 5, 2, 8, 3, 4], list("abcdef")
    one_speaker = MetricScores.from_arrays(values)
    two_speakers = MetricScores.from_arrays(values * 2, 1, texts * 2)
    assert two_speakers.compute_confidence_interval() == one_speaker.compute_confidence_interval()
