"""Writing audio incrementally: atomically to a path, or to any file object."""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from voiceloop.runtime.arguments import check_argument_type
from voiceloop.runtime.errors import VoiceLoopError, make_unknown_name_error
from voiceloop.runtime.files import open_output

if TYPE_CHECKING:
    from voiceloop.data.speech_cache import SpeechCache

SampleWriter = Callable[[np.ndarray], None]  # takes mono float samples

MEDIA_TYPES = {
    "wav": "audio/wav",
    "pcm": "audio/pcm",  # 16 bits, signed, little-endian, without a header
    "flac": "audio/flac",
    "mp3": "audio/mpeg",
    "ogg": "audio/ogg",
    "opus": "audio/ogg",
    "aac": "audio/aac",
    "m4a": "audio/mp4",
    "m4b": "audio/mp4",
}
AAC_FRAME_SAMPLES = 1024
_BITRATE_FORMATS = "mp3", "opus", "aac", "m4a", "m4b"
_EXTENSIONS = {f".{name}": name for name in MEDIA_TYPES} | {".raw": "pcm"}
_UNKNOWN_SIZE = 0xFFFFFFFF  # readers of WAV take the largest to mean "until the end"


@dataclass
class AudioMetadata:
    """Tags and a cover, which all formats but pcm store, and chapters, which m4a and m4b store."""

    tags: dict[str, str] = field(default_factory=dict)  # title, artist, album and track
    chapters: list[tuple[str, float]] = field(default_factory=list)  # titles and starts in seconds
    cover: bytes | None = None  # a JPEG or PNG image


@dataclass(frozen=True, kw_only=True)
class EncoderOptions:
    """How a lossy format is encoded."""

    bitrate: float | None = None  # in kbit/s; None is the format's default
    is_segmented: bool = False  # encode m4a and m4b in segments, which `cache` can store
    cache: SpeechCache | None = None


def infer_audio_format(path: Path) -> str:
    """Return the format for the extension of `path`. A FIFO or device without one gets WAV."""
    if path.suffix.lower() in _EXTENSIONS:
        return _EXTENSIONS[path.suffix.lower()]
    if not path.suffix and (path.is_fifo() or path.is_char_device()):
        return "wav"
    raise make_unknown_name_error("audio extension", path.suffix, _EXTENSIONS)


@contextmanager
def open_audio_writer(
    path: Path,
    sample_rate: int,
    format: str | None = None,
    metadata: AudioMetadata | None = None,
    options: EncoderOptions | None = None,
) -> Iterator[SampleWriter]:
    """Yield a function that writes samples at `sample_rate` to `path`, with any `metadata`.

    `format` defaults to that of the extension. A regular file is replaced only on success.
    """
    format = format or infer_audio_format(path)
    with open_output(path) as file:
        seek = file.seekable()
        with open_encoder(file, format, sample_rate, metadata, options, seek=seek) as write:
            yield write
        if metadata and Path(file.name).is_file():  # not a FIFO or a device
            with Path(file.name).open("r+b") as finished_file:
                _complete_metadata(finished_file, format, metadata)


def encode_audio(
    samples: np.ndarray,
    sample_rate: int,
    format: str,
    metadata: AudioMetadata,
    options: EncoderOptions | None = None,
) -> bytes:
    """Return a complete file in `format` of `samples` at `sample_rate`, with `metadata`."""
    file = io.BytesIO()
    with open_encoder(file, format, sample_rate, metadata, options, seek=True) as write:
        write(samples)
    _complete_metadata(file, format, metadata)
    return file.getvalue()


def _complete_metadata(file: BinaryIO, format: str, metadata: AudioMetadata) -> None:
    if format != "pcm" and metadata != AudioMetadata():
        from voiceloop.audio.tagging import complete_metadata  # plain speech does not load mutagen

        complete_metadata(file, format, metadata)


def open_encoder(
    file: BinaryIO,
    format: str,
    sample_rate: int,
    metadata: AudioMetadata | None = None,
    options: EncoderOptions | None = None,
    *,
    seek: bool = False,
) -> AbstractContextManager[SampleWriter]:
    """Return a context manager whose value encodes samples at `sample_rate` in `format`.

    Each write flushes all that is encoded so far, and the rest follows when the block finishes.
    `file` needs only `write` and `flush`. With `seek`, it must be empty and seekable, and the
    header gets the length at the end. Chapters may be added to `metadata` until then. This writes
    no cover, and no tags in wav, mp3 or aac: `open_audio_writer` and `encode_audio` add those.
    """
    if format not in MEDIA_TYPES:
        raise make_unknown_name_error("audio format", format, MEDIA_TYPES)
    options = options or EncoderOptions()
    check_argument_type("bitrate", options.bitrate, Real | None, "a number of kbit/s, or None")
    if options.bitrate is not None and format not in _BITRATE_FORMATS:
        raise VoiceLoopError(
            f"the bitrate of {format} cannot be set: omit it, or use {', '.join(_BITRATE_FORMATS)}"
        )
    if format in ("wav", "pcm"):
        return _open_pcm_encoder(file, sample_rate, format == "wav", seek)
    from voiceloop.audio.codecs import open_compressed_encoder  # its libraries are slow to load

    metadata = metadata or AudioMetadata()
    return open_compressed_encoder(file, format, sample_rate, metadata, options, seek)


def to_int16(samples: np.ndarray) -> np.ndarray:
    return np.rint(samples.clip(-1, 1) * 32767).astype("<i2")


@contextmanager
def _open_pcm_encoder(
    file: BinaryIO, sample_rate: int, has_header: bool, seek: bool
) -> Iterator[SampleWriter]:
    data_size = 0
    # The header waits for the first audio, so that a failure before it leaves a pipe empty.
    header = _build_wav_header(sample_rate, _UNKNOWN_SIZE) if has_header else b""

    def write(samples: np.ndarray) -> None:
        nonlocal data_size, header
        data_size += 2 * len(samples)
        if has_header and seek and data_size + 44 > _UNKNOWN_SIZE:
            raise VoiceLoopError("the audio would pass WAV's limit of 4 GB: write .flac or .mp3")
        file.write(header + to_int16(samples).tobytes())
        file.flush()
        header = b""

    yield write
    write(np.zeros(0))
    if has_header and seek:
        file.seek(0)
        file.write(_build_wav_header(sample_rate, data_size))
        file.flush()


def _build_wav_header(sample_rate: int, data_size: int) -> bytes:
    return struct.pack(
        "<4sI4s4sIHHIIHH4sI",
        *(b"RIFF", min(data_size + 36, _UNKNOWN_SIZE), b"WAVE"),
        *(b"fmt ", 16, 1, 1, sample_rate, 2 * sample_rate, 2, 16),
        *(b"data", data_size),
    )
