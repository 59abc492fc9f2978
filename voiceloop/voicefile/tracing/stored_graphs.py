"""Calling a voice's stored graphs from traced code."""

from collections.abc import Mapping

import numpy as np

from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.errors import MalformedVoiceError, make_corrupt_voice_error, require_valid
from voiceloop.voicefile.graph_weights import load_graph
from voiceloop.voicefile.protobuf import encode_message, read_message
from voiceloop.voicefile.quantization import quantize_rows
from voiceloop.voicefile.tracing.array import FLOAT, SymbolicArray
from voiceloop.voicefile.tracing.builder import MICROSOFT_DOMAIN, GraphNode

_BLOCK_PRODUCT = f"{MICROSOFT_DOMAIN}.MatMulNBits"
_ROW_PRODUCT = f"{MICROSOFT_DOMAIN}.DynamicQuantizeMatMul"


class StoredGraph:
    """The graph `name` of `voice_file`, validated, with its weights.

    With `is_portable`, matrices get a scale for each row in place of one for each block, because
    only recent versions of ONNX Runtime multiply by blocks of 8 bits.
    """

    def __init__(self, voice_file: VoiceFile, name: str, *, is_portable: bool = False) -> None:
        self._voice_file, self._name, self._is_portable = voice_file, name, is_portable
        try:
            model, self._weights = load_graph(voice_file, name)
            graph = read_message(read_message(model)[7][0])
            self._nodes = [_parse_node(node) for node in graph[1]]
            tensors = {read_message(data)[8][-1].decode(): data for data in graph[5]}
            self._tensors = {key: tensors[key] for key in tensors if key not in self._weights}
            self._output_ranks = dict(map(_parse_output, graph[12]))
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = error if isinstance(error, MalformedVoiceError) else "it is not ONNX"
            raise make_corrupt_voice_error(voice_file.source, f"graph {name}: {cause}") from error

    def trace_call(self, inputs: Mapping[str, SymbolicArray]) -> dict[str, SymbolicArray]:
        """Record a copy of the graph on `inputs`, and return its outputs by name."""
        builder = next(iter(inputs.values())).builder
        names = {"": ""} | {key: array.name for key, array in inputs.items()}
        weights = dict(self._weights)

        def resolve_name(key: str) -> str:
            if key in weights:
                return builder.add_constant(weights[key])
            if key not in names:
                require_valid(key in self._tensors, f"it reads {key}, which nothing gives it")
                names[key] = builder.create_name()  # of a repeated field, the last value counts
                tensor = self._tensors[key] + encode_message({8: [names[key]]})
                builder.serialized_constants.append(tensor)
            return names[key]

        try:
            for stored_node in self._nodes:
                if node := self._simplify_node(stored_node, weights):
                    node_inputs = list(map(resolve_name, node.inputs))
                    names |= {key: builder.create_name() for key in node.outputs if key}
                    node_outputs = [names[key] for key in node.outputs]
                    builder.append_node(node._replace(inputs=node_inputs, outputs=node_outputs))
            return {
                key: SymbolicArray(builder, resolve_name(key), FLOAT, rank)
                for key, rank in self._output_ranks.items()
            }
        except MalformedVoiceError as error:
            source = self._voice_file.source
            raise make_corrupt_voice_error(source, f"graph {self._name}: {error}") from error

    def _simplify_node(self, node: GraphNode, weights: dict[str, np.ndarray]) -> GraphNode | None:
        """Return a replacement for `node`, or None if it adds its result to `weights` instead."""
        if node.operator == "Transpose" and len(node.inputs) == len(node.outputs) == 1:
            matrix = weights.get(node.inputs[0], np.empty(0))
            permutations = [read_message(item)[8] for item in node.attributes]
            if matrix.ndim == 2 and permutations in ([], [[1, 0]]):
                weights[node.outputs[0]] = matrix.T.copy()
                return None
        if self._is_portable and node.operator == _BLOCK_PRODUCT:
            codes_name, scales_name = node.inputs[1:3]
            matrix = self._voice_file.weights[f"{codes_name.removesuffix('.codes')}.weight"]
            weights[codes_name], weights[scales_name] = quantize_rows(matrix)
            return GraphNode(_ROW_PRODUCT, node.inputs[:3], node.outputs)
        return node


def _parse_node(data: bytes) -> GraphNode:
    fields = read_message(data)
    inputs, outputs, operator, domain = (
        [text.decode() for text in fields[number]] for number in (1, 2, 4, 7)
    )
    # `saturate` is from a later opset, and concerns only 8-bit floats.
    attributes = [item for item in fields[5] if read_message(item)[1] != [b"saturate"]]
    return GraphNode(".".join(filter(None, domain + operator)), inputs, outputs, attributes)


def _parse_output(data: bytes) -> tuple[str, int]:
    """Return the name and the rank in a serialized `ValueInfoProto`."""
    fields = read_message(data)
    tensor_type = read_message(read_message(fields[2][0])[1][0])
    return fields[1][0].decode(), len(read_message(tensor_type[2][0])[1])
