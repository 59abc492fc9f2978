"""Reading the strings and numbers of a pickled `.npy`, without calling anything it names."""

import io
import pickle
from typing import Any

import numpy as np


class _NumpyPlaceholder:
    """Replaces NumPy's arrays and dtypes, and only stores its arguments and state."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


def _decode_scalar(dtype: _NumpyPlaceholder, data: bytes) -> object:
    type_code = dtype.arguments[0]
    type_code = type_code.decode() if type(type_code) is bytes else type_code
    if type_code[0] == "U":  # Python 2 counts its size in bytes
        return data.decode("utf-32-le")
    return (
        data
        if type_code[0] == "S"
        else int.from_bytes(data, "little")
        if type_code[0] in "iu"
        else None
    )


_SAFE_GLOBALS = {
    **dict.fromkeys(("_reconstruct", "ndarray", "dtype"), _NumpyPlaceholder),
    "scalar": _decode_scalar,
    "encode": lambda text, _: text.encode("latin1"),  # Python 3's bytes in Python 2's protocol
    "OrderedDict": lambda pairs=(): dict(pairs),
}


class _RestrictedUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _SAFE_GLOBALS[name]


def read_pickled_array(npy_bytes: bytes) -> list[object] | None:
    """Return the items of the file `npy_bytes`, or None unless they are plain data."""
    stream = io.BytesIO(npy_bytes)
    try:
        np.lib.format.read_magic(stream)
        np.lib.format.read_array_header_1_0(stream)
        items = _RestrictedUnpickler(stream, encoding="bytes").load().state[-1]
    except Exception:  # unpickling invalid bytes can raise any exception
        return None
    return items if type(items) is list else None
