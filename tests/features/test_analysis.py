"""The NumPy analysis against WORLD, SPTK and Praat themselves."""

import itertools
import subprocess
import sys

import numpy as np
import parselmouth
import pytest

from voiceloop.audio.resampling import resample_audio
from voiceloop.features.aperiodicity import estimate_aperiodicity
from voiceloop.features.autocorrelation import find_best_path, track_autocorrelation_peaks
from voiceloop.features.envelope import estimate_mel_cepstra
from voiceloop.features.libraries import import_library
from voiceloop.features.pitch import refine_f0
from voiceloop.features.world import WorldFeatures
from voiceloop.voicefile.config import FeatureConfig
from voiceloop.voicefile.world_columns import fade_above_bandwidth

pyworld, pysptk = import_library("pyworld"), import_library("pysptk")


@pytest.fixture(scope="module", params=["bdl", "slt"])
def speech(voice, request):
    """Return speech at 16 kHz on the 16-bit scale, its F0 by DIO, and the frames' times."""
    samples = voice.speak("She was away all morning.", request.param, sample_rate=16000).samples
    samples = np.rint(samples.astype(np.float64) * 32767)
    return samples, *pyworld.dio(samples, 16000, frame_period=10)


@pytest.mark.parametrize(("sample_rate", "bandwidth_hz"), [(16000, 8000), (24000, 7750)])
def test_mel_cepstra_match_cheaptrick_and_sp2mc(speech, sample_rate, bandwidth_hz):
    samples, f0, times = speech
    samples, f0 = np.rint(resample_audio(samples, 16000, sample_rate)), np.where(f0 > 0, f0, 200)
    config = FeatureConfig.from_sample_rate("world", sample_rate, 10)
    powers = pyworld.cheaptrick(samples / 32768, f0, times, sample_rate, fft_size=config.fft_size)
    log_amplitudes = np.log(powers * 32768**2) / 2
    if bandwidth_hz < sample_rate / 2:
        frequencies_hz = np.linspace(0, sample_rate / 2, powers.shape[1])
        log_amplitudes = fade_above_bandwidth(log_amplitudes, frequencies_hz, bandwidth_hz)
    expected = pysptk.sp2mc(np.exp(2 * log_amplitudes), 59, config.warping)
    errors = estimate_mel_cepstra(samples, f0, config, bandwidth_hz) - expected
    assert 6.14 * np.linalg.norm(errors, axis=1).mean() < 0.2  # mel-cepstral distortion, in dB


def test_aperiodicity_matches_d4c(speech):
    samples, f0, times = speech
    expected = pyworld.code_aperiodicity(pyworld.d4c(samples / 32768, f0, times, 16000), 16000)
    errors = estimate_aperiodicity(samples / 32768, 16000, f0, times) - expected[:, 0]
    assert expected.std() > 3 and np.abs(errors[f0 > 0]).mean() < 0.5


def test_refinement_matches_stonemask(speech):
    samples, f0, times = speech
    detuned_f0, times = f0[f0 > 0] * 1.03, times[f0 > 0]
    expected = pyworld.stonemask(samples, detuned_f0, times, 16000)
    assert np.median(np.abs(refine_f0(samples, 16000, detuned_f0, times) / expected - 1)) < 0.003


def test_tracker_matches_praat(speech):
    samples, *_ = speech
    pitch = parselmouth.Sound(samples, 16000).to_pitch_ac(
        0.01, 60, pitch_ceiling=500, voicing_threshold=0.5, silence_threshold=0.02
    )
    expected = pitch.selected_array["frequency"]
    first_index, offset = divmod(round(pitch.x1 * 16000), 160)  # Praat centres its grid of frames
    f0 = track_autocorrelation_peaks(samples[offset:], 16000, 10, (60, 500), 0.5)
    f0 = f0[first_index:][: len(expected)]
    assert (expected > 0).mean() > 0.4
    assert np.isclose(f0, expected, rtol=0.02).mean() > 0.92


@pytest.mark.parametrize("seed", range(20))
def test_path_search_matches_exhaustive_search(seed):
    random = np.random.default_rng(seed)
    frame_count = random.integers(1, 6)
    strengths, costs = random.random((frame_count, 3)), random.random((frame_count - 1, 3, 3))
    strengths[:, 1:][random.random((frame_count, 2)) < 0.3] = -np.inf

    def compute_total(path):
        rows = np.arange(frame_count)
        return strengths[rows, path].sum() - costs[rows[:-1], path[1:], path[:-1]].sum()

    paths = np.array(list(itertools.product(range(3), repeat=frame_count)))
    assert list(find_best_path(strengths, costs)) == list(max(paths, key=compute_total))


@pytest.mark.parametrize("sample_rate", [16000, 24000])
@pytest.mark.parametrize("sample_count", [1, 100, 479, 8000])
@pytest.mark.parametrize("kind", ["silence", "offset", "noise", "square", "hum"])
def test_degenerate_clips_have_finite_frames(kind, sample_count, sample_rate):
    phases = 2 * np.pi * np.arange(sample_count) / sample_rate
    samples = {
        "silence": 0 * phases,
        "offset": 0 * phases - 32768,
        "noise": np.random.default_rng(0).integers(-32768, 32767, sample_count),
        "square": 32767 * np.sign(np.sin(880 * phases)),
        "hum": 9000 * np.sin(39 * phases),
    }[kind].astype(np.int16)
    config = FeatureConfig.from_sample_rate("world", sample_rate, 10)
    frames = WorldFeatures(config).extract_frames(samples)
    assert frames.shape == (sample_count // config.hop_samples + 1, 63)
    assert np.isfinite(frames).all()


def test_default_analysis_needs_only_the_plain_install():
    program = (
        "import sys, numpy\n"
        "sys.modules |= dict.fromkeys(['pyworld', 'pysptk', 'parselmouth', 'scipy', 'torch'])\n"
        "from voiceloop.features.world import FeatureConfig, WorldFeatures\n"
        "extractor = WorldFeatures(FeatureConfig.from_sample_rate('world', 24000, 10))\n"
        "samples = (numpy.arange(24000) % 200 * 50).astype('int16')\n"
        "print(round(numpy.exp(numpy.median(extractor.extract_frames(samples)[:, 61]))))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "120"
