"""Reading a voice's zip archive within limits, without trusting the sizes that it states."""

import io
import zipfile

import numpy as np

from voiceloop.voicefile.errors import require_valid

MAX_ARCHIVE_BYTES = 512 << 20  # of the file, and of all its members unpacked
MAX_METADATA_BYTES = 2 << 20  # of the header, and of each graph
_MAX_COMPRESSION_RATIO = 20  # weights hardly compress; the header and graphs get an allowance
_ALLOWANCE_BYTES = 16 << 20


class BoundedZipReader:
    """Reads the members of `archive`, whose file has `file_bytes` bytes."""

    def __init__(self, archive: zipfile.ZipFile, file_bytes: int) -> None:
        self._archive = archive
        self._unread_members = {info.filename: info for info in archive.infolist()}
        unpacked_bytes = sum(info.file_size for info in self._unread_members.values())
        max_bytes = min(MAX_ARCHIVE_BYTES, _MAX_COMPRESSION_RATIO * file_bytes + _ALLOWANCE_BYTES)
        require_valid(
            unpacked_bytes <= max_bytes,
            f"it unpacks to {unpacked_bytes >> 20} MiB, over {max_bytes >> 20} MiB",
        )

    def read_bytes(self, name: str, max_bytes: int = MAX_METADATA_BYTES) -> bytes:
        """Return the member `name`. Each can be read once, so that a header cannot multiply it."""
        require_valid(name in self._unread_members, f"{name} is missing, or is listed twice")
        info = self._unread_members.pop(name)
        require_valid(info.file_size <= max_bytes, f"{name} is over {max_bytes >> 20} MiB")
        # Only for these two methods does zipfile stop decompressing at the requested size.
        is_bounded = info.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        require_valid(is_bounded, f"{name} is neither stored nor deflated")
        with self._archive.open(info) as member:
            return member.read(info.file_size + 1)

    def read_array(self, name: str) -> np.ndarray:
        """Parse the .npy member `name`. `np.load` would allocate any size that it claims."""
        stream = io.BytesIO(data := self.read_bytes(name, MAX_ARCHIVE_BYTES))
        require_valid(np.lib.format.read_magic(stream) == (1, 0), f"{name} is not .npy version 1.0")
        shape, is_fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
        require_valid(
            dtype.kind in "fiu" and dtype.isnative, f"{name} holds {dtype}, not plain numbers"
        )
        values = np.frombuffer(data, dtype, offset=stream.tell())
        expected_count = np.prod(shape, dtype=object)
        require_valid(
            expected_count == len(values),
            f"{name} holds {len(values)} numbers for the shape {shape}",
        )
        require_valid(np.isfinite(values).all(), f"{name} holds NaN or infinity")
        return values.reshape(shape, order="F" if is_fortran_order else "C").copy()
