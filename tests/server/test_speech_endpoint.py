import base64
import io
import json
import wave
from typing import get_args, get_type_hints
from urllib.parse import unquote

import av
import numpy as np
import openai
import pytest
import soundfile
from openai.types.audio import SpeechCreateParams, SpeechModel
from openai.types.audio.speech_create_params import Voice as OpenAIVoice
from openai.types.shared import ErrorObject

TEXT = "Good morning. It is raining."
FORMATS = get_args(get_type_hints(SpeechCreateParams)["response_format"])
CODECS = {"mp3": "mp3", "opus": "opus", "aac": "aac", "flac": "flac", "wav": "pcm_s16le"}


@pytest.fixture(scope="module")
def create_speech(server):
    with server.create_client() as client:
        defaults = {"model": "tts-1", "voice": "bdl", "input": TEXT, "response_format": "pcm"}
        yield lambda **fields: client.audio.speech.create(**defaults | fields)


@pytest.fixture(scope="module")
def expected(voice):
    return voice.speak(TEXT, "bdl", sample_rate=24000)


@pytest.mark.parametrize("audio_format", FORMATS)
def test_every_format_contains_speech(create_speech, expected, matches_speech, audio_format):
    data = create_speech(response_format=audio_format).content
    if audio_format == "pcm":
        assert matches_speech(data, expected)
        return
    with av.open(io.BytesIO(data)) as file:
        assert file.streams.audio[0].codec_context.codec.canonical_name == CODECS[audio_format]
        resampler = av.AudioResampler("flt", "mono", 24000)
        frames = [output for frame in file.decode() for output in resampler.resample(frame)]
    samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    assert len(samples) / 24000 == pytest.approx(expected.seconds, abs=0.15)
    correlation = np.correlate(np.pad(samples, 2400), expected.samples[:12000])[:4800].max()
    assert correlation / np.sum(expected.samples[:12000] ** 2) > 0.8
    if audio_format != "aac":
        samples, rate = soundfile.read(io.BytesIO(data))
        assert len(samples) / rate == pytest.approx(expected.seconds, abs=0.15)


@pytest.mark.parametrize("text", ["...", "---", "😊", "🎉🎉!", "", "**"])
def test_text_without_words_gets_short_silence(create_speech, text):
    pcm = create_speech(input=text).content
    assert 0.1 < len(pcm) / 48_000 < 0.5
    assert not any(pcm)


@pytest.mark.parametrize("audio_format", CODECS)
def test_silence_decodes_in_every_format(create_speech, audio_format):
    with av.open(
        io.BytesIO(create_speech(input="...", response_format=audio_format).content)
    ) as file:
        assert 0.1 < sum(frame.samples / frame.sample_rate for frame in file.decode()) < 0.5


@pytest.mark.parametrize("fields", [{}, {"stream": False}])
def test_wav_that_is_not_streamed_has_its_length(server, expected, fields):
    body = {"input": TEXT + " 猫", "voice": "bdl", "response_format": "wav", **fields}
    response = server.send_request("POST", "/v1/audio/speech", json.dumps(body))
    with wave.open(io.BytesIO(response.data)) as file:
        assert file.getnframes() / file.getframerate() == pytest.approx(expected.seconds, abs=0.01)
    assert int(response.getheader("content-length")) == len(response.data)
    assert unquote(response.getheader("x-left-out")) == "猫"


@pytest.mark.parametrize("audio_format", ["mp3", "opus", "aac"])
def test_lossy_formats_can_be_sent_whole(create_speech, audio_format):
    result = create_speech(input="Hi.", response_format=audio_format, extra_body={"stream": False})
    assert int(result.response.headers["content-length"]) == len(result.content)
    with av.open(io.BytesIO(result.content)) as file:
        assert any(frame.to_ndarray().any() for frame in file.decode())


def test_streaming_client_gets_streamed_wav(server, create_speech):
    fields = {"model": "tts-1", "voice": "slt", "input": "Hi.", "response_format": "wav"}
    assert (
        "content-length"
        not in create_speech(**fields, extra_body={"stream": True}).response.headers
    )
    with (
        server.create_client() as client,
        client.audio.speech.with_streaming_response.create(**fields) as response,
    ):
        assert response.headers["transfer-encoding"] == "chunked"


def test_default_format_is_mp3(create_speech):
    response = create_speech(
        input="Hi.", response_format=openai.omit, instructions="Be kind."
    ).response
    assert response.headers["content-type"] == "audio/mpeg"


@pytest.mark.parametrize("speed", [0.25, 4])
def test_speed_sets_speaking_rate(create_speech, voice, matches_speech, speed):
    data = create_speech(input="Hello.", speed=speed, voice={"id": "slt"}).content
    assert matches_speech(data, voice.speak("Hello.", "slt", speed, sample_rate=24000))


