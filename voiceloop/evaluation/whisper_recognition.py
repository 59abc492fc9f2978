"""Transcribing clips of any language with Whisper, several clips to a window."""

import math
from collections.abc import Sequence
from itertools import batched

import numpy as np

from voiceloop.audio.resampling import resample_audio
from voiceloop.evaluation.speech_conventions import SAMPLE_RATE
from voiceloop.evaluation.whisper import load_whisper
from voiceloop.evaluation.whisper_windows import (
    BATCH_SIZE,
    WINDOW_SECONDS,
    pack_windows,
    transcribe_windows,
)

_GAP_SECONDS = 0.15  # on each side of a clip, so that Whisper does not join two clips' words


def transcribe_with_whisper(
    clips: Sequence[np.ndarray], sample_rate: int, language: str, size: str
) -> list[str]:
    """Return the text that Whisper `size` writes for each of `clips`, in the code `language`."""
    parts: list[tuple[int, np.ndarray]] = []  # a clip's index, and at most a window of its samples
    for index, clip in enumerate(clips):
        samples = resample_audio(clip, sample_rate, SAMPLE_RATE)
        samples = np.pad(samples, round(_GAP_SECONDS * SAMPLE_RATE))
        part_count = math.ceil(len(samples) / SAMPLE_RATE / WINDOW_SECONDS)
        parts += [(index, part) for part in np.array_split(samples, part_count)]
    windows = pack_windows((part for _, part in parts), lambda part: len(part) / SAMPLE_RATE)
    transcripts = [
        transcript
        for batch in batched(windows, BATCH_SIZE, strict=False)
        for transcript in transcribe_windows(load_whisper(size), batch, language)
    ]
    texts = [""] * len(clips)
    for (index, _), transcript in zip(parts, transcripts, strict=True):
        texts[index] = f"{texts[index]} {transcript.text}".strip()
    return texts
