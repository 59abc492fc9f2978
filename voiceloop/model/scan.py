"""The loop network's teacher-forced recurrence, arranged so that a GPU runs few kernels per step.

1. Widths are padded to multiples of 64, because cuBLAS's fast kernels need aligned rows.
2. Slots are written into one history tensor, newest first, so each buffer is a view of it.
3. The first layers of N_a and N_u read that view in one product. The fed-back frames and the
   encoded tokens go through N_u's first layer before the loop.
4. The rest of a step, the cell, is pointwise operations and small sums that `torch.compile` fuses.
5. Each weight gradient is one large product after the loop.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from voiceloop.model.attention import advance_attention
from voiceloop.model.base import DecoderState, EncoderOutput
from voiceloop.model.layers import MLP

_WIDTH_MULTIPLE = 64


class ScanOptions(NamedTuple):
    step_ms: int
    is_aligned: bool
    should_compile: bool


class DecoderTrace(NamedTuple):
    """The values at every step of a teacher-forced chunk."""

    slots: Tensor  # [batch, steps, slot width]
    controls: Tensor  # [batch, steps, 3 * gaussians]: the outputs of N_a
    readout: Tensor  # [batch, steps, output width]: the outputs of N_o
    attention: Tensor  # [batch, steps, tokens], without a gradient
    state: DecoderState  # after the last step


def should_use_scan(device: torch.device) -> bool:
    """Return whether the number of kernels, not arithmetic, is the bottleneck on `device`."""
    return device.type != "cpu"


def scan_decoder(
    networks: tuple[MLP, MLP, MLP],
    encoded: EncoderOutput,
    state: DecoderState,
    feedback: Tensor,
    forced_means: Tensor | None,
    options: ScanOptions,
) -> DecoderTrace:
    """Run the steps of a chunk in the dtype of `feedback`. Call it with autocast disabled.

    Args:
        networks: N_a, N_u and N_o.
        encoded: The encoded utterances.
        state: The state before the first step.
        feedback: [batch, steps, slot width], N_u's input without the attention context.
        forced_means: [batch, steps, 1], if an aligner gives the means after each step.
        options: The model's settings.
    """
    n_a, n_u, n_o = networks
    dtype, slot_width = feedback.dtype, feedback.shape[-1]
    slot_shape = slot_count, _ = state.buffer.shape[1] // slot_width, slot_width
    attention_weight, update_weight, output_weight = (
        _pad_axes(network.first.weight.to(dtype).unflatten(1, slot_shape), -1, -3)
        for network in networks
    )  # each is [hidden, slots, slot width]
    # N_u reads its input in place of the newest slot, and the buffer shifted by one slot.
    input_weight = update_weight[:, 0]
    shifted_weight = functional.pad(update_weight[:, 1:], (0, 0, 0, 1))
    projected_feedback = _pad_axes(feedback.transpose(0, 1).contiguous(), -1) @ input_weight.T
    hidden_bias = torch.cat([_pad_axes(network.first.bias, -1) for network in (n_a, n_u)])
    history, controls, attention, means = _DecoderScan.apply(
        _pad_axes(state.buffer.unflatten(1, slot_shape), -1),
        functional.pad(projected_feedback, (len(attention_weight), 0)) + hidden_bias,
        encoded.phones @ input_weight[:, : encoded.phones.shape[-1]].T,
        torch.cat([attention_weight, shifted_weight]).flatten(1),
        _pad_axes(n_a.second.weight, -1),
        n_a.second.bias,
        _pad_axes(n_u.second.weight.to(dtype), -1, -2),
        _pad_axes(encoded.slot_offset + n_u.second.bias, -1).to(dtype),
        state.means,
        None if forced_means is None else forced_means.transpose(0, 1).contiguous(),
        options,
    )
    buffers = _unfold_buffers(history[:, :-1], slot_count)
    hidden = functional.linear(buffers, output_weight.flatten(1), _pad_bias(n_o.first, dtype))
    readout_weight = _pad_axes(n_o.second.weight.to(dtype), -1)
    readout = functional.linear(hidden.relu(), readout_weight, n_o.second.bias.to(dtype))
    history = history[..., :slot_width]
    return DecoderTrace(
        slots=history[:, :-slot_count].flip(1),
        controls=controls,
        readout=readout.flip(1),
        attention=attention,
        state=DecoderState(history[:, :slot_count].flatten(1), means),
    )


def _pad_axes(tensor: Tensor, *axes: int) -> Tensor:
    """Pad the negative `axes` of `tensor` with zeros, to multiples of `_WIDTH_MULTIPLE`."""
    padding = [0] * (2 * tensor.ndim)
    for axis in axes:
        padding[-2 * axis - 1] = -tensor.shape[axis] % _WIDTH_MULTIPLE
    return functional.pad(tensor, padding)


def _pad_bias(layer: nn.Linear, dtype: torch.dtype) -> Tensor:
    return _pad_axes(layer.bias, -1).to(dtype)


def _unfold_buffers(history: Tensor, slot_count: int) -> Tensor:
    """Copy each window of `slot_count` slots: [batch, windows, slots * slot width]."""
    return history.unfold(1, slot_count, 1).mT.flatten(2).contiguous()


class _CellConstants(NamedTuple):
    projected_phones: Tensor  # [batch, tokens, N_u's hidden width]
    controls_weight: Tensor  # of N_a's second layer, as is the bias
    controls_bias: Tensor
    options: ScanOptions


class _CellOutput(NamedTuple):
    attention_hidden: Tensor  # N_a's hidden layer
    controls: Tensor
    attention: Tensor
    means: Tensor
    update_hidden: Tensor  # N_u's hidden layer


def _compute_attention(
    controls: Tensor, means: Tensor, forced_means: Tensor | None, constants: _CellConstants
) -> tuple[Tensor, Tensor]:
    token_count = constants.projected_phones.shape[1]
    return advance_attention(
        controls,
        means,
        forced_means,
        torch.arange(token_count, dtype=torch.float32, device=controls.device),
        step_ms=constants.options.step_ms,
        is_aligned=constants.options.is_aligned,
    )


def _compute_cell(
    product: Tensor,
    offset: Tensor,
    means: Tensor,
    forced_means: Tensor | None,
    constants: _CellConstants,
) -> _CellOutput:
    """Compute a step between its two matrix products. Products here are sums, so that they fuse."""
    attention_width = constants.controls_weight.shape[1]
    attention_input, update_input = (product.float() + offset).tensor_split([attention_width], -1)
    attention_hidden = attention_input.relu()
    controls = (attention_hidden.unsqueeze(1) * constants.controls_weight).sum(-1)
    controls = controls + constants.controls_bias
    attention, means = _compute_attention(controls, means, forced_means, constants)
    context = (attention.unsqueeze(-1) * constants.projected_phones).sum(1)
    update_hidden = (update_input + context).relu().to(product.dtype)
    return _CellOutput(attention_hidden, controls, attention, means, update_hidden)


def _differentiate_cell(
    output: _CellOutput,
    means: Tensor,
    forced_means: Tensor | None,
    constants: _CellConstants,
    hidden_gradient: Tensor,
    controls_gradient: Tensor,
    means_gradient: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """Return the gradients of a cell's `product`, its controls and its input `means`."""
    update_gradient = hidden_gradient * (output.update_hidden > 0)
    attention_gradient = (update_gradient.float().unsqueeze(1) * constants.projected_phones).sum(-1)
    compute_vjp = torch.func.vjp(
        lambda controls, means: _compute_attention(controls, means, forced_means, constants),
        output.controls,
        means,
    )[1]
    indirect_gradient, means_gradient = compute_vjp((attention_gradient, means_gradient))
    controls_gradient = controls_gradient + indirect_gradient
    input_gradient = (controls_gradient.unsqueeze(-1) * constants.controls_weight).sum(1)
    input_gradient = (input_gradient * (output.attention_hidden > 0)).to(update_gradient.dtype)
    return torch.cat([input_gradient, update_gradient], -1), controls_gradient, means_gradient


