"""Identifying the language of untranscribed recordings with Whisper."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from voiceloop.audio.decoder import UnusableAudioError
from voiceloop.audio.mono import stream_mono
from voiceloop.corpora.source_recordings import SourceRecording
from voiceloop.evaluation.whisper import load_whisper
from voiceloop.evaluation.whisper_windows import normalize_window, pack_windows
from voiceloop.prepare.excerpts import iter_excerpts
from voiceloop.prepare.voice_activity import SAMPLE_RATE, detect_speech, find_phrases
from voiceloop.text.language_codes import to_espeak_code, to_iso_code

IDENTIFIER_SIZE = "base"

_MIN_EXPECTED_PROBABILITY = 0.02  # strongly accented English gets about ten times this
_MAX_RECORDING_COUNT = 12
_MAX_WINDOW_COUNT = 2
_MAX_READ_SECONDS = 180  # of all recordings together


def select_spoken_language(probabilities: Mapping[str, float], expected: str | None) -> str:
    """Return the likeliest code of `probabilities`, or the code `expected` if that is plausible."""
    if expected:
        probability = probabilities.get(to_espeak_code(to_iso_code(expected)), 1)
        if probability >= _MIN_EXPECTED_PROBABILITY:
            return expected
    return max(probabilities, key=probabilities.__getitem__)


def detect_spoken_language(
    recordings: Sequence[SourceRecording], expected_language: str
) -> str | None:
    """Return the ISO 639 code of the speech in `recordings`, or None if they have no speech.

    An accent misleads Whisper, so `expected_language` is preferred while it is plausible.
    """
    sample = recordings[:: -(-len(recordings) // _MAX_RECORDING_COUNT)]
    phrases = [
        phrase for item in sample for phrase in _read_phrases(item, _MAX_READ_SECONDS / len(sample))
    ]
    windows = pack_windows(phrases, lambda phrase: len(phrase) / SAMPLE_RATE)
    if not windows:
        return None
    # The start may be an announcement, and the last window is not full.
    windows = (windows[:-1] or windows)[-_MAX_WINDOW_COUNT:]
    whisper = load_whisper(IDENTIFIER_SIZE)
    probabilities = whisper.identify_language(list(map(normalize_window, windows)))
    return to_iso_code(select_spoken_language(probabilities, expected_language))


def _read_phrases(recording: SourceRecording, max_seconds: float) -> list[np.ndarray]:
    """Return the phrases in the first `max_seconds` of `recording`."""
    with suppress(UnusableAudioError):  # preparation reports it
        blocks = stream_mono(recording.audio, SAMPLE_RATE, recording.span)
        samples = next(iter_excerpts(blocks, SAMPLE_RATE, [(0, max_seconds)]))
        spans = find_phrases(*detect_speech(iter([samples])))
        return list(iter_excerpts(iter([samples]), SAMPLE_RATE, spans))
    return []
