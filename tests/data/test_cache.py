import shutil
from pathlib import Path

import numpy as np
import pytest

from voiceloop.data.array_store import ShardedArrayStore, write_array_store
from voiceloop.data.cache import ResultCache


def test_interrupted_stage_keeps_finished_results(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICELOOP_WORKERS", "1")
    calls = []

    def double_number(number):
        calls.append(number)
        if calls == [0, 1, 2]:
            raise ZeroDivisionError
        return 2 * number

    def run_stage():
        cache = ResultCache(tmp_path)
        return list(cache.map_cached(double_number, "abcd", lambda index: (index,), "test"))

    with pytest.raises(ZeroDivisionError):
        run_stage()
    (tmp_path / "b").write_bytes((tmp_path / "b").read_bytes()[:-1])
    assert run_stage() == [0, 2, 4, 6]
    assert sorted(calls[3:]) == [1, 2, 3]


def store_arrays(directory, sizes, calls):
    def create_array(size):
        calls.append(size)
        return np.arange(size)

    cache, keys = ResultCache(directory / "cache"), [f"key{size}" for size in sizes]
    with write_array_store(directory / "store") as writer:
        for array in cache.map_cached(create_array, keys, lambda index: (sizes[index],), "test"):
            writer.append(array)
    store = ShardedArrayStore(directory / "store")
    cache.link_to_store(store, keys)
    cache.remove_unused_entries()
    assert [list(store[row]) for row in range(len(store))] == [list(range(n)) for n in sizes]


def count_stored_bytes(directory):
    return sum({path.stat().st_ino: path.stat().st_size for path in directory.glob("*/*")}.values())


def test_cache_shares_arrays_with_store_and_outlives_it(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICELOOP_WORKERS", "1")
    store_arrays(tmp_path, [1000, 2000, 1000], calls := [])
    store_arrays(tmp_path, [3000, 2000, 1000], calls)
    shutil.rmtree(tmp_path / "store")
    store_arrays(tmp_path, [2000, 3000], calls)
    assert calls == [1000, 2000, 3000]
    assert count_stored_bytes(tmp_path) < 1.05 * np.arange(5000).nbytes


def test_cache_works_without_hard_links(tmp_path, monkeypatch):
    def refuse_link(*_):
        raise PermissionError

    monkeypatch.setenv("VOICELOOP_WORKERS", "1")
    monkeypatch.setattr(Path, "hardlink_to", refuse_link)
    store_arrays(tmp_path, [10, 20], calls := [])
    store_arrays(tmp_path, [20, 30], calls)
    assert calls == [10, 20, 30]
