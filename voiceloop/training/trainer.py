"""Updating and validating an acoustic model on batches. No update waits for the device."""

import weakref
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from voiceloop.dataset.examples import ExampleStore
from voiceloop.model.base import AcousticModel, DecoderState
from voiceloop.training.batch_loader import BatchLoader, LoadedBatch
from voiceloop.training.batches import TrainingBatch
from voiceloop.training.config import PhaseConfig, TrainingConfig
from voiceloop.training.cuda_graphs import (
    CaptureFunction,
    CudaGraphFunction,
    TensorFunction,
    TensorTuple,
    make_cuda_capture,
)
from voiceloop.training.distributed import ProcessGroup
from voiceloop.training.losses.base import LossContext
from voiceloop.training.losses.objective import ChunkLoss, TrainingObjective
from voiceloop.training.losses.registry import WeightedLossTypes, select_loss_types
from voiceloop.training.optimizer import ParameterOptimizer
from voiceloop.training.prefetch import move_tensors
from voiceloop.voicefile.config import VoiceConfig


class AcousticTrainer:
    """Trains a network by truncated backpropagation, with one update for each chunk of a batch.

    Args:
        network: The model, which is moved to the group's device.
        voice_config: The dataset's configuration.
        training_config: The settings of both phases.
        phase_config: This phase's schedule.
        noise: The deviation of the noise on fed-back frames, before the phase's factor.
        group: The ranks that train together.
        custom: The user's params, for the loss terms.
        loss_types: The loss terms. By default, those that `training_config` names.
        capture: Makes graphs of the steps. By default, CUDA's own on a GPU.
    """

    def __init__(
        self,
        network: AcousticModel,
        *,
        voice_config: VoiceConfig,
        training_config: TrainingConfig,
        phase_config: PhaseConfig,
        noise: float,
        group: ProcessGroup,
        custom: Mapping[str, Any] | None = None,
        loss_types: WeightedLossTypes | None = None,
        capture: CaptureFunction | None = None,
    ) -> None:
        self.network = network.to(group.device)
        self.step_count = 0
        self._phase_config, self._group = phase_config, group
        capture = capture or make_cuda_capture(group.device)
        self.loader = BatchLoader(
            voice_config=voice_config,
            model_config=network.model_config,
            training_config=training_config,
            phase_config=phase_config,
            group=group,
            use_fixed_shapes=capture is not None,
        )
        context = LossContext(
            voice_config=voice_config, training_config=training_config, custom=custom or {}
        )
        torch.manual_seed(0)  # the loss terms must start with the same weights on every rank
        names = [name for name, weight in training_config.loss_weights.items() if weight]
        loss_types = loss_types or select_loss_types(training_config)
        terms = {
            name: loss_type(weight, context)
            for name, (loss_type, weight) in zip(names, loss_types, strict=True)
            if loss_type.applies_to_model(network.model_config)
        }
        self.metric_names = ["gradient_norm", "train/loss", *(f"terms/{name}" for name in terms)]
        self.objective = TrainingObjective(
            terms.values(),
            feedback_noise=noise * phase_config.noise_factor,
            position_noise=training_config.jitter,
        ).to(group.device)
        self._modules = nn.ModuleDict({"network": network, "objective": self.objective})
        self._optimizer = ParameterOptimizer(
            network, self.objective, training_config, group, capture, loss_count=1 + len(terms)
        )
        # A bound method would make a cycle, which keeps the graphs alive after training.
        differentiate = partial(AcousticTrainer._compute_gradients, weakref.proxy(self))
        self._differentiate_chunk: TensorFunction = (
            CudaGraphFunction(differentiate, capture) if capture else differentiate
        )

    @property
    def skipped_step_count(self) -> int:
        return self.step_count - int(self._optimizer.applied_step_count)

    def train_batch(self, batch: LoadedBatch, total_steps: int) -> Tensor:
        """Make one update for each chunk of `batch`, in a phase of `total_steps`.

        Returns:
            The number of updates that were applied, and then each metric of `metric_names`,
            summed over them. Losses are per frame.
        """
        self._modules.train()
        totals = torch.zeros(1 + len(self.metric_names), device=self._group.device)
        state = self._make_placeholder_state(batch)
        chunk_limit = self._phase_config.get_chunk_limit(self.step_count)
        for chunk_index, chunk in enumerate(batch[:chunk_limit]):
            inputs = move_tensors(chunk, self._group.device)
            state = self._differentiate_chunk(*inputs, *state)[2:]
            learning_rate = self._phase_config.get_learning_rate(self.step_count, total_steps)
            totals += self._optimizer.update_parameters(learning_rate, chunk_index == 0)
            self.network.limit_norms()
            self.step_count += 1
            if self.step_count == total_steps:
                break
        return totals

    @torch.no_grad()
    def compute_validation_loss(self, examples: ExampleStore) -> float:
        """Compute the reported loss per frame of `examples`, under the same noise each time."""
        self._modules.eval()
        torch.manual_seed(self._group.rank)
        loss_sum, frame_count = torch.zeros(1, device=self._group.device), 0
        for rows in self.loader.plan_epoch(examples, np.random.default_rng(0)):
            batch = self.loader.load_batch(examples, rows)
            state = self._make_placeholder_state(batch)
            for _, *inputs in batch:
                loss = self._compute_loss(*move_tensors(inputs, self._group.device), *state)
                loss_sum += loss.reported
                state = loss.state
            frame_count += int(self.loader.get_frame_counts(examples, rows).sum())
        return float(self._group.all_reduce(loss_sum)) / frame_count

    def _make_placeholder_state(self, batch: LoadedBatch) -> TensorTuple:
        """Make a state that has the right shapes. A first chunk ignores its values."""
        batch_size = len(batch[0][-1])
        widths = self.network.buffer_width, self.network.mean_count
        return tuple(torch.zeros(batch_size, width, device=self._group.device) for width in widths)

    def _compute_loss(self, is_first_chunk: Tensor, *tensors: Tensor) -> ChunkLoss:
        chunk, carried_state = TrainingBatch(*tensors[:-2]), tensors[-2:]
        with self._group.autocast():
            encoded, initial_state = self.network.encode_tokens(
                chunk.tokens, chunk.token_mask, chunk.speaker_weights
            )
            pairs = zip(initial_state, carried_state, strict=True)
            state = DecoderState(*(torch.where(is_first_chunk, *pair) for pair in pairs))
            return self.objective(self.network, encoded, state, chunk)

    def _compute_gradients(self, frame_count: Tensor, *tensors: Tensor) -> TensorTuple:
        """Return the gradients, the losses per frame, and the state for the next chunk."""
        loss = self._compute_loss(*tensors)
        scale = 1 / frame_count.clamp(min=1)
        losses = torch.cat([loss.reported[None], loss.terms]) * scale
        results = self._optimizer.flat_gradients.compute_gradients(loss.total * scale, losses)
        return *results, *loss.state

    def state_dict(self) -> dict[str, Any]:
        return {
            "weights": self._modules.state_dict(),
            "optimizer": self._optimizer.state_dict(),
            "step_count": self.step_count,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._modules.load_state_dict(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        self.step_count = state["step_count"]
