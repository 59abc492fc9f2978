"""The compressed formats: Vorbis and MP3 by libsndfile, and the others by FFmpeg through PyAV.

Both libraries write through callbacks, which swallow exceptions: that of a full disk, and that of
a signal's handler. So they write to memory, on a thread where no handler runs.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from voiceloop.audio.writers import AudioMetadata, EncoderOptions, SampleWriter, to_int16
from voiceloop.runtime.errors import VoiceLoopError

_MAX_BLOCK_SAMPLES = 2**16  # libsndfile's Vorbis encoder overflows the stack on a long write
# FFmpeg's container and codec, and the bits per second, which are ample for one voice.
_FFMPEG_FORMATS = {
    "flac": ("flac", "flac", 0),
    "opus": ("opus", "libopus", 32000),
    "aac": ("adts", "aac", 64000),
    "m4a": ("ipod", "aac", 64000),
    "m4b": ("ipod", "aac", 64000),
}
# At their default effort these encoders limit a book's speed, since they run on one core only.
_ENCODER_OPTIONS = {"aac": {"aac_coder": "fast"}, "libopus": {"compression_level": "5"}}
_MP3_RATES = [8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000]
# 64 kbit/s at 16 to 24 kHz. A constant rate tells players the length of a stream.
_MP3_OPTIONS = {"bitrate_mode": "CONSTANT", "compression_level": 0.63}
# The kbit/s of MPEG-1, 2 and 2.5, by the lowest sample rate of each.
_MP3_BITRATES = {
    32000: [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320],
    16000: [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160],
    8000: [8, 16, 24, 32, 40, 48, 56, 64],
}
_MIN_KILOBITS = 16
_MAX_OPUS_KILOBITS = 256
_MAX_AAC_BITS_PER_SAMPLE = 6
_SNDFILE_TAGS = {"title": "title", "artist": "artist", "album": "album", "track": "tracknumber"}
_OPUS_PAGE_MICROSECONDS = 100_000  # a page is held back until it is full


@contextmanager
def open_compressed_encoder(
    file: BinaryIO,
    format: str,
    sample_rate: int,
    metadata: AudioMetadata,
    options: EncoderOptions,
    seek: bool,
) -> Iterator[SampleWriter]:
    """Implement `open_encoder` for a compressed `format`."""
    buffer = _WriteBuffer(seek)
    with ThreadPoolExecutor(1) as executor:

        def run_on_thread(function: Callable[..., Any], *arguments: object) -> Any:
            return executor.submit(function, *arguments).result()

        def write_samples(samples: np.ndarray) -> None:
            for start in range(0, len(samples), _MAX_BLOCK_SAMPLES):
                run_on_thread(codec.write, samples[start : start + _MAX_BLOCK_SAMPLES])
            buffer.drain_into(file)

        codec = run_on_thread(
            _FFmpegEncoder if format in _FFMPEG_FORMATS else _SndfileEncoder,
            buffer,
            format,
            sample_rate,
            metadata,
            options,
        )
        try:
            yield write_samples
        finally:
            run_on_thread(codec.close)
        buffer.drain_into(file)


class _WriteBuffer:
    """A file object that buffers its writes, with their offsets, until they are drained."""

    def __init__(self, seekable: bool) -> None:
        self._seekable = seekable
        self._writes: list[tuple[int, bytes]] = []
        self._position = self._size = 0

    def write(self, data: bytes) -> int:
        if self._seekable or self._position == self._size:  # a stream's header stays as it was sent
            self._writes.append((self._position, bytes(data)))
        self._position += len(data)
        self._size = max(self._size, self._position)
        return len(data)

    def seekable(self) -> bool:
        return self._seekable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position

    def drain_into(self, file: BinaryIO) -> None:
        writes, self._writes = self._writes, []
        for position, data in writes:
            if self._seekable:
                file.seek(position)
            file.write(data)
        file.flush()


def _check_sample_rate(format: str, sample_rate: int, supported_rates: list[int]) -> None:
    if sample_rate not in supported_rates:
        raise VoiceLoopError(
            f"{format} cannot hold audio at {sample_rate} Hz: choose a sample rate from "
            f"{', '.join(map(str, supported_rates))}"
        )


def _get_mp3_options(sample_rate: int, bitrate: float | None) -> dict[str, Any]:
    if bitrate is None:
        return _MP3_OPTIONS
    bitrates = next(values for rate, values in _MP3_BITRATES.items() if sample_rate >= rate)
    if bitrate not in bitrates:
        raise VoiceLoopError(
            f"mp3 at {sample_rate} Hz has no bitrate of {bitrate:g} kbit/s: choose from "
            f"{', '.join(map(str, bitrates))}, or change the sample rate"
        )
    # libsndfile maps its level linearly onto the range, and refuses a level of 1.
    level = (bitrates[-1] - bitrate) / (bitrates[-1] - bitrates[0])
    return _MP3_OPTIONS | {"compression_level": min(level, 0.99)}


def _convert_bitrate(format: str, sample_rate: int, bitrate: float) -> int:
    """Validate `bitrate`, which is in kbit/s, and return it in bit/s."""
    aac_maximum = _MAX_AAC_BITS_PER_SAMPLE * sample_rate // 1000
    maximum = _MAX_OPUS_KILOBITS if format == "opus" else aac_maximum
    if not _MIN_KILOBITS <= bitrate <= maximum:
        raise VoiceLoopError(
            f"a bitrate of {bitrate:g} is out of range for {format} at {sample_rate} Hz: use "
            f"{_MIN_KILOBITS} to {maximum} kbit/s"
        )
    return round(bitrate * 1000)


class _SndfileEncoder:
    """PyAV has no Vorbis encoder, and its MP3 files start 529 samples late below 32 kHz."""

    def __init__(
        self,
        buffer: _WriteBuffer,
        format: str,
        sample_rate: int,
        metadata: AudioMetadata,
        options: EncoderOptions,
    ) -> None:
        import soundfile

        if format == "mp3":
            _check_sample_rate(format, sample_rate, _MP3_RATES)
            mp3_options = _get_mp3_options(sample_rate, options.bitrate)
            file = soundfile.SoundFile(buffer, "w", sample_rate, 1, format=format, **mp3_options)
        else:
            file = soundfile.SoundFile(buffer, "w", sample_rate, 1, format=format)
            for key in metadata.tags:
                setattr(file, _SNDFILE_TAGS[key], metadata.tags[key])
        self.write, self.close = file.write, file.close


class _FFmpegEncoder:
    def __init__(
        self,
        buffer: _WriteBuffer,
        format: str,
        sample_rate: int,
        metadata: AudioMetadata,
        options: EncoderOptions,
    ) -> None:
        import av

        container, codec, bit_rate = _FFMPEG_FORMATS[format]
        supported_rates = sorted(av.Codec(codec, "w").audio_rates or [sample_rate])  # type: ignore
        if format != "opus":
            _check_sample_rate(format, sample_rate, supported_rates)
        if container == "ipod" and not buffer.seekable():
            raise VoiceLoopError(f"{format} cannot be streamed: write it to a file, or use aac")
        # Opus plays at 48 kHz whatever it was given, and PyAV converts other rates for it.
        rate = sample_rate if sample_rate in supported_rates else supported_rates[-1]
        bit_rate = min(bit_rate, 4 * rate)
        if options.bitrate is not None:
            bit_rate = _convert_bitrate(format, sample_rate, options.bitrate)
        muxer_options = {"flush_packets": "1", "fflags": "+bitexact"}
        if format == "opus":
            muxer_options["page_duration"] = str(_OPUS_PAGE_MICROSECONDS)
        self._container = av.open(buffer, "w", container, container_options=muxer_options)
        self._container.metadata.update(metadata.tags)
        self._stream: Any = self._container.add_stream(
            codec, rate, _ENCODER_OPTIONS.get(codec), layout="mono"
        )
        self._stream.codec_context.bit_rate = bit_rate
        self._container.start_encoding()
        self._segments = None
        if options.is_segmented and container == "ipod":
            from voiceloop.audio.aac_segments import SegmentedAacEncoder

            self._segments = SegmentedAacEncoder(
                self._stream, _ENCODER_OPTIONS[codec], options.cache
            )
        self._create_frame = av.AudioFrame.from_ndarray
        self._sample_rate, self._metadata, self._sample_count = sample_rate, metadata, 0

    def write(self, samples: np.ndarray) -> None:
        timestamp, self._sample_count = self._sample_count, self._sample_count + len(samples)
        if self._segments:
            self._container.mux(list(self._segments.encode_samples(to_int16(samples))))
            return
        frame = self._create_frame(to_int16(samples)[None], format="s16", layout="mono")
        frame.sample_rate, frame.pts = self._sample_rate, timestamp
        frame.time_base = Fraction(1, self._sample_rate)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        with self._container:
            segments = self._segments
            self._container.mux(
                list(segments.flush_packets()) if segments else self._stream.encode(None)
            )
            if self._metadata.chapters and self._container.format.name == "ipod":
                self._container.set_chapters(list(self._iter_chapters()))

    def _iter_chapters(self) -> Iterator[Any]:
        boundaries = [*self._metadata.chapters, ("", self._sample_count / self._sample_rate)]
        for index, ((title, start), (_, end)) in enumerate(pairwise(boundaries)):
            yield {
                "id": index,
                "start": round(start * 1000) if index else 0,  # MP4 stores only their lengths
                "end": round(end * 1000),
                "time_base": Fraction(1, 1000),
                "metadata": {"title": title},
            }
