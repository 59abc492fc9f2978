"""An array that records the NumPy operations on it as ONNX nodes.

It has three types, as every host of ONNX Runtime does: bool, int64 and float32. Unlike NumPy's,
its slices are copies, so assigning to a slice does not change the array that it came from.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from voiceloop.voicefile.tracing.builder import ELEMENT_TYPES, AttributeValue, GraphBuilder

BOOL, INT, FLOAT = np.dtype("bool"), np.dtype("int64"), np.dtype("float32")

# The implementation of each NumPy function and ufunc. `functions` fills it.
IMPLEMENTATIONS: dict[object, Callable[..., Any]] = {}

_TYPES_BY_KIND = {"b": BOOL, "i": INT, "u": INT, "f": FLOAT}
_END = np.iinfo(np.int64).max


class TracingError(TypeError):
    """Code did something that a graph cannot record."""


class SymbolicArray(NDArrayOperatorsMixin):
    """The value `name` in the graph of `builder`. Only its type and rank are known."""

    def __init__(self, builder: GraphBuilder, name: str, dtype: np.dtype, ndim: int) -> None:
        self.builder, self.name, self.dtype, self.ndim = builder, name, dtype, ndim

    def apply_operator(
        self,
        operator: str,
        *operands: Any,
        dtype: np.dtype | None = None,
        ndim: int | None = None,
        **attributes: AttributeValue,
    ) -> SymbolicArray:
        """Record `operator` on this array and `operands`. `dtype` and `ndim` default to its own."""
        names = [self.convert_operand(operand).name for operand in (self, *operands)]
        (name,) = self.builder.add_node(operator, names, 1, **attributes)
        return SymbolicArray(
            self.builder, name, dtype or self.dtype, self.ndim if ndim is None else ndim
        )

    def convert_operand(self, value: Any, dtype: np.dtype | None = None) -> SymbolicArray:
        """Return `value`, which may be a list with symbolic items, as an array of this graph."""
        if isinstance(value, list | tuple) and any(map(is_symbolic, value)):
            value = np.stack(value)
        if isinstance(value, SymbolicArray):
            return value.astype(dtype or value.dtype)
        array = np.asarray(value)
        array = array.astype(dtype or get_traced_type(array), copy=False)
        return SymbolicArray(
            self.builder, self.builder.add_constant(array), array.dtype, array.ndim
        )

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, **options: Any
    ) -> Any:
        function = ufunc if method == "__call__" else (ufunc, method)
        result = self.__array_function__(function, (), inputs, options)
        if out is None:
            return result
        if not is_symbolic(out[0]):
            raise TracingError(f"{ufunc.__name__} cannot write a symbolic array into a constant")
        out[0].name, out[0].ndim = result.astype(out[0].dtype).name, result.ndim
        return out[0]

    def __array_function__(
        self, function: object, types: object, arguments: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        from voiceloop.voicefile.tracing import functions  # noqa: F401  # it imports this module

        if function not in IMPLEMENTATIONS:
            raise TracingError(f"{getattr(function, '__name__', function)} cannot be traced")
        return IMPLEMENTATIONS[function](self, *arguments, **options)

    def _reject_conversion(self, *arguments: object, **options: object) -> NoReturn:
        raise TracingError("the values and the length of a symbolic array are unknown")

    __array__ = __bool__ = __float__ = __index__ = __iter__ = __len__ = _reject_conversion

    @property
    def shape(self) -> _SymbolicShape:
        return _SymbolicShape(self)

    @property
    def T(self) -> SymbolicArray:
        return self.apply_operator("Transpose")

    def astype(self, dtype: Any, copy: bool = True) -> SymbolicArray:
        dtype = _TYPES_BY_KIND[np.dtype(dtype).kind]
        if dtype == self.dtype:
            return self.copy()
        return self.apply_operator("Cast", dtype=dtype, to=ELEMENT_TYPES[dtype])

    def copy(self) -> SymbolicArray:
        return SymbolicArray(self.builder, self.name, self.dtype, self.ndim)

    def reshape(self, *sizes: Any) -> SymbolicArray:
        sizes = tuple(sizes[0]) if isinstance(sizes[0], tuple | _SymbolicShape) else sizes
        return self.apply_operator("Reshape", sizes, ndim=len(sizes))

    def ravel(self) -> SymbolicArray:
        return self.reshape(-1)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """Return a method that has a function of the same name in NumPy, such as `sum`."""
        if name.startswith("_") or not hasattr(np.ndarray, name) or not hasattr(np, name):
            raise AttributeError(name)
        return lambda *arguments, **options: getattr(np, name)(self, *arguments, **options)

    def __getitem__(self, key: Any) -> SymbolicArray:
        """Index by slices, None, integers, and at most one array of indices or 1-D mask."""
        result, axis = self.copy(), 0
        for item in self._expand_key(key):
            if item is None:
                result = result.apply_operator("Unsqueeze", [axis], ndim=result.ndim + 1)
                axis += 1
            elif isinstance(item, slice):
                if not _is_whole_slice(item):
                    step = item.step or 1
                    start, stop = (0, _END) if step > 0 else (-1, -_END)
                    start = start if item.start is None else item.start
                    stop = stop if item.stop is None else item.stop
                    result = result.apply_operator("Slice", [start], [stop], [axis], [step])
                axis += 1
            else:
                indices = self.convert_operand(item)
                if indices.dtype == BOOL:
                    indices = self.convert_operand(np.flatnonzero(indices))
                ndim = result.ndim + indices.ndim - 1
                result = result.apply_operator("Gather", indices, ndim=ndim, axis=axis)
                axis += indices.ndim
        return result

    def __setitem__(self, key: Any, value: Any) -> None:
        """Assign to one index or contiguous slice of one axis."""
        items = list(enumerate(self._expand_key(key)))
        selected = [(axis, item) for axis, item in items if not _is_whole_slice(item)] or items[:1]
        (axis, item), *others = selected
        if isinstance(item, int):
            item, value = slice(item, item + 1 or None), self.convert_operand(value)
            if value.ndim >= self.ndim - axis:
                value = value[(..., None, *[slice(None)] * (self.ndim - axis - 1))]
        if others or not isinstance(item, slice) or item.step:
            raise TracingError(f"assignment to the index {key} cannot be traced: use np.where")
        leading = (slice(None),) * axis
        shape = self[*leading, item].apply_operator("Shape", dtype=INT, ndim=1)
        parts = [self.convert_operand(value, self.dtype).apply_operator("Expand", shape)]
        parts[0].ndim = self.ndim
        if item.start is not None:
            parts.insert(0, self[*leading, : item.start])
        if item.stop is not None:
            parts.append(self[*leading, item.stop :])
        self.name = self.convert_operand(np.concatenate(parts, axis)).name

    def _expand_key(self, key: Any) -> list[Any]:
        """Return the items of `key`, with an ellipsis replaced by whole slices."""
        items = key if isinstance(key, tuple) else (key,)
        free_count = self.ndim - sum(item is not None and item is not ... for item in items)
        return [
            expanded
            for item in items
            for expanded in ([slice(None)] * free_count if item is ... else [item])
        ]


class _SymbolicShape(Sequence[Any]):
    """The sizes of `array`. Each is recorded when it is read."""

    def __init__(self, array: SymbolicArray) -> None:
        self._array = array

    def __len__(self) -> int:
        return self._array.ndim

    def __getitem__(self, index: Any) -> Any:
        axis = range(len(self))[index]
        if isinstance(axis, range):
            return tuple(self[item] for item in axis)
        return self._array.apply_operator("Shape", dtype=INT, ndim=1)[axis]


def is_symbolic(value: object) -> bool:
    """Return whether `value` is being traced."""
    return isinstance(value, SymbolicArray)


def get_traced_type(*values: Any) -> np.dtype:
    """Return the narrowest of bool, int64 and float32 that can hold each of `values`."""
    kinds = set()
    for value in values:
        if isinstance(value, list | tuple):
            kinds.add(get_traced_type(*value).kind)
        else:
            kinds.add((value if is_symbolic(value) else np.asarray(value)).dtype.kind)
    return FLOAT if "f" in kinds else INT if kinds & {"i", "u"} else BOOL


def _is_whole_slice(item: object) -> bool:
    return isinstance(item, slice) and item.start is item.stop is item.step is None
