"""Training the learned vocoder to turn recorded and generated frames into the recordings."""

import logging
import time
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_ema_multi_avg_fn

from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.model import checkpoint
from voiceloop.model.vocoder import VocoderNetwork
from voiceloop.runtime.code_fingerprints import compute_code_fingerprint
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.progress import ProgressTask
from voiceloop.training.config import VocoderTrainingConfig
from voiceloop.training.cuda_graphs import (
    CaptureFunction,
    CudaGraphFunction,
    TensorFunction,
    TensorTuple,
    make_cuda_capture,
)
from voiceloop.training.discriminators import MultiResolutionSpectrogram, SpectrogramDiscriminators
from voiceloop.training.distributed import ProcessGroup, launch_process_group
from voiceloop.training.metrics_log import MetricsLog
from voiceloop.training.optimizer import FlatGradients
from voiceloop.training.prefetch import move_tensors, pin_tensors, prefetch_results
from voiceloop.training.vocoder_batches import BatchRenderer, SegmentSampler, VocoderBatch
from voiceloop.vocoders.source_filter import HOP_MS, LEAD_MS
from voiceloop.voicefile.config import FeatureConfig
from voiceloop.voicefile.world_columns import INT16_FULL_SCALE

logger = logging.getLogger(__name__)

type NamedWeights = dict[str, np.ndarray]  # named as in a voice: `vocoder.*` and `critics.*`

_BATCH_SIZE = 16
_EDGE_FRAME_COUNT = 2  # at each end of a segment, where the neighbouring frames' audio is missing
_CHECKPOINT_INTERVAL_SECONDS = 20


@dataclass(frozen=True, kw_only=True)
class VocoderJob:
    """Everything that determines the weights."""

    clip_directory: Path
    features: FeatureConfig
    initial_weights: NamedWeights  # empty for a new network
    config: VocoderTrainingConfig
    seed: int


def train_vocoder(
    job: VocoderJob, checkpoint_directory: Path, metrics_directory: Path | None = None
) -> NamedWeights:
    """Run `job`, resuming from its checkpoint in `checkpoint_directory`, and return the weights.

    The loss terms are logged in `metrics_directory`, if it is given.
    """
    if not len(ShardedArrayStore(job.clip_directory / "recorded")):
        raise VoiceLoopError(
            "no recording lasts half a second: add longer ones, or set vocoder=world"
        )
    weight_bytes = b"".join(array.tobytes() for array in job.initial_weights.values())
    inputs = job.clip_directory, job.features, weight_bytes, job.config, job.seed
    key = compute_fingerprint(*inputs, compute_code_fingerprint(__name__))
    checkpoint_path = checkpoint_directory / f"vocoder-{key}.pt"
    weights = launch_process_group(
        partial(_train_on_rank, job, checkpoint_path, metrics_directory), _BATCH_SIZE
    )
    checkpoint_path.unlink(missing_ok=True)
    return weights


def _train_on_rank(
    job: VocoderJob, path: Path, metrics_directory: Path | None, group: ProcessGroup
) -> NamedWeights:
    from threadpoolctl import threadpool_limits  # the GPU benchmark runs without it

    trainer = VocoderTrainer(job, group)
    if saved := group.broadcast_result(lambda: path.exists() and checkpoint.load_checkpoint(path)):
        trainer.load_state_dict(saved)
        if group.rank == 0:
            logger.info("Resuming the vocoder at step %d", trainer.step_count)
    checkpoint_time, total_steps = time.monotonic(), job.config.steps
    with (
        threadpool_limits(1, "blas"),  # idle threads would spin on the other ranks' cores
        trainer.metrics_log.write_to(
            metrics_directory if group.rank == 0 else None, trainer.step_count
        ),
        ProgressTask(
            "Training the vocoder", total_steps, unit="step", completed=trainer.step_count
        ) as task,
    ):
        for batch in trainer.prefetch_batches(range(trainer.step_count, total_steps)):
            distance, detail = trainer.train_step(batch), None
            is_checkpoint_due = time.monotonic() - checkpoint_time > _CHECKPOINT_INTERVAL_SECONDS
            if group.rank == 0 and is_checkpoint_due:
                checkpoint.save_checkpoint(path, trainer.state_dict())
                checkpoint_time, detail = time.monotonic(), f"distance={distance:.2f}"
            task.advance(detail=detail)
    return trainer.get_weights()


