"""Wyoming, the protocol of Home Assistant's voice services."""

import asyncio
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import Attribution, Describe, Info, TtsProgram, TtsVoice
from wyoming.ping import Ping, Pong
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeStopped,
)

from voiceloop.audio.writers import to_int16
from voiceloop.runtime.settings import SettingsError, parse_settings
from voiceloop.server import limits
from voiceloop.server.catalogue import VoiceCatalogue
from voiceloop.server.errors import to_request_error
from voiceloop.server.jobs import (
    SpeechService,
    SynthesisRequest,
    make_overload_error,
    wait_for_first,
)
from voiceloop.server.limits import RequestError
from voiceloop.server.streaming_text import StreamingText

# Beyond one for each request. The limit keeps file descriptors and threads free for HTTP.
MAX_IDLE_CONNECTIONS = 64

_CHUNK_BYTES = 8192
_SAMPLE_BYTES = 2
_MAX_QUEUED_EVENTS = 16
_LINGER_SECONDS = 2


@dataclass(frozen=True, kw_only=True)
class _VoiceFields:
    name: str | None = None
    language: str | None = None
    speaker: str | None = None


@dataclass(frozen=True, kw_only=True)
class _EventFields:
    """The fields of the events that are answered. The `wyoming` package checks no types."""

    text: str | None = None
    voice: _VoiceFields | None = None
    text_format: str | None = None


