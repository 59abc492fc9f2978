"""Finished pieces of a stage's work, kept so that a killed or repeated stage skips them."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from voiceloop.data.array_store import ShardedArrayStore
from voiceloop.runtime.code_fingerprints import hash_code_dependencies
from voiceloop.runtime.hashing import compute_fingerprint
from voiceloop.runtime.parallel import map_in_parallel

SHAPES_RESULTS = False

# These packages move data and define settings. A key holds the data and the settings themselves.
_PLUMBING_PREFIXES = tuple(f"voiceloop/{package}/" for package in ("data", "runtime", "voicefile"))

type _ShardSlice = tuple[str, int, int]  # a shard's name in the cache, a start and a length


@cache
def compute_algorithm_fingerprint(module: str) -> str:
    """Hash the code with which `module` computes one cached result from its arguments."""
    hashes = hash_code_dependencies(module).items()
    return compute_fingerprint(
        [item for item in hashes if not item[0].startswith(_PLUMBING_PREFIXES)]
    )


class ResultCache:
    """Pickled values in `directory`. A key must be a fingerprint of all that its value needs."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._directory = directory
        self._used_names: set[str] = set()

    def get_or_compute[T](self, key: str, compute: Callable[[], T]) -> T:
        """Return the value under `key`, or else store and return `compute()`."""
        self._used_names.add(key)
        try:
            return self._read_entry(key)
        except FileNotFoundError, EOFError, pickle.UnpicklingError:  # absent or truncated
            value = compute()
            self._write_entry(key, value)
            return value

    def map_cached[T](
        self,
        function: Callable[..., T],
        keys: Sequence[str],
        get_arguments: Callable[[int], tuple[Any, ...]],
        description: str,
    ) -> Iterator[T]:
        """Yield `function(*get_arguments(index))` for each of `keys`, in order.

        The missing values are computed in parallel, as the task `description`.
        """
        missing = {
            key: index for index, key in enumerate(keys) if not (self._directory / key).exists()
        }
        jobs = map(get_arguments, missing.values())
        values = map_in_parallel(function, jobs, len(missing), description)
        for value, key in zip(values, missing, strict=True):
            self._write_entry(key, value)
        for index, key in enumerate(keys):
            yield self.get_or_compute(key, lambda: function(*get_arguments(index)))  # noqa: B023

    def link_to_store(self, store: ShardedArrayStore, keys: Sequence[str]) -> None:
        """Free the arrays that `store` also holds, by referring to hard links of its shards.

        Each of `keys` has a value whose only array is that of the same row of `store`. On a file
        system without hard links, the entries stay whole.
        """
        link_shard = cache(self._link_shard)
        with suppress(OSError):
            for row_index, key in enumerate(keys):
                path, start, length = store.get_location(row_index)
                shard_slice = link_shard(path), start, length
                self._write_entry(key, self._read_entry(key), shard_slice)

    def remove_unused_entries(self) -> None:
        """Remove what this run has not requested, so that one corpus at most stays cached."""
        for path in self._directory.iterdir():
            if path.name not in self._used_names:
                path.unlink()

    def _link_shard(self, path: Path) -> str:
        name = f"{compute_fingerprint(path)}.npy"
        # DVC will replace `path` by a link to its earlier copy, which is then the file here.
        with suppress(FileExistsError):
            (self._directory / name).hardlink_to(path)
        self._used_names.add(name)
        return name

    def _read_entry(self, key: str) -> Any:
        with (self._directory / key).open("rb") as file:
            unpickler = pickle.Unpickler(file)
            unpickler.persistent_load = self._read_shard_slice  # type: ignore[method-assign,assignment]
            return unpickler.load()

    def _read_shard_slice(self, shard_slice: _ShardSlice) -> np.ndarray:
        name, start, length = shard_slice
        return np.array(np.load(self._directory / name, mmap_mode="r")[start : start + length])

    def _write_entry(self, key: str, value: object, shard_slice: _ShardSlice | None = None) -> None:
        with (self._directory / key).open("wb") as file:
            pickler = pickle.Pickler(file)
            if shard_slice:
                pickler.persistent_id = (  # type: ignore[method-assign]
                    lambda obj: shard_slice if isinstance(obj, np.ndarray) else None
                )
            pickler.dump(value)
