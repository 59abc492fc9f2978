"""Validation of a voice's ONNX graphs. Voices are shared, so a graph may not loop or read files."""

import math
from dataclasses import dataclass
from typing import Any

from voiceloop.voicefile.errors import MalformedVoiceError, require_valid
from voiceloop.voicefile.protobuf import encode_message, read_message

SPEAKER_EMBEDDINGS_NAME = "network.speakers.weight"
PHONE_EMBEDDINGS_NAME = "network.phones.weight"
OPERATORS = {
    *("Add", "Cast", "CastLike", "Concat", "Constant", "Div", "Exp", "Expand", "Gather", "Gemm"),
    *("Identity", "LayerNormalization", "MatMul", "Max", "Mul", "Pad", "Pow", "Range"),
    *("ReduceSum", "Relu", "Reshape", "SequenceAt", "Shape", "Slice", "Softmax"),
    *("SplitToSequence", "Squeeze", "Sub", "Tanh", "Tile", "Transpose", "Unsqueeze"),
    *("Clip", "Log", "Min", "ReduceMean", "Sigmoid", "Split"),
    *("Conv", "Erf", "Gelu", "LeakyRelu", "Neg", "Softplus", "Sqrt"),
    *("com.microsoft.DynamicQuantizeMatMul", "com.microsoft.MatMulNBits"),
}

# The fields of onnx.proto's messages that are read here, then all that each may have. Those left
# out hold functions, subgraphs, sparse tensors and training steps.
_GRAPH = 7
_MODEL_FIELDS = {1, 2, 3, 4, 5, 6, _GRAPH, 8, 14}
_NODE, _INITIALIZER, _GRAPH_INPUT, _VALUE_INFO = 1, 5, 11, 13
_GRAPH_FIELDS = {_NODE, 2, _INITIALIZER, 10, _GRAPH_INPUT, 12, _VALUE_INFO, 16}
_INPUT, _OPERATOR, _ATTRIBUTE, _DOMAIN = 1, 4, 5, 7
_NODE_FIELDS = {_INPUT, 2, 3, _OPERATOR, _ATTRIBUTE, 6, _DOMAIN, 9}
_KEY, _INTEGER, _TENSOR = 1, 3, 5
_ATTRIBUTE_FIELDS = {_KEY, 2, _INTEGER, 4, _TENSOR, 7, 8, 9, 13, 20}
_DIMS, _NAME, _EXTERNAL_DATA, _LOCATION = 1, 8, 13, 14
_TENSOR_FIELDS = {_DIMS, 2, 4, 5, 7, _NAME, 9, 10, 12, _EXTERNAL_DATA, _LOCATION, 16}

_VOICE_WEIGHTS_LOCATION = (
    b"\x0a\x08location\x12\x07weights"  # the one entry of a weight's external data
)
_MAX_TENSOR_RANK = 8


@dataclass(frozen=True)
class GraphRequirements:
    """The weights that a graph takes from its voice."""

    weight_shapes: dict[str, tuple[int, ...]]  # by name
    matrix_widths: dict[
        str, int
    ]  # of each 8-bit matrix before its padding, by the name of its codes


def inspect_graph(model: bytes) -> GraphRequirements:
    """Return the requirements of the serialized `model`.

    Raises `MalformedVoiceError` if it contains anything that is not allowed.
    """
    try:
        (graph,) = read_message(model, _MODEL_FIELDS)[_GRAPH]
        fields = read_message(graph, _GRAPH_FIELDS)
        requirements, tensor_names = GraphRequirements({}, {}), set()
        for node in fields[_NODE]:
            requirements.matrix_widths.update(_inspect_node(node))
        for tensor in fields[_INITIALIZER]:
            name, shape = _inspect_tensor(tensor)
            require_valid(name not in tensor_names, f"it has two tensors named {name}")
            tensor_names.add(name)
            if shape is not None:
                requirements.weight_shapes[name] = shape
        return requirements
    except MalformedVoiceError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise MalformedVoiceError("it is not ONNX") from error