class VocoderTrainer:
    """Trains the network against its discriminators, and keeps a moving average of its weights.

    The average is the result, because adversarial training makes the network itself oscillate.

    Args:
        job: The data and the settings.
        group: The ranks that train together.
        capture: Makes graphs of the steps. By default, CUDA's own on a GPU.
    """

    def __init__(
        self, job: VocoderJob, group: ProcessGroup, capture: CaptureFunction | None = None
    ) -> None:
        self.step_count, self.metrics_log = 0, MetricsLog(job.config.steps)
        self._job, self._group = job, group
        self._sampler = SegmentSampler(job.clip_directory, job.features, job.config.generated)
        self._renderer = BatchRenderer(job.features, group.device)
        torch.manual_seed(job.seed)
        self.network, self._average = VocoderNetwork(), VocoderNetwork()
        self.discriminators = SpectrogramDiscriminators()
        self._stored = nn.ModuleDict({"vocoder": self._average, "critics": self.discriminators})
        if job.initial_weights:
            weights = {name: torch.tensor(array) for name, array in job.initial_weights.items()}
            self._stored.load_state_dict(weights)
        self.network.load_state_dict(self._average.state_dict())
        self._stored.to(group.device)
        self.network.to(group.device)
        self._gradients, self._optimizers = [], []
        for module, betas, loss_count in (
            (self.network, (0.8, 0.99), 2),
            (self.discriminators, (0.5, 0.9), 1),
        ):
            self._gradients.append(FlatGradients(list(module.parameters()), (loss_count,)))
            self._optimizers.append(torch.optim.AdamW(module.parameters(), betas=betas, fused=True))
        self._update_average = get_ema_multi_avg_fn(1 - min(20 / job.config.steps, 1))
        capture = capture or make_cuda_capture(group.device)
        self._gradient_functions: dict[bool, TensorFunction] = {}
        for is_adversarial in False, True:
            # A bound method would make a cycle, which keeps the graphs alive after training.
            function = partial(
                VocoderTrainer._compute_gradients, weakref.proxy(self), is_adversarial
            )
            self._gradient_functions[is_adversarial] = (
                CudaGraphFunction(function, capture) if capture else function
            )

    def get_weights(self) -> NamedWeights:
        """Return the averaged network's weights and the discriminators'."""
        return {name: tensor.cpu().numpy() for name, tensor in self._stored.state_dict().items()}

    def prefetch_batches(self, steps: Iterable[int]) -> Iterator[TensorTuple]:
        """Yield this rank's batch for each of `steps`, loaded in the background."""
        group = self._group

        def load_batch(step: int) -> TensorTuple:
            random = np.random.default_rng([self._job.seed, step, group.rank])
            batch = self._sampler.sample_batch(_BATCH_SIZE // group.size, random)
            return pin_tensors(batch, group.device)

        return prefetch_results(load_batch, steps, group.device)

    def train_step(self, batch: TensorTuple) -> Tensor:
        """Make one update on `batch`, and return its spectral distance."""
        config, group = self._job.config, self._group
        is_adversarial = self.step_count >= config.critics_from * config.steps
        inputs = move_tensors(batch, group.device)
        self._gradient_functions[is_adversarial](*inputs)
        learning_rate, gradient_norms = config.get_learning_rate(self.step_count), []
        for index in range(2 if is_adversarial else 1):
            flat_gradients, optimizer = self._gradients[index], self._optimizers[index]
            group.all_reduce(flat_gradients.buffer).div_(group.size)
            gradient_norms.append(nn.utils.clip_grad_norm_(flat_gradients.parameters, 1.0))
            optimizer.param_groups[0]["lr"] = learning_rate
            optimizer.step()
        self._update_average(list(self._average.parameters()), self._gradients[0].parameters, None)
        self.step_count += 1
        distance, adversarial_loss = self._gradients[0].loss.clone()
        metrics = {"terms/distance": distance, "gradient_norm": gradient_norms[0]}
        if is_adversarial:
            metrics["terms/adversarial"] = adversarial_loss
            metrics["terms/discriminator"] = self._gradients[1].loss[0]
        self.metrics_log.add_updates(self.step_count, metrics, learning_rate=learning_rate)
        return distance

    def _compute_gradients(self, is_adversarial: bool, *tensors: Tensor) -> TensorTuple:
        """Return the network's gradients and loss terms, then any discriminators' two."""
        batch, sample_rate = VocoderBatch(*tensors), self._job.features.sample_rate
        with self._group.autocast():
            log_gains = self.network(batch.conditioning)
        rendered = self._renderer.render_batch(batch, log_gains)[:, LEAD_MS * sample_rate // 1000 :]
        edge_samples = _EDGE_FRAME_COUNT * HOP_MS * sample_rate // 1000
        interior = slice(edge_samples, batch.samples.shape[1] - edge_samples)
        recorded, synthesized = (
            MultiResolutionSpectrogram(samples[:, interior], sample_rate)
            for samples in (batch.samples.float() / INT16_FULL_SCALE, rendered)
        )
        distance = recorded.compute_distances(synthesized).mean()
        adversarial_loss = torch.zeros_like(distance)
        network_gradients, discriminator_gradients = self._gradients
        discriminator_results: TensorTuple = ()
        if is_adversarial:
            with self._group.autocast():
                real_scores = self.discriminators(recorded)
                fake_scores = self.discriminators(synthesized)
            discriminator_loss = torch.stack(
                [
                    (real - 1).square().mean() + fake.square().mean()
                    for real, fake in zip(real_scores, fake_scores, strict=True)
                ]
            ).sum()
            adversarial_loss = torch.stack(
                [(fake - 1).square().mean() for fake in fake_scores]
            ).sum()
            discriminator_results = discriminator_gradients.compute_gradients(
                discriminator_loss, discriminator_loss, retain_graph=True
            )
        loss = distance + self._job.config.adversarial * adversarial_loss
        terms = torch.stack([distance, adversarial_loss])
        return *network_gradients.compute_gradients(loss, terms), *discriminator_results

    def _get_stateful_parts(self) -> list[nn.Module | torch.optim.Optimizer | MetricsLog]:
        return [self.network, self._stored, *self._optimizers, self.metrics_log]

    def state_dict(self) -> dict[str, Any]:
        states = [part.state_dict() for part in self._get_stateful_parts()]
        return {"states": states, "step_count": self.step_count}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for part, part_state in zip(self._get_stateful_parts(), state["states"], strict=True):
            part.load_state_dict(part_state)
        self.step_count = state["step_count"]
