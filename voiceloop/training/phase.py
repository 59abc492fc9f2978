"""One phase of training, from its first batch or its last checkpoint to its best weights."""

import copy
import csv
import json
import logging
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from voiceloop.dataset.examples import ExampleStore
from voiceloop.model import checkpoint
from voiceloop.model.base import AcousticModel
from voiceloop.model.registry import create_acoustic_model
from voiceloop.runtime.code_fingerprints import compute_code_fingerprint
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import write_atomically
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.progress import ProgressTask
from voiceloop.training.batch_loader import BatchLoader
from voiceloop.training.config import PhaseConfig, TrainingConfig
from voiceloop.training.devices import can_compile_kernels
from voiceloop.training.distributed import ProcessGroup, launch_process_group
from voiceloop.training.losses.registry import WeightedLossTypes, select_loss_types
from voiceloop.training.metrics_log import MetricsLog
from voiceloop.training.trainer import AcousticTrainer
from voiceloop.voicefile.config import VoiceConfig
from voiceloop.voicefile.model_config import ModelConfig

logger = logging.getLogger(__name__)

_VALIDATION_COUNT = 15
_CHECKPOINT_INTERVAL_SECONDS = 20
_MIN_DECODER_STEPS_TO_COMPILE = 300_000  # a shorter phase ends before compiling has paid off


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    """Everything that determines the weights."""

    phase_number: int
    dataset_directory: Path
    initial_model: ModelConfig | Path  # a new network, or an earlier phase's
    training: TrainingConfig
    phase: PhaseConfig
    noise: float
    seed: int
    trainable_prefix: str | tuple[str, ...] = ""  # parameters whose names lack it are frozen
    frozen_prefixes: tuple[str, ...] = ()  # and so are those whose names have one of these
    keep_last: bool = False  # keep the last weights, and not those of the best validation loss
    # The user's params. Loss terms get them all, and a new model gets those under its name.
    custom: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class TrainingStatus:
    """The state of a running phase."""

    network: AcousticModel  # the one in training, which must not be modified
    step_count: int
    total_steps: int
    training_losses: list[tuple[int, float]]  # at each checkpoint: the step and the training loss
    validation_curve: list[tuple[int, float, float]]  # at each validation: the step and both losses


@dataclass(frozen=True, kw_only=True)
class PhaseOutputs:
    """Where a phase writes."""

    network_path: Path
    report_directory: Path  # for loss.csv and summary.json
    checkpoint_directory: Path  # must outlive a killed run
    status_callback: Callable[[TrainingStatus], None] | None = None  # at the start and checkpoints
    metrics_directory: Path | None = None  # for DVCLive


@dataclass(kw_only=True)
class _PhaseState:
    batch_count: int = 0
    loss_totals: Any = 0  # the sum and the count of training losses since the last validation
    validation_curve: list[tuple[int, float, float]] = field(default_factory=list)
    training_losses: list[tuple[int, float]] = field(default_factory=list)
    metrics_log: dict[str, Any] = field(default_factory=dict)
    best_loss: float = math.inf
    best_weights: dict[str, Any] = field(default_factory=dict)


def train_phase(job: TrainingJob, outputs: PhaseOutputs) -> None:
    """Train one phase, resuming from the checkpoint keyed by the hash of `job` and the code."""
    # Worker processes lack what this one has registered, so they get the classes themselves.
    loss_types = select_loss_types(job.training)
    launch_process_group(partial(_train_on_rank, job, outputs, loss_types), job.training.batch)


