"""Synthesis for one request.

A job's own thread processes the text and encodes the audio. The worker pool renders one utterance
at a time between those steps, as fast as the client reads the result.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Literal

import numpy as np

from voiceloop.server.catalogue import SpeakerChoice, VoiceCatalogue
from voiceloop.server.limits import MAX_AUDIO_SECONDS, RequestError, check_audio_duration
from voiceloop.server.streaming_text import StreamingText
from voiceloop.server.worker_pool import RenderTask, WorkerPool
from voiceloop.synthesis.planning import PlannedUtterance

type AudioEncoder = Callable[[Iterator[np.ndarray]], Generator[bytes]]

_SECONDS_PER_PHONE = 0.08  # of a fast speaker
_MAX_SECONDS_PER_CHARACTER = 1.5  # of digits and symbols, which are spelled out


@dataclass(frozen=True, kw_only=True)
class SynthesisRequest:
    """What a client asked for, over either protocol.

    `rate` is the speaking rate. `language` is a tag, or None for the speaker's or the text's own.
    """

    protocol: Literal["http", "wyoming"]
    text: str | StreamingText
    choice: SpeakerChoice
    sample_rate: int
    rate: float = 1.0
    ssml: bool = False
    language: str | None = None

    @property
    def is_waiting_for_text(self) -> bool:
        return isinstance(self.text, StreamingText) and self.text.is_waiting


class SpeechService:
    """The state that the HTTP and Wyoming servers share.

    Args:
        catalogue: The voices.
        pool: The processes that render utterances.
        max_requests: The limit on active requests. Each protocol has its own count, so that
            Wyoming's clients, who need no key, cannot lock out HTTP's.
    """

    def __init__(self, catalogue: VoiceCatalogue, pool: WorkerPool, max_requests: int) -> None:
        self.catalogue, self.pool, self.max_requests = catalogue, pool, max_requests
        self.jobs: set[SynthesisJob] = set()

    @contextmanager
    def start_job(self, request: SynthesisRequest, encoder: AudioEncoder) -> Iterator[SynthesisJob]:
        """Yield a job for `request`, whose samples go through `encoder`. Exiting cancels it."""
        active_count = sum(
            job.request.protocol == request.protocol and not job.request.is_waiting_for_text
            for job in self.jobs.copy()  # other threads remove jobs
        )
        if active_count >= self.max_requests:
            raise make_overload_error(f"{self.max_requests} requests")
        job = SynthesisJob(self, request, encoder)
        self.jobs.add(job)
        try:
            yield job
        finally:
            job.cancel().add_done_callback(lambda _: self.jobs.discard(job))


def make_overload_error(load: str) -> RequestError:
    """Make the error for a server that is at a limit. `load` is a count and its noun."""
    message = f"the server already has {load}: try again shortly"
    return RequestError(message, "rate_limit_exceeded", 429)


class SynthesisJob:
    """A request in progress.

    Attributes:
        left_out: Its keys are what the voice could not say so far.
        languages: Its keys are the espeak codes in which the text was read so far.
    """

    def __init__(
        self, service: SpeechService, request: SynthesisRequest, encoder: AudioEncoder
    ) -> None:
        self.request, self._service = request, service
        self.left_out: dict[str, None] = {}
        self.languages: dict[str, None] = {}
        self._executor = ThreadPoolExecutor(1)
        self._pending_samples: Future[np.ndarray] = Future()
        self._is_cancelled = False
        self._chunks = encoder(self._render_utterances())

    async def iter_chunks(self) -> AsyncIterator[bytes]:
        """Yield the encoded audio. No chunk is empty."""
        loop = asyncio.get_running_loop()
        while chunk := await loop.run_in_executor(
            self._executor, next, filter(None, self._chunks), b""
        ):
            yield chunk

    def release_slot(self) -> None:
        """Stop counting this job. Call it before the last message, which may prompt a request."""
        self._service.jobs.discard(self)

    def cancel(self) -> Future[None]:
        """Stop the work, and return a future that completes when the thread has finished."""
        self._is_cancelled = True
        self._pending_samples.cancel()
        closed = self._executor.submit(self._chunks.close)
        self._executor.shutdown(wait=False)
        return closed

    def _render_utterances(self) -> Iterator[np.ndarray]:
        request, total_seconds = self.request, 0.0
        deadline = 0.0  # when a client that plays the audio would run out of it
        for utterance in self._plan_utterances():
            self.left_out |= dict.fromkeys(utterance.left_out)
            if utterance.language:
                self.languages[utterance.language] = None
            if total_seconds and not utterance.words:  # it only carries `left_out`
                continue
            if self._is_cancelled:
                raise CancelledError
            deadline = max(deadline, time.monotonic())
            for samples in self._render_utterance(utterance, deadline, not total_seconds):
                seconds = len(samples) / request.sample_rate
                deadline += seconds
                total_seconds += seconds
                check_audio_duration(total_seconds)
                yield samples

    def _render_utterance(
        self, utterance: PlannedUtterance, deadline: float, is_first: bool
    ) -> Iterator[np.ndarray]:
        """Yield the samples of `utterance`, in two pieces if it is long and `is_first`."""
        prefixes: SimpleQueue[np.ndarray | None] = SimpleQueue()
        receive_prefix = prefixes.put if is_first else None
        task = RenderTask(
            self.request.choice.model, utterance, self.request.sample_rate, receive_prefix
        )
        self._pending_samples = future = self._service.pool.submit_task(task, deadline)
        future.add_done_callback(lambda _: prefixes.put(None))
        if (prefix := prefixes.get()) is None:
            yield future.result()
            return
        yield prefix
        if len(rest := future.result()[len(prefix) :]):
            yield rest

    def _plan_utterances(self) -> Iterable[PlannedUtterance]:
        """Plan lazily, unless the text might exceed the audio limit and can be rejected at once.

        A chat client sends a reply in fragments and stops at the first error, so a fragment
        without words gets silence.
        """
        request, text = self.request, self.request.text
        utterances = self._service.catalogue.voices[request.choice.model].plan_utterances(
            text,
            request.choice.speaker,
            request.rate,
            language=request.language,
            ssml=request.ssml,
            silent_without_words=True,
        )
        safe_length = MAX_AUDIO_SECONDS * request.rate / _MAX_SECONDS_PER_CHARACTER
        if not request.ssml and not (isinstance(text, str) and len(text) > safe_length):
            return utterances
        planned_utterances, total_seconds = [], 0.0
        for utterance in utterances:
            if self._is_cancelled:
                raise CancelledError
            total_seconds += _estimate_seconds(utterance)
            check_audio_duration(total_seconds)
            planned_utterances.append(utterance)
        return planned_utterances


def _estimate_seconds(utterance: PlannedUtterance) -> float:
    pairs = zip(utterance.words, utterance.entries, strict=True)
    phone_count = sum(len(word.phones) / entry.style.rate for word, entry in pairs)
    return phone_count * _SECONDS_PER_PHONE + sum(utterance.padding_seconds)


async def wait_for_first(*awaitables: Awaitable[object]) -> None:
    """Run `awaitables` until one finishes, cancel the others, and raise any exception."""
    tasks = list(map(asyncio.ensure_future, awaitables))
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        results = await asyncio.gather(*tasks, return_exceptions=True)
    for result in results:
        if isinstance(result, Exception):
            raise result
