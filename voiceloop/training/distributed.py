"""Data-parallel training: a group of processes, each with its part of every batch.

A decoder step is too small for threads to share, so on a CPU each core gets a process.
"""

import multiprocessing
import multiprocessing.connection
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass, field
from multiprocessing.process import BaseProcess
from pathlib import Path

import torch
from torch import Tensor, distributed

from voiceloop.runtime.progress import send_progress_to
from voiceloop.runtime.workers import get_worker_count, make_killed_worker_error
from voiceloop.training import devices

# Huge pages, because each step's large tensors are newly mapped memory. PyTorch reads this once,
# when it creates its first tensor.
os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

_MIN_LOCAL_BATCH_SIZE = 8  # with fewer utterances, a process spends its time on per-step overhead
_EXIT_TIMEOUT_SECONDS = 1  # between a process's connections closing and its exit being visible


@dataclass(frozen=True, kw_only=True)
class ProcessGroup:
    """One rank's view of the processes that train together."""

    rank: int = 0
    size: int = 1
    device: torch.device = field(default_factory=devices.get_default_device)

    @property
    def dtype(self) -> torch.dtype:
        return devices.get_fastest_dtype(self.device)

    def autocast(self) -> AbstractContextManager[object]:
        """Compute in `dtype`. A CUDA graph cannot be captured with autocast's cache."""
        if self.dtype == torch.float32:
            return nullcontext()
        return torch.autocast(self.device.type, self.dtype, cache_enabled=False)

    def all_reduce(self, tensor: Tensor) -> Tensor:
        """Replace `tensor` by its sum over the group, and return it."""
        if self.size > 1:
            distributed.all_reduce(tensor)
        return tensor

    def set_gradients(self, parameters: Sequence[Tensor], gradients: Sequence[Tensor]) -> None:
        """Set the gradient of each of `parameters` to the group's mean of `gradients`."""
        total = self.all_reduce(torch.cat([gradient.flatten() for gradient in gradients]))
        means = (total / self.size).split([parameter.numel() for parameter in parameters])
        for parameter, mean in zip(parameters, means, strict=True):
            parameter.grad = torch.empty_like(parameter).copy_(mean.view(parameter.shape))

    def broadcast_result[T](self, function: Callable[[], T]) -> T:
        """Return the result of `function` on rank 0, whose disk the other ranks may not see."""
        results: list[T | None] = [function() if self.rank == 0 else None]
        if self.size > 1:
            distributed.broadcast_object_list(results)
        return results[0]  # type: ignore[return-value]


def launch_process_group[T](function: Callable[[ProcessGroup], T], batch_size: int) -> T:
    """Call `function` on each rank, and return this process's result.

    Under torchrun the ranks are its processes. Otherwise this one is rank 0, and starts as many
    others as the cores and `batch_size` allow.
    """
    if distributed.is_torchelastic_launched():
        store, rank, size = next(distributed.rendezvous("env://"))
        group = ProcessGroup(rank=rank, size=size, device=_agree_on_device(store, rank, size))
        if os.environ["LOCAL_WORLD_SIZE"] == str(size):
            _listen_on_loopback()
        return _run_rank(group, function, store, torch.get_num_threads())
    core_count, device = get_worker_count(), devices.get_default_device()
    size = max(min(core_count, batch_size // _MIN_LOCAL_BATCH_SIZE), 1)
    # On Windows, PyTorch's `FileStore` reads a path in the system's code page.
    has_unreadable_path = sys.platform == "win32" and not tempfile.gettempdir().isascii()
    if size == 1 or device != devices.CPU or has_unreadable_path:
        return _run_rank(ProcessGroup(), function, None, core_count)
    _listen_on_loopback()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        store_path, thread_count = str(Path(directory) / "rendezvous"), core_count // size
        groups = [ProcessGroup(rank=rank, size=size, device=device) for rank in range(size)]
        workers = [
            multiprocessing.get_context("spawn").Process(
                target=_run_worker_rank,
                args=(group, function, store_path, thread_count),
                daemon=True,
            )
            for group in groups[1:]
        ]
        for worker in workers:
            worker.start()
        try:
            store = distributed.FileStore(store_path, size)
            return _run_rank(groups[0], function, store, thread_count)
        except RuntimeError as error:
            if _has_killed_process(workers):
                raise make_killed_worker_error() from error
            raise
        finally:
            for worker in workers:
                worker.kill()


def _has_killed_process(processes: Sequence[BaseProcess]) -> bool:
    """Return whether a signal ended one of `processes`."""
    sentinels = [process.sentinel for process in processes]
    ready = multiprocessing.connection.wait(sentinels, _EXIT_TIMEOUT_SECONDS / 2)
    for process in processes:
        if process.sentinel in ready:
            process.join()
    return any((process.exitcode or 0) < 0 for process in processes)


def _agree_on_device(store: distributed.Store, rank: int, size: int) -> torch.device:
    """Return CUDA only if every rank's GPU works, since they must all use one backend."""
    local_status = "none"
    if torch.cuda.is_available():
        local_status = devices.get_cuda_device_error(int(os.environ["LOCAL_RANK"])) or "ok"
    store.set(f"gpu/{rank}", local_status)
    statuses = {store.get(f"gpu/{other_rank}").decode() for other_rank in range(size)}
    if statuses == {"ok"}:
        return devices.CUDA
    if statuses != {"none"}:
        cause = min(statuses - {"ok", "none"}, default="one of the machines has no GPU")
        devices.fall_back_to_cpu(cause, should_log=rank == 0)
    return devices.CPU


def _listen_on_loopback() -> None:
    """Keep gloo off the address of the host's name, which other machines can reach."""
    import psutil  # the GPU benchmark runs without it

    for interface_name, addresses in psutil.net_if_addrs().items():
        if any(entry.address == "127.0.0.1" for entry in addresses):
            os.environ["GLOO_SOCKET_IFNAME"] = interface_name


def _run_worker_rank[T](
    group: ProcessGroup, function: Callable[[ProcessGroup], T], store_path: str, thread_count: int
) -> None:
    with suppress(KeyboardInterrupt):
        try:
            _run_rank(group, function, distributed.FileStore(store_path, group.size), thread_count)
        except RuntimeError:
            # If rank 0 has failed or a peer was killed, rank 0 reports it and ends this process.
            parent = multiprocessing.parent_process()
            if parent is not None:
                parent.join(_EXIT_TIMEOUT_SECONDS)
                if parent.is_alive():
                    raise


def _run_rank[T](
    group: ProcessGroup,
    function: Callable[[ProcessGroup], T],
    store: distributed.Store | None,
    thread_count: int,
) -> T:
    torch.set_num_threads(thread_count)
    torch.set_flush_denormal(True)
    if group.size > 1:
        use_nccl = group.device == devices.CUDA and distributed.is_nccl_available()  # Linux only
        distributed.init_process_group(
            "nccl" if use_nccl else "gloo", store=store, rank=group.rank, world_size=group.size
        )
    try:
        with send_progress_to(None) if group.rank else nullcontext():
            return function(group)
    finally:
        torch.set_flush_denormal(False)
        if group.size > 1:
            distributed.destroy_process_group()
