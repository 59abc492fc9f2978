"""The padding and the checks around CUDA graphs run here on a CPU, with a fake capture."""

import copy
import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.training import compute_relative_errors
from benchmarks.training_cases import AcousticCase
from voiceloop.training.config import TrainingConfig
from voiceloop.training.devices import CPU
from voiceloop.training.distributed import ProcessGroup
from voiceloop.voicefile.model_config import ModelConfig


@pytest.fixture(autouse=True)
def use_float32(monkeypatch):
    monkeypatch.setattr(ProcessGroup, "dtype", torch.float32)


def capture_stale_results(function, /, *, is_stateful=False):
    if is_stateful:
        return function
    results = [tensor.clone() for tensor in function()]
    return lambda: results


def refuse_capture(function, /, *, is_stateful=False):
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.fixture
def train_epoch(job, create_trainer, train_rows):
    def train_weights(capture, chunk_ms=80, noise=1, optimizer="adam"):
        epoch_job = replace(
            job,
            initial_model=replace(job.initial_model, dropout=0),
            training=TrainingConfig(batch=8, optimizer=optimizer),
            noise=noise,
        )
        trainer = create_trainer(epoch_job, capture=capture, chunk_ms=chunk_ms, rate=0.002, decay=1)
        for rows in np.array_split(np.arange(33), 5):
            train_rows(trainer, rows)
        return trainer.network.state_dict()

    return train_weights


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_padding_to_fixed_shapes_changes_no_update(train_epoch, fake_capture, optimizer):
    padded, unpadded = (
        train_epoch(capture, chunk_ms=1000, noise=0, optimizer=optimizer)
        for capture in (fake_capture, None)
    )
    torch.testing.assert_close(padded, unpadded, atol=1e-4, rtol=0)


@pytest.mark.parametrize("capture", [capture_stale_results, refuse_capture])
def test_failed_capture_gives_same_weights_and_warning(train_epoch, fake_capture, capture, caplog):
    expected = train_epoch(fake_capture)
    assert not caplog.messages
    torch.testing.assert_close(train_epoch(capture), expected, atol=0, rtol=0)
    assert "without CUDA graphs" in caplog.text


def test_finished_trainer_frees_graphs_without_garbage_collector(
    job, create_trainer, train_rows, fake_capture
):
    replays = weakref.WeakSet()

    def capture_and_record(function, /, *, is_stateful=False):
        replays.add(replay := fake_capture(function, is_stateful=is_stateful))
        return replay

    create_trainer(job)  # the imports of a first optimizer keep their callers' frames alive
    gc.disable()
    try:
        trainer = create_trainer(job, capture=capture_and_record)
        train_rows(trainer, range(8))
        assert replays
        del trainer
        assert not replays
    finally:
        gc.enable()


@pytest.mark.parametrize("use_scan", [False, True])
def test_first_update_matches_plain_loop(use_scan, tmp_path, monkeypatch):
    monkeypatch.setattr("voiceloop.model.scan.should_use_scan", lambda _: use_scan)
    monkeypatch.setattr("benchmarks.training_cases._CHECKED_BATCH_COUNT", 0)
    case = AcousticCase("paper", tmp_path, ModelConfig(embedding=24, slots=5, gaussians=4), 4)
    results = case.compute_results(ProcessGroup(device=CPU))
    assert max(compute_relative_errors(results, case.compute_plain_results()).values()) < 1e-4


def test_skipped_step_after_first_chunk_changes_nothing(job, create_trainer, train_rows):
    trainer, states = create_trainer(job, chunk_ms=60), []

    def corrupt_later_chunks(module, inputs, frames):
        states.append(copy.deepcopy(trainer.state_dict()))
        return frames * torch.nan if trainer.step_count else frames

    trainer.network.output.register_forward_hook(corrupt_later_chunks)
    assert train_rows(trainer, range(33))[0] == 1
    expected = states[1] | {"step_count": 4}
    torch.testing.assert_close(trainer.state_dict(), expected, atol=0, rtol=0)
    assert trainer.skipped_step_count == 3


def test_batch_that_destabilizes_loop_is_rolled_back(job, create_trainer, train_rows):
    trainer = create_trainer(job, chunk_ms=1000, rate=1e-4)
    train_rows(trainer, range(8))
    expected = copy.deepcopy(trainer.network.state_dict())
    train_rows(trainer, range(8))
    trainer.network.n_u.second.weight.data *= 100
    assert train_rows(trainer, range(8)).count_nonzero() == 0
    torch.testing.assert_close(trainer.network.state_dict(), expected)
    assert train_rows(trainer, range(8))[0] == 1


def test_curriculum_grows_from_first_chunks_to_whole_utterances(
    job, create_trainer, train_rows, examples
):
    trainer = create_trainer(job, chunk_ms=60, curriculum=2)
    assert [train_rows(trainer, range(33))[0].item() for _ in range(6)] == [1, 1, 2, 3, 4, 4]
    assert len(trainer.loader.plan_chunks(examples, np.arange(33))) == 4
