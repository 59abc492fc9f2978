import multiprocessing
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from voiceloop.server.limits import RequestError
from voiceloop.server.worker_pool import RenderTask, WorkerPool


class BlockingPickle:
    """Replaces an utterance. Pickling it for a worker blocks until it is released."""

    def __init__(self):
        self.is_blocked, self.is_released = threading.Event(), threading.Event()

    def __reduce__(self):
        self.is_blocked.set()
        self.is_released.wait(60)
        return SimpleNamespace, ()


@pytest.mark.slow
def test_pool_orders_cancels_and_survives_failures(voice, capfd):
    existing_children = set(multiprocessing.active_children())
    task, blocker, completed_deadlines = (
        RenderTask("one", next(voice.plan_utterances("Hi.")), 16000),
        BlockingPickle(),
        [],
    )
    with closing(WorkerPool({"one": voice}, 1)) as pool:
        failed_future = pool.submit_task(RenderTask("private words", blocker, 16000), 0)
        blocker.is_blocked.wait(60)
        futures = {deadline: pool.submit_task(task, deadline) for deadline in (3, 1, 4, 2)}
        futures.pop(1).cancel()
        for deadline, future in futures.items():
            future.add_done_callback(
                lambda _, deadline=deadline: completed_deadlines.append(deadline)
            )
        blocker.is_released.set()
        with pytest.raises(RequestError, match="the server failed"):
            failed_future.result()
        samples = futures[4].result()
        (worker,) = set(multiprocessing.active_children()) - existing_children
        worker.kill()
        assert (pool.submit_task(task, 0).result() == samples).all()
    assert completed_deadlines == [2, 3, 4]
    assert set(multiprocessing.active_children()) == existing_children
    log = capfd.readouterr().err
    assert "KeyError" in log and "private" not in log
