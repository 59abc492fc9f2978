import asyncio
import json
from concurrent.futures import Future
from queue import SimpleQueue

import numpy as np
import pytest

from voiceloop.server.access import AccessPolicy
from voiceloop.server.app import create_app
from voiceloop.server.catalogue import VoiceCatalogue
from voiceloop.server.jobs import SpeechService


class StubPool:
    """Answers the first tasks with `seconds` of silence each, and leaves the next pending."""

    def __init__(self, *seconds):
        self.seconds, self.deadlines, self.pending_futures = list(seconds), [], SimpleQueue()

    def submit_task(self, task, deadline):
        self.deadlines.append(deadline)
        future = Future()
        if self.seconds:
            future.set_result(
                np.broadcast_to(np.float32(0), self.seconds.pop(0) * task.sample_rate)
            )
        else:
            self.pending_futures.put(future)
        return future


def post_request(voice, pool, disconnect=False, **fields):
    """Return the messages that the app sent, and the future that was pending at a disconnect."""
    body = json.dumps({"input": "Hello. " * 9, "response_format": "pcm", **fields}).encode()
    incoming_messages, sent_messages, abandoned_futures = (
        [{"type": "http.request", "body": body}],
        [],
        [],
    )

    async def receive():
        if incoming_messages:
            return incoming_messages.pop()
        if not disconnect:
            await asyncio.Future()
        abandoned_futures.append(await asyncio.to_thread(pool.pending_futures.get, timeout=60))
        return {"type": "http.disconnect"}

    async def send(message):
        sent_messages.append(message)

    app = create_app(SpeechService(VoiceCatalogue({"one": voice}), pool, 1), AccessPolicy())
    scope = {"type": "http", "method": "POST", "path": "/v1/audio/speech"}
    asyncio.run(app(scope | {"headers": [(b"host", b"localhost")]}, receive, send))
    return sent_messages, abandoned_futures


@pytest.mark.parametrize("audio_format", ["pcm", "mp3", "flac"])
@pytest.mark.parametrize("rendered_count", [0, 2])
def test_disconnect_cancels_pending_work(voice, audio_format, rendered_count):
    pool = StubPool(*[1] * rendered_count)
    _, (future,) = post_request(voice, pool, disconnect=True, response_format=audio_format)
    assert future.cancelled()
    assert len(pool.deadlines) == rendered_count + 1


def test_deadline_is_end_of_previous_audio(voice):
    pool = StubPool(100, 200, 1)
    post_request(voice, pool, input="One. Two. Three.")
    assert np.diff(pool.deadlines) == pytest.approx([100, 200])


def test_audio_over_limit_leaves_response_incomplete(voice):
    sent_messages, _ = post_request(voice, StubPool(1, 1800))
    assert [message.get("more_body") for message in sent_messages] == [None, True]
    sent_messages, _ = post_request(voice, StubPool(1, 1800), stream_format="sse")
    assert json.loads(sent_messages[2]["body"][6:])["error"]["code"] == "audio_too_long"


def test_longest_prose_at_lowest_speed_is_accepted(voice, sentences):
    pool = StubPool()
    _, abandoned_futures = post_request(
        voice, pool, disconnect=True, input=" ".join(sentences)[:4096], speed=0.25
    )
    assert abandoned_futures
