"""The HTTP server's routes and middleware."""

import time
from typing import Any

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from voiceloop.server.access import AccessPolicy
from voiceloop.server.catalogue import to_language_tag
from voiceloop.server.jobs import SpeechService
from voiceloop.server.routing import (
    LEFT_OUT_HEADER,
    PAGE_DIRECTORY,
    create_page_routes,
    create_router,
    report_errors,
)
from voiceloop.server.speech_endpoint import SpeechEndpoint
from voiceloop.text import espeak
from voiceloop.text.language_codes import get_language_name

_NOT_FOUND_HINT = "speech is at POST /v1/audio/speech"
_VOICES_PATH, _MODELS_PATH, _HEALTH_PATH = "/v1/audio/voices", "/v1/audio/models", "/health"


def create_app(service: SpeechService, policy: AccessPolicy) -> ASGIApp:
    """Create the application that serves `service` to the clients that `policy` allows."""
    page_routes = create_page_routes(PAGE_DIRECTORY)
    router = create_router(
        [
            *_MetadataEndpoints(service, policy).routes,
            *page_routes,
            Route("/v1/audio/speech", SpeechEndpoint(service), methods=["POST"]),
        ]
    )
    # The two lists check the key themselves.
    open_paths = {_VOICES_PATH, _MODELS_PATH, _HEALTH_PATH, *(route.path for route in page_routes)}

    async def require_api_key(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] not in open_paths:
            policy.check_api_key(Headers(scope=scope))
        await router(scope, receive, send)

    # An allowed page can read errors too, and its preflight requests carry no key.
    cors_app = CORSMiddleware(
        report_errors(require_api_key, _NOT_FOUND_HINT),
        allow_origins=policy.allowed_origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=[LEFT_OUT_HEADER],
    )

    async def require_allowed_site(scope: Scope, receive: Receive, send: Send) -> None:
        policy.check_site(Headers(scope=scope))
        await cors_app(scope, receive, send)

    return report_errors(require_allowed_site, _NOT_FOUND_HINT)


class _MetadataEndpoints:
    """Lists of voices and models, and the health check.

    OpenAI has no lists under /v1/audio, but clients of other speech servers expect them. Open WebUI
    requests them without the key. It then gets only names that are public: the bundled voice's, and
    OpenAI's names for the default model and speaker.
    """

    def __init__(self, service: SpeechService, policy: AccessPolicy) -> None:
        self._service, self._catalogue, self._policy = service, service.catalogue, policy
        self._start_time = int(time.time())
        self.routes = [
            Route(_VOICES_PATH, self._list_voices),
            Route(_MODELS_PATH, self._list_audio_models),
            Route("/v1/audio/languages", self._list_languages),
            Route("/v1/models", self._list_models),
            Route("/v1/models/{name}", self._get_model),
            Route(_HEALTH_PATH, self._get_health),
        ]

    async def _list_voices(self, request: Request) -> Response:
        voices = [
            {"id": name, "name": name, "model": choice.model, "language": choice.language}
            for name, choice in self._catalogue.speakers.items()
        ]
        if not self._is_authorized(request):
            voices = [
                {"id": "alloy", "name": "Default speaker"},
                *(voice for voice in voices if voice["model"] == self._catalogue.bundled_model),
            ]
        return JSONResponse({"voices": voices})

    async def _list_languages(self, _: Request) -> Response:
        """List every language of espeak, those that a served speaker has first."""
        own_codes = self._catalogue.languages
        other_codes = sorted(set(espeak.list_languages()) - set(own_codes), key=get_language_name)
        languages = [
            {
                "id": to_language_tag(code),
                "name": get_language_name(code),
                "has_speaker": code in own_codes,
            }
            for code in [*own_codes, *other_codes]
        ]
        return JSONResponse({"languages": languages})

    async def _list_audio_models(self, request: Request) -> Response:
        names = self._catalogue.voices if self._is_authorized(request) else ["tts-1"]
        return JSONResponse({"models": list(map(self._describe_model, names))})

    async def _list_models(self, _: Request) -> Response:
        models = list(map(self._describe_model, self._catalogue.voices))
        return JSONResponse({"object": "list", "data": models})

    async def _get_model(self, request: Request) -> Response:
        self._catalogue.resolve_models(name := request.path_params["name"])
        return JSONResponse(self._describe_model(name))

    async def _get_health(self, _: Request) -> Response:
        return JSONResponse({"status": "ok", "requests": len(self._service.jobs)})

    def _is_authorized(self, request: Request) -> bool:
        """Return False if a key is required and `request` has none. A wrong key is an error."""
        if self._policy.api_key is not None and "authorization" not in request.headers:
            return False
        self._policy.check_api_key(request.headers)
        return True

    def _describe_model(self, name: str) -> dict[str, Any]:
        return {"id": name, "object": "model", "created": self._start_time, "owned_by": "voiceloop"}
