"""Rendering a long text's utterances in several processes."""

import signal
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from voiceloop.runtime.workers import get_worker_count, report_killed_worker
from voiceloop.synthesis.planning import PlannedUtterance
from voiceloop.synthesis.speech import Speech
from voiceloop.synthesis.utterance_renderer import RenderedWords, UtteranceRenderer

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from voiceloop.synthesis.utterance_cache import UtteranceCache

_MIN_PARALLEL_UTTERANCES = 40  # for fewer, starting the processes costs more than it gains
_MAX_SERIAL_MISSES = 8  # a rerun after a small edit starts no processes
_MAX_PENDING_PER_WORKER = 4  # bounds the memory
_IDLE_TIMEOUT_SECONDS = 20  # then a worker exits, also one whose parent was killed

_worker_renderer: UtteranceRenderer


def render_utterances(
    renderer: UtteranceRenderer,
    utterances: Iterator[PlannedUtterance],
    sample_rate: int,
    workers: int | None,
    cache: UtteranceCache | None = None,
    split_first: bool = False,
) -> Generator[Speech]:
    """Yield the speech of `utterances` in order, from `cache` or `workers` copies of `renderer`.

    None is one for each core. With 1, no utterance is read ahead. With `split_first` and no
    `cache`, a long first utterance comes in two pieces, so that its first words come sooner.
    """
    if split_first and not cache:
        for utterance in islice(utterances, 1):
            yield from renderer.stream_utterance(utterance, sample_rate)
    prefetched = [] if workers == 1 else list(islice(utterances, _MIN_PARALLEL_UTTERANCES))
    is_long = len(prefetched) == _MIN_PARALLEL_UTTERANCES
    worker_count = (workers or get_worker_count()) if is_long else 1
    pending: deque[Callable[[], Speech]] = deque()
    pool: Executor | None = None
    miss_count = 0

    def finish_utterance(
        utterance: PlannedUtterance, get_rendered: Callable[[], RenderedWords | None]
    ) -> Speech:
        rendered = get_rendered()
        if cache and rendered:
            cache.write_words(utterance, rendered)
        return renderer.assemble_speech(utterance, rendered, sample_rate)

    with report_killed_worker(), ExitStack() as stack:
        for utterance in chain(prefetched, utterances):
            if cache and (cached := cache.read_words(utterance)):
                pending.append(partial(renderer.assemble_speech, utterance, cached, sample_rate))
            elif worker_count == 1 or (
                cache and (miss_count := miss_count + 1) <= _MAX_SERIAL_MISSES
            ):
                render = partial(renderer.render_words, utterance, sample_rate)
                pending.append(partial(finish_utterance, utterance, render))
            else:
                pool = pool or stack.enter_context(_start_pool(renderer, worker_count))
                future = pool.submit(_render_in_worker, utterance, sample_rate)
                pending.append(partial(finish_utterance, utterance, future.result))
            if not pool or len(pending) > _MAX_PENDING_PER_WORKER * worker_count:
                yield pending.popleft()()
        while pending:
            yield pending.popleft()()


def _start_pool(renderer: UtteranceRenderer, worker_count: int) -> Executor:
    # Unlike multiprocessing, loky neither forks our threads nor runs the user's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(
        worker_count,
        timeout=_IDLE_TIMEOUT_SECONDS,
        initializer=_initialize_worker,
        initargs=(renderer,),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )


def _initialize_worker(renderer: UtteranceRenderer) -> None:
    global _worker_renderer
    _worker_renderer = renderer
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C


def _render_in_worker(utterance: PlannedUtterance, sample_rate: int) -> RenderedWords | None:
    return _worker_renderer.render_words(utterance, sample_rate)
