"""A private, size-limited directory of synthesized audio, shared by a user's concurrent runs."""

import logging
import os
import re
import time
import zlib
from contextlib import suppress
from itertools import count

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import get_user_cache_directory
from voiceloop.runtime.partial_files import create_partial_path

SHAPES_RESULTS = False

logger = logging.getLogger(__name__)

_LIMIT_VARIABLE = "VOICELOOP_SPEECH_CACHE_MB"
_DEFAULT_LIMIT_MEGABYTES = 5000
_HEADROOM_FRACTION = 0.02  # of the limit; an eviction frees this much for the writes that follow
_CHECKSUM_BYTES = 4
_KEY_PATTERN = re.compile("[0-9a-f]{32}")


class SpeechCache:
    """Byte strings by key. A key is a `compute_fingerprint` of all that shapes its value."""

    def __init__(self) -> None:
        setting = os.environ.get(_LIMIT_VARIABLE) or str(_DEFAULT_LIMIT_MEGABYTES)
        if not setting.isdecimal():
            raise VoiceLoopError(
                f"{_LIMIT_VARIABLE} is {setting!r}: set it to a whole number of megabytes, or to 0"
            )
        self._directory = get_user_cache_directory() / "speech"
        self._limit_bytes = int(setting) * 10**6
        self._free_bytes = 0  # so that the first write measures the directory
        self._is_readable = self._is_writable = False
        # Timestamps decrease during a run, so a book that exceeds the limit keeps its start.
        # Under plain LRU, each miss would evict the entry that the rerun needs next.
        self._timestamps_ns = count(time.time_ns(), -1000)
        if self._limit_bytes:
            try:
                self._directory.mkdir(0o700, parents=True, exist_ok=True)
                self._directory.chmod(0o700)  # which fails on another user's directory
                self._is_readable = self._is_writable = True
            except OSError as error:
                self._disable_writes(error)

    def read_entry(self, key: str) -> bytes | None:
        """Return the value of `key`, or None if it is absent, truncated or corrupt."""
        if self._is_readable:
            with suppress(OSError):
                contents = (path := self._directory / key).read_bytes()
                value = contents[_CHECKSUM_BYTES:]
                if contents[:_CHECKSUM_BYTES] == _compute_checksum(value):
                    os.utime(path, ns=(next(self._timestamps_ns),) * 2)
                    return value
        return None

    def write_entry(self, key: str, value: bytes) -> None:
        """Store `value` under `key` atomically. A failure is logged once, and is not an error."""
        size = _CHECKSUM_BYTES + len(value)
        if not self._is_writable or size > self._limit_bytes:
            return
        try:
            if size > self._free_bytes:
                self._evict_entries(max(size, int(_HEADROOM_FRACTION * self._limit_bytes)))
            self._free_bytes -= size
            with create_partial_path(self._directory, file_mode=0o600) as path:
                path.write_bytes(_compute_checksum(value) + value)
                os.utime(path, ns=(next(self._timestamps_ns),) * 2)
                path.replace(self._directory / key)
        except OSError as error:
            self._disable_writes(error)

    def _evict_entries(self, required_bytes: int) -> None:
        """Remove the entries with the oldest timestamps until `required_bytes` are free."""
        entries = []
        for path in self._directory.iterdir():
            if _KEY_PATTERN.fullmatch(path.name):
                with suppress(FileNotFoundError):  # another run evicted it
                    status = path.stat()
                    entries.append((status.st_mtime_ns, status.st_size, path))
        total_bytes = required_bytes
        for _, size, path in sorted(entries, reverse=True):
            if (total_bytes := total_bytes + size) > self._limit_bytes:
                path.unlink(missing_ok=True)
        self._free_bytes = required_bytes

    def _disable_writes(self, error: OSError) -> None:
        self._is_writable = False
        logger.warning(
            "cannot write to %s (%s), so a rerun will repeat this work: set VOICELOOP_CACHE to "
            "another directory",
            self._directory,
            error.strerror,
        )


def _compute_checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(_CHECKSUM_BYTES)
