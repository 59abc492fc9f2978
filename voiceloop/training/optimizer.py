"""Updating weights: by Adam, or by Muon for the hidden matrices and Adam for the rest."""

import math
import weakref
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import torch
from torch import Tensor, nn

from voiceloop.model.base import AcousticModel
from voiceloop.training.config import TrainingConfig
from voiceloop.training.cuda_graphs import (
    MAX_GRADIENT_NORM,
    CaptureFunction,
    CudaGraphProcedure,
    ReplayFunction,
)
from voiceloop.training.distributed import ProcessGroup

_GRADIENT_CLIP_NORM = 0.5


class FlatGradients:
    """One tensor that holds the gradients of `parameters` and then losses, for one all-reduce.

    DistributedDataParallel would overlap nothing with that exchange, because the gradients of a
    recurrent network all come last.

    Args:
        parameters: Their `grad` attributes become views of the tensor.
        loss_shape: The shape of the losses that are reported. By default, one scalar.
    """

    def __init__(self, parameters: Sequence[Tensor], loss_shape: tuple[int, ...] = ()) -> None:
        self.parameters = parameters
        sizes = [parameter.numel() for parameter in parameters]
        self.buffer = torch.zeros(sum(sizes) + math.prod(loss_shape), device=parameters[0].device)
        self.gradients = self.buffer[: sum(sizes)]
        self.loss = self.buffer[sum(sizes) :].view(loss_shape)
        for parameter, gradient in zip(parameters, self.gradients.split(sizes), strict=True):
            parameter.grad = gradient.view_as(parameter)

    def compute_gradients(
        self, loss: Tensor, reported_loss: Tensor, *, retain_graph: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Store the gradients of `loss`, and `reported_loss`. Return both."""
        gradients = torch.autograd.grad(
            loss, self.parameters, retain_graph=retain_graph, materialize_grads=True
        )
        parts = [tensor.detach().flatten() for tensor in (*gradients, reported_loss)]
        torch.cat(parts, out=self.buffer)
        return self.gradients, self.loss


class ParameterOptimizer:
    """Clips and applies gradients. The device decides whether to skip, so the host never waits.

    Args:
        network: The model, of which the parameters that require gradients are optimized.
        objective: Its parameters are optimized too.
        training_config: Gives the algorithm and the weight decay.
        group: The ranks over which gradients are summed.
        capture: If given, updates are replayed as graphs.
        loss_count: The number of losses that are stored with the gradients.
    """

    def __init__(
        self,
        network: AcousticModel,
        objective: nn.Module,
        training_config: TrainingConfig,
        group: ProcessGroup,
        capture: CaptureFunction | None = None,
        loss_count: int = 1,
    ) -> None:
        muon_prefixes = network.hidden_layer_prefixes if training_config.optimizer == "muon" else ()
        named_parameters = [
            *network.named_parameters(),
            *objective.named_parameters(prefix="objective"),
        ]
        parameters: list[Tensor] = []
        muon_matrices: list[Tensor] = []
        adam_parameters: list[Tensor] = []
        for name, parameter in named_parameters:
            if parameter.requires_grad:
                is_hidden = parameter.ndim == 2 and name.startswith(muon_prefixes)
                (muon_matrices if is_hidden else adam_parameters).append(parameter)
                parameters.append(parameter)
        self._adam: Any = torch.optim.AdamW(
            adam_parameters, weight_decay=training_config.weight_decay, fused=True
        )
        self._muon = Muon(muon_matrices, training_config.weight_decay)
        self._group = group
        self.flat_gradients = FlatGradients(parameters, (loss_count,))
        self._last_valid_weights = [parameter.detach().clone() for parameter in parameters]
        self.applied_step_count = torch.zeros((), dtype=torch.int64, device=group.device)
        self._learning_rate = torch.zeros((), device=group.device)  # a graph reads it at replay
        self._graphs: dict[bool, ReplayFunction] = {}
        if capture:
            # A bound method would make a cycle, which keeps the graphs alive after training.
            apply = partial(ParameterOptimizer._apply_gradients, weakref.proxy(self))
            for is_first_chunk in False, True:
                procedure = partial(apply, self._learning_rate, is_first_chunk)
                self._graphs[is_first_chunk] = CudaGraphProcedure(procedure, capture)

    def update_parameters(self, learning_rate: float, is_first_chunk: bool) -> Tensor:
        """Apply the stored gradients.

        Returns:
            1, the gradient's norm before clipping, and the group's losses; or zeros if skipped.
        """
        self._group.all_reduce(self.flat_gradients.buffer)
        if self._graphs:
            self._learning_rate.fill_(learning_rate)
            return self._graphs[is_first_chunk]()[0]
        return self._apply_gradients(learning_rate, is_first_chunk)[0]

    def _apply_gradients(
        self, learning_rate: float | Tensor, is_first_chunk: bool
    ) -> tuple[Tensor]:
        gradients = self.flat_gradients.gradients
        norm = torch.dot(gradients, gradients).sqrt()
        is_valid_step = norm <= MAX_GRADIENT_NORM  # false for NaN too
        if is_first_chunk:
            self._snapshot_or_roll_back(is_valid_step)
        self.flat_gradients.buffer.nan_to_num_()
        clip_factor = _GRADIENT_CLIP_NORM / norm.clamp(min=_GRADIENT_CLIP_NORM)
        gradients.mul_(torch.where(is_valid_step, clip_factor, 0))
        is_capturing = gradients.is_cuda and torch.cuda.is_current_stream_capturing()
        self._adam.param_groups[0].update(lr=learning_rate, capturable=is_capturing)
        self._adam.found_inf = (~is_valid_step).float()
        self._adam.step()
        self._muon.step(learning_rate, is_valid_step.float())
        self.applied_step_count += is_valid_step
        results = torch.cat([torch.stack([torch.ones_like(norm), norm]), self.flat_gradients.loss])
        return (torch.where(is_valid_step, results, 0),)

    @torch.no_grad()
    def _snapshot_or_roll_back(self, is_valid_step: Tensor) -> None:
        """Save the weights, or restore the last saved ones and zero the momentum.

        When a first chunk explodes, the previous batch has raised the loop's gain too far, and
        every later step would be skipped too.
        """
        parameters = self.flat_gradients.parameters
        for parameter, snapshot in zip(parameters, self._last_valid_weights, strict=True):
            parameter.copy_(torch.where(is_valid_step, parameter, snapshot, out=snapshot))
        adam_momenta = [state["exp_avg"] for state in self._adam.state.values()]
        for momentum in *self._muon.momenta, *adam_momenta:
            momentum.mul_(is_valid_step)

    def _get_state_tensors(self) -> list[Tensor]:
        return [*self._muon.momenta, *self._last_valid_weights, self.applied_step_count]

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict()["state"], "tensors": self._get_state_tensors()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Restore `state`, which may be from another device, before the first update."""
        self._adam.load_state_dict(self._adam.state_dict() | {"state": state["adam"]})
        for tensor, saved in zip(self._get_state_tensors(), state["tensors"], strict=True):
            tensor.copy_(saved)


class Muon:
    """Momentum whose singular values are all pushed towards 1, scaled for Adam's learning rate.

    PyTorch's own always computes in bfloat16, which is very slow on a CPU that lacks it.
    """

    def __init__(self, matrices: Sequence[Tensor], weight_decay: float) -> None:
        self._matrices, self._weight_decay = matrices, weight_decay
        self.momenta = [torch.zeros_like(matrix) for matrix in matrices]

    @torch.no_grad()
    def step(self, learning_rate: float | Tensor, is_enabled: Tensor) -> None:
        """Update the matrices if `is_enabled` is 1. If it is 0, nothing changes."""
        momentum_weight = 0.05 * is_enabled
        decay_factor = 1 - is_enabled * (learning_rate * self._weight_decay)
        for matrix, momentum in zip(self._matrices, self.momenta, strict=True):
            assert matrix.grad is not None
            momentum.lerp_(matrix.grad, momentum_weight)
            update = _orthogonalize_matrix(matrix.grad.lerp(momentum, 0.95))
            step_size = is_enabled * (-learning_rate * 0.2 * max(matrix.shape) ** 0.5)
            matrix.mul_(decay_factor).add_(update.mul_(step_size))


def _orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Run five Newton-Schulz steps, with the coefficients of `torch.optim.Muon`.

    Each step multiplies `matrix` by a polynomial in its Gram matrix. The steps work on that small
    matrix alone, which saves two thirds of the arithmetic on wide matrices, and needs float32.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize_matrix(matrix.T).T
    gram = matrix @ matrix.T
    squared_norm = gram.trace().clamp(min=1e-14)
    gram = gram / squared_norm
    factors: list[Tensor] = []
    for _ in range(5):
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315))
        factors[-1].diagonal().add_(3.4445)
    return (reduce(torch.matmul, factors) * squared_norm.rsqrt()) @ matrix
