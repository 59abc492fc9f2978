"""Linear layers that are called at every step of a loop, made cheap to differentiate on a CPU."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from voiceloop.model.convolution import compute_weight_gradient, stack_slot_history

type LayerFunction = Callable[[Tensor], Tensor]

_MIN_PACKED_WEIGHT_COUNT = 1_000_000


def unroll_linear(
    layer: nn.Linear,
    step_count: int,
    batch_size: int,
    dtype: torch.dtype,
    slot_width: int | None = None,
) -> LayerFunction:
    """Return `layer` as a function whose weight gradient is one large product after the loop.

    Autograd would allocate and add a weight-sized gradient at every step. Here the loop sees
    constant weights, and each step gets its own view of the bias, through which the gradients of
    all the steps' outputs come back together.

    Args:
        layer: The layer to apply.
        step_count: How many times the function will be called.
        batch_size: The number of rows in each call.
        dtype: The precision to compute in.
        slot_width: If given, all but the first slot of the input shift from step to step, so the
            gradient is computed by fast convolution.
    """
    step_inputs: list[Tensor] = []
    compute_gradient = partial(_compute_deferred_gradient, step_inputs, slot_width)
    biases = _DeferredWeightGradient.apply(
        layer.weight, layer.bias, compute_gradient, (step_count, batch_size), dtype
    ).unbind()
    weight = layer.weight.detach().to(dtype)
    packed_weights = None
    is_large = weight.numel() >= _MIN_PACKED_WEIGHT_COUNT
    if weight.is_cpu and is_large and torch.backends.mkldnn.is_available():
        packed_weights = [
            torch.ops.mkldnn._reorder_linear_weight(matrix, batch_size)
            for matrix in (weight, weight.T.contiguous())
        ]

    def apply_layer(inputs: Tensor) -> Tensor:
        bias = biases[len(step_inputs)]
        step_inputs.append(inputs.detach())
        if packed_weights:
            return _PackedLinear.apply(inputs, *packed_weights) + bias
        return torch.addmm(bias, inputs, weight.T)

    return apply_layer


class _PackedLinear(torch.autograd.Function):
    """A product with constant weights that oneDNN has laid out once, rather than at every step."""

    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, transposed_weight: Tensor) -> Tensor:
        ctx.transposed_weight = transposed_weight
        return _multiply_packed(inputs, weight)

    @staticmethod
    def backward(ctx: Any, output_gradient: Tensor) -> tuple[Tensor, None, None]:
        return _multiply_packed(output_gradient, ctx.transposed_weight), None, None


def _multiply_packed(inputs: Tensor, packed_weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(inputs, packed_weight, None, "none", [], "")


class _DeferredWeightGradient(torch.autograd.Function):
    """Expands a bias over the steps, and computes the weight's gradient in its backward pass."""

    @staticmethod
    def forward(
        ctx: Any,
        weight: Tensor,
        bias: Tensor,
        compute_gradient: LayerFunction,
        shape: tuple[int, int],
        dtype: torch.dtype,
    ) -> Tensor:
        ctx.compute_gradient = compute_gradient
        return bias.to(dtype).expand(*shape, -1)

    @staticmethod
    def backward(ctx: Any, output_gradient: Tensor) -> tuple[Tensor | None, ...]:
        weight_gradient = ctx.compute_gradient(output_gradient) if ctx.needs_input_grad[0] else None
        return weight_gradient, output_gradient.sum((0, 1), dtype=torch.float32), None, None, None


def _compute_deferred_gradient(
    step_inputs: list[Tensor], slot_width: int | None, output_gradient: Tensor
) -> Tensor:
    """Compute a weight's gradient from `output_gradient` [steps, batch, width]."""
    if slot_width:
        newest_slots = [inputs[:, :slot_width] for inputs in step_inputs]
        newest_gradient = _compute_deferred_gradient(newest_slots, None, output_gradient)
        history = stack_slot_history([inputs[:, slot_width:] for inputs in step_inputs], slot_width)
        return torch.cat([newest_gradient, compute_weight_gradient(history, output_gradient)], 1)
    all_inputs = torch.cat(step_inputs) if len(step_inputs) > 1 else step_inputs[0]
    # On a CPU the product is faster with the wider matrix first.
    return (all_inputs.T @ output_gradient.flatten(0, 1)).T.contiguous()
