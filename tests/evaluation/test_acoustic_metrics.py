import numpy as np
import pytest

from voiceloop.evaluation.acoustic_metrics import (
    compute_acoustic_distances,
    compute_pitch_spread,
    estimate_f0,
)


def test_distances_follow_time_warp_and_use_coefficients_1_to_24():
    frames = np.random.default_rng(0).normal(size=(20, 63))
    stretched_frames = np.repeat(frames, 2, 0)
    stretched_frames[:, [0, 25]] += 9
    stretched_frames[:, [1, 24]] += 0.03, 0.04
    f0 = np.where(np.arange(20) < 15, 100.0, 0)
    distances = compute_acoustic_distances((frames, stretched_frames), (f0, np.full(40, 110.0)))
    assert vars(distances) == pytest.approx(
        {"mcd_db": 6.1418 * 0.05, "f0_rmse_hz": 10, "voicing_error": 0.25}
    )


def test_pitch_spread_of_octave_glide():
    frequencies = 110 * 2 ** np.linspace(0, 1, 32000)
    sawtooth = np.cumsum(frequencies / 16000) % 1 - 0.5
    spread = compute_pitch_spread(estimate_f0(sawtooth, 16000, 10))
    assert spread == pytest.approx(np.log(2) / 12**0.5, rel=0.05)
