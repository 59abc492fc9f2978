"""Running a blocking stream of speech in a thread, for asyncio."""

import asyncio
import contextvars
import queue
import threading
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterator
from contextlib import closing, suppress
from enum import Enum, auto
from typing import Any

from voiceloop.synthesis.speech import Speech


class _Signal(Enum):
    CHUNK_REQUEST = auto()  # from the thread
    END = auto()  # of the pieces, or of the chunks
    RESUME = auto()  # to the thread, after a piece
    STOP = auto()  # to the thread


class _StreamStopped(BaseException):
    """Unwinds the thread once its consumer has gone."""


async def stream_in_thread(
    start_stream: Callable[[Any], Generator[Speech]], text: object
) -> AsyncGenerator[Speech]:
    """Yield the pieces of `start_stream(text)`, which runs in a thread of its own.

    The thread waits for a reply to each message, so it never runs ahead of the consumer. If `text`
    is an async iterable, the consumer's own task awaits its chunks, and so cancellation and
    timeouts reach it.
    """
    loop = asyncio.get_running_loop()
    messages: asyncio.Queue[Speech | BaseException | _Signal] = asyncio.Queue()
    replies: queue.SimpleQueue[object] = queue.SimpleQueue()

    def send_message(message: Speech | BaseException | _Signal) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(messages.put_nowait, message)

    def exchange_message(message: Speech | _Signal) -> object:
        send_message(message)
        if (reply := replies.get()) is _Signal.STOP:
            raise _StreamStopped
        return reply

    def request_chunks() -> Iterator[object]:
        while (chunk := exchange_message(_Signal.CHUNK_REQUEST)) is not _Signal.END:
            yield chunk

    def produce_pieces() -> None:
        try:
            with closing(start_stream(text if chunks is None else request_chunks())) as pieces:
                for piece in pieces:
                    exchange_message(piece)
            send_message(_Signal.END)
        except BaseException as error:
            send_message(error)

    chunks = aiter(text) if isinstance(text, AsyncIterable) else None
    # A daemon, because a blocking `text` such as standard input must not delay the process's exit.
    threading.Thread(
        target=produce_pieces,
        name="voiceloop-astream",
        daemon=True,
        context=contextvars.copy_context(),
    ).start()
    try:
        while (message := await messages.get()) is not _Signal.END:
            if isinstance(message, BaseException):
                raise message
            if isinstance(message, Speech):
                yield message
                replies.put(_Signal.RESUME)
            else:
                assert chunks is not None
                replies.put(await anext(chunks, _Signal.END))
    finally:
        replies.put(_Signal.STOP)
