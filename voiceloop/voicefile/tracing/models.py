"""Tracing a function of named arrays into a model, or into a session that runs it."""

from collections.abc import Callable, Mapping, Sequence

from voiceloop.voicefile.archive import VoiceFile
from voiceloop.voicefile.graph_session import GraphSession
from voiceloop.voicefile.tracing.array import SymbolicArray
from voiceloop.voicefile.tracing.builder import GraphBuilder, GraphNode, ValueInfo

type TraceableFunction = Callable[..., Mapping[str, SymbolicArray]]  # from and to arrays by name


def trace_function(
    function: TraceableFunction, inputs: Sequence[ValueInfo], builder: GraphBuilder
) -> list[ValueInfo]:
    """Record `function` of `inputs`, which need shapes, in `builder`. Return its outputs."""
    results = function(
        **{
            name: SymbolicArray(builder, name, dtype, len(shape or ()))
            for name, dtype, shape in inputs
        }
    )
    for name, array in results.items():
        builder.append_node(GraphNode("Identity", [array.name], [name]))
    return [
        ValueInfo(name, array.dtype, [f"{name}_{axis}" for axis in range(array.ndim)])
        for name, array in results.items()
    ]


def open_traced_session(
    voice_file: VoiceFile, name: str, function: TraceableFunction, inputs: Sequence[ValueInfo]
) -> GraphSession:
    """Return a session that runs `function` of `inputs`. Errors cite `name` of `voice_file`."""
    builder = GraphBuilder()
    outputs = trace_function(function, inputs, builder)
    model = builder.serialize_model(inputs, outputs, is_external=True)
    return GraphSession(voice_file, name, (model, builder.get_external_constants()))
