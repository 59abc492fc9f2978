import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import pytest
from google.protobuf.message import DecodeError
from onnx import TensorProto, helper, numpy_helper

from voiceloop import Voice, VoiceLoopError
from voiceloop.voicefile.archive import BUNDLED_VOICE_DIRECTORY, VoiceFile
from voiceloop.voicefile.errors import MalformedVoiceError
from voiceloop.voicefile.graph_session import GraphSession
from voiceloop.voicefile.graph_validation import OPERATORS, inspect_graph

X, Y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in "xy")
INPUTS = {"x": np.ones(1, np.float32)}


def make_model(*nodes, tensors=(), **parts):
    graph = helper.make_graph(nodes, "g", [X], [Y], tensors)
    opsets = [helper.make_opsetid("", 20)]
    return helper.make_model(graph, ir_version=10, opset_imports=opsets, **parts)


def make_node(operator, inputs, output="y", **attributes):
    return helper.make_node(operator, inputs.split(), [output], **attributes)


def make_constant(name, value):
    return numpy_helper.from_array(np.array(value), name)


def make_external_tensor(name, location):
    tensor = make_constant(name, np.zeros(1, np.float32))
    onnx.external_data_helper.set_external_data(tensor, location)
    tensor.ClearField("raw_data")
    return tensor


@pytest.fixture
def open_session(tiny_voice, path):
    def open_extra_graph(graph):
        data = graph if type(graph) is bytes else graph.SerializeToString()
        weights = tiny_voice.weights | {"vocoder.w": np.full(1, 2, np.float32)}
        replace(tiny_voice, graphs=tiny_voice.graphs | {"extra": data}, weights=weights).write(path)
        return GraphSession(VoiceFile.read(path), "extra")

    return open_extra_graph


def make_add_model(name, *tensors):
    return make_model(make_node("Add", f"x {name}"), tensors=tensors)


def test_graph_receives_weights_that_it_names(open_session):
    graph = open_session(make_add_model("vocoder.w", make_external_tensor("vocoder.w", "weights")))
    assert graph.run(None, INPUTS) == [3] and graph.output_names == ["y"]


def make_infinite_loop():
    element_types = {"n": TensorProto.INT64, "go": TensorProto.BOOL, "a": TensorProto.FLOAT}
    element_types |= {"on": TensorProto.BOOL, "b": TensorProto.FLOAT}
    values = [
        helper.make_tensor_value_info(name, element_type, None)
        for name, element_type in element_types.items()
    ]
    nodes = [make_node("Identity", "go", "on"), make_node("Identity", "a", "b")]
    body = helper.make_graph(nodes, "body", values[:3], values[3:])
    loop = helper.make_node("Loop", ["", "yes", "x"], ["y"], body=body)
    return make_model(loop, tensors=[make_constant("yes", True)])


RELU_MODEL = make_model(make_node("Relu", "x"))
FUNCTION = helper.make_function("", "Relu", ["x"], ["y"], make_infinite_loop().graph.node, [])
VALUELESS_TENSOR = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[10**6, 10**6])
INVALID_GRAPHS = {
    "empty": (b"", "not ONNX"),
    "junk": (b"junk" * 100, "graph extra"),
    "truncated": (RELU_MODEL.SerializeToString()[:-9], "not ONNX"),
    "loop": (make_infinite_loop(), "operator Loop"),
    "loop in a second graph": (
        RELU_MODEL.SerializeToString() + make_infinite_loop().SerializeToString(),
        "ONNX",
    ),
    "loop in a function": (
        make_model(make_node("Relu", "x"), functions=[FUNCTION]),
        "may not have",
    ),
    "subgraph": (
        make_model(make_node("Relu", "x", body=make_infinite_loop().graph)),
        "may not have",
    ),
    "other domain": (make_model(make_node("Relu", "x", domain="other")), "operator other.Relu"),
    "unchecked bias": (
        make_model(make_node("DynamicQuantizeMatMul", "x x x x x", domain="com.microsoft")),
        "three inputs",
    ),
    "codes of no matrix": (
        make_add_model("vocoder.row_codes", make_external_tensor("vocoder.row_codes", "weights")),
        "vocoder.weight is not a matrix",
    ),
    "cycle": (make_model(make_node("Add", "x y")), "graph extra"),
    "external file": (make_add_model("w", make_external_tensor("w", "secret")), "from outside"),
    "file named weights": (
        make_add_model("w", make_external_tensor("w", "weights")),
        "weight w is missing",
    ),
    "weight twice": (
        make_add_model("vocoder.w", *[make_external_tensor("vocoder.w", "weights")] * 2),
        "two tensors",
    ),
    "external constant": (
        make_model(make_node("Constant", "", value=make_external_tensor("vocoder.w", "weights"))),
        "from outside",
    ),
    "tensor without values": (make_add_model("w", VALUELESS_TENSOR), "fewer values than its shape"),
}


