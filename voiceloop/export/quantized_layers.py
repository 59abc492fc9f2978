"""Replacements for linear layers, which are traced as ONNX Runtime's 8-bit products.

Their buffers give only names and shapes. Opening a voice's graph fills them from its weights.
"""

import copy

import torch
from torch import Tensor, nn

from voiceloop.voicefile.quantization import QUANTIZATION_BLOCK_SIZE

_MIN_QUANTIZED_WEIGHT_COUNT = 60_000
_MAX_BLOCK_QUANTIZED_WEIGHT_COUNT = 1_000_000


def quantize_linear_layers(module: nn.Module, *, is_recurrent: bool) -> nn.Module:
    """Return a copy of `module` with its large linear layers in 8 bits.

    Rounding errors accumulate if it `is_recurrent`, so then a layer gets a scale for each block,
    unless it is so large that its product is most of a step's time.
    """
    module = copy.deepcopy(module)
    for name, layer in list(module.named_modules()):
        if isinstance(layer, nn.Linear) and layer.weight.numel() >= _MIN_QUANTIZED_WEIGHT_COUNT:
            use_blocks = is_recurrent and layer.weight.numel() < _MAX_BLOCK_QUANTIZED_WEIGHT_COUNT
            layer_type = _BlockQuantizedLinear if use_blocks else _RowQuantizedLinear
            module.set_submodule(name, layer_type(layer))
    return module


class _RowQuantizedLinear(nn.Module):
    """Has a scale for each row. It is twice as fast as blocks on AVX2, and on batches."""

    row_codes: Tensor
    row_scales: Tensor

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.bias, self._output_width = layer.bias, layer.out_features
        self.register_buffer("row_codes", torch.zeros(layer.weight.T.shape, dtype=torch.int8))
        self.register_buffer("row_scales", torch.zeros(layer.out_features))

    def forward(self, inputs: Tensor) -> Tensor:
        operands = inputs, self.row_codes, self.row_scales
        return _trace_linear("DynamicQuantizeMatMul", operands, {}, self._output_width, self.bias)


class _BlockQuantizedLinear(nn.Module):
    """Has a scale for each block of a row."""

    codes: Tensor
    scales: Tensor

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.bias, self._output_width = layer.bias, layer.out_features
        shape = layer.out_features, -(-layer.in_features // QUANTIZATION_BLOCK_SIZE)
        codes = torch.zeros(*shape, QUANTIZATION_BLOCK_SIZE, dtype=torch.uint8)
        self.register_buffer("codes", codes)
        self.register_buffer("scales", torch.zeros(shape))

    def forward(self, inputs: Tensor) -> Tensor:
        attributes = {
            "K": inputs.shape[-1],
            "N": self._output_width,
            "bits": 8,
            "block_size": QUANTIZATION_BLOCK_SIZE,
            "accuracy_level": 4,  # multiply in 8 bits too
        }
        operands = inputs, self.codes, self.scales
        return _trace_linear("MatMulNBits", operands, attributes, self._output_width, self.bias)


def _trace_linear(
    operator: str,
    operands: tuple[Tensor, ...],
    attributes: dict[str, int],
    output_width: int,
    bias: Tensor | None,
) -> Tensor:
    inputs = operands[0]
    product = torch.onnx.ops.symbolic(
        f"com.microsoft::{operator}",
        operands,
        {**attributes},
        dtype=inputs.dtype,
        shape=(*inputs.shape[:-1], output_width),
        version=1,
    )
    return product if bias is None else product + bias
