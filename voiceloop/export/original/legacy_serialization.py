"""Reading what `torch.save` wrote before PyTorch 1.6, without running any code that it names.

PyTorch reads that format only by trusting the file. It holds five pickles: three of a header, the
value, and its storages' keys. Each storage follows, as a count and that many elements.
"""

import io
import math
import pickle
from collections import OrderedDict
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch

_HEADER_PICKLE_COUNT = 3
_ALLOWED_GLOBALS = {
    "Namespace": SimpleNamespace,
    "OrderedDict": OrderedDict,
    "HalfStorage": "<f2",
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
}


class _RestrictedUnpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, build_tensor: Callable[..., object]) -> None:
        super().__init__(stream, encoding="latin1")
        self._build_tensor = build_tensor

    def find_class(self, module: str, name: str) -> Any:
        if name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return lambda storage, *layout: self._build_tensor(*storage, *layout[:3])
        return _ALLOWED_GLOBALS[name]

    def persistent_load(self, persistent_id: Any) -> tuple[str, str, int]:
        _, dtype, key, _, _, view = persistent_id
        return key, dtype, view[1] if view else 0


def read_legacy_torch_file(data: bytes) -> Any:
    """Read dictionaries, namespaces and float tensors from `data`. Anything else raises."""
    stream = io.BytesIO(data)
    dtypes: dict[str, str] = {}
    storages: dict[str, torch.Tensor] = {}

    def record_dtype(key: str, dtype: str, *_: object) -> None:
        dtypes[key] = dtype

    def build_tensor(
        key: str, _: str, view_offset: int, offset: int, size: Any, stride: Any
    ) -> torch.Tensor:
        if math.prod(size) > len(storages[key]):
            raise ValueError("a tensor is larger than its storage")
        return storages[key].as_strided(size, stride, view_offset + offset)

    for _ in range(_HEADER_PICKLE_COUNT):
        _RestrictedUnpickler(stream, record_dtype).load()
    value_offset = stream.tell()
    _RestrictedUnpickler(stream, record_dtype).load()
    for key in _RestrictedUnpickler(stream, record_dtype).load():
        dtype, count = np.dtype(dtypes[key]), int.from_bytes(stream.read(8), "little")
        elements = np.frombuffer(stream.read(count * dtype.itemsize), dtype, count)
        storages[key] = torch.from_numpy(elements.astype(np.float32))
    stream.seek(value_offset)
    return _RestrictedUnpickler(stream, build_tensor).load()
