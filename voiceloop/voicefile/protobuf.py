"""A minimal Protocol Buffers codec, to read and write graphs without the `onnx` package."""

import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from typing import Any

from voiceloop.voicefile.errors import MalformedVoiceError, require_valid

type FieldValue = int | float | str | bytes

_VARINT, _LENGTH_DELIMITED, _FIXED_32 = 0, 2, 5
_FIXED_SIZE_BY_WIRE_TYPE = {1: 8, _FIXED_32: 4}
_NOT_ONNX_MESSAGE = "it is not ONNX"


def read_message(
    data: bytes, allowed_fields: Set[int] | None = None
) -> defaultdict[int, list[Any]]:
    """Return the integers or bytes of each field in `data`, by field number.

    Raises `MalformedVoiceError` for a field that is not in `allowed_fields`. None allows all.
    """
    fields = defaultdict(list)
    offset, end = 0, len(data)
    while offset < end:
        tag, offset = _read_varint(data, offset)
        wire_type = tag & 7
        value: int | bytes
        if wire_type == _VARINT:
            value, offset = _read_varint(data, offset)
        elif wire_type == _LENGTH_DELIMITED:
            size, offset = _read_varint(data, offset)
            value, offset = data[offset : offset + size], offset + size
        elif size := _FIXED_SIZE_BY_WIRE_TYPE.get(wire_type, 0):
            value, offset = data[offset : offset + size], offset + size
        else:
            raise MalformedVoiceError(_NOT_ONNX_MESSAGE)
        fields[tag >> 3].append(value)
    require_valid(offset == end, _NOT_ONNX_MESSAGE)
    require_valid(
        allowed_fields is None or fields.keys() <= allowed_fields,
        "it has parts that a voice's graph may not have",
    )
    return fields


def _read_varint(data: bytes, offset: int) -> tuple[int, int]:
    """Return the integer at `offset`, and the offset after it."""
    if offset < len(data) and data[offset] < 0x80:
        return data[offset], offset + 1
    value = 0
    for index, byte in enumerate(data[offset : offset + 10]):
        value |= (byte & 0x7F) << 7 * index
        if byte < 0x80:
            return value, offset + index + 1
    raise MalformedVoiceError(_NOT_ONNX_MESSAGE)


def encode_message(fields: Mapping[int, Iterable[FieldValue]]) -> bytes:
    """Serialize `fields`, the values of each field number. A float is written in 32 bits."""
    parts = []
    for number, values in fields.items():
        for value in values:
            if isinstance(value, int):
                parts += [_encode_varint(number << 3 | _VARINT), _encode_varint(value)]
            elif isinstance(value, float):
                parts += [_encode_varint(number << 3 | _FIXED_32), struct.pack("<f", value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                tag = _encode_varint(number << 3 | _LENGTH_DELIMITED)
                parts += [tag, _encode_varint(len(data)), data]
    return b"".join(parts)


def _encode_varint(value: int) -> bytes:
    value &= (1 << 64) - 1  # a negative value is written as its two's complement
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    encoded.append(value)
    return bytes(encoded)