@pytest.mark.parametrize("case", INVALID_GRAPHS)
def test_invalid_graph_is_rejected_on_opening(
    case, open_session, expect_corrupt, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in "secret", "weights":
        Path(name).write_bytes(bytes(4))
    with expect_corrupt(INVALID_GRAPHS[case][1]):
        open_session(INVALID_GRAPHS[case][0])


@pytest.mark.parametrize("source", ["x", "one"])  # the second could be computed on opening
@pytest.mark.parametrize("count", [600_000_000, 10**13])
def test_huge_tensor_is_not_allocated(source, count, open_session, expect_corrupt):
    tensors = [make_constant("one", np.ones(1, np.float32)), make_constant("shape", [count])]
    nodes = make_node("Expand", f"{source} shape", "huge"), make_node("ReduceSum", "huge")
    with expect_corrupt("Available memory"):
        open_session(make_model(*nodes, tensors=tensors)).run(None, INPUTS)
    assert open_session(RELU_MODEL).run(None, INPUTS) == [1]


def test_runtime_failure_gives_one_line_error(open_session, expect_corrupt):
    graph = open_session(
        make_model(make_node("Gather", "x at"), tensors=[make_constant("at", [5])])
    )
    with expect_corrupt("out of data bounds"):
        graph.run(None, INPUTS)


def test_swapped_graphs_are_rejected(tiny_voice, path, expect_corrupt):
    replace(
        tiny_voice,
        graphs=dict(zip(tiny_voice.graphs, reversed(tiny_voice.graphs.values()), strict=True)),
    ).write(path)
    with expect_corrupt("graph start"):
        Voice.load(path).synthesize_phones(["h"])


def test_narrow_matrix_is_detected_despite_code_padding(path, expect_corrupt):
    voice, name = VoiceFile.read(BUNDLED_VOICE_DIRECTORY), "network.n_u.first.weight"
    narrow = voice.weights | {name: voice.weights[name][:, 1:]}
    with expect_corrupt(name):
        Voice(replace(voice, weights=narrow, source=str(path)))


@pytest.mark.slow
def test_inspection_agrees_with_onnx_parser(tiny_voice):
    rng, compared_count = random.Random(0), 0
    for _ in range(300):
        data = bytearray(tiny_voice.graphs["step"])
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            requirements, graph = (
                inspect_graph(bytes(data)),
                onnx.load_from_string(bytes(data)).graph,
            )
        except MalformedVoiceError, DecodeError:
            continue
        compared_count += 1
        assert {node.op_type for node in graph.node} <= OPERATORS
        external = {
            tensor.name: tuple(tensor.dims) for tensor in graph.initializer if tensor.external_data
        }
        assert requirements.weight_shapes == external
    assert 100 < compared_count < 300


@pytest.mark.slow
@pytest.mark.parametrize("name", ["start", "step", "postnet"])
def test_mutated_graph_speaks_or_gives_one_line_error(name):
    voice, rng = VoiceFile.read(Path(__file__).with_name("format3")), random.Random(0)
    error_count = 0
    for _ in range(30):
        data = bytearray(voice.graphs[name])
        data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            Voice(replace(voice, graphs=voice.graphs | {name: bytes(data)})).synthesize_phones(
                ["h"]
            )
        except VoiceLoopError as error:
            error_count += 1
            assert str(error).isprintable()
    assert error_count > 5
