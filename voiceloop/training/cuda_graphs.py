"""Replaying functions as CUDA graphs, because a training step is bound by launching its kernels."""

import gc
import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Protocol

import torch
from torch import Tensor

logger = logging.getLogger(__name__)

type TensorTuple = tuple[Tensor, ...]
type TensorFunction = Callable[..., TensorTuple]
type ReplayFunction = Callable[[], TensorTuple]

MAX_GRADIENT_NORM = 10_000  # a larger gradient has exploded, and rounding can change all of it
_RELATIVE_TOLERANCE = 0.02  # of a result's norm; atomic sums in bfloat16 do not repeat exactly


class CaptureFunction(Protocol):
    def __call__(self, function: ReplayFunction, /, *, is_stateful: bool = False) -> ReplayFunction:
        """Capture `function`. It is run first as a warm-up, unless it `is_stateful`."""


class CudaGraphFunction:
    """A pure function, with a graph for each set of shapes. A call overwrites earlier results.

    A graph is used only if it reproduces the function's results on other values than it was
    captured with. After a failure the function itself is called.

    Args:
        function: Depends only on its arguments, the random generator, and tensors that keep their
            addresses. Its first result is a gradient. An exploded one cannot verify a graph, so
            it postpones the capture to a later call.
        capture: Makes the graphs.
    """

    def __init__(self, function: TensorFunction, capture: CaptureFunction) -> None:
        self._function, self._capture = function, capture
        self._graphs: dict[tuple[torch.Size, ...], tuple[TensorTuple, ReplayFunction]] = {}
        self._has_failed = False

    def __call__(self, *inputs: Tensor) -> TensorTuple:
        shapes = tuple(tensor.shape for tensor in inputs)
        if not self._has_failed and shapes not in self._graphs:
            inputs = tuple(tensor.clone() for tensor in inputs)  # some may be a graph's results
            self._try_capture_graph(shapes, inputs)
        if shapes not in self._graphs:
            return self._function(*inputs)
        static_inputs, replay = self._graphs[shapes]
        _copy_tensors(static_inputs, inputs)
        return replay()

    def _try_capture_graph(self, shapes: tuple[torch.Size, ...], inputs: TensorTuple) -> None:
        with _fork_random_state(inputs):
            expected = tuple(tensor.float().clone() for tensor in self._function(*inputs))
        norms = torch.stack([tensor.norm() for tensor in expected])
        if not norms.isfinite().all() or norms[0] > MAX_GRADIENT_NORM:
            return
        try:
            self._graphs[shapes] = self._capture_graph(inputs, expected)
        except RuntimeError as error:
            self._has_failed = True
            self._graphs.clear()
            _log_capture_failure(error)

    def _capture_graph(
        self, inputs: TensorTuple, expected_results: TensorTuple
    ) -> tuple[TensorTuple, ReplayFunction]:
        static_inputs = tuple(torch.zeros_like(tensor) for tensor in inputs)
        with _fork_random_state(inputs):
            replay = self._capture(partial(self._function, *static_inputs))
        _copy_tensors(static_inputs, inputs)
        with _fork_random_state(inputs):
            for actual, expected in zip(replay(), expected_results, strict=True):
                if not (actual - expected).norm() <= _RELATIVE_TOLERANCE * expected.norm():
                    raise RuntimeError("a graph's results differ from those of the captured code")
        return static_inputs, replay


class CudaGraphProcedure:
    """A function that updates tensors in place. It runs once as it is, and then as a graph.

    Args:
        procedure: Takes no arguments, and uses only tensors that keep their addresses.
        capture: Makes the graph.
    """

    def __init__(self, procedure: ReplayFunction, capture: CaptureFunction) -> None:
        self._procedure, self._capture = procedure, capture
        self._replay: ReplayFunction | None = None

    def __call__(self) -> TensorTuple:
        if self._replay:
            return self._replay()
        results = self._procedure()  # allocates any state, which a capture must not reset
        try:
            self._replay = self._capture(self._procedure, is_stateful=True)
        except RuntimeError as error:
            self._replay = self._procedure
            _log_capture_failure(error)
        return results


def _log_capture_failure(error: RuntimeError) -> None:
    logger.warning("training slowly, without CUDA graphs: %s", str(error).partition("\n")[0])


def _fork_random_state(inputs: TensorTuple) -> AbstractContextManager[None]:
    return torch.random.fork_rng([inputs[0].device] if inputs[0].is_cuda else [])


def _copy_tensors(destinations: TensorTuple, sources: TensorTuple) -> None:
    for destination, source in zip(destinations, sources, strict=True):
        destination.copy_(source)


def make_cuda_capture(device: torch.device) -> CaptureFunction | None:
    """Return a function that captures graphs on `device`, or None if it is not a GPU."""
    if device.type != "cuda":
        return None
    shared_pool, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def capture_graph(function: ReplayFunction, /, *, is_stateful: bool = False) -> ReplayFunction:
        # Garbage can hold earlier graphs, which must not be freed during a capture, and autograd
        # nodes of the default stream, which a capture must not wait for.
        gc.collect()
        if not is_stateful:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                function()  # libraries initialize on first use, which a capture forbids
            torch.cuda.current_stream().wait_stream(stream)
        # Pure functions share memory, since each one's results are read before the next runs. An
        # update runs in between, and could overwrite those results if it shared that memory too.
        graph, pool = torch.cuda.CUDAGraph(), None if is_stateful else shared_pool
        with (
            torch.cuda.stream(stream),  # a failed capture does not restore the current stream
            torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"),
        ):
            results = function()

        def replay_graph() -> TensorTuple:
            graph.replay()
            return results

        return replay_graph

    return capture_graph
