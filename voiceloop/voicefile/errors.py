"""Errors for a voice file that cannot be used."""

import textwrap

from voiceloop.runtime.errors import VoiceLoopError

RECOVERY_ADVICE = "get it back with `dvc checkout`, or make it again with `dvc repro`"


class MalformedVoiceError(ValueError):
    """A part of a voice violates the format. The message states the rule."""


def require_valid(condition: object, cause: str) -> None:
    """Raise `MalformedVoiceError` with `cause` unless `condition` holds."""
    if not condition:
        raise MalformedVoiceError(cause)


def make_corrupt_voice_error(source: object, cause: object = None) -> VoiceLoopError:
    """Make the error for the voice `source`.

    `cause` may quote the file, so it is reduced to one short, printable line.
    """
    printable = "".join(char if char.isprintable() else " " for char in str(cause or "")[:1000])
    detail = f" ({textwrap.shorten(printable, 200)})" if cause else ""
    return VoiceLoopError(
        f"{source} is damaged or is not a voice{detail}: copy it again, {RECOVERY_ADVICE}"
    )
