"""Downmixing to mono, for a clip or for a recording of any length."""

from collections.abc import Generator
from itertools import groupby
from pathlib import Path

import numpy as np
import soxr

from voiceloop.audio.decoder import TimeSpan, open_audio


def downmix_to_mono(channels: np.ndarray) -> np.ndarray:
    """Return the mean of `channels` [channels, samples], or the loudest where mixing loses it."""
    return _extract_channel(channels, _select_channel(channels, None))


def stream_mono(
    path: Path, sample_rate: int, span: TimeSpan | None = None
) -> Generator[np.ndarray]:
    """Yield `span` of the file `path` as float32 blocks of about 2 s at `sample_rate`.

    The level is unchanged. A truncated file may raise `UnusableAudioError` after its last block.
    """
    with open_audio(path) as decoder:
        for block_format, blocks in groupby(decoder.iter_blocks(span), lambda b: (b[1], len(b[0]))):
            resampler, channel_index = soxr.ResampleStream(block_format[0], sample_rate, 1), None
            for channels, _ in blocks:
                channel_index = _select_channel(channels, channel_index)
                yield resampler.resample_chunk(_extract_channel(channels, channel_index))
            yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def _select_channel(channels: np.ndarray, channel_index: int | None) -> int | None:
    """Return a channel's index, or None for the mix. `channel_index` is kept while usable."""
    if len(channels) == 1:
        return 0
    power = channels.var(axis=1)
    # A disconnected channel adds only noise to the mix, and an inverted one cancels it.
    for candidate in dict.fromkeys([channel_index, None]):
        if _extract_channel(channels, candidate).var() > power.max() / 2:
            return candidate
    return int(power.argmax())


def _extract_channel(channels: np.ndarray, channel_index: int | None) -> np.ndarray:
    return channels.mean(axis=0) if channel_index is None else channels[channel_index]
