import asyncio
import itertools
import threading
from contextlib import aclosing

import numpy as np
import pytest

from voiceloop import Speech, VoiceLoopError

CHUNKS = ["We left ea", "rly. The train ", "was late."]
TIMEOUT_SECONDS = 60  # reached only by a deadlock


async def iter_async(chunks):
    for chunk in chunks:
        await asyncio.sleep(0)
        yield chunk


async def collect_pieces(pieces):
    return [piece async for piece in pieces]


@pytest.fixture(autouse=True)
def assert_threads_exit():
    yield
    for thread in threading.enumerate():
        if thread.name == "voiceloop-astream":
            thread.join(TIMEOUT_SECONDS)
            assert not thread.is_alive()


@pytest.mark.parametrize("convert", ["".join, iter, iter_async], ids=["str", "sync", "async"])
def test_pieces_equal_those_of_stream(voice, convert):
    options = {"speaker": "slt", "rate": 2, "pitch": 1, "volume": -3, "sample_rate": 8000}
    options |= {"lexicon": {"train": "bus"}, "prime": "Yes?"}
    pieces = asyncio.run(collect_pieces(voice.astream(convert(CHUNKS), **options)))
    assert len(pieces) == 2
    np.testing.assert_array_equal(
        Speech.join(pieces).samples, voice.speak(CHUNKS, **options).samples
    )


def test_event_loop_runs_while_input_blocks(voice):
    is_released = threading.Event()

    def iter_blocking_chunks():
        assert is_released.wait(TIMEOUT_SECONDS)
        yield "Go."

    async def release_and_collect():
        task = asyncio.create_task(collect_pieces(voice.astream(iter_blocking_chunks())))
        await asyncio.sleep(0.01)
        is_released.set()
        return await task

    assert asyncio.run(release_and_collect())[0].words[0].text == "go"


def test_cancellation_reaches_waiting_source(voice):
    events = []

    async def iter_stalling_chunks(is_waiting):
        yield "One. Two is next "
        try:
            is_waiting.set()
            await asyncio.Event().wait()
        finally:
            events.append("source closed")

    async def consume_pieces(is_waiting):
        async for piece in voice.astream(iter_stalling_chunks(is_waiting)):
            events.append(piece.words[0].text)

    async def cancel_consumer():
        task = asyncio.create_task(consume_pieces(is_waiting := asyncio.Event()))
        await is_waiting.wait()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel_consumer())
    assert events == ["one", "source closed"]


@pytest.mark.parametrize("convert", [iter, iter_async], ids=["sync", "async"])
def test_closing_stops_reading_endless_input(voice, convert):
    counter = itertools.count()

    async def take_first_piece():
        async with aclosing(voice.astream(convert("Go on. " for _ in counter))) as pieces:
            return await anext(pieces)

    assert [word.text for word in asyncio.run(take_first_piece()).words] == ["go", "on"]
    assert next(counter) < 5


def test_errors_reach_consumer(voice):
    async def iter_failing_chunks():
        yield "Go"
        raise ConnectionError("the model stopped")

    with pytest.raises(ConnectionError, match="the model stopped"):
        asyncio.run(collect_pieces(voice.astream(iter_failing_chunks())))
    with pytest.raises(TypeError, match="a chunk of text is None"):
        asyncio.run(collect_pieces(voice.astream(iter_async([None]))))
    with pytest.raises(VoiceLoopError, match="unknown speaker"):
        asyncio.run(collect_pieces(voice.astream("Hi", "nobody")))
