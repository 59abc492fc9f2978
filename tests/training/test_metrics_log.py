import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from voiceloop.training.metrics_log import MetricsLog
from voiceloop.training.trainer import AcousticTrainer


@pytest.fixture(autouse=True)
def leave_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # DVCLive opens the repository of the working directory


@pytest.fixture
def outputs(outputs, tmp_path):
    return replace(outputs, metrics_directory=tmp_path / "dvclive")


def read_metrics(directory):
    """Return the rows of the step and the value, for each metric's name."""
    root = directory / "plots/metrics"
    return {
        path.relative_to(root).with_suffix("").as_posix(): np.loadtxt(path, skiprows=1, ndmin=2)
        for path in root.rglob("*.tsv")
    }


def test_rows_are_means_of_applied_updates(tmp_path):
    log = MetricsLog(25)
    with log.write_to(tmp_path, 0):
        for step in range(1, 26):
            count = int(step <= 5 or step > 20)  # the updates from 6 to 20 are skipped
            sums = {"loss": torch.tensor(float(step * count))}
            log.add_updates(step, sums, learning_rate=step / 100, update_count=torch.tensor(count))
    metrics = read_metrics(tmp_path)
    assert {path.suffix for path in tmp_path.rglob("*.*")} == {".tsv"}
    assert metrics["loss"].tolist() == [[10, 3], [25, 23]]
    assert metrics["learning_rate"].tolist() == [[10, 0.1], [20, 0.2], [25, 0.25]]


def test_values_are_not_read_between_rows(tmp_path):
    log, sums = MetricsLog(5000), {"loss": torch.zeros((), device="meta")}
    with log.write_to(tmp_path, 0):
        for step in range(1, 50):
            log.add_updates(step, sums, learning_rate=1)
        with pytest.raises(RuntimeError, match="meta"):
            log.add_updates(50, sums, learning_rate=1)


def test_phase_logs_each_term(job, run_job, outputs, read_curve):
    run_job(job)
    metrics = read_metrics(outputs.metrics_directory)
    assert set(metrics) == {
        *("train/loss", "validation/loss", "terms/frames", "terms/advance", "terms/clarity"),
        *("gradient_norm", "learning_rate", "steps_per_second"),
    }
    steps, losses = metrics["train/loss"].T
    assert len(steps) == 4 and steps[-1] == 40
    reported_terms = metrics["terms/frames"][:, 1] + metrics["terms/advance"][:, 1]
    np.testing.assert_allclose(reported_terms, losses, rtol=1e-5)
    np.testing.assert_allclose(metrics["validation/loss"], read_curve()[:, ::2], atol=1e-4)
    assert metrics["learning_rate"][[0, -1], 1] == pytest.approx([0.02, 0.001])
    assert metrics["gradient_norm"][0, 1] > 0.5  # it is the norm before clipping


def test_resumed_phase_logs_same_rows(job, run_job, outputs, monkeypatch):
    run_job(job, steps=24)
    expected = read_metrics(outputs.metrics_directory)
    train_batch = AcousticTrainer.train_batch

    def train_or_interrupt(trainer, *arguments):
        if trainer.step_count >= 14:
            raise KeyboardInterrupt
        return train_batch(trainer, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(AcousticTrainer, "train_batch", train_or_interrupt)
        run_job(job, steps=24)
    shutil.rmtree(outputs.metrics_directory)  # as DVC does before it reruns a stage
    run_job(job, steps=24)
    actual = read_metrics(outputs.metrics_directory)
    assert actual.keys() == expected.keys()
    for name in expected.keys() - {"steps_per_second"}:
        np.testing.assert_allclose(actual[name], expected[name], rtol=1e-6)


def test_log_without_directory_does_not_import_dvclive(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "dvclive", None)
    log = MetricsLog(1)
    with log.write_to(None, 0):
        log.add_updates(1, {"loss": torch.ones(())}, learning_rate=1)
    assert not list(tmp_path.iterdir()) and not log.state_dict()["rows"]
