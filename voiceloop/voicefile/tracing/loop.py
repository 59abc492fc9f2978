"""Recording a loop whose length depends on its values."""

from collections.abc import Callable, Sequence

from voiceloop.voicefile.tracing.array import SymbolicArray
from voiceloop.voicefile.tracing.builder import ValueInfo, encode_graph


def trace_loop(
    body: Callable[..., tuple[SymbolicArray, Sequence[SymbolicArray], Sequence[SymbolicArray]]],
    max_iterations: SymbolicArray,
    states: Sequence[SymbolicArray],
) -> tuple[list[SymbolicArray], list[SymbolicArray]]:
    """Record a `Loop` node. Return its final states, and each iteration's outputs, stacked.

    Args:
        body: Takes the iteration's index and the states. Returns whether to continue, the next
            states and the iteration's outputs.
        max_iterations: A scalar.
        states: The states before the first iteration.
    """
    builder = max_iterations.builder
    should_start = max_iterations.convert_operand(True)
    parameters = [
        SymbolicArray(builder, builder.create_name(), array.dtype, array.ndim)
        for array in (max_iterations, should_start, *states)
    ]
    inputs = [
        ValueInfo(array.name, array.dtype, [] if not array.ndim else None) for array in parameters
    ]
    with builder.collect_subgraph() as nodes:
        should_continue, next_states, outputs = body(parameters[0], *parameters[2:])
        # A subgraph's outputs must be distinct values that it computes itself.
        results, unused_names = [], {name for node in nodes for name in node.outputs}
        for array in should_continue, *next_states, *outputs:
            is_usable = array.name in unused_names
            results.append(array if is_usable else array.apply_operator("Identity"))
            unused_names.discard(array.name)
    subgraph = encode_graph(nodes, inputs, [ValueInfo(x.name, x.dtype) for x in results])
    loop_inputs = [array.name for array in (max_iterations, should_start, *states)]
    names = builder.add_node("Loop", loop_inputs, len(results) - 1, body=subgraph)
    arrays = [
        SymbolicArray(builder, name, array.dtype, array.ndim + (index >= len(states)))
        for index, (name, array) in enumerate(zip(names, results[1:], strict=True))
    ]
    return arrays[: len(states)], arrays[len(states) :]
