"""Locating parts of one recording in another version of it: renamed, re-encoded, cut or filtered.

Recordings are compared by their envelopes in four bands. A second reading of the same words has
different timing, and does not match.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter1d
from scipy.signal import fftconvolve

from voiceloop.audio.decoder import TimeSpan, UnusableAudioError
from voiceloop.audio.mono import stream_mono

_SAMPLE_RATE = 8000
_WINDOW_LENGTH, _HOP_LENGTH = 256, 80
_FRAME_RATE = _SAMPLE_RATE // _HOP_LENGTH
_BAND_START_BINS, _END_BIN = (6, 16, 32, 64), 112
_TREND_FRAMES = 15  # slower changes are shared by any reading of the same words
_PATCH_FRAMES = 150
_PADDING_FRAMES = 100  # so that a patch still fits where silence was trimmed from an end
_MAX_DRIFT_FRAMES = 5
_PROBE_COUNT = 16
_MIN_CORRELATION = 0.85


def compute_envelope(path: Path, span: TimeSpan | None = None) -> np.ndarray:
    """Return the compressed band amplitudes [frames, bands] of `span` of the file `path`."""
    return _compute_stream_envelope(stream_mono(path, _SAMPLE_RATE, span))


def assemble_envelope(clip_spans: dict[Path, TimeSpan]) -> np.ndarray:
    """Rebuild a recording's envelope from its clips' files. It is zero where there is no clip."""
    frame_count = round(max(end for _, end in clip_spans.values()) * _FRAME_RATE)
    envelope = np.zeros((frame_count, len(_BAND_START_BINS)), np.float16)
    for path, (start, end) in clip_spans.items():
        start_frame, delay = divmod(round(start * _SAMPLE_RATE), _HOP_LENGTH)
        try:
            blocks = [np.zeros(delay, np.float32), *stream_mono(path, _SAMPLE_RATE)]
        except UnusableAudioError:
            continue
        frames = _compute_stream_envelope(blocks)[: frame_count - start_frame]
        # A trimmed clip's position is unknown, which matters only if others depend on it.
        if len(clip_spans) == 1 or abs(len(frames) / _FRAME_RATE - (end - start)) < 0.1:
            envelope[start_frame : start_frame + len(frames)] = frames
    return np.trim_zeros(envelope, "b", axis=0) if len(clip_spans) == 1 else envelope


def locate_spans(
    spans: Sequence[TimeSpan], source_envelope: np.ndarray, target_envelope: np.ndarray
) -> list[TimeSpan | None]:
    """Return where each of `spans` of `source_envelope` lies in `target_envelope`, or None.

    A span whose envelope is zero is given the offset of its neighbour.
    """
    if np.array_equal(source_envelope, target_envelope):
        return list(spans)
    source, target = _remove_trend(source_envelope), _remove_trend(target_envelope)
    if not _has_common_audio(source, target):
        return [None] * len(spans)
    matcher = _PatchMatcher(source, target)
    has_audio = [source_envelope[slice(*_to_frames(span))].any() for span in spans]
    located = [
        matcher.locate_span(span) if is_known else None
        for span, is_known in zip(spans, has_audio, strict=True)
    ]
    offsets = {index: span[0] - spans[index][0] for index, span in enumerate(located) if span}
    for index, (start, end) in enumerate(spans):
        if offsets and not has_audio[index]:
            offset = offsets[min(offsets, key=lambda other: abs(other - index))]
            if end + offset > 0 and start + offset < len(target) / _FRAME_RATE:
                located[index] = max(start + offset, 0), end + offset
    return located


class _PatchMatcher:
    """Searches `target` for patches of `source`, first at the offset of the previous match."""

    def __init__(self, source: np.ndarray, target: np.ndarray) -> None:
        self._source, self._target = source, _pad_frames(target)
        self._offset = 0

    def locate_span(self, span: TimeSpan) -> TimeSpan | None:
        first, last = _to_frames(span)
        last = min(last, len(self._source))
        length = min(_PATCH_FRAMES, last - first)
        starts = np.linspace(first, last - length, -((first - last) // length)).astype(int)
        offsets = [self._find_offset(start, length) for start in starts]
        matches = [(s, o) for s, o in zip(starts, offsets, strict=True) if o is not None]
        if len(matches) < len(starts) / 2:
            return None
        (first_start, first_offset), (last_start, last_offset) = matches[0], matches[-1]
        start = span[0] + (first_start - first + first_offset) / _FRAME_RATE
        end = min(span[1], len(self._source) / _FRAME_RATE + _WINDOW_LENGTH / _SAMPLE_RATE)
        end += (last_start + length - last + last_offset) / _FRAME_RATE
        if not 0 < end - start < 2 * (last - first) / _FRAME_RATE:  # its parts were moved apart
            end = start + (last - first_start) / _FRAME_RATE
        return float(max(start, 0)), float(max(end, 0))

    def _find_offset(self, start: int, length: int) -> int | None:
        patch = self._source[start : start + length]
        nearby = max(start + self._offset + _PADDING_FRAMES - _MAX_DRIFT_FRAMES, 0)
        for first, last in (nearby, nearby + length + 2 * _MAX_DRIFT_FRAMES), (0, None):
            if (position := _find_patch(patch, self._target[first:last])) is not None:
                self._offset = first + position - _PADDING_FRAMES - start
                return self._offset
        return None


def _compute_stream_envelope(blocks: Iterable[np.ndarray]) -> np.ndarray:
    envelopes = [np.zeros((0, len(_BAND_START_BINS)), np.float16)]
    buffer = np.zeros(0, np.float32)
    for block in blocks:
        buffer = np.concatenate([buffer, block])
        if len(buffer) >= _WINDOW_LENGTH:
            frames = sliding_window_view(buffer, _WINDOW_LENGTH)[::_HOP_LENGTH]
            spectra = np.fft.rfft(frames * np.hanning(_WINDOW_LENGTH))[:, :_END_BIN]
            power = np.add.reduceat(np.abs(spectra) ** 2, _BAND_START_BINS, axis=1)
            envelopes.append((power**0.25).astype(np.float16))
            buffer = buffer[len(frames) * _HOP_LENGTH :]
    return np.concatenate(envelopes)


def _remove_trend(envelope: np.ndarray) -> np.ndarray:
    values = envelope.astype(np.float32)
    return values - uniform_filter1d(values, _TREND_FRAMES, axis=0)


def _has_common_audio(first: np.ndarray, second: np.ndarray) -> bool:
    """Probe with a few patches of the shorter, since a full search of unrelated audio is slow."""
    shorter, longer = sorted([first, second], key=len)
    if not (length := min(_PATCH_FRAMES, len(shorter))):
        return False
    probe_count = min(_PROBE_COUNT, 2 * len(shorter) // length)
    starts = np.linspace(0, len(shorter) - length, probe_count).astype(int)
    longer = _pad_frames(longer)
    return any(_find_patch(shorter[start : start + length], longer) is not None for start in starts)


def _find_patch(patch: np.ndarray, frames: np.ndarray) -> int | None:
    """Return the position in `frames` at which the bands correlate best with `patch`, if well."""
    if len(frames) < len(patch):
        return None
    products = fftconvolve(frames, patch[::-1], "valid", axes=0)
    cumulative = np.pad(np.cumsum(np.square(frames, dtype=np.float64), 0), ((1, 0), (0, 0)))
    energy = cumulative[len(patch) :] - cumulative[: -len(patch)]
    energy += 1e-6 * energy.max()  # in silence, `products` holds only rounding errors
    correlations = (products / np.sqrt(energy * np.square(patch).sum(0) + 1e-12)).mean(1)
    return int(correlations.argmax()) if correlations.max() >= _MIN_CORRELATION else None


def _pad_frames(frames: np.ndarray) -> np.ndarray:
    return np.pad(frames, ((_PADDING_FRAMES, _PADDING_FRAMES), (0, 0)))


def _to_frames(span: TimeSpan) -> tuple[int, int]:
    return round(span[0] * _FRAME_RATE), round(span[1] * _FRAME_RATE)
