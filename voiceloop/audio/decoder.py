"""Decoding any ordinary audio or video file in blocks. Its format is detected from its content."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain, groupby
from pathlib import Path
from stat import S_ISREG

import av
import numpy as np
from av.container import InputContainer

from voiceloop.audio.errors import UnusableAudioError
from voiceloop.audio.tracks import LEVEL_FRAME_RATE, TRACK_SUFFIX, parse_track_index, select_track
from voiceloop.audio.truncation import is_container_truncated, is_sndfile_truncated

__all__ = [
    "TRACK_SUFFIX",
    "AudioDecoder",
    "TimeSpan",
    "UnusableAudioError",
    "has_audio_track",
    "measure_duration",
    "open_audio",
]

TimeSpan = tuple[float, float]  # start and end in seconds; an end of `math.inf` is the file's

# FFmpeg's names for self-contained containers. Its playlists (concat, hls, sdp) would open other
# files or the network, so no protocol is allowed either.
_ALLOWED_FORMATS = (
    "wav,w64,aiff,caf,au,nistsphere,flac,wv,ape,ogg,mp3,aac,ac3,eac3,amr,"
    "mov,matroska,asf,avi,flv,mpeg,mpegts"
)
_CONTAINER_OPTIONS = {
    "format_whitelist": _ALLOWED_FORMATS,
    "protocol_whitelist": "none",
    "max_probe_packets": "1",  # searching 32 packets of each WAV for surround sound is slow
}
# FFmpeg reads the duration of these from the header. For others it may guess from the bit rate.
_DECLARED_DURATION_FORMATS = ("flac", "wv", "ape", "caf", "mov", "matroska", "wav", "aiff")
_INEXACT_SEEK_FORMATS = ("mpeg", "mpegts", "asf", "avi")
_SNDFILE_FORMATS = ("wav", "w64", "aiff", "ogg")
_MIN_SAMPLE_RATE = 4_000
_TOLERANCE_SECONDS = 0.2  # an encoder's padding, or a tag that was parsed as a frame
_PREROLL_SECONDS = 0.5  # a lossy frame depends on those before it
_BLOCK_SECONDS = 2
_TRUNCATED_REASON = "undecodable: the file is truncated; copy or export it again"
_CORRUPT_REASON = (
    "undecodable: damaged, or not an ordinary audio or video file; copy or export it again"
)


class AudioDecoder:
    """Decodes `stream`, an audio track of `container`, which was opened from `path`.

    Attributes:
        declared_seconds: The track's duration, if the file's header gives it.
    """

    def __init__(self, path: Path, container: InputContainer, stream: av.AudioStream) -> None:
        stream.codec_context.thread_count = 1
        self._path, self._container, self._stream = path, container, stream
        self.container_format = container.format.name.partition(",")[0]
        self.declared_seconds = self._read_declared_seconds()

    def iter_blocks(self, span: TimeSpan | None = None) -> Iterator[tuple[np.ndarray, int]]:
        """Yield `span` as float32 [channels, samples], with a sample rate that may change.

        Call it once. A truncated file raises `UnusableAudioError` after its last block.
        """
        start, end = span or (0.0, math.inf)
        frames = self._iter_frames()
        position = 0.0
        if start > _PREROLL_SECONDS:
            frames, position = self._seek_frames(frames, start - _PREROLL_SECONDS)
        for (sample_rate, *_), same_format_frames in groupby(frames, _get_frame_format):
            if sample_rate < _MIN_SAMPLE_RATE:
                raise UnusableAudioError(
                    f"undecodable: its sample rate is {sample_rate} Hz; export it again"
                )
            for block in _batch_frames(same_format_frames, _BLOCK_SECONDS * sample_rate):
                length = block.shape[1]
                first, last = (
                    round(np.clip((time - position) * sample_rate, 0, length))
                    for time in (start, end)
                )
                if first < last:
                    yield _to_float32(block[:, first:last]), sample_rate
                position += length / sample_rate
                if position >= end:
                    return
        if position < 0.99 * (self.declared_seconds or 0) - _TOLERANCE_SECONDS or (
            self.container_format in _SNDFILE_FORMATS and is_sndfile_truncated(self._path)
        ):
            raise UnusableAudioError(_TRUNCATED_REASON)
        if position < (expected_end := start if end == math.inf else end - _TOLERANCE_SECONDS):
            raise UnusableAudioError(
                f"no audio: {self._path.name} ends before {expected_end:.1f} s"
            )

    def _iter_frames(self) -> Iterator[av.AudioFrame]:
        lost_seconds = 0.0
        for packet in self._container.demux(self._stream):
            try:
                yield from packet.decode()
            except av.FFmpegError:
                packet_seconds = float((packet.duration or 0) * packet.time_base)
                lost_seconds += packet_seconds or _TOLERANCE_SECONDS / 4
                if lost_seconds > _TOLERANCE_SECONDS or self.container_format == "flac":
                    raise

    def _seek_frames(
        self, frames: Iterator[av.AudioFrame], seconds: float
    ) -> tuple[Iterator[av.AudioFrame], float]:
        """Return the frames from `seconds` or earlier, and their start time."""
        origin = next(frames, None)
        if origin is None:
            return frames, 0.0
        if origin.time is None or self.container_format in _INEXACT_SEEK_FORMATS:
            return chain([origin], frames), 0.0
        # FLAC cannot seek past its end.
        seconds = min(seconds, max((self.declared_seconds or math.inf) - 1, 0))
        timestamp = (origin.time + seconds) / float(self._stream.time_base or 1)
        self._container.seek(int(timestamp), stream=self._stream)
        frames = self._iter_frames()
        if first_frame := next(frames, None):
            if first_frame.time is None:
                raise UnusableAudioError(_CORRUPT_REASON)
            return chain([first_frame], frames), first_frame.time - origin.time
        return frames, min(seconds, self.declared_seconds or seconds)

    def _read_declared_seconds(self) -> float | None:
        stream, container = self._stream, self._container
        # Only an MP3 whose header counts its frames has the encoder's delay as its start time.
        has_frame_count = self.container_format == "mp3" and stream.start_time
        if self.container_format in _DECLARED_DURATION_FORMATS or has_frame_count:
            if stream.duration and stream.time_base:
                return float(stream.duration * stream.time_base)
            if container.duration and len(container.streams) == 1:
                return (container.duration - max(container.start_time or 0, 0)) / av.time_base
        return None


@contextmanager
def open_audio(path: Path) -> Iterator[AudioDecoder]:
    """Yield a decoder for the audio track of `path`, chosen by `voiceloop.audio.tracks`.

    Any fault of the file, on opening or while decoding, raises `UnusableAudioError`.
    """
    with _open_container(path) as container:
        streams = _list_audio_streams(container)
        index = parse_track_index(path, len(streams)) if len(streams) > 1 else 0
        if index is None:
            status = path.stat()
            levels = _measure_track_levels(path.absolute(), status.st_size, status.st_mtime_ns)
            titles = [" ".join(stream.metadata.get("title", "").split()) for stream in streams]
            best_stream = container.streams.best("audio")
            default_index = next((i for i, s in enumerate(streams) if s is best_stream), 0)
            index = select_track(path, levels, titles, default_index)
        yield AudioDecoder(path, container, streams[index])


def has_audio_track(path: Path) -> bool:
    """Return whether `path` starts with decodable audio, though it may be unusable as a whole."""
    try:
        with _open_container(path, check_truncation=False) as container:
            decoder = AudioDecoder(path, container, _list_audio_streams(container)[0])
            return next(decoder.iter_blocks(), None) is not None
    except UnusableAudioError:
        return False


def measure_duration(path: Path) -> float:
    """Return the duration of `path` in seconds, or raise `UnusableAudioError` if truncated."""
    with open_audio(path) as decoder:
        if decoder.container_format in ("mov", "matroska") and decoder.declared_seconds:
            return decoder.declared_seconds  # opening has verified the container's size
        return sum(block.shape[1] / sample_rate for block, sample_rate in decoder.iter_blocks())


@contextmanager
def _open_container(path: Path, *, check_truncation: bool = True) -> Iterator[InputContainer]:
    try:
        status = path.stat()
        if not S_ISREG(status.st_mode):  # opening a FIFO would block
            raise UnusableAudioError("undecodable: it is not an ordinary file")
        if not status.st_size:
            raise UnusableAudioError("undecodable: the file is empty")
        # Given a file descriptor, FFmpeg has no name to interpret as a format or a URL.
        with os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb") as file:
            if check_truncation and is_container_truncated(file):
                raise UnusableAudioError(_TRUNCATED_REASON)
            file.seek(0)
            with av.open(file, "r", container_options=_CONTAINER_OPTIONS) as container:
                yield container
    except av.FFmpegError:
        raise UnusableAudioError(_CORRUPT_REASON) from None
    except OSError as error:
        raise UnusableAudioError(f"undecodable: {error.strerror}") from None


def _list_audio_streams(container: InputContainer) -> list[av.AudioStream]:
    streams = [stream for stream in container.streams.audio if stream.codec_context is not None]
    if not streams:
        raise UnusableAudioError("undecodable: there is no audio track that can be read")
    return streams


@lru_cache(maxsize=32)
def _measure_track_levels(path: Path, *_file_version: int) -> list[np.ndarray]:
    """Return each audio track's RMS at `LEVEL_FRAME_RATE`. `_file_version` keys the cache."""
    with _open_container(path) as container:
        track_count = len(_list_audio_streams(container))
    return [_measure_track_level(path, index) for index in range(track_count)]


