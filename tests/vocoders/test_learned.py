from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.signal import welch

from voiceloop.features.libraries import import_library
from voiceloop.model.vocoder import VocoderNetwork
from voiceloop.vocoders.learned import LearnedVocoder
from voiceloop.vocoders.source_filter import FilterBases, SourceFilter, render_waveform
from voiceloop.vocoders.variance import apply_variance_transform, fit_variance_transform
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.config import FeatureConfig


def vocode_with_pytorch(network, config, frames):
    source_filter, rng = SourceFilter(config), np.random.default_rng(0)
    gains = network(torch.from_numpy(source_filter.compute_conditioning(frames, rng))[None])
    source_rng = np.random.default_rng(1)  # as in a voice with `early_start`
    (sources,) = source_filter.iter_source_blocks(frames, source_rng, 2 * len(frames))
    inputs = gains.detach(), *(torch.from_numpy(array)[None] for array in sources)
    (samples,) = render_waveform(
        torch, FilterBases(*map(torch.from_numpy, source_filter.bases)), *inputs
    )
    return samples[config.hop_samples :][: len(frames) * config.hop_samples]


@pytest.mark.parametrize("sample_rate", [16000, 24000])
@pytest.mark.parametrize(("voicing", "aperiodicity"), [(1, -20), (0, 0)])
@pytest.mark.slow
def test_untrained_network_matches_pyworld_spectrum(sample_rate, voicing, aperiodicity):
    config, frame = (
        FeatureConfig.from_sample_rate("world", sample_rate, 10),
        np.zeros(63, np.float32),
    )
    frame[[0, 1, 2, 5, 60, 61, 62]] = 5, 1.5, -0.4, 0.3, voicing, np.log(210), aperiodicity
    frames = np.tile(frame, (500, 1))
    envelope = import_library("pysptk").mc2sp(
        frames[:1, :60].astype(float), config.warping, config.fft_size
    )
    frequencies_hz = np.linspace(0, sample_rate / 2, envelope.shape[1])
    decibels = voicing * np.interp(frequencies_hz, [0, 3000, 8000], [-60, aperiodicity, 0])
    noise = np.tile(10 ** (decibels / 20), (500, 1))
    expected = import_library("pyworld").synthesize(
        np.full(500, 210.0 * voicing), envelope.repeat(500, 0) / 32768**2, noise, sample_rate, 10
    )
    actual = vocode_with_pytorch(VocoderNetwork(), config, frames).numpy()
    actual_db, expected_db = (
        10 * np.log10(welch(signal, nperseg=64)[1][2:-1]) for signal in (actual, expected)
    )
    assert len(actual) == 5 * sample_rate and np.abs(actual_db - expected_db).max() < 1.5
    assert (
        actual[sample_rate // 10 :] @ actual[: -sample_rate // 10] > 0.9 * (actual @ actual)
    ) == bool(voicing)


@pytest.mark.slow
def test_numpy_rendering_matches_pytorch(voice):
    voice_file = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    frames = voice_file.config.denormalize_frames(voice.speak("We were away all morning.").frames)
    network = VocoderNetwork()
    network.load_state_dict(
        {
            name: torch.tensor(array)
            for name, array in voice_file.get_module_weights("vocoder").items()
        }
    )
    actual, expected = (
        LearnedVocoder(voice_file).vocode_frames(frames),
        vocode_with_pytorch(network, voice_file.config.features, frames),
    )
    assert np.linalg.norm(actual - expected.numpy()) < 0.03 * np.linalg.norm(actual)


@pytest.mark.parametrize("hop_ms", [5, 15, 20])
def test_each_frame_gives_one_hop_of_samples(hop_ms):
    voice_file = VoiceFile.read(BUNDLED_VOICE_DIRECTORY)
    config = replace(
        voice_file.config, features=FeatureConfig.from_sample_rate("world", 16000, hop_ms)
    )
    frames = np.tile(voice_file.config.mean, (7, 1))
    assert (
        len(LearnedVocoder(replace(voice_file, config=config)).vocode_frames(frames))
        == 7 * 16 * hop_ms
    )


def test_variance_is_restored_and_pitch_is_unchanged():
    recorded = np.random.default_rng(0).normal(2, 3, (400, 63))
    generated = recorded / 2 + 1
    restored = apply_variance_transform(generated, fit_variance_transform(generated, recorded, 1))
    np.testing.assert_allclose(restored, np.c_[recorded[:, :60], generated[:, 60:]], atol=1e-4)
    assert (
        apply_variance_transform(generated, fit_variance_transform(generated, recorded, 0))
        == generated
    ).all()
