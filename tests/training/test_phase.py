import logging
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from voiceloop import VoiceLoopError
from voiceloop.model.checkpoint import load_checkpoint
from voiceloop.runtime.progress import send_progress_to
from voiceloop.training.config import TrainingConfig
from voiceloop.training.trainer import AcousticTrainer


@pytest.fixture
def interrupt_job(run_job, monkeypatch, caplog):
    """Return a function that starts a job of 8 steps, and stops it after its checkpoint at 4."""
    caplog.set_level(logging.INFO, "voiceloop")
    real_train_batch = AcousticTrainer.train_batch

    def train_or_interrupt(trainer, *arguments):
        if trainer.step_count >= 4:
            raise KeyboardInterrupt
        return real_train_batch(trainer, *arguments)

    def run_until_interrupted(job):
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(AcousticTrainer, "train_batch", train_or_interrupt)
            run_job(job, steps=8)

    return run_until_interrupted


def test_loss_falls_and_progress_is_reported(job, run_job, read_curve):
    events = []
    with send_progress_to(events.append):
        run_job(job)
    steps, training_losses, _ = read_curve().T
    assert training_losses[-1] < 0.3 * training_losses[0] and steps[-1] == 40
    assert (events[-1].task, events[-1].completed, events[-1].total) == ("Training phase 1", 40, 40)


def test_seed_determines_weights(job, run_job):
    assert run_job(job, steps=3) == run_job(job, steps=3) != run_job(replace(job, seed=2), steps=3)


def test_resumed_run_equals_uninterrupted_run(job, run_job, interrupt_job, outputs, caplog):
    expected = run_job(job, steps=8)
    interrupt_job(job)
    assert run_job(job, steps=8) == expected
    assert "Resuming phase 1 at step" in caplog.text
    assert not list(outputs.checkpoint_directory.iterdir())


def test_other_settings_or_data_never_resume(
    write_dataset, job, run_job, interrupt_job, tmp_path, caplog
):
    job = replace(job, dataset_directory=write_dataset(tmp_path / "dataset"))
    interrupt_job(job)
    run_job(replace(job, noise=2), steps=8)
    run_job(replace(job, custom={"exponent": 2}), steps=8)
    shutil.rmtree(job.dataset_directory)  # the interrupted run may still have its shards mapped
    write_dataset(job.dataset_directory, seed=1)
    run_job(job, steps=8)
    assert "Resuming" not in caplog.text


@pytest.mark.slow
def test_two_processes_make_same_updates_as_one(job, run_job, read_curve, monkeypatch):
    model_config = replace(job.initial_model, dropout=0)
    job = replace(job, noise=0, initial_model=model_config, training=TrainingConfig(batch=16))
    curves = []
    for worker_count in "12":
        monkeypatch.setenv("VOICELOOP_WORKERS", worker_count)
        run_job(job, steps=6, rate=0.005)
        curves.append(read_curve())
    np.testing.assert_allclose(*curves, rtol=5e-3)


def test_phase_two_starts_from_weights_of_phase_one(job, run_job, outputs, tmp_path):
    (first_path := tmp_path / "first.pt").write_bytes(run_job(job, steps=3))
    run_job(replace(job, phase_number=2, initial_model=first_path), rate=1e-9, steps=1)
    weights = [load_checkpoint(path)["weights"] for path in (first_path, outputs.network_path)]
    torch.testing.assert_close(*weights)


def test_exploded_steps_are_skipped_and_reported(write_dataset, job, run_job, outputs, tmp_path):
    job = replace(job, dataset_directory=write_dataset(tmp_path / "dataset", scale=1e6))
    with pytest.raises(VoiceLoopError, match="6 of 6 steps skipped"):
        run_job(job, steps=6)
    assert not outputs.network_path.exists()


@pytest.mark.slow
def test_windows_and_postnet_learn_phones(job, run_job, read_curve):
    model_config = replace(job.initial_model, speaker_context=True, postnet=(1,), postnet_width=16)
    run_job(replace(job, initial_model=model_config, training=replace(job.training, windows=True)))
    training_losses = read_curve()[:, 1]
    assert training_losses[-1] < 0.6 * training_losses[0]


def test_only_large_corpus_gets_more_steps(job):
    phase = replace(job.phase, steps=600, minutes=120)
    assert [phase.get_step_limit(minutes) for minutes in (10, 120, 300)] == [600, 600, 1500]


@pytest.mark.slow
def test_trainers_and_benchmark_import_without_other_packages():
    blocked_modules = [
        *("pandas", "pydantic", "soundfile", "soxr", "scipy", "librosa", "onnx", "onnxruntime"),
        *("cyclopts", "joblib", "msgspec", "platformdirs", "psutil", "threadpoolctl", "tqdm"),
    ]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({blocked_modules}));"
        "import benchmarks.training, voiceloop.training.phase;"
        "import voiceloop.features.world, voiceloop.training.losses.clarity"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
