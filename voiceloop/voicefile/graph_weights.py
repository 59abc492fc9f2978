"""Giving a voice's graphs the weights that they name."""

import numpy as np

from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.errors import require_valid
from voiceloop.voicefile.graph_validation import (
    PHONE_EMBEDDINGS_NAME,
    SPEAKER_EMBEDDINGS_NAME,
    inspect_graph,
    resize_embedding_table,
)
from voiceloop.voicefile.quantization import quantize_layer

_WEIGHT_TYPES = np.float32, np.int8, np.uint8, np.int64


def load_graph(voice_file: VoiceFile, name: str) -> tuple[bytes, dict[str, np.ndarray]]:
    """Return the validated graph `name` of `voice_file`, and every weight that it requires.

    None may be missing, because ONNX Runtime would look for it on disk.
    """
    require_valid(name in voice_file.graphs, "it is missing")
    graph = voice_file.graphs[name]
    requirements, weights = inspect_graph(graph), dict(voice_file.weights)
    expected_shapes = requirements.weight_shapes
    for key in SPEAKER_EMBEDDINGS_NAME, PHONE_EMBEDDINGS_NAME:  # fitting and cloning add rows
        shape, actual_shape = expected_shapes.get(key), np.shape(weights.get(key, 0))
        if shape and actual_shape and shape[0] != actual_shape[0]:
            graph = resize_embedding_table(graph, key, actual_shape[0])
            expected_shapes[key] = actual_shape[0], *shape[1:]
    for codes_name, width in requirements.matrix_widths.items():
        layer = codes_name.removesuffix(".codes")
        matrix = weights.get(f"{layer}.weight", np.empty(0))
        require_valid(
            matrix.shape[1:] == (width,), f"{layer}.weight is not a matrix of width {width}"
        )
        weights |= quantize_layer(weights, f"{layer}.codes")
    for codes_name in expected_shapes:
        if (layer := codes_name.removesuffix(".row_codes")) != codes_name:
            matrix = weights.get(f"{layer}.weight", np.empty(0))
            require_valid(matrix.ndim == 2, f"{layer}.weight is not a matrix")
            weights |= quantize_layer(weights, codes_name)
    for key, expected_shape in expected_shapes.items():
        require_valid(key in weights, f"the weight {key} is missing")
        shape, dtype = weights[key].shape, weights[key].dtype
        require_valid(shape == expected_shape, f"{key} has shape {shape}, not {expected_shape}")
        require_valid(dtype in _WEIGHT_TYPES, f"{key} holds {dtype}, not float32")
    return graph, {key: weights[key] for key in expected_shapes}
