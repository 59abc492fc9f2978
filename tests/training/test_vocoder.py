import logging
from dataclasses import replace

import numpy as np
import pytest
import torch

from voiceloop.features.world import WorldFeatures
from voiceloop.training import vocoder
from voiceloop.training.config import VocoderTrainingConfig
from voiceloop.training.devices import CPU
from voiceloop.training.discriminators import _PowerSpectrum
from voiceloop.training.distributed import ProcessGroup
from voiceloop.training.vocoder import VocoderJob, VocoderTrainer, train_vocoder
from voiceloop.training.vocoder_batches import (
    SEGMENT_FRAME_COUNT,
    BatchRenderer,
    SegmentSampler,
    VocoderClip,
    write_clips,
)
from voiceloop.vocoders.source_filter import SourceFilter, render_waveform
from voiceloop.voicefile.config import FeatureConfig

FEATURES = FeatureConfig.from_sample_rate("world", 16000, 10)


@pytest.fixture(scope="module")
def clip(voice):
    """Return a clip whose frames are 9 dB too quiet, which the network must learn to correct."""
    samples = voice.speak("We were away all morning.", "bdl", sample_rate=16000).samples * 32767
    frames = WorldFeatures(FEATURES).extract_frames(samples)[:-2]
    frames[:, 0] -= 1
    return VocoderClip(samples.astype(np.int16), frames, frames)


@pytest.fixture
def vocoder_job(clip, tmp_path, monkeypatch):
    monkeypatch.setattr(vocoder, "_BATCH_SIZE", 2)
    write_clips(tmp_path / "clips", [clip])
    return VocoderJob(
        clip_directory=tmp_path / "clips",
        features=FEATURES,
        initial_weights={},
        config=VocoderTrainingConfig(steps=4, rate=0.002, critics_from=0.25),
        seed=1,
    )


def train_all_steps(job, capture=None):
    trainer = VocoderTrainer(job, ProcessGroup(device=CPU), capture)
    batches = trainer.prefetch_batches(range(job.config.steps))
    return [float(trainer.train_step(batch)) for batch in batches], trainer.get_weights()


@pytest.mark.slow
def test_spectral_distance_falls(vocoder_job):
    config = VocoderTrainingConfig(steps=25, rate=0.002)
    distances, _ = train_all_steps(replace(vocoder_job, config=config))
    assert distances[-1] < 0.6 * distances[0]


@pytest.mark.slow
def test_graphs_change_no_update(vocoder_job, fake_capture, caplog):
    np.testing.assert_equal(
        train_all_steps(vocoder_job, fake_capture), train_all_steps(vocoder_job)
    )
    assert not caplog.messages


@pytest.mark.slow
def test_resumed_run_equals_uninterrupted_run(vocoder_job, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "voiceloop")
    expected, real_train_step = train_vocoder(vocoder_job, tmp_path), VocoderTrainer.train_step

    def train_or_interrupt(trainer, batch):
        if trainer.step_count == 2:
            raise KeyboardInterrupt
        return real_train_step(trainer, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(vocoder, "_CHECKPOINT_INTERVAL_SECONDS", 0)
        patch.setattr(VocoderTrainer, "train_step", train_or_interrupt)
        train_vocoder(vocoder_job, tmp_path)
    np.testing.assert_equal(train_vocoder(vocoder_job, tmp_path), expected)
    assert "Resuming the vocoder at step 2" in caplog.text


@pytest.mark.parametrize("sample_rate", [16_000, 24_000])
def test_batch_renders_same_waveform_as_synthesis(clip, sample_rate, tmp_path):
    features = FeatureConfig.from_sample_rate("world", sample_rate, 10)
    frames = clip.recorded[30 : 30 + SEGMENT_FRAME_COUNT]
    write_clips(tmp_path, [VocoderClip(clip.samples, frames, frames)])
    random = np.random.default_rng(0)
    batch = SegmentSampler(tmp_path, features, 0).sample_batch(1, random)
    log_gains = random.normal(size=(1, 2 * len(frames), 2, 64)).astype(np.float32)
    actual = BatchRenderer(features, CPU).render_batch(batch, torch.from_numpy(log_gains))

    class FixedNoiseOffset:
        def integers(self, _):
            return int(batch.noise_indices[0, 0])

    source_filter = SourceFilter(features)
    (sources,) = source_filter.iter_source_blocks(frames, FixedNoiseOffset(), 2 * len(frames))
    expected = render_waveform(np, source_filter.bases, log_gains, *(x[None] for x in sources))
    assert np.linalg.norm(actual.numpy() - expected) < 1e-4 * np.linalg.norm(expected)


def test_power_spectrum_gradient():
    windows = torch.randn(3, 8).double().requires_grad_()
    assert torch.autograd.gradcheck(_PowerSpectrum.apply, windows)


@pytest.mark.slow
def test_loss_terms_are_logged(vocoder_job, tmp_path):
    train_vocoder(vocoder_job, tmp_path, tmp_path / "metrics")
    for name in "distance", "adversarial", "discriminator":
        (path,) = (tmp_path / "metrics").rglob(f"terms/{name}.tsv")
        step, value = path.read_text().split()[-2:]
        assert int(step) == vocoder_job.config.steps and float(value) > 0
