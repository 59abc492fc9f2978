"""Detecting truncated files from their containers' sizes, without decoding them."""

import os
import re
import struct
import sys
from pathlib import Path
from typing import BinaryIO

import soundfile

_MP4_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_MP4_MEDIA_BOXES = (b"moov", b"mdat", b"moof")  # trailing junk may parse as a box of another type
_EBML_ID = bytes.fromhex("1a45dfa3")
# A program that writes to a pipe cannot seek back to fill in the size, and leaves one this large.
_UNKNOWN_CHUNK_BYTES = 0x7F000000


def is_container_truncated(file: BinaryIO) -> bool:
    """Return whether `file` is an MP4 or Matroska container shorter than its headers declare."""
    file_size = file.seek(0, os.SEEK_END)
    file.seek(0)
    signature = file.read(8)
    if signature[4:] in _MP4_FIRST_BOXES:
        return _is_mp4_truncated(file, file_size)
    return signature.startswith(_EBML_ID) and _is_matroska_truncated(file, file_size)


def _is_mp4_truncated(file: BinaryIO, file_size: int) -> bool:
    offset = 0
    while offset + 8 <= file_size:
        file.seek(offset)
        box_size, box_type = struct.unpack(">I4s", file.read(8))
        if box_size == 1:  # a 64-bit size follows
            box_size = int.from_bytes(file.read(8))
        if box_size < 8:  # 0 means that the box extends to the end of the file
            return False
        offset += box_size
        if offset > file_size:
            return box_type in _MP4_MEDIA_BOXES
    return False


def _is_matroska_truncated(file: BinaryIO, file_size: int) -> bool:
    offset = 0
    for _ in "header", "segment":
        file.seek(offset + len(_EBML_ID))
        encoded_size = file.read(8)
        if len(encoded_size) < 8:
            return True
        # The position of the first set bit gives the size's width in bytes.
        width = 9 - encoded_size[0].bit_length()
        mask = (1 << 7 * width) - 1
        element_size = int.from_bytes(encoded_size[:width]) & mask
        if element_size == mask:  # unknown, as in a live recording
            return False
        offset += len(_EBML_ID) + width + element_size
        if offset > file_size:
            return True
    return False


def is_sndfile_truncated(path: Path) -> bool:
    """Return whether libsndfile logs missing data in the WAV, W64, AIFF or Ogg file `path`.

    FFmpeg takes the duration of these formats from the data that remains.
    """
    # soundfile opens every name only as text on Windows, and only as bytes elsewhere.
    name = str(path) if sys.platform == "win32" else os.fsencode(path)
    try:
        with soundfile.SoundFile(name) as file:
            log = file.extra_info
    except soundfile.LibsndfileError:  # a codec that only FFmpeg supports
        return False
    if sizes := re.search(r"(?:data|SSND|riff) : (\d+) \(should be (\d+)\)", log):
        declared_size, actual_size = map(int, sizes.groups())
        return actual_size < 0.99 * declared_size and declared_size < _UNKNOWN_CHUNK_BYTES
    return "Junk after the last page" in log and "lacks an end-of-stream bit" in log
