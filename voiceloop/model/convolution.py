"""A layer that reads the buffer at every step, computed as a fast convolution over the slots.

The buffer only shifts, so such a layer convolves the history of slots with its weights. Through a
Fourier transform over time, 20 slots take a sixth of the arithmetic. Each complex product is made
of three real ones, so that all the work is in products of real matrices.
"""

from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

_MAX_BLOCK_STEPS = 40  # in one transform
_MIN_SLOTS, _MIN_STEPS = 8, 16


class _TransformMatrices(NamedTuple):
    history: Tensor  # [products, steps + slots - 1]
    weights: Tensor  # [products, slots]
    outputs: Tensor  # [steps, products]


def should_use_fast_convolution(
    slot_count: int, step_count: int, dtype: torch.dtype, device: torch.device
) -> bool:
    """Return whether arithmetic is the bottleneck, and `dtype` is precise enough to transform."""
    is_large = slot_count >= _MIN_SLOTS and step_count >= _MIN_STEPS
    return is_large and dtype == torch.float32 and device.type == "cpu"


def stack_slot_history(buffers: list[Tensor], slot_width: int) -> Tensor:
    """Stack every slot of successive `buffers`, oldest first: [steps + slots - 1, batch, width]."""
    older_slots = buffers[0].split(slot_width, 1)[:0:-1]
    return torch.stack([*older_slots, *(buffer[:, :slot_width] for buffer in buffers)])


def convolve_history(history: Tensor, weight: Tensor) -> Tensor:
    """Multiply each buffer in `history` by `weight` [outputs, slots * width].

    Returns:
        [steps, batch, outputs].
    """
    _, batch_size, slot_width = history.shape
    slot_count = weight.shape[1] // slot_width
    matrices, spectra = _transform_history(history, slot_count)
    taps = weight.unflatten(1, (slot_count, slot_width)).transpose(0, 1)
    kernel = _multiply_first_axis(matrices.weights, taps)
    blocks = _multiply_first_axis(matrices.outputs, spectra @ kernel.mT)
    outputs = blocks.unflatten(1, (-1, batch_size)).transpose(0, 1).flatten(0, 1)
    return outputs[: len(history) - slot_count + 1]


def compute_weight_gradient(history: Tensor, output_gradient: Tensor) -> Tensor:
    """Compute the weight's gradient in `convolve_history`, without running its forward pass."""
    matrices, spectra = _transform_history(history, len(history) - len(output_gradient) + 1)
    block_steps = len(matrices.outputs)
    blocks = _split_blocks(output_gradient, block_steps, block_steps)
    products = _multiply_first_axis(matrices.outputs.T, blocks).mT @ spectra
    return _multiply_first_axis(matrices.weights.T, products).transpose(0, 1).flatten(1)


def _transform_history(history: Tensor, slot_count: int) -> tuple[_TransformMatrices, Tensor]:
    step_count = len(history) - slot_count + 1
    block_count = -(-step_count // _MAX_BLOCK_STEPS)
    block_steps = -(-step_count // block_count)
    matrices = _get_transform_matrices(block_steps, slot_count)
    blocks = _split_blocks(history, block_steps + slot_count - 1, block_steps)
    return matrices, _multiply_first_axis(matrices.history, blocks)


def _split_blocks(sequence: Tensor, length: int, hop: int) -> Tensor:
    """Split [time, batch, width] into [length, blocks * batch, width], padding with zeros."""
    padded = functional.pad(sequence, (0, 0, 0, 0, 0, (length - len(sequence)) % hop))
    starts = range(0, len(padded) - length + 1, hop)
    return torch.cat([padded[start : start + length] for start in starts], 1)


def _multiply_first_axis(matrix: Tensor, tensor: Tensor) -> Tensor:
    return (matrix @ tensor.flatten(1)).unflatten(1, tensor.shape[1:])


@cache
def _get_transform_matrices(step_count: int, slot_count: int) -> _TransformMatrices:
    """Build the transforms from (a + ib)(c + id) = (1 + i)(a + b)c - b(c + d) + ia(d - c)."""
    length = step_count + slot_count - 1
    forward = torch.fft.rfft(torch.eye(length, dtype=torch.float64), dim=0)
    a, b = forward.real, forward.imag
    c, d = a[:, :slot_count], b[:, :slot_count]
    identity = torch.eye(len(forward), dtype=torch.complex128)
    coefficients = torch.cat([identity * (1 + 1j), -identity, identity * 1j], 1)
    inverse = torch.fft.irfft(coefficients, length, dim=0)
    return _TransformMatrices(
        history=torch.cat([a + b, b, a]).float(),
        weights=torch.cat([c, c + d, d - c]).float(),
        outputs=inverse[slot_count - 1 :].float(),
    )
