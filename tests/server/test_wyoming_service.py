import asyncio
import json
import socket
from contextlib import AsyncExitStack

import pytest
from wyoming.audio import AudioChunk, AudioStart
from wyoming.client import AsyncTcpClient
from wyoming.event import Event, read_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeVoice,
)

TEXT = "It is 21.5 degrees. Close the door."
BDL = SynthesizeVoice(name="bdl")


def create_client(server):
    return AsyncTcpClient("127.0.0.1", server.wyoming_port, read_timeout=60)


async def exchange_events(client, messages, last_type):
    for message in messages:
        await client.write_event(message if isinstance(message, Event) else message.event())
    events = [await client.read_event()]
    while events[-1].type not in (last_type, "error"):
        events.append(await client.read_event())
    return events


def run_conversation(server, *turns):
    """Return the replies to each turn, which is some messages and the type of the last reply."""

    async def send_turns():
        async with create_client(server) as client:
            return [await exchange_events(client, *turn) for turn in turns]

    return asyncio.run(send_turns())


def join_audio(events):
    return b"".join(
        AudioChunk.from_event(event).audio for event in events if AudioChunk.is_type(event.type)
    )


def test_describe_then_synthesize(server, voice, matches_speech):
    (info,), (pong,), speech, other = run_conversation(
        server,
        ([Event("unheard-of"), Describe()], "info"),
        ([Ping("x")], "pong"),
        ([Synthesize(TEXT, BDL)], "audio-stop"),
        ([Synthesize("Hi.", SynthesizeVoice(name="bdl", speaker="slt"))], "audio-stop"),
    )
    (program,) = Info.from_event(info).tts
    assert program.installed and program.supports_synthesize_streaming
    assert program.voices[0].name == voice.default_speaker
    assert sorted(entry.name for entry in program.voices if entry.installed) == sorted(
        voice.speakers
    )
    assert pong.data == {"text": "x"}
    assert AudioStart.from_event(speech[0]) == AudioStart(voice.sample_rate, 2, 1, 0)
    assert matches_speech(join_audio(speech), voice.speak(TEXT, "bdl"))
    assert matches_speech(join_audio(other), voice.speak("Hi.", "slt"))


def test_streamed_text_as_home_assistant_sends_it(server, voice, matches_speech):
    chunks = [SynthesizeChunk(letter) for letter in TEXT]
    first_events, remaining_events = run_conversation(
        server,
        ([SynthesizeStart(BDL), *chunks[:-5]], "audio-chunk"),
        ([*chunks[-5:], Synthesize(TEXT, BDL), SynthesizeStop()], "synthesize-stopped"),
    )
    event_types = [
        event.type for event in first_events + remaining_events if event.type != "audio-chunk"
    ]
    assert event_types == ["audio-start", "audio-stop", "synthesize-stopped"]
    assert matches_speech(join_audio(first_events + remaining_events), voice.speak(TEXT, "bdl"))


def test_sentence_is_spoken_when_sender_pauses(server, voice, matches_speech):
    first_events, remaining_events = run_conversation(
        server,
        ([SynthesizeStart(), SynthesizeChunk("One moment.")], "audio-chunk"),
        ([SynthesizeChunk(' "'), SynthesizeStop()], "synthesize-stopped"),
    )
    assert matches_speech(join_audio(first_events + remaining_events), voice.speak("One moment."))


@pytest.mark.parametrize("text", ["", "...", "😊"])
def test_text_without_words_gets_silence(server, text):
    whole, streamed = run_conversation(
        server,
        ([Synthesize(text)], "audio-stop"),
        ([SynthesizeStart(), SynthesizeChunk(text), SynthesizeStop()], "synthesize-stopped"),
    )
    assert [event.type for event in streamed[-2:]] == ["audio-stop", "synthesize-stopped"]
    for events in whole, streamed:
        assert events[0].type == "audio-start"
        assert set(join_audio(events)) == {0}


