import numpy as np
import pytest

from voiceloop.audio.resampling import resample_audio
from voiceloop.evaluation.speech_recognition import transcribe_audio
from voiceloop.features.spectral import SpectralFeatures
from voiceloop.vocoders.griffinlim import trim_trailing_silence
from voiceloop.voicefile.config import FeatureConfig

TEXT = "we were away all morning"


@pytest.mark.slow
@pytest.mark.parametrize(("bands", "sample_rate"), [(80, 16000), (None, 16000), (80, 24000)])
def test_resynthesis_is_intelligible_and_deterministic(voice, vocode_frames, bands, sample_rate):
    samples = resample_audio(voice.speak(TEXT).samples, voice.sample_rate, 16000)
    samples = (samples * 32767).astype(np.int16)
    config = FeatureConfig.from_sample_rate("mel", sample_rate, 10, bands=bands)
    frames = SpectralFeatures(config).extract_frames(resample_audio(samples, 16000, sample_rate))
    resynthesized = vocode_frames("griffinlim", frames, config)
    assert len(resynthesized) == config.hop_samples * len(frames)
    assert transcribe_audio(resynthesized, sample_rate) == TEXT
    assert 0.5 < resynthesized.std() / (samples.std() / 32768) < 2
    np.testing.assert_array_equal(resynthesized, vocode_frames("griffinlim", frames, config))


def test_trailing_silence_is_trimmed_and_pause_is_kept():
    signal, silence = np.full(1600, 0.2), np.full(32000, 0.005)
    assert len(trim_trailing_silence(np.r_[signal, silence, signal, silence], 16000)) == 48000
    assert len(trim_trailing_silence(np.r_[signal, silence[:100]], 16000)) == 1700
