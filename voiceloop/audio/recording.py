"""Reading a clip as mono audio with a standard level and trimmed silence."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from voiceloop.audio.bandwidth import estimate_bandwidth
from voiceloop.audio.decoder import TimeSpan, UnusableAudioError, open_audio
from voiceloop.audio.mono import downmix_to_mono
from voiceloop.voicefile.config import SAMPLE_RATES

MIN_CLIP_SECONDS = 0.3
MAX_CLIP_SECONDS = 40.0

_MAX_FILE_SECONDS = 300
_SPEECH_RMS = 0.07
_SILENT_RMS = 1e-5  # a third of a 16-bit step
_MARGIN_BLOCKS = 25
_CLICK_BLOCKS = 3
_WORD_BLOCKS = 15
_GAP_BLOCKS = 100


@dataclass(frozen=True)
class NormalizedRecording:
    """A clip as the pipeline uses it, with measurements of its source."""

    samples: np.ndarray  # mono int16, at a standard level and without long silent ends
    sample_rate: int
    source_sample_rate: int  # the file's own
    bandwidth: float  # in hertz
    clipped_fraction: float = 0.0  # of the file's samples

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.sample_rate


def read_recording(
    path: Path, sample_rate: int | None = None, span: TimeSpan | None = None
) -> NormalizedRecording:
    """Read `span` of the file `path`, or raise `UnusableAudioError`.

    `sample_rate` defaults to the lowest rate of a voice that keeps the bandwidth, or the highest.
    """
    channels, source_sample_rate = _decode_channels(path, span)
    clipped_fraction = _compute_clipped_fraction(channels)
    # Resampling would turn a DC offset into a transient at each end.
    channels -= channels.mean(axis=1, keepdims=True, dtype=np.float64)
    mono = downmix_to_mono(channels)
    bandwidth = estimate_bandwidth(mono, source_sample_rate)
    sample_rate = sample_rate or next(
        (rate for rate in SAMPLE_RATES if bandwidth <= 0.53 * rate), SAMPLE_RATES[-1]
    )
    samples = normalize_speech(soxr.resample(mono, source_sample_rate, sample_rate), sample_rate)
    if len(samples) > MAX_CLIP_SECONDS * sample_rate:
        raise _make_too_long_error(f"{len(samples) / sample_rate:.1f}")
    return NormalizedRecording(
        samples, sample_rate, source_sample_rate, bandwidth, clipped_fraction
    )


def normalize_speech(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return mono float `samples` as int16 at the standard level, without long silent ends.

    Raises:
        UnusableAudioError: They are silent, or hold only steady noise or clicks.
    """
    block_length = sample_rate // 100
    blocks = samples[: len(samples) // block_length * block_length].reshape(-1, block_length)
    speech_indices = _find_speech_blocks(blocks)
    start, end = max(speech_indices[0] - _MARGIN_BLOCKS, 0), speech_indices[-1] + 1 + _MARGIN_BLOCKS
    samples = samples[start * block_length : end * block_length]
    # Measured on the speech alone, so that a click beside it does not lower the gain.
    speech_blocks = blocks[speech_indices]
    gain = min(
        _SPEECH_RMS / np.sqrt(np.square(speech_blocks).mean()), 0.99 / np.abs(speech_blocks).max()
    )
    return np.round(np.clip(samples * gain, -1, 1) * 32767).astype(np.int16)


def _decode_channels(path: Path, span: TimeSpan | None) -> tuple[np.ndarray, int]:
    """Return the samples [channels, samples] and their sample rate."""
    blocks, block_formats, seconds = [], set(), 0.0
    with open_audio(path) as decoder:
        start, end = span or (0, math.inf)
        if (
            declared_seconds := min(end, decoder.declared_seconds or 0) - start
        ) > _MAX_FILE_SECONDS:
            raise _make_too_long_error(f"{declared_seconds:.1f}")
        for samples, sample_rate in decoder.iter_blocks(span):
            blocks.append(samples)
            block_formats.add((len(samples), sample_rate))
            seconds += samples.shape[1] / sample_rate
            if seconds > _MAX_FILE_SECONDS:
                raise _make_too_long_error(f"over {_MAX_FILE_SECONDS}")
    if len(block_formats) > 1:
        raise UnusableAudioError("undecodable: its rate or channels change midway; export it again")
    if seconds < MIN_CLIP_SECONDS:
        raise UnusableAudioError(
            f"too short: {seconds:.2f} s, and the minimum is {MIN_CLIP_SECONDS} s"
        )
    return np.concatenate(blocks, axis=1), sample_rate


def _make_too_long_error(seconds: str) -> UnusableAudioError:
    return UnusableAudioError(
        f"too long: {seconds} s, and the maximum is {MAX_CLIP_SECONDS:g} s; cut it into sentences"
    )


def _compute_clipped_fraction(channels: np.ndarray) -> float:
    """Return the fraction of samples at an extreme value, or at full scale after lossy coding."""
    maximum, minimum = channels.max(), channels.min()
    if max(maximum, -minimum) < 2:  # and not floats on an integer's scale
        maximum, minimum = min(maximum, 1), max(minimum, -1)
    margin = 0.01 * (maximum - minimum)
    at_limit = (channels >= maximum - margin) | (channels <= minimum + margin)
    return float(np.count_nonzero(at_limit) / channels.size)


def _find_speech_blocks(blocks: np.ndarray) -> np.ndarray:
    """Return the indices of the 10 ms blocks that hold speech."""
    power = blocks.var(axis=1)  # without each block's own mean, most rumble is gone
    windows = sliding_window_view(np.pad(power, _CLICK_BLOCKS, "reflect"), 2 * _CLICK_BLOCKS + 1)
    level = np.median(windows, axis=1)  # a click is too brief to move the median
    if level.max() < _SILENT_RMS**2:
        raise UnusableAudioError("silent")
    peak = max(np.sort(level)[-_WORD_BLOCKS], _SILENT_RMS**2)  # a knock is too brief to set it
    noise_floor = np.quantile(level[level > peak * 1e-9], 0.1)
    if noise_floor <= peak < noise_floor * 10 and not _is_voiced(blocks[level > peak / 10]):
        raise UnusableAudioError("silent: there is only steady noise")
    # 35 dB under the peak, or clear of the room's noise, but always below the vowels.
    threshold = np.clip(noise_floor * 5, peak * 10**-3.5, peak * 10**-1.5)
    active = np.flatnonzero(level > threshold)
    # A sound far from all others and shorter than any word is a knock or a key.
    bursts = np.split(active, np.flatnonzero(np.diff(active) > _GAP_BLOCKS) + 1)
    speech_bursts = [burst for burst in bursts if len(burst) >= _WORD_BLOCKS]
    if not speech_bursts:
        raise UnusableAudioError(f"too short: no sound in it lasts {_WORD_BLOCKS / 100} s")
    return np.concatenate(speech_bursts)


def _is_voiced(blocks: np.ndarray) -> bool:
    """Return whether `blocks` are periodic at 70 to 500 Hz, like a vowel and unlike hiss."""
    sample_rate = 100 * blocks.shape[1]
    differences = np.diff(blocks.ravel()[:sample_rate].astype(np.float64))
    lags = range(sample_rate // 500, sample_rate // 70)
    return bool(
        max(differences[lag:] @ differences[:-lag] for lag in lags)
        > 0.85 * (differences @ differences)
    )
