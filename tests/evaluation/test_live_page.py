from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch

from voiceloop.dataset.examples import TrainingExample, write_examples
from voiceloop.evaluation import live_page
from voiceloop.model.network import VoiceLoopModel
from voiceloop.text.inventory import PhoneInventory
from voiceloop.text.tokens import MARK_COUNT, tokenize_words
from voiceloop.text.words import PronouncedWord, serialize_words
from voiceloop.training.config import PhaseConfig, TrainingConfig
from voiceloop.training.phase import PhaseOutputs, TrainingJob, TrainingStatus, train_phase
from voiceloop.voicefile.config import FeatureConfig, VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig

WORDS = [PronouncedWord("ab", ("a", "b"), ".")]
MODEL_CONFIG = ModelConfig(embedding=8, slots=2, gaussians=2)


def write_dataset(directory, kind="world", column_count=63, **settings):
    config = VoiceConfig(
        language="en-us",
        features=FeatureConfig.from_sample_rate(kind, 16_000, 10, **settings),
        phones=list("_ab"),
        marks=MARK_COUNT,
        speakers=["x"],
        mean=[0.0] * 61 + [5.0] + [0.0] * (column_count - 62),
        deviation=[0.1] * column_count,
    )
    tokens = tokenize_words(WORDS, PhoneInventory(config.phones)).ids
    random, end_seconds = np.random.default_rng(0), 0.03 * np.arange(1, 5)
    for split in "train", "validation":
        batch = random.normal(size=(4, 12, column_count)).astype(np.float32)
        examples = [
            TrainingExample(
                speaker_index=0, tokens=tokens, token_end_seconds=end_seconds, frames=frames
            )
            for frames in config.denormalize_frames(batch)
        ]
        write_examples(directory / split, examples)
    config.write(directory)
    row = {"split": "validation", "speaker": "x", "text": "<b>Ab.", "seconds": 0.12}
    row["words"] = serialize_words(WORDS)
    pd.DataFrame([row]).to_parquet(directory / "utterances.parquet")
    return config


def run_training(directory, model_config, epoch_count, status_callback):
    """Train on the dataset in `directory`, and return the bytes of the weights."""
    job = TrainingJob(
        phase_number=1,
        dataset_directory=directory / "data",
        initial_model=model_config,
        training=TrainingConfig(batch=4),
        phase=PhaseConfig(noise_factor=1, chunk_ms=200, rate=0.01, epochs=epoch_count),
        noise=1,
        seed=1,
    )
    outputs = PhaseOutputs(
        network_path=directory / "network.pt",
        report_directory=directory,
        checkpoint_directory=directory / "checkpoints",
        status_callback=status_callback,
    )
    train_phase(job, outputs)
    weights = outputs.network_path.read_bytes()
    outputs.network_path.unlink()
    return weights


def make_status(network, step_count, training_losses=()):
    return TrainingStatus(
        network=network,
        step_count=step_count,
        total_steps=1000,
        training_losses=list(training_losses),
        validation_curve=[],
    )


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now, strftime=lambda _: "noon")
    monkeypatch.setattr(live_page, "time", clock)
    return clock


@pytest.fixture
def update_page(tmp_path):
    return live_page.LiveTrainingPage(tmp_path / "live.html", tmp_path / "data", "phase 1")


@pytest.mark.slow
def test_sampling_does_not_change_weights(tmp_path, update_page, clock, caplog):
    write_dataset(tmp_path / "data")
    model_config = replace(MODEL_CONFIG, context=(1,), dropout=0.2)

    def advance_clock_and_update(status):
        clock.now += 100
        update_page(status)

    expected_weights = run_training(tmp_path, model_config, 6, None)
    assert run_training(tmp_path, model_config, 6, advance_clock_and_update) == expected_weights
    page = (tmp_path / "live.html").read_text()
    assert page.count("data:audio/flac") == 2 and page.count("data:image/webp") == 3
    assert "This phase has ended" in page and "&lt;b&gt;Ab." in page
    assert "was not updated" not in caplog.text


@pytest.mark.slow
def test_mel_voice_with_stalled_attention_gets_sample(tmp_path, update_page, clock):
    config = write_dataset(tmp_path / "data", "mel", 80, bands=80)
    network = VoiceLoopModel(MODEL_CONFIG, config.dimensions)
    torch.nn.init.constant_(network.n_a.second.bias, -20)
    for step_count, clock.now in enumerate((0, 200)):
        update_page(make_status(network, step_count, [(1, float("nan"))]))
    page = (tmp_path / "live.html").read_text()
    assert "data:audio/flac" in page and "Cut off" in page


def test_short_phase_plots_nothing_and_failure_is_logged(update_page, clock, monkeypatch, caplog):
    plotted_statuses = []
    monkeypatch.setattr(live_page, "_render_loss_plot", plotted_statuses.append)
    for clock.now in range(0, 60, 5):
        update_page(make_status(None, clock.now))
    assert plotted_statuses == [] and "was not updated" not in caplog.text
    clock.now = 200
    update_page(make_status(None, 200))  # there is no dataset to synthesize from
    assert "live.html was not updated" in caplog.text


@pytest.mark.slow
def test_training_loss_is_reported_between_validations(tmp_path, monkeypatch):
    monkeypatch.setattr("voiceloop.training.phase._CHECKPOINT_INTERVAL_SECONDS", 0)
    write_dataset(tmp_path / "data")
    statuses = []
    run_training(tmp_path, MODEL_CONFIG, 30, statuses.append)
    steps, losses = np.transpose(statuses[-1].training_losses)
    assert list(steps) == list(range(1, 31))
    expected_means = [training_loss for _, training_loss, _ in statuses[-1].validation_curve]
    np.testing.assert_allclose(losses.reshape(15, 2).mean(1), expected_means, rtol=1e-4)
