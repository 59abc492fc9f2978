import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.regression import read_limits
from voiceloop import VoiceLoopError
from voiceloop.evaluation.thresholds import MetricThreshold, find_threshold_violations


@pytest.mark.parametrize("text", ["wer=0.07", "wer=7%", " WER = 7 % ", "wer=.07", "wer=7e-2"])
def test_equivalent_notations_parse_equal(text):
    assert MetricThreshold.parse("max", text) == MetricThreshold("wer", "max", 0.07)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *((text, "such as wer=0.1") for text in ("wer", "wer=", "wer=nan", "wer=inf", "wer=0,1")),
        ("wer=10", "allows 1000%, so write 0.1 or 10%"),
        ("mos=80%", "not a percentage"),
    ],
)
def test_misleading_threshold_is_rejected(text, message):
    with pytest.raises(VoiceLoopError, match=message):
        MetricThreshold.parse("max", text)


@given(st.text("0123456789.,%e-nafi ", max_size=6))
def test_threshold_is_finite_or_rejected(text):
    try:
        assert math.isfinite(MetricThreshold.parse("min", f"wer={text}").value)
    except VoiceLoopError as error:
        assert repr(f"wer={text}") in str(error)


def test_bad_missing_or_nan_metric_is_violation():
    thresholds = [MetricThreshold("wer", "max", 0.1), MetricThreshold("mos", "min", 4.2)]
    assert find_threshold_violations({"wer": 0.1, "mos": 4.2}, thresholds) == []
    for metrics in {"wer": 0.11, "mos": 4.1}, {"wer": math.nan, "mos": math.nan}, {}:
        assert len(find_threshold_violations(metrics, thresholds)) == 2


@pytest.mark.parametrize("corpus", ["arctic", "demo"])
def test_regression_bounds_scores_below_and_errors_above(corpus):
    thresholds = read_limits(corpus)
    bounded_below = {threshold.metric for threshold in thresholds if threshold.side == "min"}
    assert bounded_below == {"mos", "similarity", "speaker_accuracy"} and len(thresholds) == 8
