import io

import numpy as np
import pytest
import torch

from voiceloop.export.original.checkpoint import _DESERIALIZATION_ERRORS
from voiceloop.export.original.legacy_serialization import read_legacy_torch_file


def serialize_legacy(value):
    stream = io.BytesIO()
    torch.save(value, stream, _use_new_zipfile_serialization=False)
    return stream.getvalue()


@pytest.mark.parametrize("dtype", [torch.half, torch.float, torch.double])
def test_views_of_one_storage_round_trip(dtype):
    base = torch.arange(60, dtype=dtype).reshape(3, 4, 5)
    tensors = {"base": base, "transposed": base[1].T, "strided": base[2, 1:, ::2], "copy": base + 1}
    expected = {name: tensor.float() for name, tensor in tensors.items()}
    actual = read_legacy_torch_file(serialize_legacy(tensors))
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def test_small_file_cannot_allocate_huge_tensor():
    with pytest.raises(ValueError, match="larger than its storage"):
        read_legacy_torch_file(serialize_legacy(torch.zeros(1).expand(10**6, 10**6)))


def test_corruption_raises_only_handled_errors():
    data, random = serialize_legacy(torch.nn.Linear(2, 3).state_dict()), np.random.default_rng(0)
    error_count = 0
    for _ in range(2000):
        corrupt_data = bytearray(data)
        corrupt_data[random.integers(len(data))] = random.integers(256)
        try:
            read_legacy_torch_file(bytes(corrupt_data))
        except _DESERIALIZATION_ERRORS:
            error_count += 1
    assert error_count > 500
