import io
import os
import struct
import tracemalloc
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from voiceloop import Voice, VoiceLoopError
from voiceloop.voicefile.archive import VoiceFile

BIAS_MEMBER = "weights/network.output.bias.npy"


@pytest.fixture
def replace_members(tiny_voice, path):
    """Return a function that saves the voice with changed members, which come last, in order."""

    def write_archive(changes, compression=zipfile.ZIP_DEFLATED):
        tiny_voice.write(path)
        with zipfile.ZipFile(path) as archive:
            members = {
                name: archive.read(name) for name in archive.namelist() if name not in changes
            }
        with zipfile.ZipFile(path, "w", compression, compresslevel=1) as archive:
            for name, data in (members | changes).items():
                if data is not None:
                    archive.writestr(name, data)

    return write_archive


def falsify_last_member_size(path, size):
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, size)
    path.write_bytes(data)


def serialize_array(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def test_missing_voice_error_gives_recovery_steps(tmp_path):
    with pytest.raises(VoiceLoopError, match=r"no voice at .*`dvc checkout`.*`dvc repro`"):
        Voice.load(tmp_path)


def test_fifo_is_rejected_without_blocking(path):
    os.mkfifo(path)
    with pytest.raises(VoiceLoopError, match="not a regular file"):
        Voice.load(path)


def test_recompressed_voice_has_same_weights(tiny_voice, replace_members, path):
    matrix = np.asfortranarray(tiny_voice.weights["network.output.weight"])
    replace_members(
        {"weights/network.output.weight.npy": serialize_array(matrix), "README": b"Hello"}
    )
    weights = VoiceFile.read(path).weights
    np.testing.assert_equal(weights, tiny_voice.weights)
    assert all(array.flags.c_contiguous for array in weights.values())


def test_oversized_file_is_not_read(path, expect_corrupt):
    with path.open("wb") as stream:
        stream.truncate(1 << 30)
    with expect_corrupt("over 512 MiB"):
        Voice.load(path)


@pytest.mark.parametrize("name", [BIAS_MEMBER, "unlisted"])
def test_oversized_member_is_not_decompressed(name, replace_members, path, expect_corrupt):
    replace_members({name: b"0"})
    falsify_last_member_size(path, 1 << 30)
    with expect_corrupt("unpacks to 1024 MiB"):
        Voice.load(path)


@pytest.mark.parametrize("declared_size", [None, 1000])
def test_zip_bomb_is_not_decompressed_whatever_its_declared_size(
    declared_size, replace_members, path, expect_corrupt
):
    replace_members({BIAS_MEMBER: bytes(40 << 20)})
    if declared_size:
        falsify_last_member_size(path, declared_size)
    tracemalloc.start()
    try:
        with expect_corrupt():
            Voice.load(path)
        assert tracemalloc.get_traced_memory()[1] < 4 << 20
    finally:
        tracemalloc.stop()


def test_unbounded_compression_method_is_rejected(replace_members, path, expect_corrupt):
    replace_members({}, zipfile.ZIP_BZIP2)
    with expect_corrupt("neither stored nor deflated"):
        Voice.load(path)


def make_npy_with_shape(shape):
    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream := io.BytesIO(), header)
    return stream.getvalue() + bytes(4 * 126)


INVALID_MEMBERS = {
    "huge shape": (BIAS_MEMBER, make_npy_with_shape((10**12,)), "126 numbers for the shape"),
    "short shape": (BIAS_MEMBER, make_npy_with_shape((3,)), "126 numbers for the shape"),
    "negative shape": (BIAS_MEMBER, make_npy_with_shape((-1,)), "126 numbers for the shape"),
    "junk npy header": (BIAS_MEMBER, b"\x93NUMPY\x01\x00\x04\x00{'a(", ""),
    "not npy": (BIAS_MEMBER, b"junk", ""),
    "pickle": (BIAS_MEMBER, serialize_array(np.array([{}])), "not plain numbers"),
    "big-endian": (BIAS_MEMBER, serialize_array(np.ones(126, ">f4")), "not plain numbers"),
    "float64": (BIAS_MEMBER, serialize_array(np.ones(126)), "graph step"),
    "NaN": (BIAS_MEMBER, serialize_array(np.full(126, np.nan, "f4")), "NaN or infinity"),
    "infinity": (BIAS_MEMBER, serialize_array(np.full(126, np.inf, "f4")), "NaN or infinity"),
    "missing": (BIAS_MEMBER, None, "is missing"),
    "long graph": ("graphs/step.onnx", bytes(3 << 20), "over 2 MiB"),
    "deep JSON": ("voice.json", b"[" * 100_000, ""),
    "a list": ("voice.json", b"[]", ""),
}


@pytest.mark.parametrize("case", INVALID_MEMBERS)
def test_invalid_member_is_rejected(case, replace_members, path, expect_corrupt):
    name, data, cause = INVALID_MEMBERS[case]
    replace_members({name: data})
    with expect_corrupt(cause):
        Voice.load(path)


def test_weight_with_wrong_shape_is_named(tiny_voice, path, expect_corrupt):
    for name, array in tiny_voice.weights.items():
        replace(tiny_voice, weights=tiny_voice.weights | {name: array[1:]}).write(path)
        with expect_corrupt(name):
            Voice.load(path)
