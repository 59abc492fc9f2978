"""Assembling and serializing an ONNX graph."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

import numpy as np

from voiceloop.voicefile.protobuf import encode_message

type AttributeValue = int | float | str | bytes | Sequence[int]  # bytes are a serialized graph

# Numbers of onnx.proto's `TensorProto.DataType`.
ELEMENT_TYPES = {np.dtype(name): number for name, number in [
    ("float32", 1), ("uint8", 2), ("int8", 3), ("int32", 6), ("int64", 7), ("bool", 9),
    ("float16", 10), ("float64", 11),
]}  # fmt: skip
MICROSOFT_DOMAIN = "com.microsoft"

_IR_VERSION = 8
_OPSET = 18  # with this IR version, ONNX Runtime 1.14 opens the graph, as Piper's C++ program needs
_LATER_OPSETS = {"Gelu": 20}
_MIN_HALVED_SIZE = 16_384
_MIN_EXTERNAL_BYTES = 1024  # shape inference must be able to read smaller constants


class GraphNode(NamedTuple):
    """One operator. `operator` may start with its domain and a dot."""

    operator: str
    inputs: Sequence[str]
    outputs: Sequence[str]
    attributes: Sequence[bytes] = ()  # serialized


class ValueInfo(NamedTuple):
    """An input or output of a graph. A string in `shape` names a dynamic size."""

    name: str
    dtype: np.dtype
    shape: Sequence[int | str] | None = None


class GraphBuilder:
    """Collects nodes and constants. Subgraphs read the constants of the main graph."""

    def __init__(self) -> None:
        self.constants: dict[str, np.ndarray] = {}
        self.serialized_constants: list[bytes] = []
        self._nodes: list[GraphNode] = []
        self._operators: set[str] = set()
        self._constant_names: dict[tuple[object, ...], str] = {}
        self._counter = count()

    def create_name(self) -> str:
        """Return a name that no value has yet."""
        return f"v{next(self._counter)}"

    def add_constant(self, array: np.ndarray) -> str:
        """Return the name of a constant that equals `array`, which must not change afterwards."""
        array = np.asarray(array, order="C")
        identity = id(array) if array.nbytes >= _MIN_EXTERNAL_BYTES else array.tobytes()
        key = array.dtype, array.shape, identity
        if key not in self._constant_names:
            self._constant_names[key] = name = self.create_name()
            self.constants[name] = array
        return self._constant_names[key]

    def append_node(self, node: GraphNode) -> None:
        """Append `node` to the graph or the subgraph that is being built."""
        self._operators.add(node.operator)
        self._nodes.append(node)

    def add_node(
        self,
        operator: str,
        inputs: Sequence[str],
        output_count: int = 1,
        **attributes: AttributeValue,
    ) -> list[str]:
        """Append a node of `operator`, and return the names of its outputs."""
        outputs = [self.create_name() for _ in range(output_count)]
        encoded = [_encode_attribute(key, value) for key, value in attributes.items()]
        self.append_node(GraphNode(operator, inputs, outputs, encoded))
        return outputs

    @contextmanager
    def collect_subgraph(self) -> Iterator[list[GraphNode]]:
        """Yield the list that receives the nodes which are added inside the block."""
        outer_nodes, self._nodes = self._nodes, []
        try:
            yield self._nodes
        finally:
            self._nodes = outer_nodes

    def halve_large_constants(self) -> None:
        """Store each large float32 constant as float16, which a host converts back as it loads."""
        for name, array in list(self.constants.items()):
            is_large = array.dtype == np.float32 and array.size >= _MIN_HALVED_SIZE
            if is_large and np.abs(array).max() < np.finfo(np.float16).max:
                del self.constants[name]
                cast = _encode_attribute("to", ELEMENT_TYPES[array.dtype])
                halved_name = self.add_constant(array.astype(np.float16))
                self._nodes.insert(0, GraphNode("Cast", [halved_name], [name], [cast]))
        self._constant_names.clear()

    def get_external_constants(self) -> dict[str, np.ndarray]:
        """Return the constants that `serialize_model` omits with `is_external`."""
        return {
            name: array
            for name, array in self.constants.items()
            if array.nbytes >= _MIN_EXTERNAL_BYTES
        }

    def serialize_model(
        self,
        inputs: Sequence[ValueInfo],
        outputs: Sequence[ValueInfo],
        metadata: Mapping[str, str] | None = None,
        *,
        is_external: bool = False,
    ) -> bytes:
        """Return the model. With `is_external`, a session must be given the large constants."""
        external_names = self.get_external_constants() if is_external else {}
        tensors = [
            _encode_tensor(name, array, name in external_names)
            for name, array in self.constants.items()
        ]
        graph = encode_graph(self._nodes, inputs, outputs, [*tensors, *self.serialized_constants])
        opset = max(_LATER_OPSETS.get(operator, _OPSET) for operator in self._operators)
        opsets = [{1: [""], 2: [opset]}, {1: [MICROSOFT_DOMAIN], 2: [1]}]
        entries = [{1: [key], 2: [value]} for key, value in (metadata or {}).items()]
        return encode_message(
            {
                1: [_IR_VERSION],
                2: ["voiceloop"],
                7: [graph],
                8: map(encode_message, opsets),  # type: ignore[arg-type]
                14: map(encode_message, entries),
            }
        )


def encode_graph(
    nodes: Sequence[GraphNode],
    inputs: Sequence[ValueInfo],
    outputs: Sequence[ValueInfo],
    tensors: Sequence[bytes] = (),
) -> bytes:
    """Serialize a `GraphProto`. `tensors` are its serialized initializers."""
    return encode_message(
        {
            1: map(_encode_node, nodes),
            2: ["graph"],
            5: tensors,
            11: map(encode_value_info, inputs),
            12: map(encode_value_info, outputs),
        }
    )


def encode_value_info(value: ValueInfo) -> bytes:
    """Serialize `value` as a `ValueInfoProto`."""
    shapes = []
    if value.shape is not None:
        sizes = [encode_message({1 if isinstance(n, int) else 2: [n]}) for n in value.shape]
        shapes.append(encode_message({1: sizes}))
    tensor_type = encode_message({1: [ELEMENT_TYPES[value.dtype]], 2: shapes})
    return encode_message({1: [value.name], 2: [encode_message({1: [tensor_type]})]})


def _encode_node(node: GraphNode) -> bytes:
    domain, _, operator = node.operator.rpartition(".")
    return encode_message(
        {1: node.inputs, 2: node.outputs, 4: [operator], 5: node.attributes, 7: [domain]}
    )


def _encode_attribute(key: str, value: AttributeValue) -> bytes:
    """Serialize an `AttributeProto`, whose value's field and type number depend on its type."""
    if isinstance(value, int | float | str | bytes):
        field, type_number = {int: (3, 2), float: (2, 1), str: (4, 3), bytes: (6, 5)}[type(value)]
        return encode_message({1: [key], field: [value], 20: [type_number]})
    return encode_message({1: [key], 8: value, 20: [7]})


def _encode_tensor(name: str, array: np.ndarray, is_external: bool) -> bytes:
    header = encode_message({1: array.shape, 2: [ELEMENT_TYPES[array.dtype]], 8: [name]})
    if is_external:
        location = encode_message({1: ["location"], 2: ["weights"]})
        return header + encode_message({13: [location], 14: [1]})
    return header + encode_message({9: [array.tobytes()]})
