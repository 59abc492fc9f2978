"""Short segments of many speakers, with simulated rooms and microphones, as mel band powers."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from voiceloop.audio.errors import UnusableAudioError
from voiceloop.audio.mono import stream_mono
from voiceloop.corpora.file_discovery import has_audio_suffix, walk_files
from voiceloop.speaker_encoder.encoder import split_segments
from voiceloop.speaker_encoder.frontend import (
    BAND_COUNT,
    FRAME_RATE,
    SAMPLE_RATE,
    compute_band_powers,
    find_speech_frames,
)

_COMMON_VOICE_TABLE = "validated.tsv"
_MIN_SEGMENT_FRAMES = FRAME_RATE
_MARGIN_FRAMES = 10
_MAX_SEGMENTS_PER_SPEAKER = 16

_EQUALIZER_DEVIATIONS = 0.5 / np.sqrt(np.arange(1, 13))  # of each cosine in log power
_ROOM_RIPPLE_DEVIATION = 0.15  # of each band's log power
_REVERBERATION_SECONDS = 0.15, 0.7
_DIRECT_TO_REVERBERANT_DB = 0, 15
_SNR_DB = 10, 35


def list_speaker_files(directories: Iterable[Path]) -> dict[str, list[Path]]:
    """Return the audio files in `directories` by speaker.

    A Common Voice directory names them in its table. Elsewhere, as in LibriSpeech, LibriTTS and
    VCTK, the speaker is the file name up to its first hyphen or underscore.
    """
    files = defaultdict(list)
    for directory in directories:
        if (table_path := directory / _COMMON_VOICE_TABLE).exists():
            with table_path.open(encoding="utf-8", newline="") as table:
                for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
                    files[row["client_id"]].append(directory / "clips" / row["path"])
        else:
            for path in filter(has_audio_suffix, walk_files(directory)):
                files[re.split("[-_]", path.stem)[0]].append(path)
    return {speaker: sorted(paths) for speaker, paths in sorted(files.items())}


def read_speaker_segments(paths: Sequence[Path]) -> list[np.ndarray]:
    """Return the band powers of disjoint segments of a few of `paths`, skipping unusable files."""
    segments: list[np.ndarray] = []
    for index in np.random.default_rng(0).permutation(len(paths)):
        with suppress(UnusableAudioError):
            samples = np.concatenate([np.zeros(1), *stream_mono(paths[index], SAMPLE_RATE)])
            powers = compute_band_powers(samples, SAMPLE_RATE)
            first, last = np.flatnonzero(find_speech_frames(powers))[[0, -1]]
            powers = powers[max(first - _MARGIN_FRAMES, 0) : last + _MARGIN_FRAMES]
            if len(powers) >= _MIN_SEGMENT_FRAMES and powers.any():
                segments += split_segments(powers)
        if len(segments) >= _MAX_SEGMENTS_PER_SPEAKER:
            break
    return segments[:_MAX_SEGMENTS_PER_SPEAKER]


def augment_segment(powers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Apply a random equalizer to band `powers`, and at random reverberation and noise."""
    if rng.random() < 0.4:
        decay = 10 ** (-6 / (rng.uniform(*_REVERBERATION_SECONDS) * FRAME_RATE))
        tail = lfilter([0, 1 - decay], [1, -decay], powers, axis=0)
        gain = 10 ** (-rng.uniform(*_DIRECT_TO_REVERBERANT_DB) / 10)
        powers = powers + gain * tail * rng.gamma(4, 1 / 4, powers.shape)
        powers = powers * np.exp(rng.normal(0, _ROOM_RIPPLE_DEVIATION, BAND_COUNT))
    if rng.random() < 0.5:
        spectrum = powers.mean(0) ** rng.random() * _draw_equalizer(rng) ** 2
        level = powers.mean() / spectrum.mean() * 10 ** (-rng.uniform(*_SNR_DB) / 10)
        degrees = np.geomspace(1, 8, BAND_COUNT)  # a wider band averages more bins
        powers = powers + level * spectrum * rng.gamma(degrees, 1 / degrees, powers.shape)
    return (powers * _draw_equalizer(rng)).astype(np.float32)


def _draw_equalizer(rng: np.random.Generator) -> np.ndarray:
    orders = np.arange(1, len(_EQUALIZER_DEVIATIONS) + 1)
    cosines = np.cos(np.outer(np.linspace(0, np.pi, BAND_COUNT), orders))
    return np.exp(cosines @ rng.normal(0, _EQUALIZER_DEVIATIONS))
