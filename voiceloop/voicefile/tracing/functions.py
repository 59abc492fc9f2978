"""The NumPy functions that can be traced. Each takes any array of the graph, then NumPy's own."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from voiceloop.voicefile.tracing.array import (
    BOOL,
    FLOAT,
    IMPLEMENTATIONS,
    INT,
    SymbolicArray,
    get_traced_type,
)

_SEARCH_BITS = 20  # `searchsorted` and `interp` take up to 2 ** 20 points


def _implement[F: Callable[..., Any]](*functions: object) -> Callable[[F], F]:
    def register_implementation(implementation: F) -> F:
        IMPLEMENTATIONS.update(dict.fromkeys(functions, implementation))
        return implementation

    return register_implementation


def _apply_elementwise(
    operator: str,
    min_type: np.dtype,
    result_type: np.dtype | None,
    graph: SymbolicArray,
    *values: Any,
) -> SymbolicArray:
    dtype = get_traced_type(min_type.type(0), *values)
    first, *others = operands = [graph.convert_operand(value, dtype) for value in values]
    ndim = max(operand.ndim for operand in operands)
    return first.apply_operator(operator, *others, dtype=result_type, ndim=ndim)


# The type to which operands are promoted at least, any other result type, and each operator.
_UFUNC_OPERATORS: list[tuple[np.dtype, np.dtype | None, dict[np.ufunc, str]]] = [
    (INT, None, {np.add: "Add", np.subtract: "Sub", np.multiply: "Mul", np.negative: "Neg"}),
    (INT, None, {np.minimum: "Min", np.maximum: "Max", np.absolute: "Abs", np.remainder: "Mod"}),
    (FLOAT, None, {np.divide: "Div", np.power: "Pow", np.sqrt: "Sqrt", np.exp: "Exp"}),
    (FLOAT, None, {np.log: "Log", np.sin: "Sin", np.cos: "Cos", np.tanh: "Tanh"}),
    (FLOAT, None, {np.floor: "Floor", np.ceil: "Ceil", np.rint: "Round", np.sign: "Sign"}),
    (INT, BOOL, {np.less: "Less", np.less_equal: "LessOrEqual", np.equal: "Equal"}),
    (INT, BOOL, {np.greater: "Greater", np.greater_equal: "GreaterOrEqual"}),
    (BOOL, None, {np.bitwise_and: "And", np.bitwise_or: "Or", np.invert: "Not"}),
    (FLOAT, BOOL, {np.isnan: "IsNaN"}),
]
for _min_type, _result_type, _operators in _UFUNC_OPERATORS:
    for _ufunc, _operator in _operators.items():
        IMPLEMENTATIONS[_ufunc] = partial(_apply_elementwise, _operator, _min_type, _result_type)

IMPLEMENTATIONS.update(
    {
        np.asarray: lambda graph, values: graph.convert_operand(values),
        np.not_equal: lambda _, first, second: ~np.equal(first, second),
        np.square: lambda _, values: values * values,
        np.log10: lambda _, values: np.log(values) / np.log(10),
        np.diff: lambda _, values: values[..., 1:] - values[..., :-1],
        np.median: lambda _, values: np.quantile(values, 0.5),
        np.nan_to_num: lambda _, values: np.where(np.isnan(values), 0, values),
        np.any: lambda _, mask, axis=None: mask.sum(axis) > 0,
    }
)


@_implement(np.floor_divide)
def _divide_floor(graph: SymbolicArray, dividend: Any, divisor: Any) -> Any:
    if get_traced_type(dividend, divisor) == FLOAT:
        return np.floor(dividend / divisor)
    return _apply_elementwise("Div", INT, None, graph, dividend - dividend % divisor, divisor)


@_implement(np.matmul)
def _multiply_matrices(graph: SymbolicArray, first: Any, second: Any) -> SymbolicArray:
    product = _apply_elementwise("MatMul", FLOAT, None, graph, first, second)
    product.ndim -= 1 in (first.ndim, second.ndim)
    return product


@_implement(np.sinc)
def _compute_sinc(_: SymbolicArray, values: Any) -> Any:
    angles = np.pi * np.where(values == 0, 1e-20, values)
    return np.sin(angles) / angles


@_implement(np.clip)
def _clip_values(graph: SymbolicArray, values: Any, low: Any = None, high: Any = None) -> Any:
    if np.isscalar(low) and np.isscalar(high):
        return _apply_elementwise("Clip", INT, None, graph, values, low, high)
    values = values if low is None else np.maximum(values, low)
    return values if high is None else np.minimum(values, high)


@_implement(np.where)
def _select_values(graph: SymbolicArray, mask: Any, first: Any, second: Any) -> SymbolicArray:
    dtype = get_traced_type(0, first, second)  # ONNX Runtime has no `Where` for bool
    mask = graph.convert_operand(mask, BOOL)
    choices = [graph.convert_operand(value, dtype) for value in (first, second)]
    ndim = max(operand.ndim for operand in (mask, *choices))
    selected = mask.apply_operator("Where", *choices, dtype=dtype, ndim=ndim)
    return selected.astype(get_traced_type(first, second))


@_implement(np.concatenate)
def _concatenate_arrays(
    graph: SymbolicArray, arrays: Sequence[Any], axis: int = 0, dtype: Any = None
) -> SymbolicArray:
    first, *others = (graph.convert_operand(array, get_traced_type(*arrays)) for array in arrays)
    return first.apply_operator("Concat", *others, axis=axis).astype(dtype or first.dtype)


@_implement(np.stack)
def _stack_arrays(graph: SymbolicArray, arrays: Sequence[Any], axis: int = 0) -> SymbolicArray:
    expanded = [
        array.apply_operator("Unsqueeze", [axis], ndim=array.ndim + 1)
        for array in map(graph.convert_operand, arrays)
    ]
    return _concatenate_arrays(graph, expanded, axis)


@_implement(np.broadcast_to)
def _broadcast_to(graph: SymbolicArray, values: Any, shape: Any) -> SymbolicArray:
    sizes = tuple(shape) if isinstance(shape, Sequence) else (shape,)
    return graph.convert_operand(values).apply_operator("Expand", sizes, ndim=len(sizes))


@_implement(np.zeros_like)
def _create_zeros(graph: SymbolicArray, like: SymbolicArray, dtype: Any = None) -> SymbolicArray:
    return _broadcast_to(graph, np.zeros((), dtype or like.dtype), like.shape)


@_implement(np.arange)
def _create_range(graph: SymbolicArray, *bounds: Any) -> SymbolicArray:
    bounds = ((0, *bounds) if len(bounds) == 1 else bounds) + (1,) * (len(bounds) < 3)
    result = _apply_elementwise("Range", INT, None, graph, *bounds)
    result.ndim = 1
    return result


def _reduce_axis(
    operator: str, _: SymbolicArray, values: Any, axis: int | None = None, keepdims: bool = False
) -> SymbolicArray:
    values = values.astype(FLOAT if operator == "ReduceMean" else get_traced_type(0, values))
    axes = list(range(values.ndim)) if axis is None else [axis % values.ndim]
    ndim = values.ndim - len(axes) * (not keepdims)
    return values.apply_operator(operator, axes, ndim=ndim, keepdims=int(keepdims))


for _function, _operator in {np.sum: "Sum", np.mean: "Mean", np.max: "Max", np.min: "Min"}.items():
    IMPLEMENTATIONS[_function] = partial(_reduce_axis, f"Reduce{_operator}")


@_implement(np.argmax)
def _find_maximum(_: SymbolicArray, values: SymbolicArray, axis: int = 0) -> SymbolicArray:
    return values.astype(FLOAT).apply_operator(
        "ArgMax", dtype=INT, ndim=values.ndim - 1, axis=axis, keepdims=0
    )


@_implement(np.cumsum)
def _sum_cumulatively(
    _: SymbolicArray, values: SymbolicArray, axis: int = 0, dtype: Any = None
) -> SymbolicArray:
    return values.astype(dtype or get_traced_type(0, values)).apply_operator("CumSum", axis)


@_implement((np.maximum, "accumulate"))
def _accumulate_maxima(_: SymbolicArray, values: Any) -> Any:
    indices = np.arange(values.shape[0], like=values)
    for bit in range(_SEARCH_BITS):
        values = np.maximum(values, values[np.maximum(indices - (1 << bit), 0)])
    return values


@_implement(np.flatnonzero)
def _find_nonzero(_: SymbolicArray, mask: SymbolicArray) -> SymbolicArray:
    return mask.ravel().apply_operator("NonZero", dtype=INT, ndim=2).ravel()


@_implement(np.take)
def _take_items(
    graph: SymbolicArray, values: Any, indices: Any, axis: int = 0, mode: str = "raise"
) -> SymbolicArray:
    length = values.shape[axis]
    if mode != "raise":
        indices = indices % length if mode == "wrap" else np.clip(indices, 0, length - 1)
    return graph.convert_operand(values)[*[slice(None)] * (axis % values.ndim), indices]


@_implement(np.bincount)
def _sum_by_index(graph: SymbolicArray, indices: Any, weights: Any, minlength: Any) -> Any:
    """Each of `indices` must be less than `minlength`."""
    totals = _broadcast_to(graph, 0.0, minlength)
    return totals.apply_operator("ScatterElements", indices, weights, reduction="add")


@_implement(np.searchsorted)
def _search_sorted(graph: SymbolicArray, points: Any, values: Any, side: str = "left") -> Any:
    padded = _concatenate_arrays(graph, [[-np.inf], points, [np.inf]])
    last_index, counts = padded.shape[0] - 1, graph.convert_operand(0)
    for bit in reversed(range(_SEARCH_BITS)):
        point = padded[np.minimum(counts + (1 << bit), last_index)]
        counts = counts + (point < values if side == "left" else point <= values) * (1 << bit)
    return counts


@_implement(np.interp)
def _interpolate_points(graph: SymbolicArray, values: Any, points: Any, heights: Any) -> Any:
    values, points, heights = (graph.convert_operand(x, FLOAT) for x in (values, points, heights))
    counts = _search_sorted(graph, points, values, "right")
    left, right = np.maximum(counts - 1, 0), np.minimum(counts, points.shape[0] - 1)
    widths = points[right] - points[left]
    fractions = np.where(widths > 0, (values - points[left]) / widths, 0)
    return heights[left] + fractions * (heights[right] - heights[left])


@_implement(np.quantile)
def _compute_quantile(_: SymbolicArray, values: SymbolicArray, fraction: float) -> Any:
    values = values.ravel()
    length = values.shape[0]
    inputs = [values.name, length[None].name]
    name, _indices = values.builder.add_node("TopK", inputs, 2, largest=0)
    ordered, position = SymbolicArray(values.builder, name, FLOAT, 1), fraction * (length - 1)
    index = position.astype(INT)
    lower, upper = ordered[index], ordered[np.minimum(index + 1, length - 1)]
    return lower + (position - index) * (upper - lower)