def _train_on_rank(
    job: TrainingJob, outputs: PhaseOutputs, loss_types: WeightedLossTypes, group: ProcessGroup
) -> None:
    voice_config = VoiceConfig.read(job.dataset_directory)
    network = group.broadcast_result(partial(_create_initial_network, job, voice_config))
    for name, parameter in network.named_parameters():
        is_frozen = name.startswith(job.frozen_prefixes)
        parameter.requires_grad_(name.startswith(job.trainable_prefix) and not is_frozen)
    trainer = AcousticTrainer(
        network,
        voice_config=voice_config,
        training_config=job.training,
        phase_config=job.phase,
        noise=job.noise,
        group=group,
        custom=job.custom,
        loss_types=loss_types,
    )
    classes = [type(network), *(loss_type for loss_type, _ in loss_types)]
    path = group.broadcast_result(partial(_get_checkpoint_path, job, outputs, classes))
    state = _PhaseState()
    if saved := group.broadcast_result(lambda: path.exists() and checkpoint.load_checkpoint(path)):
        trainer.load_state_dict(saved["trainer"])
        state = _PhaseState(**saved["state"])
        state.loss_totals = torch.as_tensor(state.loss_totals, device=group.device)
        if group.rank == 0:
            logger.info("Resuming phase %d at step %d", job.phase_number, trainer.step_count)
    _run_batches(job, outputs, trainer, state, path, group)
    if group.rank == 0:
        _write_results(job, outputs, trainer, state)
        path.unlink(missing_ok=True)


def _run_batches(
    job: TrainingJob,
    outputs: PhaseOutputs,
    trainer: AcousticTrainer,
    state: _PhaseState,
    checkpoint_path: Path,
    group: ProcessGroup,
) -> None:
    """Train on the batches that `state` has not counted, with validations and checkpoints."""
    train_examples, validation_examples = (
        ExampleStore(job.dataset_directory / split, keep_mapped=True)
        for split in ("train", "validation")
    )
    hop_ms = trainer.network.dimensions.hop_ms
    batches, total_steps = _plan_batches(job, train_examples, trainer.loader, hop_ms)
    is_long = total_steps * trainer.loader.max_chunk_steps >= _MIN_DECODER_STEPS_TO_COMPILE
    trainer.network.should_compile = is_long and can_compile_kernels(group.device)
    # A seed for each batch makes a resumed run equal to an uninterrupted one.
    seeded_batches = (
        (batches[index], _derive_seed(job.seed, job.phase_number, index, group.rank))
        for index in range(state.batch_count, len(batches))
    )

    def report_status() -> None:
        if group.rank == 0 and outputs.status_callback:
            status = TrainingStatus(
                network=trainer.network,
                step_count=trainer.step_count,
                total_steps=total_steps,
                training_losses=state.training_losses,
                validation_curve=state.validation_curve,
            )
            outputs.status_callback(status)

    report_status()
    checkpoint_time, unsaved_totals = time.monotonic(), torch.zeros(2, device=group.device)
    description = f"Training phase {job.phase_number}"
    metrics_log = MetricsLog(total_steps)
    if state.metrics_log:
        metrics_log.load_state_dict(state.metrics_log)
    with (
        metrics_log.write_to(None if group.rank else outputs.metrics_directory, trainer.step_count),
        ProgressTask(description, total_steps, unit="step", completed=trainer.step_count) as task,
    ):
        for batch in trainer.loader.prefetch_batches(train_examples, seeded_batches):
            first_step, detail = trainer.step_count, None
            update_count, *sums = trainer.train_batch(batch, total_steps)
            metric_sums = dict(zip(trainer.metric_names, sums, strict=True))
            metrics_log.add_updates(
                trainer.step_count,
                metric_sums,
                learning_rate=job.phase.get_learning_rate(trainer.step_count - 1, total_steps),
                update_count=update_count,
            )
            loss_totals = torch.stack([metric_sums["train/loss"], update_count])
            state.loss_totals = state.loss_totals + loss_totals
            unsaved_totals += loss_totals
            state.batch_count += 1
            should_validate = (
                trainer.step_count * _VALIDATION_COUNT // total_steps
                > first_step * _VALIDATION_COUNT // total_steps
            )
            if should_validate:
                loss = _validate_network(trainer, validation_examples, state, job.keep_last)
                metrics_log.add_row(trainer.step_count, {"validation/loss": loss})
                detail = f"validation={loss:.2f}"
            task.advance(trainer.step_count - first_step, detail=detail)
            is_checkpoint_due = time.monotonic() - checkpoint_time > _CHECKPOINT_INTERVAL_SECONDS
            if group.rank == 0 and (should_validate or is_checkpoint_due):
                mean_loss = float(unsaved_totals[0] / unsaved_totals[1])
                state.training_losses.append((trainer.step_count, mean_loss))
                _write_curve(outputs.report_directory, state)
                state.metrics_log = metrics_log.state_dict()
                contents = {"trainer": trainer.state_dict(), "state": vars(state)}
                checkpoint.save_checkpoint(checkpoint_path, contents)
                report_status()
                checkpoint_time = time.monotonic()
                unsaved_totals.zero_()


