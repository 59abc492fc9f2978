"""Encoding AAC in independent segments, so that a rerun takes unchanged ones from a cache.

A segment ends inside a pause, where the overlap of two encoders' windows holds only zeros.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import av
import msgspec
import numpy as np

from voiceloop.audio.writers import AAC_FRAME_SAMPLES
from voiceloop.runtime.hashing import compute_fingerprint

if TYPE_CHECKING:
    from voiceloop.data.speech_cache import SpeechCache

_PAUSE_FRAMES = 2
_MAX_SEGMENT_FRAMES = 8192  # bounds the memory for audio without pauses


class SegmentedAacEncoder:
    """Makes the packets of `stream`, with the codec `options` and through any `cache`."""

    def __init__(self, stream: Any, options: Mapping[str, str], cache: SpeechCache | None) -> None:
        self._stream, self._options, self._cache = stream, dict(options), cache
        codec = stream.codec_context
        self._sample_rate, self._bit_rate = codec.sample_rate, codec.bit_rate
        self._time_base = Fraction(1, self._sample_rate)
        # A packet covers its frame and the previous one, which therefore leads each segment.
        self._frames = [np.zeros(AAC_FRAME_SAMPLES, np.int16)]
        self._remainder = np.zeros(0, np.int16)
        self._silent_frame_count = _PAUSE_FRAMES
        self._timestamp = -AAC_FRAME_SAMPLES  # the first packet primes the decoder

    def encode_samples(self, samples: np.ndarray) -> Iterator[av.Packet]:
        """Yield the packets of the segments that the int16 `samples` complete."""
        samples = np.concatenate([self._remainder, samples])
        length = len(samples) - len(samples) % AAC_FRAME_SAMPLES
        frames, self._remainder = samples[:length].reshape(-1, AAC_FRAME_SAMPLES), samples[length:]
        for frame, has_sound in zip(frames, frames.any(1), strict=True):
            self._frames.append(frame)
            self._silent_frame_count = 0 if has_sound else self._silent_frame_count + 1
            if self._silent_frame_count == _PAUSE_FRAMES or len(self._frames) > _MAX_SEGMENT_FRAMES:
                yield from self._finish_segment()

    def flush_packets(self) -> Iterator[av.Packet]:
        """Yield the remaining packets. The audio is padded to a whole frame."""
        padding = -len(self._remainder) % AAC_FRAME_SAMPLES + AAC_FRAME_SAMPLES
        yield from self.encode_samples(np.zeros(padding, np.int16))
        yield from self._finish_segment()

    def _finish_segment(self) -> Iterator[av.Packet]:
        samples, self._frames = np.concatenate(self._frames), self._frames[-1:]
        for payload in self._load_or_encode(samples):
            packet = av.Packet(payload)
            packet.stream, packet.time_base = self._stream, self._time_base
            packet.pts = packet.dts = self._timestamp
            packet.duration, packet.is_keyframe = AAC_FRAME_SAMPLES, True
            self._timestamp += AAC_FRAME_SAMPLES
            yield packet

    def _load_or_encode(self, samples: np.ndarray) -> list[bytes]:
        if self._cache is None:
            return self._encode_segment(samples)
        from voiceloop.runtime.code_fingerprints import compute_code_fingerprint

        settings = self._sample_rate, self._bit_rate, self._options, av.library_versions
        key = compute_fingerprint(compute_code_fingerprint(__name__), settings, samples.tobytes())
        if (value := self._cache.read_entry(key)) is not None:
            return msgspec.msgpack.decode(value, type=list[bytes])
        payloads = self._encode_segment(samples)
        self._cache.write_entry(key, msgspec.msgpack.encode(payloads))
        return payloads

    def _encode_segment(self, samples: np.ndarray) -> list[bytes]:
        """Return a packet for each frame of `samples` after the first."""
        codec: Any = av.CodecContext.create("aac", "w")
        codec.sample_rate, codec.bit_rate = self._sample_rate, self._bit_rate
        codec.layout, codec.format = "mono", "fltp"
        codec.options = self._options | {"flags": "+bitexact"}
        frame = av.AudioFrame.from_ndarray(samples[None], format="s16", layout="mono")
        frame.sample_rate = self._sample_rate
        packets = [*codec.encode(frame), *codec.encode(None)]
        return [bytes(packet) for packet in packets[1 : len(samples) // AAC_FRAME_SAMPLES]]