@cache
def _compile_function(function: Callable[..., Any], should_compile: bool) -> Callable[..., Any]:
    """Return `function`, compiled if `should_compile`. A compiler error only logs a warning."""
    if not should_compile:
        return function
    compiled = torch.compile(function, dynamic=False)
    return torch._dynamo.config.patch(suppress_errors=True)(compiled)


class _DecoderScan(torch.autograd.Function):
    """The recurrence. It returns the history, the controls, the attention and the last means."""

    @staticmethod
    def forward(
        ctx: Any,
        buffer: Tensor,  # [batch, slots, slot width]
        offsets: Tensor,  # [steps, batch, both hidden widths]
        projected_phones: Tensor,
        hidden_weight: Tensor,  # [both hidden widths, slots * slot width]
        controls_weight: Tensor,
        controls_bias: Tensor,
        slot_weight: Tensor,  # of N_u's second layer
        slot_offset: Tensor,  # [batch, slot width], with that layer's bias
        means: Tensor,
        forced_means: Tensor | None,  # [steps, batch, 1]
        options: ScanOptions,
    ) -> tuple[Tensor, ...]:
        # Detached, so that the compiled cell is not specialized on which inputs need gradients.
        constants = _CellConstants(
            projected_phones.detach(), controls_weight.detach(), controls_bias.detach(), options
        )
        step_count, slot_count, means = len(offsets), buffer.shape[1], means.detach()
        history = torch.cat([slot_offset.unsqueeze(1).expand(-1, step_count, -1), buffer], 1)
        compute_cell = _compile_function(_compute_cell, options.should_compile)
        ctx.cells, ctx.constants = [], constants
        for step, offset in enumerate(offsets.detach()):
            index = step_count - step  # of the newest slot
            product = history[:, index : index + slot_count].flatten(1) @ hidden_weight.T
            step_means = None if forced_means is None else forced_means[step]
            output = compute_cell(product, offset, means, step_means, constants)
            history[:, index - 1].addmm_(output.update_hidden, slot_weight.T)
            ctx.cells.append((output, means, step_means))
            means = output.means
        controls = torch.stack([output.controls for output, *_ in ctx.cells], 1)
        attention = torch.stack([output.attention for output, *_ in ctx.cells], 1)
        means = means.clone()  # an output that `ctx` holds would make a reference cycle
        ctx.mark_non_differentiable(attention, means)
        ctx.save_for_backward(history, attention, hidden_weight, slot_weight)
        return history, controls, attention, means

    @staticmethod
    def backward(ctx: Any, *output_gradients: Tensor) -> tuple[Tensor | None, ...]:
        history_gradient, direct_gradients, _, means_gradient = output_gradients
        history, attention, hidden_weight, slot_weight = ctx.saved_tensors
        step_count = len(ctx.cells)
        slot_count = history.shape[1] - step_count
        # From here on, steps are ordered newest first, as in the history.
        history_gradient = history_gradient.clone(memory_format=torch.contiguous_format)
        direct_gradients = direct_gradients.flip(1).transpose(0, 1).contiguous()
        differentiate = _compile_function(_differentiate_cell, ctx.constants.options.should_compile)
        results = []
        for index, (output, means, forced_means) in enumerate(reversed(ctx.cells)):
            gradients = history_gradient[:, index] @ slot_weight, direct_gradients[index]
            product_gradient, controls_gradient, means_gradient = differentiate(
                output, means, forced_means, ctx.constants, *gradients, means_gradient
            )
            buffer_gradient = history_gradient[:, index + 1 : index + 1 + slot_count].flatten(1)
            buffer_gradient.addmm_(product_gradient, hidden_weight)
            results.append(
                (product_gradient, controls_gradient, output.attention_hidden, output.update_hidden)
            )
        product_gradient, controls_gradient, attention_hidden, update_hidden = (
            torch.stack(tensors, 1) for tensors in zip(*results, strict=True)
        )
        update_gradient = product_gradient[..., attention_hidden.shape[-1] :]
        slot_gradient = history_gradient[:, :step_count]
        return (
            history_gradient[:, step_count:],
            product_gradient.flip(1).transpose(0, 1).float(),
            attention.flip(1).to(update_gradient.dtype).mT @ update_gradient,
            _sum_outer_products(product_gradient, _unfold_buffers(history[:, 1:], slot_count)),
            _sum_outer_products(controls_gradient, attention_hidden),
            controls_gradient.sum((0, 1)),
            _sum_outer_products(slot_gradient, update_hidden),
            slot_gradient.sum(1),
            *(None, None, None),
        )


def _sum_outer_products(output_gradients: Tensor, inputs: Tensor) -> Tensor:
    """Compute a linear layer's weight gradient from tensors of [batch, steps, width]."""
    return output_gradients.flatten(0, 1).T @ inputs.flatten(0, 1)