def test_openai_names_give_the_default_speaker(create_speech, voice, matches_speech):
    names = [name for name in get_args(get_args(OpenAIVoice)[1]) if name not in voice.speakers]
    default = voice.speak("Hi.", sample_rate=24000)
    for index, name in enumerate(names):
        model = get_args(SpeechModel)[index % len(get_args(SpeechModel))]
        assert matches_speech(
            create_speech(input="Hi.", voice=name, model=model).content, default
        ), name
    assert names


def test_chat_reply_is_spoken_without_markup(create_speech, voice, matches_speech):
    reply = "## Steps\n\n- **Close** the door 😊\n- See [the guide](https://example.com/a_b)"
    plain = voice.speak("## Steps\n\n- Close the door\n- See the guide", "bdl", sample_rate=24000)
    assert [word.text.lower() for word in plain.words][:2] == ["steps", "close"]
    assert matches_speech(create_speech(input=reply).content, plain)


def test_server_sent_events_carry_audio(create_speech, expected, matches_speech):
    response = create_speech(input=TEXT + " 猫", stream_format="sse")
    assert response.response.headers["content-type"] == "text/event-stream"
    *deltas, done = [json.loads(event[6:]) for event in response.text.strip().split("\n\n")]
    assert [event["type"] for event in deltas] == ["speech.audio.delta"] * 2
    assert (done["type"], done["left_out"]) == ("speech.audio.done", ["猫"])
    assert matches_speech(b"".join(base64.b64decode(event["audio"]) for event in deltas), expected)


@pytest.mark.parametrize("audio_format", FORMATS)
def test_audio_is_streamed_until_disconnect(server, audio_format):
    with (
        server.create_client() as client,
        client.audio.speech.with_streaming_response.create(
            model="tts-1",
            voice="slt",
            input="This is a sentence. " * 200,
            response_format=audio_format,
            speed=0.5,
            stream_format="audio",
        ) as response,
    ):
        chunks = response.iter_bytes(2000)
        assert next(chunks)
        server.wait_for_requests(1)
    server.wait_for_requests(0)


@pytest.mark.parametrize(
    ("fields", "param", "expected_text"),
    [
        ({"input": "猫猫猫猫"}, "input", "cannot say"),
        ({"input": "a" * 4097}, "input", "at most 4096"),
        ({"input": "777777777777 " * 315, "speed": 0.25}, "input", "over 30 minutes"),
        ({"input": 5}, "input", "`str`"),
        ({"input": None}, "input", "missing"),
        ({"speed": 4.01}, "speed", "4"),
        ({"speed": "nan"}, "speed", "nan"),
        ({"speed": 0.2}, "speed", "0.25"),
        ({"voice": "bld"}, "voice", "unknown voice 'bld'"),
        ({"voice": "voiceloop/bundled/voice.vloop"}, "voice", "unknown voice"),
        ({"response_format": "m4b"}, "response_format", "'mp3'"),
        ({"stream_format": "lines"}, "stream_format", "'sse'"),
    ],
)
def test_invalid_fields_are_named(create_speech, fields, param, expected_text):
    with pytest.raises(openai.BadRequestError) as raised:
        create_speech(**fields)
    error = ErrorObject.model_validate(raised.value.body)
    assert (error.type, error.param) == ("invalid_request_error", param)
    assert expected_text in error.message


def test_unknown_model_is_not_found(create_speech):
    with pytest.raises(openai.NotFoundError) as raised:
        create_speech(model="voiceloop/bundled")
    assert raised.value.code == "model_not_found"


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"[" * 100_000,
        b"{",
        b"[]",
        b"\xff",
        b'{"input": "a\\ud83d"}',
        b'{"input": "a", "speed": NaN}',
    ],
    ids=lambda body: repr(body[:40]),
)
def test_malformed_bodies_are_rejected(server, body):
    response = server.send_request("POST", "/v1/audio/speech", body)
    assert response.status == 400
    assert ErrorObject.model_validate(json.loads(response.data)["error"]).message


def test_large_declared_body_is_rejected(server):
    assert server.send_request("POST", "/v1/audio/speech", Content_Length="999999999").status == 413


def test_large_chunked_body_is_rejected(server):
    assert server.send_request("POST", "/v1/audio/speech", iter([b" " * (2**18 + 1)])).status == 413


def test_only_input_is_required(server):
    body = '{"input": "Hi.", "speed": null}'.encode("utf-8-sig")
    assert server.send_request("POST", "/v1/audio/speech", body).status == 200
