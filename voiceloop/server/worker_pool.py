"""Processes that render utterances, earliest deadline first.

The standard executors are first-in, first-out, and break permanently when a process is killed.
"""

import itertools
import math
import multiprocessing
import signal
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import PriorityQueue
from typing import Any, NamedTuple

import numpy as np

from voiceloop.server.errors import configure_logging, to_request_error
from voiceloop.server.limits import RequestError
from voiceloop.synthesis.planning import PlannedUtterance
from voiceloop.synthesis.voice import Voice


class RenderTask(NamedTuple):
    """An `utterance` for the voice named `model` to render at `sample_rate`.

    The pool's thread calls any `receive_prefix` with the samples of the first piece, which for a
    long utterance are ready before the rest. The task's result still has them all.
    """

    model: str
    utterance: PlannedUtterance
    sample_rate: int
    receive_prefix: Callable[[np.ndarray], object] | None = None


class _Prefix(NamedTuple):
    samples: np.ndarray


class WorkerPool:
    """A pool of `worker_count` processes, each with a copy of `voices`."""

    def __init__(self, voices: Mapping[str, Voice], worker_count: int) -> None:
        self._queue: PriorityQueue[tuple[float, int, Any, Any]] = PriorityQueue()
        self._sequence_numbers = itertools.count()
        workers = [_WorkerProcess(voices) for _ in range(worker_count)]
        for worker in workers:
            worker.load_voices()
        self._threads = [
            threading.Thread(target=self._dispatch_tasks, args=(worker,), daemon=True)
            for worker in workers
        ]
        for thread in self._threads:
            thread.start()

    def submit_task(self, task: RenderTask, deadline: float) -> Future[np.ndarray]:
        """Queue `task` by its `deadline`, and return its samples. A cancelled task is skipped."""
        future: Future[np.ndarray] = Future()
        self._queue.put((deadline, next(self._sequence_numbers), task, future))
        return future

    def close(self) -> None:
        """Finish the queued tasks, and stop the processes."""
        for _ in self._threads:
            self._queue.put((math.inf, next(self._sequence_numbers), None, None))
        for thread in self._threads:
            thread.join()

    def _dispatch_tasks(self, worker: _WorkerProcess) -> None:
        while True:
            _, _, task, future = self._queue.get()
            if task is None:
                return worker.stop_process()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(worker.run_task(task))
                except Exception as error:
                    future.set_exception(error)


class _WorkerProcess:
    def __init__(self, voices: Mapping[str, Voice]) -> None:
        self._voices = voices
        self._start_process()

    def _start_process(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would hold clients' sockets open
        self._pipe, child_pipe = context.Pipe()
        self._process = context.Process(target=_run_worker, args=(child_pipe,), daemon=True)
        with child_pipe:
            self._process.start()

    def load_voices(self) -> None:
        self._send_request(self._voices)

    def run_task(self, task: RenderTask) -> np.ndarray:
        try:
            reply = self._request_samples(task)
        except EOFError, OSError:  # the process was killed, for example for lack of memory
            self.stop_process()
            self._start_process()
            self.load_voices()
            reply = self._request_samples(task)
        if isinstance(reply, RequestError):
            raise reply
        return reply

    def stop_process(self) -> None:
        self._pipe.close()
        self._process.kill()
        self._process.join()

    def _request_samples(self, task: RenderTask) -> Any:
        receive_prefix = task.receive_prefix
        reply = self._send_request((task._replace(receive_prefix=None), bool(receive_prefix)))
        if receive_prefix and isinstance(reply, _Prefix):
            receive_prefix(reply.samples)
            return self._pipe.recv()
        return reply

    def _send_request(self, message: object) -> Any:
        self._pipe.send(message)
        return self._pipe.recv()


def _run_worker(pipe: Connection) -> None:
    """Answer tasks until `pipe` closes, so that the worker never outlives the server."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server handles Ctrl-C
    configure_logging()
    with suppress(EOFError, OSError):
        voices = pipe.recv()
        pipe.send(None)
        while True:
            task, sends_prefix = pipe.recv()
            pipe.send(_render_task(voices, task, pipe if sends_prefix else None))


def _render_task(
    voices: Mapping[str, Voice], task: RenderTask, prefix_pipe: Connection | None
) -> np.ndarray | RequestError:
    try:
        if prefix_pipe is None:
            return voices[task.model].render_utterance(task.utterance, task.sample_rate).samples
        pieces = voices[task.model].stream_utterance(task.utterance, task.sample_rate)
        first_samples = next(pieces).samples
        prefix_pipe.send(_Prefix(first_samples))
        return np.concatenate([first_samples, *(piece.samples for piece in pieces)])
    except Exception as error:
        return to_request_error(error)
