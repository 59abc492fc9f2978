import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from voiceloop.evaluation.metric_scores import MetricScores
from voiceloop.evaluation.significance import (
    METRIC_SCALES,
    compute_differences,
    compute_sampling_margin,
)

TEXTS = [f"sentence {index}" for index in range(40)]


def test_shared_sentences_give_paired_t_test_in_any_order():
    random = np.random.default_rng(0)
    baseline = random.normal(4.5, 1, 40)
    candidate = baseline + random.normal(0, 0.1, 40)
    low, high = stats.ttest_rel(candidate, baseline).confidence_interval(0.99)
    margin = compute_sampling_margin(
        MetricScores.from_arrays(baseline, 1, TEXTS),
        MetricScores.from_arrays(candidate[::-1], 1, TEXTS[::-1]),
        0.01,
    )
    assert margin == pytest.approx((high - low) / 2)


@pytest.mark.parametrize("texts", [(None, None), (TEXTS[:25], TEXTS[25:])])
def test_windows_and_disjoint_sentences_give_welch_standard_error(texts):
    baseline, candidate = np.split(np.random.default_rng(0).normal(size=40), [25])
    welch_result = stats.ttest_ind(candidate, baseline, equal_var=False)
    standard_error = (candidate.mean() - baseline.mean()) / welch_result.statistic
    margin = compute_sampling_margin(
        MetricScores.from_arrays(baseline, 1, texts[0]),
        MetricScores.from_arrays(candidate, 1, texts[1]),
        0.05,
    )
    assert margin == pytest.approx(stats.t.ppf(0.975, 14) * standard_error)


@pytest.mark.parametrize("sentence_count", [4, 40])
def test_false_positive_rate_holds_over_all_metrics_of_four_runs(sentence_count):
    """The sentences vary so much here that the seed allowances are negligible."""
    random = np.random.default_rng(0)

    def simulate_run():
        return {
            name: MetricScores.from_arrays(
                random.normal(scale.target, 100 * scale.seed_allowance, sentence_count),
                1,
                TEXTS[:sentence_count],
            )
            for name, scale in METRIC_SCALES.items()
        }

    false_positive_count = 0
    for _ in range(200):
        results = compute_differences(simulate_run(), [simulate_run() for _ in range(3)])
        false_positive_count += any(
            difference.is_significant for result in results for difference in result.values()
        )
    assert stats.binomtest(false_positive_count, 200, 0.05, "greater").pvalue > 0.01


@pytest.mark.parametrize(
    ("name", "shift", "expected_verdict"),
    [
        ("mcd_db", 0.05, "within chance"),
        ("mcd_db", 0.3, "worse"),
        ("mcd_db", -0.3, "better"),
        ("mos", -0.4, "worse"),
        ("duration_ratio", -0.1, "lower"),
    ],
)
def test_uniform_shift_must_exceed_seed_allowance(name, shift, expected_verdict):
    values = METRIC_SCALES[name].target + np.linspace(-0.5, 0.5, 40)
    baseline = {name: MetricScores.from_arrays(values, 1, TEXTS)}
    candidate = {name: MetricScores.from_arrays(values + shift, 1, TEXTS)}
    assert compute_differences(baseline, [candidate])[0][name].verdict == expected_verdict


def test_single_sentence_gets_no_verdict():
    baseline, candidate = ({"wer": MetricScores.from_arrays([count], 9, ["a"])} for count in (0, 9))
    assert compute_differences(baseline, [candidate])[0]["wer"].verdict == "too little speech"


def test_docs_state_seed_allowances():
    page = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    rows = re.findall(r"(?m)^\| (`.*`) \| ([\d.]+) \| ([\d.]+) \|$", page)
    documented = {
        name: (float(target), float(allowance))
        for names, target, allowance in rows
        for name in re.findall(r"\w+", names)
    }
    expected = {name: (scale.target, scale.seed_allowance) for name, scale in METRIC_SCALES.items()}
    assert documented == expected
