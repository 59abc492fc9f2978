"""The files in `.prepare`: a record of each recording's clips, and cached arrays."""

import io
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import msgspec
import numpy as np

from voiceloop.audio.decoder import TimeSpan
from voiceloop.prepare.phrases import ClipSegment
from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.runtime.files import write_atomically


@dataclass(frozen=True)
class WrittenClip:
    """A clip as it was written. The earliest records have no `audio_hash`."""

    span: TimeSpan
    text: str
    audio_hash: str | None = None


@dataclass(kw_only=True)
class RecordingRecord:
    """What was written for one recording. The fields are keys in its JSON file.

    Attributes:
        stem: The path that its clips' names start with, relative to the output directory.
        finished_with: A hash of the script and the config.
        clips: By path without a suffix. A clip that the user deletes stays listed.
        left_out: The rejected segments.
        is_outdated: Whether it must be prepared again although `finished_with` matches.
        replaced_files: While new clips are moved into place, the hash of each file to remove.
    """

    stem: str
    finished_with: str
    clips: dict[str, WrittenClip]
    left_out: list[ClipSegment] = field(default_factory=list)
    is_outdated: bool = False
    replaced_files: dict[str, str] | None = None


def read_record(path: Path) -> RecordingRecord:
    """Read the record in `path`, or raise `VoiceLoopError` if it is damaged."""
    try:
        return msgspec.convert(json.loads(path.read_bytes()), RecordingRecord)
    except ValueError, msgspec.ValidationError:
        raise VoiceLoopError(
            f"{path} is damaged: delete it and run this again, which keeps the existing clips but "
            "restores any that you deleted"
        ) from None


def write_record(path: Path, record: RecordingRecord) -> None:
    """Replace `path` with `record`."""
    with write_atomically(path) as temporary_path:
        temporary_path.write_text(json.dumps(asdict(record)))


def load_cached_array(path: Path) -> np.ndarray | None:
    """Return the array in `path`, or None if the file is missing or damaged."""
    try:
        return np.load(path)
    except Exception:  # NumPy's header parser raises several unrelated types
        return None


def save_cached_array(path: Path, array: np.ndarray) -> None:
    """Replace `path` with `array`."""
    buffer = io.BytesIO()  # NumPy reports a full disk without an errno
    np.save(buffer, array)
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(buffer.getvalue())