def _derive_seed(*keys: int) -> int:
    return int(np.random.SeedSequence(keys).generate_state(1)[0])


def _get_checkpoint_path(job: TrainingJob, outputs: PhaseOutputs, classes: list[type]) -> Path:
    """Return a path that depends on the data, the settings and the code, a user's included."""
    module_names = sorted({__name__, *(cls.__module__ for cls in classes)} - {"__main__"})
    key = compute_fingerprint(*vars(job).values(), *map(compute_code_fingerprint, module_names))
    return outputs.checkpoint_directory / f"phase{job.phase_number}-{key}.pt"


def _create_initial_network(job: TrainingJob, voice_config: VoiceConfig) -> AcousticModel:
    if isinstance(job.initial_model, Path):
        return checkpoint.load_network(job.initial_model)
    return create_new_network(job.initial_model, voice_config, job.custom, job.seed)


def create_new_network(
    model_config: ModelConfig, voice_config: VoiceConfig, custom: Mapping[str, Any], seed: int
) -> AcousticModel:
    """Return an untrained network, whose options default to its section of `custom`."""
    if isinstance(custom_options := custom.get(model_config.name), dict):
        model_config = replace(model_config, options=custom_options | model_config.options)
    torch.manual_seed(seed)
    return create_acoustic_model(model_config, voice_config.dimensions)


def _plan_batches(
    job: TrainingJob, examples: ExampleStore, loader: BatchLoader, hop_ms: int
) -> tuple[list[np.ndarray], int]:
    """Return the rows of every batch of the phase, and the number of updates."""
    random = np.random.default_rng([job.seed, job.phase_number])
    batches, step_count = [], 0
    step_limit = job.phase.get_step_limit(int(examples.frame_counts.sum()) * hop_ms / 60_000)
    for _ in range(job.phase.epochs):
        for rows in loader.plan_epoch(examples, random, is_training=True):
            batches.append(rows)
            chunk_limit = job.phase.get_chunk_limit(step_count)
            step_count += len(loader.plan_chunks(examples, rows)[:chunk_limit])
            if step_limit and step_count >= step_limit:
                return batches, step_limit
    return batches, step_count


def _validate_network(
    trainer: AcousticTrainer, examples: ExampleStore, state: _PhaseState, keep_last: bool
) -> float:
    """Add a point to the curve, keep the weights if they are the best, and return their loss."""
    loss = trainer.compute_validation_loss(examples)
    training_loss = float(state.loss_totals[0] / state.loss_totals[1])
    state.validation_curve.append((trainer.step_count, round(training_loss, 4), round(loss, 4)))
    state.loss_totals = 0
    if loss < (math.inf if keep_last else state.best_loss):
        state.best_loss = loss
        state.best_weights = copy.deepcopy(trainer.network.state_dict())
    return loss


def _write_curve(report_directory: Path, state: _PhaseState) -> None:
    report_directory.mkdir(parents=True, exist_ok=True)
    with (
        write_atomically(report_directory / "loss.csv") as temporary_path,
        temporary_path.open("w", newline="") as file,
    ):
        csv.writer(file).writerows([("step", "train", "validation"), *state.validation_curve])


def _write_results(
    job: TrainingJob, outputs: PhaseOutputs, trainer: AcousticTrainer, state: _PhaseState
) -> None:
    phase_name, skipped_count = f"phase{job.phase_number}", trainer.skipped_step_count
    if not state.best_weights or skipped_count > trainer.step_count / 2:
        raise VoiceLoopError(
            f"training diverged in phase {job.phase_number}, with {skipped_count} of "
            f"{trainer.step_count} steps skipped: the learning rate {job.phase.rate} is too high "
            "for these recordings"
        )
    trainer.network.load_state_dict(state.best_weights)
    checkpoint.save_network(outputs.network_path, trainer.network)
    _write_curve(outputs.report_directory, state)
    summary = {"validation_loss": round(state.best_loss, 4), "skipped_steps": skipped_count}
    (outputs.report_directory / "summary.json").write_text(json.dumps({phase_name: summary}))
