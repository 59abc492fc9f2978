"""HTTP helpers that the speech server and the studio share."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable
from pathlib import Path
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from voiceloop.server import limits
from voiceloop.server.errors import make_error_response, to_request_error
from voiceloop.server.limits import RequestError

PAGE_DIRECTORY = Path(__file__).with_name("page")
LEFT_OUT_HEADER = "X-Left-Out"

_MAX_LEFT_OUT_CHARACTERS = 200  # each may take 12 bytes, and clients limit a header to 8 KiB
_SHARED_PAGE_FILES = PAGE_DIRECTORY / "page.css", PAGE_DIRECTORY / "common.js"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # the studio's URL holds its secret
    "Cache-Control": "no-cache",
}


def create_router(routes: list[Route]) -> ASGIApp:
    """Create a router for `routes` that raises its 404 and 405 errors, for `report_errors`."""
    router = Router(routes, redirect_slashes=False, default=_raise_not_found)

    async def route_request(scope: Scope, receive: Receive, send: Send) -> None:
        await router({**scope, "app": router}, receive, send)  # without an app, it sends the 405

    return route_request


async def _raise_not_found(scope: Scope, receive: Receive, send: Send) -> None:
    raise HTTPException(404)


def create_page_routes(page_directory: Path) -> list[Route]:
    """Create a route for each file in `page_directory`, and for the files that all pages share."""
    paths = {*_SHARED_PAGE_FILES, *page_directory.iterdir()}
    return [_create_file_route(path) for path in paths if path.suffix in _MEDIA_TYPES]


def _create_file_route(path: Path) -> Route:
    content = path.read_bytes()

    async def send_file(_: Request) -> Response:
        return Response(content, 200, _PAGE_HEADERS, _MEDIA_TYPES[path.suffix])

    return Route(f"/{path.name.removesuffix('index.html')}", send_file)


def report_errors(app: ASGIApp, not_found_hint: str) -> ASGIApp:
    """Wrap `app` to answer its exceptions with OpenAI's error object.

    A failure after the response has started leaves it incomplete, so that no client mistakes a
    part for the whole. `not_found_hint` ends the message for an unknown route.
    """

    async def handle_request(scope: Scope, receive: Receive, send: Send) -> None:
        has_started = False

        async def send_message(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            return await app(scope, receive, send_message)
        except ClientDisconnect:
            return
        except HTTPException as http_error:
            message = f"there is no {scope['method']} {scope['path']!r}: {not_found_hint}"
            error = RequestError(message, "unknown_url", http_error.status_code)
        except Exception as exception:
            error = to_request_error(exception)
        if not has_started:
            await make_error_response(error)(scope, receive, send)

    return handle_request


async def stream_body(request: Request, check_size: Callable[[int], None]) -> AsyncIterator[bytes]:
    """Yield the chunks of `request`'s body, or raise `TimeoutError` if the client stalls.

    `check_size` gets the declared size in bytes, and then the size so far after each chunk.
    """
    check_size(int(request.headers.get("content-length", 0)))
    chunks, byte_count = request.stream(), 0
    while chunk := await asyncio.wait_for(anext(chunks), limits.CLIENT_TIMEOUT_SECONDS):
        byte_count += len(chunk)
        check_size(byte_count)
        yield chunk


async def read_body(request: Request, check_size: Callable[[int], None]) -> bytes:
    """Return all of `stream_body`, which must arrive within one timeout."""
    async with asyncio.timeout(limits.CLIENT_TIMEOUT_SECONDS):
        return b"".join([chunk async for chunk in stream_body(request, check_size)])


def make_left_out_headers(left_out: Iterable[str]) -> dict[str, str]:
    """Make the header that lists `left_out`, the parts of a text that the voice cannot say."""
    text = " ".join(left_out)[:_MAX_LEFT_OUT_CHARACTERS]
    return {LEFT_OUT_HEADER: quote(text)} if text else {}
