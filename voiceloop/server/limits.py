"""Limits on a request, and the error that rejects one. docs/serving.md states the same limits."""

from voiceloop.runtime.errors import VoiceLoopError

MAX_HTTP_CHARACTERS = 4096  # OpenAI's limit
MAX_WYOMING_CHARACTERS = 20_000  # Home Assistant sends a whole reply, however long
MAX_MESSAGE_BYTES = 256 << 10  # JSON may spend 12 bytes on a character
MAX_AUDIO_SECONDS = 1800  # enough for 4,096 characters of prose at the lowest speed
CLIENT_TIMEOUT_SECONDS: float = 300  # for a client that neither sends text nor reads audio


class RequestError(VoiceLoopError):
    """A rejected request. `message` may quote the client's text, so it must never be logged.

    Args:
        message: The cause and the fix, for the client.
        code: The `code` of OpenAI's error object.
        status: The HTTP status.
        param: The request field that is invalid, if there is one.
    """

    def __init__(
        self, message: str, code: str = "invalid_value", status: int = 400, param: str | None = None
    ) -> None:
        super().__init__(message)
        self.code, self.status, self.param = code, status, param


def check_text_length(character_count: int, max_characters: int) -> None:
    """Reject a text whose `character_count` exceeds `max_characters`."""
    if character_count > max_characters:
        raise RequestError(
            f"the text has {character_count} characters: send at most {max_characters} in one "
            "request",
            "string_above_max_length",
            param="input",
        )


def check_message_size(byte_count: int) -> None:
    """Reject a request body or Wyoming event whose `byte_count` exceeds the limit."""
    if byte_count > MAX_MESSAGE_BYTES:
        message = f"the request is over {MAX_MESSAGE_BYTES >> 10} KiB: send less text at a time"
        raise RequestError(message, "request_too_large", 413)


def check_audio_duration(seconds: float) -> None:
    """Reject a request whose audio, at `seconds`, exceeds the limit."""
    if seconds > MAX_AUDIO_SECONDS:
        raise RequestError(
            f"the speech would last over {MAX_AUDIO_SECONDS // 60} minutes: send less text at a "
            "time, or raise the speed",
            "audio_too_long",
            param="input",
        )
