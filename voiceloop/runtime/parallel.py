"""Running one function over many recordings, on all cores or on a cluster."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import joblib
from joblib.externals.loky import process_executor

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.plugins import get_imported_plugins, import_plugins
from voiceloop.runtime.progress import track_progress
from voiceloop.runtime.workers import get_worker_count, report_killed_worker

SHAPES_RESULTS = False

_MAX_WORKER_GROWTH_BYTES = 2 << 30


def map_in_parallel[T](
    function: Callable[..., T], jobs: Iterable[tuple[Any, ...]], total: int, description: str
) -> Iterator[T]:
    """Yield `function(*job)` for each of the `total` `jobs` in order, as the task `description`.

    Jobs are drawn only as they are needed.
    """
    backend, _ = joblib.parallel.get_active_backend()
    # A cluster has its own size.
    worker_count = -1 if hasattr(backend, "client") else get_worker_count()
    pool = joblib.Parallel(
        worker_count, return_as="generator", max_nbytes=None, initializer=_raise_growth_limit
    )
    with report_killed_worker():
        plugins = get_imported_plugins()
        results = pool(joblib.delayed(_run_job)(plugins, function, *job) for job in jobs)
        yield from track_progress(results, description, total)


def _run_job[T](plugins: tuple[str, ...], function: Callable[..., T], *arguments: Any) -> T:
    import_plugins(plugins)
    return function(*arguments)


def _raise_growth_limit() -> None:
    """Keep joblib from replacing a worker that grows by 300 MB, for which it has no setting.

    A second model or a long clip adds that much, and each new worker loads its models again.
    """
    process_executor._MAX_MEMORY_LEAK_SIZE = _MAX_WORKER_GROWTH_BYTES


@contextmanager
def connect_to_cluster() -> Iterator[None]:
    """Make `map_in_parallel` use the Dask scheduler at `VOICELOOP_SCHEDULER`, if that is set."""
    address = os.environ.get("VOICELOOP_SCHEDULER")
    if not address:
        yield
        return
    from distributed import Client  # slow to import, and most runs have no cluster

    try:
        client = Client(address, timeout=10)
    except OSError, ValueError:
        raise VoiceLoopError(
            f"no Dask scheduler answers at {address}: start one, or unset VOICELOOP_SCHEDULER"
        ) from None
    with client, joblib.parallel_config(backend="dask"):
        yield
