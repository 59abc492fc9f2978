"""The JSON that the studio and its fit worker exchange: one job, and a message on each line."""

# The checks for other systems run without libraries' types, and so reject a Struct's keywords.
# mypy: disable-error-code="call-arg"

from pathlib import Path

import msgspec

from voiceloop.data.records import RejectedRecording
from voiceloop.runtime.progress import ProgressEvent


class FitJob(msgspec.Struct, frozen=True, kw_only=True):
    """The arguments of a fit. Its file is deleted at the end, so it also marks an interruption."""

    recording_directory: str
    name: str
    voice_path: str
    settings: dict[str, object]
    language: str | None = None


class ProgressMessage(msgspec.Struct, frozen=True, kw_only=True, tag="progress"):
    """An `event` that was sent at the Unix time `timestamp`."""

    timestamp: float
    event: ProgressEvent


class ResultMessage(msgspec.Struct, frozen=True, kw_only=True, tag="result"):
    """The end of a successful fit of the speaker `name`, with the `summary` of its verdict."""

    name: str
    summary: str
    rejects: list[RejectedRecording]
    language: str = ""  # the speaker's espeak code
    is_language_detected: bool = False


class ErrorMessage(msgspec.Struct, frozen=True, kw_only=True, tag="error"):
    """The end of a fit that failed with `message`, because of any `rejects`."""

    message: str
    rejects: list[RejectedRecording] = []


type FitMessage = ProgressMessage | ResultMessage | ErrorMessage

_decoder = msgspec.json.Decoder(FitMessage)


def read_messages(path: Path) -> list[FitMessage]:
    """Read the complete lines of the file at `path`, which a worker may still be writing."""
    data = path.read_bytes() if path.exists() else b""
    return _decoder.decode_lines(data.rpartition(b"\n")[0])