def _measure_track_level(path: Path, track_index: int) -> np.ndarray:
    levels, remainder = [np.zeros(0, np.float32)], np.zeros(0, np.float32)
    with _open_container(path) as container:
        decoder = AudioDecoder(path, container, _list_audio_streams(container)[track_index])
        for block, sample_rate in decoder.iter_blocks():
            power = np.concatenate([remainder, np.square(block).mean(0)])
            frame_length = sample_rate // LEVEL_FRAME_RATE
            power, remainder = np.split(power, [len(power) // frame_length * frame_length])
            levels.append(np.sqrt(power.reshape(-1, frame_length).mean(1)))
    return np.concatenate(levels)


def _get_frame_format(frame: av.AudioFrame) -> tuple[int, int, str]:
    return frame.sample_rate, frame.layout.nb_channels, frame.format.name


def _batch_frames(frames: Iterator[av.AudioFrame], min_length: int) -> Iterator[np.ndarray]:
    """Yield blocks [channels, samples] of at least `min_length`, in the codec's own dtype."""
    arrays, sample_count = [], 0
    for frame in frames:
        arrays.append(frame.to_ndarray())
        sample_count += frame.samples
        if sample_count >= min_length:
            yield _concatenate_planar(arrays, sample_count)
            arrays, sample_count = [], 0
    if sample_count:
        yield _concatenate_planar(arrays, sample_count)


def _concatenate_planar(arrays: list[np.ndarray], sample_count: int) -> np.ndarray:
    block = np.concatenate(arrays, axis=1)
    return block.reshape(sample_count, -1).T if len(block) == 1 else block  # one row is interleaved


def _to_float32(block: np.ndarray) -> np.ndarray:
    if block.dtype.kind == "f":
        if not np.abs(block).max() < 1e12:  # also true of NaN
            raise UnusableAudioError(
                "undecodable: some samples are not finite numbers; export it again"
            )
        return block.astype(np.float32, order="C")
    samples = block.astype(np.float32, order="C") / 2 ** (8 * block.itemsize - 1)
    return samples - 1 if block.dtype.kind == "u" else samples
