import json

import openai
import psutil
import pytest

SPEECH_REQUEST = "POST", "/v1/audio/speech", '{"input": "Hi."}'


def test_models_and_voices_are_listed(server, voice):
    with server.create_client() as client:
        assert [model.id for model in client.models.list()] == ["bundled"]
        assert client.models.retrieve("bundled").object == "model"
    first, *others = server.fetch_json("/v1/audio/voices")["voices"]
    assert (first["id"], first["language"]) == (voice.default_speaker, "en-US")
    names = [name for name in voice.speakers if name != first["id"]]
    assert [entry["id"] for entry in others] == sorted(names, key=lambda name: "-" in name)
    assert {entry["id"]: entry["language"] for entry in others}["emma"] == "en-GB"


@pytest.mark.parametrize(("path", "status"), [("/v1/audio/speech", 405), ("/../app.py", 404)])
def test_unknown_route_gets_error_object(server, path, status):
    response = server.send_request("GET", path)
    assert (response.status, json.loads(response.data)["error"]["code"]) == (status, "unknown_url")


@pytest.mark.parametrize("host", ["localhost:80", "127.0.0.1", "[::1]:1", "Speech.example:8000"])
def test_local_host_names_are_allowed(server, host):
    assert (
        server.send_request("GET", "/health", Host=host, Origin=f"http://{host.lower()}").status
        == 200
    )


@pytest.mark.parametrize("host", ["other.example", "localhost.example", "127.0.0.1.example", ""])
def test_dns_rebinding_is_rejected(server, host):
    assert server.send_request(*SPEECH_REQUEST, Host=host, Origin=f"http://{host}").status == 403
    assert server.send_request("GET", "/v1/audio/voices", Host=host).status == 403


@pytest.mark.parametrize(
    "origin", ["https://other.example", "null", "http://127.0.0.1:1", "http://chat.example"]
)
def test_other_origins_are_rejected(server, origin):
    response = server.send_request(*SPEECH_REQUEST, Origin=origin, Content_Type="text/plain")
    assert (response.status, response.getheader("access-control-allow-origin")) == (403, None)


def test_allowed_origin_gets_speech_and_errors(server):
    origin = "https://chat.example"
    preflight_headers = {
        "Access_Control_Request_Method": "POST",
        "Access_Control_Request_Headers": "x-any",
    }
    for response, status in [
        (
            server.send_request("OPTIONS", SPEECH_REQUEST[1], Origin=origin, **preflight_headers),
            200,
        ),
        (server.send_request(*SPEECH_REQUEST, Origin=origin), 200),
        (server.send_request(*SPEECH_REQUEST[:2], "{}", Origin=origin), 400),
    ]:
        assert response.status == status
        assert response.getheader("access-control-allow-origin") == origin


@pytest.mark.slow
def test_api_key_is_required(server_with_key):
    with (
        server_with_key.create_client("wrong") as client,
        pytest.raises(openai.AuthenticationError),
    ):
        client.audio.speech.create(model="tts-1", voice="slt", input="Hi.")
    for path in "/v1/models", "/v1/models/anna":
        assert server_with_key.send_request("GET", path).status == 401
    for path in "/v1/audio/voices", "/v1/audio/models":
        assert server_with_key.send_request("GET", path, Authorization="Bearer wrong").status == 401
    assert server_with_key.send_request(*SPEECH_REQUEST, Authorization="Bearer é").status == 401
    assert server_with_key.send_request("GET", "/health").status == 200
    bearer = {"Authorization": f"Bearer {server_with_key.api_key}"}
    assert server_with_key.send_request(*SPEECH_REQUEST, Host="any.example", **bearer).status == 200
    assert (
        server_with_key.send_request(
            *SPEECH_REQUEST, Origin="https://other.example", **bearer
        ).status
        == 403
    )


@pytest.mark.slow
def test_lists_without_key_hold_only_public_names(server_with_key, voice):
    """Open WebUI requests these two lists without the key, and sends it with the speech request."""
    bearer = {"Authorization": f"Bearer {server_with_key.api_key}"}
    voices = server_with_key.fetch_json("/v1/audio/voices")["voices"]
    (model,) = server_with_key.fetch_json("/v1/audio/models")["models"]
    assert {entry["id"] for entry in voices} == {"alloy", *voice.speakers}
    assert "anna" not in str([voices, model])
    assert all(entry["name"] for entry in voices)
    for entry in voices[:2]:
        body = json.dumps({"input": "Hi.", "voice": entry["id"], "model": model["id"]})
        assert server_with_key.send_request(*SPEECH_REQUEST[:2], body, **bearer).status == 200
    assert "anna/slt" in str(server_with_key.fetch_json("/v1/audio/voices", **bearer))


@pytest.mark.slow
def test_api_key_is_not_exposed(server_with_key):
    process = psutil.Process(server_with_key.process.pid)
    commands = [member.cmdline() for member in [process, *process.children()]]
    assert (
        server_with_key.api_key
        not in f"{commands} {server_with_key.banner} {server_with_key.log_path.read_text()}"
    )


@pytest.mark.slow
def test_model_selects_among_voices(server_with_key, voice, matches_speech):
    with server_with_key.create_client() as client:
        assert [model.id for model in client.models.list()] == ["bundled", "anna"]
        response = client.audio.speech.create(
            model="anna", voice="anna/bdl", input="Hi.", response_format="pcm"
        )
    assert matches_speech(response.content, voice.speak("Hi.", "bdl", sample_rate=24000))


@pytest.mark.slow
def test_wyoming_is_disabled_by_default(server_with_key):
    sockets = psutil.Process(server_with_key.process.pid).net_connections()
    assert [tuple(entry.laddr) for entry in sockets if entry.status == "LISTEN"] == [
        ("127.0.0.1", server_with_key.port)
    ]
