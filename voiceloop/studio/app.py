"""The studio's routes, which need the secret in the URL and serve only the studio's own page."""

import hmac
from functools import partial
from pathlib import Path

import numpy as np
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from voiceloop.audio.errors import UnusableAudioError
from voiceloop.audio.recording import MAX_CLIP_SECONDS
from voiceloop.cloning.api import CONSENT_REMINDER
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import report_full_disk
from voiceloop.server.access import AccessPolicy
from voiceloop.server.limits import RequestError
from voiceloop.server.routing import (
    create_page_routes,
    create_router,
    read_body,
    report_errors,
    stream_body,
)
from voiceloop.studio.fit_manager import FitManager
from voiceloop.studio.inventory import describe_directory
from voiceloop.studio.languages import describe_languages
from voiceloop.studio.recording_directory import RecordingDirectory, format_path
from voiceloop.studio.voice_endpoints import PRIVATE_HEADERS, VoiceEndpoints
from voiceloop.text.language_codes import resolve_language

_SAMPLE_RATES = range(8000, 384_001)
_SAMPLE_BYTES = 4
_MAX_FILE_BYTES = 16 << 30
# By the kind of an `UnusableAudioError`, which precedes any colon in its message.
_TAKE_ADVICE = {
    "silent": "no speech was heard. Check that the level moves when you speak",
    "too short": "it was too short. Read the whole sentence before you stop",
}


def create_app(directory: RecordingDirectory, secret: str) -> ASGIApp:
    """Create the studio for `directory`, with every route under the path `/secret/`.

    A cookie would not do: browsers send it to every port, where another account may listen.
    """
    fits = FitManager(directory)
    endpoints = _StudioEndpoints(directory, fits)
    router = create_router(
        [
            Route("/state", endpoints.get_state),
            Route("/takes/{name}", endpoints.get_take),
            Route("/takes/{name}", endpoints.save_take, methods=["PUT"]),
            Route("/takes/{name}", endpoints.remove_take, methods=["DELETE"]),
            Route("/takes/{name}/restore", endpoints.restore_take, methods=["POST"]),
            Route("/files", endpoints.add_file, methods=["PUT"]),
            Route("/files", endpoints.remove_file, methods=["DELETE"]),
            Route("/fit", endpoints.get_fit_status),
            Route("/fit", endpoints.start_fit, methods=["POST"]),
            Route("/fit", endpoints.stop_fit, methods=["DELETE"]),
            Route("/language", endpoints.set_language, methods=["PUT"]),
            *VoiceEndpoints(directory, fits).routes,
            *create_page_routes(Path(__file__).with_name("page")),
        ]
    )

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        if not (route_path := _authorize_request(scope, secret)):
            # The page's relative URLs need the final slash, which copying the address may drop.
            return await RedirectResponse(f"/{secret}/")(scope, receive, send)
        try:
            with report_full_disk(directory.path):
                await router({**scope, "path": route_path}, receive, send)
        except UnusableAudioError as error:
            message = _TAKE_ADVICE.get(str(error).partition(":")[0], str(error))
            raise RequestError(message, "unusable_take", 422) from None
        except (PermissionError, FileNotFoundError) as error:
            raise VoiceLoopError(f"{error.strerror}: check {format_path(directory.path)}") from None

    return report_errors(handle_request, "open the address that the studio printed")


def _authorize_request(scope: Scope, secret: str) -> str:
    """Return the path after `secret`, or reject the request in `scope`."""
    headers = Headers(scope=scope)
    forbidden_error = RequestError(
        "the studio answers only its own page: open the whole address that it printed, which is "
        "new at each start",
        "forbidden",
        403,
    )
    try:
        AccessPolicy().check_site(headers)
    except RequestError:
        raise forbidden_error from None  # its message names flags that the studio does not have
    given_secret, slash, path = scope["path"].removeprefix("/").partition("/")
    if not hmac.compare_digest(given_secret.encode(), secret.encode()):
        raise forbidden_error
    # Another site's <audio> sends no Origin. A link to the page itself is harmless.
    if path and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise forbidden_error
    return slash + path


class _StudioEndpoints:
    """Starlette runs the methods that are not `async` in threads. A change returns the state."""

    def __init__(self, directory: RecordingDirectory, fits: FitManager) -> None:
        self._directory, self._fits = directory, fits

    def get_state(self, _: Request) -> Response:
        state = {"revision": self._get_revision(), "voices": self._fits.describe_voices()}
        state |= describe_languages(self._directory.language) | {"consent": CONSENT_REMINDER}
        return JSONResponse(state | describe_directory(self._directory), headers=PRIVATE_HEADERS)

    def set_language(self, request: Request) -> Response:
        code = request.query_params.get("code", "")
        self._directory.set_language(code and resolve_language(code))
        return self.get_state(request)

    def get_take(self, request: Request) -> Response:
        path = self._directory.get_take_path(request.path_params["name"])
        return FileResponse(path, headers=PRIVATE_HEADERS, stat_result=path.stat())

    async def save_take(self, request: Request) -> Response:
        """Save the body, which is mono, little-endian float32 at the query's `rate`."""
        rate_text = request.query_params.get("rate", "")[:10]
        if not rate_text.isdecimal() or (sample_rate := int(rate_text)) not in _SAMPLE_RATES:
            raise UnusableAudioError(f"its sample rate is {rate_text!r}: choose another microphone")
        max_bytes = round(_SAMPLE_BYTES * sample_rate * (MAX_CLIP_SECONDS + 5))
        data = await read_body(request, partial(_check_upload_size, max_bytes))
        if (
            len(data) % _SAMPLE_BYTES
            or not np.isfinite(samples := np.frombuffer(data, "<f4")).all()
        ):
            raise UnusableAudioError("it arrived damaged")
        name = request.path_params["name"]
        await run_in_threadpool(self._directory.save_take, name, samples, sample_rate)
        return await run_in_threadpool(self.get_state, request)

    def remove_take(self, request: Request) -> Response:
        self._directory.remove_take(request.path_params["name"])
        return self.get_state(request)

    def restore_take(self, request: Request) -> Response:
        self._directory.restore_take(request.path_params["name"])
        return self.get_state(request)

    async def add_file(self, request: Request) -> Response:
        with self._directory.create_temporary_path() as upload_path:
            with upload_path.open("wb") as file:
                async for chunk in stream_body(
                    request, partial(_check_upload_size, _MAX_FILE_BYTES)
                ):
                    file.write(chunk)
            file_name = request.query_params.get("name", "")
            await run_in_threadpool(self._directory.add_file, file_name, upload_path)
        return Response(status_code=204)  # the page requests the state after the last of many

    def remove_file(self, request: Request) -> Response:
        self._directory.remove_file(request.query_params.get("name", ""))
        return self.get_state(request)

    def get_fit_status(self, _: Request) -> Response:
        status = self._fits.get_status()
        return JSONResponse(status | {"revision": self._get_revision()}, headers=PRIVATE_HEADERS)

    def start_fit(self, request: Request) -> Response:
        self._fits.start_fit(request.query_params.get("name", ""))
        return self.get_fit_status(request)

    def stop_fit(self, request: Request) -> Response:
        self._fits.stop_fit()
        return self.get_fit_status(request)

    def _get_revision(self) -> int:
        return self._directory.revision + self._fits.revision


def _check_upload_size(max_bytes: int, byte_count: int) -> None:
    if byte_count > max_bytes:
        message = f"it is over {max_bytes / 2**20:,.1f} MiB: cut it into parts"
        raise RequestError(message, "request_too_large", 413)