class WyomingServer:
    """Answers Wyoming connections with `service`."""

    def __init__(self, service: SpeechService) -> None:
        self._service, self._connection_count = service, 0

    async def handle_connection(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        """Serve the client on `reader` and `writer` until it disconnects, fails or times out."""
        connection = _WyomingConnection(self._service, reader, writer)
        max_connections = self._service.max_requests + MAX_IDLE_CONNECTIONS
        self._connection_count += 1
        with suppress(OSError, EOFError, asyncio.CancelledError):
            try:
                if self._connection_count > max_connections:
                    raise make_overload_error(f"{max_connections} Wyoming connections")
                await wait_for_first(connection.read_events(), connection.handle_events())
            except ConnectionError, EOFError:
                pass
            except Exception as error:
                await connection.send_error(to_request_error(error))
            writer.close()
            await asyncio.wait_for(writer.wait_closed(), limits.CLIENT_TIMEOUT_SECONDS)
        writer.transport.abort()  # `close` alone waits for the client to read the buffered data
        self._connection_count -= 1


def _describe_service(catalogue: VoiceCatalogue) -> Info:
    """List each speaker as a voice, since Home Assistant has no menu for speakers."""
    common: dict[str, Any] = {"attribution": Attribution("VoiceLoop", ""), "installed": True}
    voices = [
        TtsVoice(name, description=name, version=None, languages=[choice.language], **common)
        for name, choice in catalogue.speakers.items()
    ]
    program = TtsProgram(
        "voiceloop",
        description="VoiceLoop",
        version=None,
        voices=voices,
        supports_synthesize_streaming=True,
        **common,
    )
    return Info(tts=[program])


class _SizeLimitedReader:
    """Limits the `wyoming` package, which reads as many bytes as an event's header declares."""

    def __init__(self, reader: asyncio.StreamReader) -> None:
        self._reader, self.readline = reader, reader.readline

    async def readexactly(self, byte_count: int) -> bytes:
        limits.check_message_size(byte_count)
        return await self._reader.readexactly(byte_count)


class _WyomingConnection:
    def __init__(
        self, service: SpeechService, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._service, self._reader, self._writer = service, reader, writer
        self._events: asyncio.Queue[Event] = asyncio.Queue(_MAX_QUEUED_EVENTS)

    async def read_events(self) -> None:
        """Queue events until EOF, beside `handle_events`, to detect a disconnect at once."""
        reader: Any = _SizeLimitedReader(self._reader)
        while True:
            try:
                event = await async_read_event(reader)
            except AttributeError, LookupError, RecursionError, TypeError:
                event = None
            if event is None and self._reader.at_eof():
                return
            if event is None or not isinstance(event.type, str):
                raise RequestError("that is not a Wyoming event: send a line of JSON with a type")
            await self._events.put(event)

    async def handle_events(self) -> None:
        while True:
            event = await asyncio.wait_for(self._events.get(), limits.CLIENT_TIMEOUT_SECONDS)
            if Synthesize.is_type(event.type):
                await self._send_speech(self._parse_request(event))
            elif SynthesizeStart.is_type(event.type):
                await self._handle_text_stream(self._parse_request(event))
            else:
                await self._answer_query(event)

    async def send_error(self, error: RequestError) -> None:
        """Send `error` and EOF, since some clients ignore errors and would wait for audio."""
        await self._send_event(Error(str(error), error.code))
        self._writer.write_eof()
        # Closing with unread input would reset the connection, and the error could be lost.
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while await self._reader.read(_CHUNK_BYTES):
                    pass

    async def _answer_query(self, event: Event) -> None:
        """Answer `describe` and `ping`. The protocol has a server ignore unknown events."""
        if Describe.is_type(event.type):
            await self._send_event(_describe_service(self._service.catalogue))
        elif Ping.is_type(event.type):
            await self._send_event(Pong(_parse_fields(event).text))

    def _parse_request(self, event: Event) -> SynthesisRequest:
        fields, catalogue = _parse_fields(event), self._service.catalogue
        voice, text = fields.voice or _VoiceFields(), fields.text or ""
        limits.check_text_length(len(text), limits.MAX_WYOMING_CHARACTERS)
        if fields.text_format not in (None, "text", "ssml"):
            raise RequestError(f"the text format is {fields.text_format!r:.100}: use text or ssml")
        language, models = voice.language or None, catalogue.resolve_models(None)
        if voice.name and voice.speaker:
            models = [catalogue.select_speaker(voice.name, models).model]
        if name := voice.speaker or voice.name:
            choice = catalogue.select_speaker(name, models)
            try:
                catalogue.resolve_language_tag(language or choice.language)
            except RequestError:  # the client did name a speaker, who reads in their own language
                language = None
        elif language:
            choice = catalogue.select_language_speaker(language)
        else:
            choice = catalogue.select_speaker(None, models)
        return SynthesisRequest(
            protocol="wyoming",
            text=text,
            choice=choice,
            sample_rate=catalogue.voices[choice.model].sample_rate,
            ssml=fields.text_format == "ssml",
            language=language,
        )

    async def _handle_text_stream(self, request: SynthesisRequest) -> None:
        catalogue = self._service.catalogue
        language = catalogue.resolve_language_tag(request.language or request.choice.language)
        text = StreamingText(language, flush_on_pause=not request.ssml)
        try:
            speech = self._send_speech(replace(request, text=text))
            await wait_for_first(speech, self._receive_text(text))
        finally:
            text.close()
        await self._send_event(SynthesizeStopped())

    async def _receive_text(self, text: StreamingText) -> None:
        """Add chunks to `text` until the stream stops. Only text resets the timeout."""
        loop = asyncio.get_running_loop()
        async with asyncio.timeout(limits.CLIENT_TIMEOUT_SECONDS) as timeout:
            while not SynthesizeStop.is_type((event := await self._events.get()).type):
                if not SynthesizeChunk.is_type(event.type):
                    # A `synthesize` here repeats the whole text for older servers, and is ignored.
                    await self._answer_query(event)
                elif chunk := _parse_fields(event).text:
                    text.add_chunk(chunk)
                    timeout.reschedule(loop.time() + limits.CLIENT_TIMEOUT_SECONDS)
        text.close()
        await asyncio.Future()  # later events wait until the speech ends

    async def _send_speech(self, request: SynthesisRequest) -> None:
        audio_format, byte_count = (request.sample_rate, _SAMPLE_BYTES, 1), 0

        def get_timestamp_ms() -> int:
            return 1000 * byte_count // (_SAMPLE_BYTES * request.sample_rate)

        with self._service.start_job(request, _encode_pcm) as job:
            async for audio in job.iter_chunks():
                if not byte_count:
                    await self._send_event(AudioStart(*audio_format, 0))
                for start in range(0, len(audio), _CHUNK_BYTES):
                    chunk = audio[start : start + _CHUNK_BYTES]
                    await self._send_event(AudioChunk(*audio_format, chunk, get_timestamp_ms()))
                    byte_count += len(chunk)
            job.release_slot()
        await self._send_event(AudioStop(get_timestamp_ms()))

    async def _send_event(self, message: Eventable) -> None:
        try:
            async with asyncio.timeout(limits.CLIENT_TIMEOUT_SECONDS):
                await async_write_event(message.event(), self._writer)
        except TimeoutError:
            self._writer.transport.abort()  # the client would not read an error either
            raise ConnectionAbortedError from None


def _parse_fields(event: Event) -> _EventFields:
    try:
        fields = parse_settings(
            _EventFields, event.data or {}, noun="field", strict_types=True, ignore_unknown=True
        )
        msgspec.json.encode(fields)  # fails on half of a surrogate pair, which JSON can hold
    except SettingsError as error:
        raise RequestError(f"in {event.type}, {error}") from None
    except UnicodeError:
        raise RequestError(f"{event.type} holds invalid Unicode: send whole characters") from None
    return fields


def _encode_pcm(pieces: Iterator[np.ndarray]) -> Generator[bytes]:
    return (to_int16(samples).tobytes() for samples in pieces)
