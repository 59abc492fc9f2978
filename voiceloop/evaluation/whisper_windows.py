"""Transcribing many short phrases in few of Whisper's 30-second windows."""

from collections.abc import Callable, Iterable, Sequence
from itertools import batched

import numpy as np

from voiceloop.evaluation.speech_conventions import SAMPLE_RATE, normalize_level
from voiceloop.evaluation.whisper import PhraseTranscript, PhraseWindow, WhisperTranscriber

WINDOW_SECONDS = 28  # Whisper drops words from the very end of its 30
BATCH_SIZE = 6  # windows

_MAX_UNATTENDED_SECONDS = 1.2  # a phrase has no pause in it, and few words are so long
_MAX_RELATIVE_RATE = 2.5  # of the median tokens per second


def pack_windows[T](phrases: Iterable[T], get_seconds: Callable[[T], float]) -> list[list[T]]:
    """Group consecutive `phrases` into windows of up to `WINDOW_SECONDS`."""
    windows: list[list[T]] = []
    for phrase in phrases:
        if not windows or sum(map(get_seconds, [*windows[-1], phrase])) > WINDOW_SECONDS:
            windows.append([])
        windows[-1].append(phrase)
    return windows


def normalize_window(window: PhraseWindow) -> PhraseWindow:
    """Bring the phrases of `window` to a standard level, with one gain."""
    boundaries = np.cumsum(list(map(len, window)))[:-1]
    return np.split(normalize_level(np.concatenate(window)), boundaries)


def transcribe_windows(
    whisper: WhisperTranscriber, windows: Sequence[PhraseWindow], language: str
) -> list[PhraseTranscript]:
    """Transcribe each phrase of `windows` in the espeak code `language`.

    Whisper may skip a repeated sentence, or loop. Such phrases are retried one to a window.
    """
    windows = list(map(normalize_window, windows))
    transcripts = whisper.transcribe_phrases(windows, language)
    excerpts = [excerpt for window in windows for excerpt in window]
    token_counts = np.array([transcript.token_count for transcript in transcripts])
    rates = token_counts * SAMPLE_RATE / np.array(list(map(len, excerpts)))
    gaps = np.array([transcript.unattended_seconds for transcript in transcripts])
    is_abnormal = (rates == 0) | (rates > _MAX_RELATIVE_RATE * np.median(rates))
    retry_indices = np.flatnonzero(is_abnormal | (gaps > _MAX_UNATTENDED_SECONDS))
    for indices in batched(retry_indices, BATCH_SIZE, strict=False):
        retries = whisper.transcribe_phrases([[excerpts[index]] for index in indices], language)
        for index, transcript in zip(indices, retries, strict=True):
            transcripts[index] = transcript
    return transcripts
