"""8-bit quantization in ONNX Runtime's two layouts. Saved voices depend on both."""

from collections.abc import Mapping

import numpy as np

from voiceloop.voicefile.errors import require_valid

QUANTIZATION_BLOCK_SIZE = 128  # weights of a row that share a scale
_SCALE_SUFFIXES = {"row_codes": "row_scales", "codes": "scales"}  # by the suffix of the codes


def quantize_rows(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `matrix` as signed codes [inputs, rows] and scales [rows].

    This is the layout of `DynamicQuantizeMatMul`. A CPU without VNNI adds the products of two
    adjacent inputs in 16 bits, with saturation. Inputs reach 255, so the sum of each pair of codes
    is limited to 128, and every CPU gives the same result.
    """
    pair_sums = matrix[:, :-1:2] + matrix[:, 1::2]
    peaks = np.maximum(*(np.abs(values).max(1, initial=1e-20) for values in (matrix, pair_sums)))
    scales = peaks / 127
    return np.rint(matrix / scales[:, None]).astype(np.int8).T.copy(), scales


def quantize_blocks(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return `matrix` as codes [rows, blocks, block size] and their scales.

    This is the layout of `MatMulNBits`, whose zero point is 128.
    """
    padded = np.pad(matrix, ((0, 0), (0, -matrix.shape[1] % QUANTIZATION_BLOCK_SIZE)))
    blocks = padded.reshape(len(matrix), -1, QUANTIZATION_BLOCK_SIZE)
    scales = np.maximum(np.abs(blocks).max(2), 1e-20) / 127
    return (blocks / scales[..., None] + 128.5).astype(np.uint8), scales


def quantize_layer(weights: Mapping[str, np.ndarray], codes_name: str) -> dict[str, np.ndarray]:
    """Return the codes `codes_name` and their scales, by name, for their layer in `weights`.

    Codes that `weights` already has are kept if they still equal the layer's matrix, because
    quantizing a second time would round differently.
    """
    matrix_name, scales_name = _get_layer_names(codes_name)
    if _has_current_codes(weights, codes_name):
        return {name: weights[name] for name in (codes_name, scales_name)}
    quantize = quantize_rows if codes_name.endswith(".row_codes") else quantize_blocks
    return dict(zip((codes_name, scales_name), quantize(weights[matrix_name]), strict=True))


def round_layer(weights: Mapping[str, np.ndarray], codes_name: str) -> dict[str, np.ndarray]:
    """Return `quantize_layer`'s arrays, and the matrix that they represent."""
    matrix_name, scales_name = _get_layer_names(codes_name)
    arrays = quantize_layer(weights, codes_name)
    matrix = dequantize_matrix(arrays[codes_name], arrays[scales_name])
    return arrays | {matrix_name: matrix[:, : weights[matrix_name].shape[1]]}


def dequantize_matrix(codes: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """Return the float32 matrix of `codes` and `scales` in either layout, with any padding."""
    if codes.dtype == np.int8:
        return (codes * scales).T
    return ((codes.astype(np.float32) - 128) * scales[..., None]).reshape(len(codes), -1)


def pack_weights(weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return `weights` for storage: a matrix that equals its codes is reduced to zero rows."""
    packed = dict(weights)
    for codes_name in _list_codes_names(weights):
        matrix_name, scales_name = _get_layer_names(codes_name)
        if _has_current_codes(weights, codes_name):
            packed[matrix_name] = weights[matrix_name][:0]  # which keeps its width
        else:
            del packed[codes_name], packed[scales_name]
    return packed


def unpack_weights(packed: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Invert `pack_weights`."""
    weights = dict(packed)
    for codes_name in _list_codes_names(packed):
        matrix_name, scales_name = _get_layer_names(codes_name)
        codes, scales = packed[codes_name], packed[scales_name]
        expected_shape = codes.shape[1:] if codes.dtype == np.int8 else codes.shape[:-1]
        require_valid(scales.shape == expected_shape, f"{scales_name} does not fit {codes_name}")
        weights[matrix_name] = dequantize_matrix(codes, scales)[:, : packed[matrix_name].shape[1]]
    return weights


def is_quantization_name(name: str) -> bool:
    """Return whether the weight `name` holds a layer's codes or scales."""
    return name.rpartition(".")[2] in (*_SCALE_SUFFIXES, *_SCALE_SUFFIXES.values())


def _list_codes_names(weights: Mapping[str, np.ndarray]) -> list[str]:
    return [
        name
        for name in weights
        if name.rpartition(".")[2] in _SCALE_SUFFIXES
        and all(other_name in weights for other_name in _get_layer_names(name))
    ]


def _get_layer_names(codes_name: str) -> tuple[str, str]:
    """Return the names of the matrix and of the scales that belong to `codes_name`."""
    layer, _, suffix = codes_name.rpartition(".")
    return f"{layer}.weight", f"{layer}.{_SCALE_SUFFIXES[suffix]}"


def _has_current_codes(weights: Mapping[str, np.ndarray], codes_name: str) -> bool:
    matrix_name, scales_name = _get_layer_names(codes_name)
    if codes_name not in weights or scales_name not in weights:
        return False
    matrix = weights[matrix_name]
    stored_matrix = dequantize_matrix(weights[codes_name], weights[scales_name])
    return np.array_equal(stored_matrix[:, : matrix.shape[1]], matrix)
