import os
import signal
import sys
import time

import pytest

from voiceloop import VoiceLoopError
from voiceloop.runtime.parallel import connect_to_cluster, map_in_parallel


@pytest.mark.slow
def test_scheduler_address_moves_work_to_its_cluster(monkeypatch):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        monkeypatch.setenv("VOICELOOP_SCHEDULER", cluster.scheduler_address)
        with connect_to_cluster():
            jobs = zip(range(20))
            results = list(map_in_parallel(lambda index: (index, os.getpid()), jobs, 20, "test"))
        assert [index for index, _ in results] == list(range(20))
        assert {pid for _, pid in results} <= {nanny.pid for nanny in cluster.workers.values()}


def test_invalid_worker_count_is_named(monkeypatch):
    monkeypatch.setenv("VOICELOOP_WORKERS", "many")
    with pytest.raises(VoiceLoopError, match="VOICELOOP_WORKERS"):
        list(map_in_parallel(abs, [(1,)], 1, "test"))


def test_killed_worker_is_reported_in_one_line(monkeypatch):
    monkeypatch.setenv("VOICELOOP_WORKERS", "2")
    with pytest.raises(VoiceLoopError, match=r"\Aa worker process was killed.*\Z"):
        list(map_in_parallel(signal.raise_signal, [(signal.SIGKILL,)] * 2, 2, "test"))


@pytest.mark.slow
def test_worker_that_loads_large_model_is_not_replaced(monkeypatch):
    def allocate_memory(index):
        if index in (2, 3):  # joblib records a worker's size after its first job
            sys.allocation = b"x" * 320_000_000
        time.sleep(1.1 if index in (2, 3) else 0.3)  # and checks it once a second
        return os.getpid()

    monkeypatch.setenv("VOICELOOP_WORKERS", "2")
    assert len(set(map_in_parallel(allocate_memory, zip(range(8)), 8, "test"))) <= 2
