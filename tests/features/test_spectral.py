import numpy as np
import torch

from voiceloop.features.registry import FEATURES
from voiceloop.features.spectral import SpectralFeatures
from voiceloop.voicefile.config import FeatureConfig


def test_linear_frames_match_torch_stft(voice):
    speech = voice.speak("we were away all morning", sample_rate=16000)
    samples = (speech.samples * 32767).astype(np.int16)
    signal = torch.tensor(samples / 32768)
    signal = signal - 0.97 * torch.nn.functional.pad(signal, (1, -1))
    window = torch.hann_window(800, dtype=signal.dtype)
    spectra = torch.stft(signal, 1024, 160, 800, window, pad_mode="constant", return_complex=True)
    expected = ((20 * spectra.abs().T.log10() - 20 + 100) / 100).clip(0, 1)
    extractor = SpectralFeatures(FeatureConfig.from_sample_rate("linear", 16000, 10))
    np.testing.assert_allclose(extractor.extract_frames(samples), expected, atol=1e-3)


def test_only_mel_params_default_to_bands():
    assert [FEATURES[kind].settings_type().bands for kind in ("mel", "linear")] == [80, None]
