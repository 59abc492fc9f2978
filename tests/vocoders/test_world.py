import numpy as np
import pytest
from scipy.signal import welch

from voiceloop.audio.resampling import resample_audio
from voiceloop.features.libraries import import_library
from voiceloop.features.world import WorldFeatures
from voiceloop.vocoders.cepstrum import apply_postfilter, compute_amplitudes
from voiceloop.vocoders.enhancement import add_detail
from voiceloop.voicefile.config import FeatureConfig

CONFIG = FeatureConfig.from_sample_rate("world", 16000, 10)


def test_postfilter_matches_merlin(shared_directory):
    cepstra, expected = (
        np.fromfile(shared_directory / f"reference/postfilter-{name}.f32", np.float32).reshape(
            -1, 60
        )
        for name in ("input", "output")
    )
    np.testing.assert_allclose(apply_postfilter(cepstra, 1.4, 0.58), expected, atol=1e-5, rtol=0)


@pytest.mark.slow
def test_spectrum_matches_pysptk():
    cepstra = np.random.default_rng(0).normal(size=(5, 60)) / np.arange(1, 61)
    np.testing.assert_allclose(
        compute_amplitudes(cepstra, 513, 0.58) ** 2,
        import_library("pysptk").mc2sp(cepstra, 0.58, 1024),
        rtol=1e-5,
    )


def test_detail_amplifies_fast_modulation_and_attenuates_only_quiet_frames():
    frames = np.zeros((200, 63), np.float32)
    frames[:, 61] = 5 + 0.1 * (-1) ** np.arange(200)
    frames[:, 0] = np.repeat([8, 6, 3.5, 8], 50)  # 0, 17 and 39 dB down
    np.testing.assert_array_equal(add_detail(frames, CONFIG, 0), frames)
    detailed = add_detail(frames, CONFIG, 1)
    assert detailed[20:180, 61].std() == pytest.approx(0.2, abs=0.01)
    np.testing.assert_allclose(detailed[[25, 75, 125], 0], [8, 6, 3.5 - 1.046], atol=0.01)


@pytest.mark.parametrize("sample_rate", [16000, 24000])
@pytest.mark.slow
def test_frames_survive_resynthesis(voice, vocode_frames, sample_rate):
    config = FeatureConfig.from_sample_rate("world", sample_rate, 10)

    def extract_frames(samples):
        return WorldFeatures(config).extract_frames((samples * 32767).astype(np.int16))

    frames = extract_frames(
        resample_audio(
            voice.speak("We were away all morning.").samples, voice.sample_rate, sample_rate
        )
    )
    reanalysed = extract_frames(vocode_frames("world", frames, config))[: len(frames)]
    assert np.median(np.abs(reanalysed - frames), 0)[[0, 1, 2, 60, 61]].max() < 0.15


@pytest.mark.parametrize("hop_ms", [5, 10, 20])
@pytest.mark.parametrize(("voicing", "aperiodicity"), [(1, -20), (1, -3), (1, 0), (0, -20)])
@pytest.mark.slow
def test_stationary_frames_match_pyworld_spectrum(vocode_frames, hop_ms, voicing, aperiodicity):
    frame = np.zeros(63)
    frame[[0, 1, 2, 5, 60, 61, 62]] = 5, 1.5, -0.4, 0.3, voicing, np.log(210), aperiodicity
    frames, pyworld = np.tile(frame, (6000 // hop_ms, 1)), import_library("pyworld")
    expected = pyworld.synthesize(
        np.exp(frames[:, 61]) * voicing,
        import_library("pysptk").mc2sp(frames[:1, :60], 0.58, 1024).repeat(len(frames), 0)
        / 32768**2,
        pyworld.decode_aperiodicity(frames[:, 62:].copy(), 16000, 1024),
        16000,
        hop_ms,
    )
    actual = vocode_frames("world", frames, FeatureConfig.from_sample_rate("world", 16000, hop_ms))
    assert len(actual) == 96000
    actual_db, expected_db = (
        10 * np.log10(welch(signal, nperseg=64)[1][2:-1]) for signal in (actual, expected)
    )
    assert np.abs(actual_db - expected_db).max() < 1.5
    periodicity = [
        signal[1600:] @ signal[:-1600] / (signal @ signal) for signal in (actual, expected)
    ]
    assert periodicity[0] == pytest.approx(periodicity[1], abs=0.05)


@pytest.mark.parametrize("frame_count", [1, 2, 50])
def test_extreme_frames_give_bounded_audio(voice, frame_count):
    samples = voice.vocode_frames(
        np.random.default_rng(0).normal(size=(frame_count, 63)) * 1000
    ).samples
    assert len(samples) == voice.sample_rate // 100 * frame_count and np.abs(samples).max() <= 1
