"""Reporting failures. The log gets no exception message, which may quote the text of a client."""

import logging
import traceback
import warnings
from typing import Any

from starlette.responses import JSONResponse

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.server.limits import CLIENT_TIMEOUT_SECONDS, RequestError
from voiceloop.synthesis.language_selection import LanguageWarning
from voiceloop.synthesis.planning import LeftOutWarning

logger = logging.getLogger(__name__)

_HEADERS_BY_STATUS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
}
_ERROR_TYPES_BY_STATUS = {429: "rate_limit_error", 500: "server_error"}


class _RedactingFormatter(logging.Formatter):
    def formatException(self, exc_info: Any) -> str:
        exception_type, _, trace = exc_info
        return f"{''.join(traceback.format_tb(trace))}{exception_type.__name__}"


def configure_logging() -> None:
    """Log the warnings and errors of every library in this process, without exception messages."""
    handler = logging.StreamHandler()
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    package_logger = logging.getLogger("voiceloop")
    package_logger.handlers.clear()  # the terminal's handler does not redact
    package_logger.setLevel(logging.NOTSET)
    warnings.simplefilter("ignore", LeftOutWarning)
    warnings.filterwarnings("once", category=LanguageWarning)
    warnings.showwarning = lambda message, *_, **__: logger.warning("%s", message)


def to_request_error(error: Exception) -> RequestError:
    """Convert `error` to what the client may see, and log it if it is the server's own fault."""
    if isinstance(error, RequestError):
        return error
    if isinstance(error, VoiceLoopError):
        return RequestError(str(error), param="input")
    if isinstance(error, TimeoutError):
        message = f"the request timed out after {CLIENT_TIMEOUT_SECONDS} s: send it again"
        return RequestError(message, "timeout", 408)
    logger.error("a request failed", exc_info=error)
    return RequestError("the server failed: try again, and see its log", "server_error", 500)


def make_error_response(error: RequestError) -> JSONResponse:
    """Make the HTTP response for `error`."""
    return JSONResponse(make_error_body(error), error.status, _HEADERS_BY_STATUS.get(error.status))


def make_error_body(error: RequestError) -> dict[str, Any]:
    """Make OpenAI's error object for `error`."""
    error_type = _ERROR_TYPES_BY_STATUS.get(error.status, "invalid_request_error")
    fields = {"message": str(error), "type": error_type, "param": error.param, "code": error.code}
    return {"error": fields}