def resize_embedding_table(model: bytes, table_name: str, row_count: int) -> bytes:
    """Return the valid, serialized `model` with `row_count` rows in the weight `table_name`.

    The input `speakers` follows the speakers' table.
    """
    fields = read_message(model)
    graph = read_message(fields[_GRAPH][0])
    for index, tensor in enumerate(map(read_message, graph[_INITIALIZER])):
        if tensor[_NAME] == [table_name.encode()]:
            tensor[_DIMS][0] = row_count
            graph[_INITIALIZER][index] = encode_message(tensor)
    for index, value in enumerate(map(read_message, graph[_GRAPH_INPUT])):
        if value[1] == [b"speakers"] and table_name == SPEAKER_EMBEDDINGS_NAME:
            dimensions = encode_message({1: [encode_message({1: [n]}) for n in (1, row_count)]})
            value[2] = [encode_message({1: [encode_message({1: [1], 2: [dimensions]})]})]
            graph[_GRAPH_INPUT][index] = encode_message(value)
    # In a graph of format 1 or 2 for one speaker, a slice of one column became an Identity.
    for index, node in enumerate(map(read_message, graph[_NODE])):
        if (node[_OPERATOR], node[_INPUT]) == ([b"Identity"], [b"speakers"]):
            graph[_NODE][index] = encode_message(node | {_OPERATOR: [b"ReduceSum"]})
    graph[_VALUE_INFO] = [
        value for value in graph[_VALUE_INFO] if read_message(value)[1] != [table_name.encode()]
    ]
    return encode_message(fields | {_GRAPH: [encode_message(graph)]})


def _inspect_node(data: bytes) -> dict[str, int]:
    """Validate a node, and return its entry of `GraphRequirements.matrix_widths`, if any."""
    node = read_message(data, _NODE_FIELDS)
    (operator_type,), (domain,) = node[_OPERATOR], node[_DOMAIN] or [b""]
    operator = (domain + b"." + operator_type if domain else operator_type).decode()
    if operator not in OPERATORS:
        raise MalformedVoiceError(
            f"it has the operator {operator}, which this version does not allow"
        )
    if (
        operator_type == b"DynamicQuantizeMatMul"
    ):  # not every ONNX Runtime checks the size of its bias
        require_valid(len(node[_INPUT]) == 3, f"its {operator} does not have three inputs")
    integer_attributes: dict[bytes, Any] = {}
    for serialized_attribute in node[_ATTRIBUTE]:
        attribute = read_message(serialized_attribute, _ATTRIBUTE_FIELDS)
        integer_attributes[attribute[_KEY][-1]] = attribute[_INTEGER]
        for tensor in attribute[_TENSOR]:
            require_valid(_inspect_tensor(tensor)[1] is None, "it reads a constant from outside")
    return (
        {node[_INPUT][1].decode(): integer_attributes[b"K"][-1]}
        if operator_type == b"MatMulNBits"
        else {}
    )


def _inspect_tensor(data: bytes) -> tuple[str, tuple[int, ...] | None]:
    """Validate a tensor. Return its name, and its shape if it is one of the voice's weights."""
    tensor = read_message(data, _TENSOR_FIELDS)
    (name,), shape = tensor[_NAME] or [b""], tuple(tensor[_DIMS])
    require_valid(
        len(shape) <= _MAX_TENSOR_RANK and all(type(size) is int for size in shape),
        "it is not ONNX",
    )
    if tensor[_EXTERNAL_DATA] or any(tensor[_LOCATION]):
        require_valid(
            tensor[_EXTERNAL_DATA] == [_VOICE_WEIGHTS_LOCATION], "it reads a tensor from outside"
        )
        return name.decode(), shape
    require_valid(math.prod(shape) <= len(data), "it has a tensor with fewer values than its shape")
    return name.decode(), None
