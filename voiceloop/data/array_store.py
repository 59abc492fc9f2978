"""A sequence of arrays of varying length, kept in a few memory-mapped shards."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

SHARD_BYTES = 64 * 2**20


def _get_shard_path(directory: Path, shard_index: int) -> Path:
    return directory / f"{shard_index:04}.npy"


class ShardedArrayStore:
    """Reads arrays by row index, or by the key that they were stored under.

    Args:
        directory: What `write_array_store` wrote.
        keep_mapped: Keep each shard mapped after its first use, which makes repeated reads quick.
            Otherwise only the last one stays mapped, so that resident memory is bounded.
    """

    def __init__(self, directory: Path, *, keep_mapped: bool = False) -> None:
        self._directory = directory
        self._index = np.load(directory / "index.npy")  # rows of shard, start and length
        self.lengths: np.ndarray = self._index[:, 2]
        self.keys: list[str] = json.loads((directory / "keys.json").read_bytes())
        self._row_indices = {key: row_index for row_index, key in enumerate(self.keys)}
        self._keep_mapped = keep_mapped
        self._mapped_shards: dict[int, np.ndarray] = {}

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, key: int | str) -> np.ndarray:
        return self.read_slice(key, slice(None))

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_mapped_shards": {}}  # pickle would copy their contents

    def get_row_index(self, key: int | str) -> int:
        """Return the row index of `key`, which may be one already."""
        return self._row_indices[key] if isinstance(key, str) else key

    def get_length(self, key: str) -> int:
        """Return the length of the array under `key`, without reading it."""
        return int(self.lengths[self._row_indices[key]])

    def get_location(self, key: int | str) -> tuple[Path, int, int]:
        """Return the shard's path, the start and the length of the array under `key`."""
        shard_index, start, length = self._index[self.get_row_index(key)].tolist()
        return _get_shard_path(self._directory, shard_index), start, length

    def read_slice(self, key: int | str, part: slice) -> np.ndarray:
        """Return a copy of `part` of the array under `key`."""
        shard_index, start, length = self._index[self.get_row_index(key)]
        if (shard := self._mapped_shards.get(shard_index)) is None:
            shard = np.asarray(
                np.load(_get_shard_path(self._directory, shard_index), mmap_mode="r")
            )
            if not self._keep_mapped:
                self._mapped_shards.clear()
            self._mapped_shards[shard_index] = shard
        return np.array(shard[start : start + length][part])


class ArrayStoreWriter:
    """Appends arrays to a new store in `directory`."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory
        self._index: list[tuple[int, int, int]] = []
        self._pending_arrays: list[np.ndarray] = []
        self._keys: list[str] = []
        self._shard_index = self._offset = 0

    def append(self, array: np.ndarray, key: str = "") -> None:
        """Add `array` under `key`."""
        self._keys.append(key)
        self._index.append((self._shard_index, self._offset, len(array)))
        self._pending_arrays.append(array)
        self._offset += len(array)
        if self._offset * array[:1].nbytes >= SHARD_BYTES:
            self._write_shard()

    def _write_shard(self) -> None:
        if self._pending_arrays:
            path = _get_shard_path(self._directory, self._shard_index)
            path.unlink(missing_ok=True)  # an earlier shard may have hard links in caches
            np.save(path, np.concatenate(self._pending_arrays))
        self._pending_arrays, self._shard_index, self._offset = [], self._shard_index + 1, 0

    def close(self) -> None:
        """Write the last shard, the keys and the index."""
        self._write_shard()
        (self._directory / "keys.json").write_text(json.dumps(self._keys))
        np.save(self._directory / "index.npy", np.array(self._index, np.int64).reshape(-1, 3))


@contextmanager
def write_array_store(directory: Path) -> Iterator[ArrayStoreWriter]:
    """Yield a writer for `directory`. The index is written last, so no partial store opens."""
    writer = ArrayStoreWriter(directory)
    yield writer
    writer.close()
