"""OpenAI's `POST /v1/audio/speech`."""

import base64
import codecs
import io
import json
from collections.abc import AsyncIterator, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import msgspec
import numpy as np
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from voiceloop.audio.writers import MEDIA_TYPES, open_encoder
from voiceloop.runtime.settings import SettingsError, parse_settings
from voiceloop.server import limits
from voiceloop.server.catalogue import to_language_tag
from voiceloop.server.errors import make_error_body, to_request_error
from voiceloop.server.jobs import SpeechService, SynthesisJob, SynthesisRequest, wait_for_first
from voiceloop.server.limits import RequestError
from voiceloop.server.routing import make_left_out_headers, read_body
from voiceloop.synthesis.style import RATE_RANGE

_OPENAI_SAMPLE_RATE = 24000
_LOSSLESS_FORMATS = "wav", "flac"  # their headers state the sample rate and the length
_AUTOMATIC_LANGUAGES = "", "auto"
_MAX_WRITE_BYTES = 256 << 10  # the client timeout applies to each write


@dataclass(frozen=True, kw_only=True)
class _SpeechRequestBody:
    # Unlike a name, which is a plain `str`, it is not converted from a number.
    input: Annotated[str, msgspec.Meta(description="the text to speak")]
    model: str | None = None
    voice: str | None = None
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: Annotated[float, msgspec.Meta(ge=RATE_RANGE[0], le=RATE_RANGE[1])] = 1.0
    stream_format: Literal["sse", "audio"] | None = None
    stream: bool | None = None  # not OpenAI's, but clients of other speech servers send it
    language: str | None = None  # not OpenAI's either


class SpeechEndpoint:
    """Speaks with `service`. It is plain ASGI, to detect a disconnect before it responds too."""

    def __init__(self, service: SpeechService) -> None:
        self._service = service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        http_request, catalogue = Request(scope, receive), self._service.catalogue
        body = _parse_body(await read_body(http_request, limits.check_message_size))
        choice = catalogue.select_speaker(body.voice, catalogue.resolve_models(body.model))
        language = None if body.language in _AUTOMATIC_LANGUAGES else body.language
        if language:
            catalogue.resolve_language_tag(language)
        sample_rate = _OPENAI_SAMPLE_RATE
        if body.response_format in _LOSSLESS_FORMATS:
            sample_rate = catalogue.voices[choice.model].sample_rate
        request = SynthesisRequest(
            protocol="http",
            text=body.input,
            choice=choice,
            sample_rate=sample_rate,
            rate=body.speed,
            language=language,
        )
        is_streamed = _should_stream(body, http_request.headers)
        encoder = partial(_encode_audio, body.response_format, sample_rate, is_streamed)
        with self._service.start_job(request, encoder) as job:
            # After the body, the only message that `receive` can return is a disconnect.
            await wait_for_first(_send_response(job, body, is_streamed, send), receive())


def _parse_body(data: bytes) -> _SpeechRequestBody:
    """Parse the JSON in `data`, ignoring null values and other fields, such as `instructions`."""
    try:
        fields = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=dict)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        message = f'{error}: send UTF-8 JSON like {{"input": "Hello."}}'
        raise RequestError(message, "invalid_json") from None
    fields = {name: value for name, value in fields.items() if value is not None}
    if "input" not in fields:
        message = "input is missing: give the text to speak"
        raise RequestError(message, "missing_required_parameter", param="input")
    if isinstance(voice := fields.get("voice"), dict):  # OpenAI's form for a custom voice
        fields["voice"] = voice.get("id", voice)
    try:
        body = parse_settings(_SpeechRequestBody, fields, noun="field", ignore_unknown=True)
    except SettingsError as error:
        raise RequestError(str(error), param=error.name) from None
    limits.check_text_length(len(body.input), limits.MAX_HTTP_CHARACTERS)
    return body


def _should_stream(body: _SpeechRequestBody, headers: Headers) -> bool:
    """Return whether to send audio as it is made. A streamed WAV or FLAC header has no length."""
    if body.stream_format is not None:
        return True
    if body.stream is not None:
        return body.stream
    if body.response_format == "wav":
        # Sent by `with_streaming_response` of OpenAI's client. It does not apply to FLAC, which
        # libsndfile cannot read without a length.
        return headers.get("x-stainless-raw-response") == "stream"
    return body.response_format != "flac"


def _encode_audio(
    audio_format: str, sample_rate: int, is_streamed: bool, pieces: Iterator[np.ndarray]
) -> Generator[bytes]:
    buffer = io.BytesIO()
    with open_encoder(buffer, audio_format, sample_rate, seek=not is_streamed) as write_samples:
        for samples in pieces:
            write_samples(samples)
            if is_streamed:
                yield buffer.getvalue()
                buffer.seek(0)
                buffer.truncate()
    yield buffer.getvalue()


async def _send_response(
    job: SynthesisJob, body: _SpeechRequestBody, is_streamed: bool, send: Send
) -> None:
    audio_chunks = job.iter_chunks()
    first_chunk = await anext(audio_chunks)  # until here, a failure can set the status
    chunks = _prepend_chunk(first_chunk, audio_chunks)
    headers = {"Content-Type": MEDIA_TYPES[body.response_format], "Cache-Control": "no-store"}
    if job.languages:  # a stream's header has those of its first sentence
        headers["Content-Language"] = ", ".join(map(to_language_tag, list(job.languages)))
    if body.stream_format == "sse":
        chunks, headers["Content-Type"] = _to_events(chunks, job), "text/event-stream"
    if not is_streamed:
        headers |= {"Content-Length": str(len(first_chunk))} | make_left_out_headers(job.left_out)
    await send({"type": "http.response.start", "status": 200, "headers": Headers(headers).raw})
    async for chunk in chunks:
        for start in range(0, len(chunk), _MAX_WRITE_BYTES):
            part = chunk[start : start + _MAX_WRITE_BYTES]
            if not is_streamed and start + len(part) == len(chunk):
                job.release_slot()  # Content-Length makes this the end for the client
            await send({"type": "http.response.body", "body": part, "more_body": True})
    job.release_slot()
    await send({"type": "http.response.body"})


async def _prepend_chunk(first_chunk: bytes, chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    yield first_chunk
    async for chunk in chunks:
        yield chunk


async def _to_events(chunks: AsyncIterator[bytes], job: SynthesisJob) -> AsyncIterator[bytes]:
    try:
        async for chunk in chunks:
            yield _format_event("speech.audio.delta", audio=base64.b64encode(chunk).decode())
    except Exception as error:
        yield _format_event("error", **make_error_body(to_request_error(error)))
    else:
        usage = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}  # nothing is billed
        yield _format_event("speech.audio.done", usage=usage, left_out=list(job.left_out))


def _format_event(event_type: str, **fields: object) -> bytes:
    return f"data: {json.dumps({'type': event_type, **fields})}\n\n".encode()
