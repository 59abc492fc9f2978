import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voiceloop.audio.gain import apply_segment_gains, limit_peaks


def test_each_segment_gets_its_gain_without_discontinuity():
    gains = apply_segment_gains(
        np.ones(3000, np.float32), 10000, np.array([0, -20, 0]), np.array([1, 2, 3]) / 10
    )
    assert gains[[0, 800, 1000, 2000, 2200, -1]] == pytest.approx([1, 1, 0.1, 0.1, 1, 1])
    assert np.abs(np.diff(gains)).max() < 0.005


@given(st.integers(1, 2000), st.lists(st.tuples(st.integers(0, 2000), st.floats(1.01, 10))))
def test_limiter_output_never_clips(length, peaks):
    samples = np.full(length, 0.5, np.float32)
    for index, amplitude in peaks:
        samples[index % length] = -amplitude
    limited = limit_peaks(samples, 8000)
    assert np.abs(limited).max() < 1
    assert np.abs(np.diff(limited / samples)).max(initial=0) < 0.005


def test_limiter_changes_only_samples_near_peak():
    samples = np.full(8000, 0.5, np.float32)
    samples[4000] = 2
    changed = np.flatnonzero(limit_peaks(samples, 8000) != samples)
    assert 3600 < changed.min() < changed.max() < 4400