def test_ssml_with_language_is_spoken(server, voice, matches_speech):
    text = '<speak>Hi <break time="1s"/> you.</speak>'
    message = Synthesize(text, SynthesizeVoice(language="en"), "ssml")
    (events,) = run_conversation(server, ([message], "audio-stop"))
    assert matches_speech(join_audio(events), voice.speak(text, ssml=True))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_language_field_and_text_give_language(start_server, voice, matches_speech):
    german = "Das Licht ist jetzt aus, und die Tür ist zu."
    cases = [
        ("Car 2.", {"language": "en_GB"}, "emma", "en-gb"),
        ("Car 2.", {"name": "slt", "language": "de-DE"}, "slt", "de"),
        ("Car 2.", {"name": "slt", "language": "zz"}, "slt", "en-us"),
        (german, {"name": "slt"}, "slt", "de"),
    ]
    with start_server("--wyoming-port", 0) as server:
        for text, fields, speaker, language in cases:
            message = Event("synthesize", {"text": text, "voice": fields})
            (events,) = run_conversation(server, ([message], "audio-stop"))
            assert matches_speech(join_audio(events), voice.speak(text, speaker, language=language))
        for fields in {"input": german}, {"input": "Ja.", "language": "de"}:
            response = server.send_request("POST", "/v1/audio/speech", json.dumps(fields))
            assert response.getheader("Content-Language") == "de"
        response = server.send_request("POST", "/v1/audio/speech", '{"input":"a","language":"zz"}')
        assert json.loads(response.data)["error"]["param"] == "language"
    log = server.log_path.read_text()
    assert log.count("found text in German") == 1 and "Licht" not in log


@pytest.mark.parametrize(
    ("messages", "expected_text"),
    [
        ([Synthesize("猫猫猫猫")], "cannot say"),
        ([Synthesize("Hi.", SynthesizeVoice(name="nobody"))], "unknown voice"),
        ([Synthesize("Hi.", SynthesizeVoice(language="zz"))], "unknown language"),
        ([Synthesize("Hi.", text_format="pdf")], "text or ssml"),
        ([Synthesize("<speak>Hi", text_format="ssml")], "SSML"),
        ([Synthesize("a" * 20_001)], "at most 20000"),
        ([SynthesizeStart(), *[SynthesizeChunk(" " * 9000)] * 9], "at most 20000"),
        ([Event("synthesize", {"text": 5})], "field text is 5"),
    ],
)
def test_invalid_requests_get_error_event(server, messages, expected_text):
    ((error,),) = run_conversation(server, (messages, "error"))
    assert expected_text in error.data["text"]
    server.wait_for_requests(0)


@pytest.mark.parametrize(
    "line",
    [
        b"POST / HTTP/1.1",
        b"[]",
        b"{}",
        b'{"type": 1}',
        b'{"type": "synthesize", "data": 1}',
        b'{"type": "synthesize", "data": {"text": "Hi \\ud83d"}}',
        b'{"type": "synthesize", "data_length": "1"}',
        b'{"type": "synthesize", "data_length": 999999999}',
        b'{"type": "audio-chunk", "payload_length": 999999999}',
    ],
)
def test_malformed_event_closes_connection_with_error(server, line):
    with (
        socket.create_connection(("127.0.0.1", server.wyoming_port), 60) as connection,
        connection.makefile("rb") as replies,
    ):
        connection.sendall(line + b"\n")
        assert read_event(replies).type == "error"
        assert replies.read() == b""


def test_idle_streams_block_no_other_request(server):
    async def request_among_idle_streams():
        async with AsyncExitStack() as stack:

            async def open_connection():
                return await stack.enter_async_context(create_client(server))

            for index in range(64):
                client = await open_connection()
                await client.write_event(SynthesizeStart().event())
                await exchange_events(
                    client, [SynthesizeChunk("One" * (index % 2)), Ping()], "pong"
                )
            server.wait_for_requests(64)
            for _ in range(3):
                events = await exchange_events(
                    await open_connection(), [Synthesize("Hi.")], "audio-stop"
                )
                assert events[-1].type == "audio-stop"
            (error,) = await exchange_events(await open_connection(), [Ping()], "pong")
            assert error.data["code"] == "rate_limit_exceeded"
            assert server.send_request("POST", "/v1/audio/speech", '{"input": "Hi."}').status == 200

    server.wait_for_requests(0)
    asyncio.run(request_among_idle_streams())
    server.wait_for_requests(0)
