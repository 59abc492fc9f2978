"""Loading batches in a background thread, so that the device does not wait for them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import torch
from torch import Tensor

_PREFETCH_COUNT = 2


def prefetch_results[K, T](
    load: Callable[[K], T], keys: Iterable[K], device: torch.device
) -> Iterator[T]:
    """Yield `load(key)` for each of `keys`, computed ahead of its use on `device`."""
    initializer = None
    if device.type == "cuda":  # a new thread would pin memory in a context on GPU 0
        initializer = partial(torch.cuda.set_device, torch.cuda.current_device())
    with ThreadPoolExecutor(1, "prefetch", initializer) as executor:
        pending: deque[Future[T]] = deque()
        for key in keys:
            pending.append(executor.submit(load, key))
            if len(pending) > _PREFETCH_COUNT:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def pin_tensors(tensors: Iterable[Tensor], device: torch.device) -> tuple[Tensor, ...]:
    """Page-lock `tensors` if `device` is a GPU, so that their copy to it does not block."""
    if device.type != "cuda":
        return tuple(tensors)
    return tuple(tensor.contiguous().pin_memory() for tensor in tensors)


def move_tensors(tensors: Iterable[Tensor], device: torch.device) -> tuple[Tensor, ...]:
    """Queue the copy of `tensors` to `device`."""
    return tuple(tensor.to(device, non_blocking=True) for tensor in tensors)
