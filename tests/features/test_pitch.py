import numpy as np
import pytest
from scipy.signal import lfilter

from voiceloop.features.autocorrelation import track_autocorrelation_peaks
from voiceloop.features.pitch import PitchRange, track_pitch
from voiceloop.features.world import WorldFeatures
from voiceloop.voicefile.config import FeatureConfig
from voiceloop.voicefile.world_columns import LOG_F0, VOICING

SAMPLE_RATE = 16_000


def synthesize_vowel(f0_hz, jitter=0.0):
    """Return glottal pulses through three formants, and the F0 of each 10 ms."""
    rng, f0 = (
        np.random.default_rng(0),
        f0_hz * 2 ** (0.25 * np.sin(np.arange(2 * SAMPLE_RATE) / 2500)),
    )
    jittered_f0 = f0 * (1 + jitter * rng.normal(size=200).repeat(160))
    cycles = np.cumsum(jittered_f0 / SAMPLE_RATE)
    signal = sum(
        np.cos(2 * np.pi * harmonic * cycles) / harmonic for harmonic in range(1, int(6000 / f0_hz))
    )
    for formant in 650, 1200, 2600:
        signal = lfilter([1], [1, -1.9 * np.cos(2 * np.pi * formant / SAMPLE_RATE), 0.9025], signal)
    noisy = signal / signal.std() + 0.01 * rng.normal(size=len(signal))
    return (2000 * noisy).astype(np.int16), f0[::160]


@pytest.mark.parametrize(
    ("f0_hz", "jitter", "method"),
    [
        *[(f0_hz, 0, "praat") for f0_hz in (55, 65, 120, 220, 500)],
        *[(65, 0, "dio"), (500, 0, "dio"), (90, 0.06, "praat")],
    ],
)
def test_low_high_and_creaky_voices_are_tracked(f0_hz, jitter, method):
    samples, f0 = synthesize_vowel(f0_hz, jitter)
    frames = WorldFeatures(
        FeatureConfig.from_sample_rate("world", SAMPLE_RATE, 10, f0=method)
    ).extract_frames(samples)
    is_accurate = np.abs(frames[:200, LOG_F0] - np.log(f0)) < 0.05 + jitter
    assert np.mean(is_accurate & (frames[:200, VOICING] == 1)) > 0.85


def test_formant_ringing_between_vowels_is_not_taken_for_f0():
    vowel, _ = synthesize_vowel(100)
    noise = np.random.default_rng(0).normal(size=SAMPLE_RATE // 5)
    ringing = lfilter([1], [1, -1.96 * np.cos(2 * np.pi * 300 / SAMPLE_RATE), 0.9604], noise)
    signal = np.concatenate([vowel, np.pad(500 * ringing / ringing.std(), 800), vowel])
    unchecked_f0 = track_autocorrelation_peaks(signal, SAMPLE_RATE, 10, (60, 400), 0.2)
    f0, _ = track_pitch(signal, SAMPLE_RATE, 10, "praat", PitchRange(60, 400))
    assert (unchecked_f0 > 200).sum() >= 5 and 100 < f0.max() < 150
