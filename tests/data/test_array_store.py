import pickle

import numpy as np
import pytest

from voiceloop.data import array_store


@pytest.mark.parametrize("keep_mapped", [False, True])
def test_store_returns_each_array_across_shards(tmp_path, monkeypatch, keep_mapped):
    monkeypatch.setattr(array_store, "SHARD_BYTES", 100)
    arrays = [np.random.default_rng(seed).random((seed % 7, 2)) for seed in range(30)]
    with array_store.write_array_store(tmp_path) as writer:
        for array in arrays:
            writer.append(array)
    store = array_store.ShardedArrayStore(tmp_path, keep_mapped=keep_mapped)
    pickled_size = len(pickle.dumps(store))
    assert len(list(tmp_path.iterdir())) > 5
    actual = [store[index].tolist() for index in range(len(store))]
    assert actual == [array.tolist() for array in arrays]
    assert len(pickle.dumps(store)) == pickled_size
