"""Deciding which of a recording's phrases become clips, and with what text."""

import zlib
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from voiceloop.corpora.transcripts import has_words
from voiceloop.prepare.matching import match_script
from voiceloop.prepare.phrases import (
    ClipSegment,
    PhraseGroup,
    TranscribedPhrase,
    bisect_group,
    group_sentences,
    join_phrases,
)
from voiceloop.prepare.script import ScriptIndex
from voiceloop.prepare.transcription import RecordingTranscript

_MIN_LOG_PROBABILITY = -0.6  # per token
_MAX_COMPRESSION_RATIO = 2.4  # Whisper's own threshold for repetitive output
_MIN_RELATIVE_RATE, _MAX_RELATIVE_RATE = 0.35, 2.5  # of the median tokens per second
_MIN_RATE_SECONDS = 2.0  # a shorter phrase may have a low token rate


def select_segments(
    transcript: RecordingTranscript, is_other_speaker: np.ndarray, script: ScriptIndex | None
) -> list[ClipSegment]:
    """Return segments in order of time, with each phrase of `transcript` in exactly one.

    `is_other_speaker` has a flag for each phrase. With a `script`, the text is taken from it.
    """
    phrases = transcript.phrases
    token_rates = [phrase.token_count / phrase.seconds for phrase in phrases if phrase.token_count]
    median_rate = float(np.median(token_rates or [0]))
    phrase_reasons = [
        (phrase, _get_rejection_reason(phrase, is_other, median_rate))
        for phrase, is_other in zip(phrases, is_other_speaker, strict=True)
    ]
    segments: list[ClipSegment] = []
    accepted_groups: list[PhraseGroup] = []
    for reason, run in groupby(phrase_reasons, lambda pair: pair[1]):
        groups = group_sentences([phrase for phrase, _ in run])
        if reason:
            segments += [join_phrases(group, reason) for group in groups]
        else:
            accepted_groups += groups
    if script:
        segments += match_script(accepted_groups, script, transcript.language)
    else:
        for group in accepted_groups:
            segments += _split_by_confidence(group)
    return sorted(segments, key=lambda segment: segment.span)


def _get_rejection_reason(
    phrase: TranscribedPhrase, is_other_speaker: bool, median_rate: float
) -> str:
    if not has_words(phrase.text):
        return "no words"
    if is_other_speaker:
        return "another voice"
    relative_rate, text = phrase.token_count / phrase.seconds / median_rate, phrase.text.encode()
    if phrase.seconds > _MIN_RATE_SECONDS and relative_rate < _MIN_RELATIVE_RATE:
        return "doubtful: too few words for its length"
    is_repetitive = len(text) > _MAX_COMPRESSION_RATIO * len(zlib.compress(text))
    if relative_rate > _MAX_RELATIVE_RATE or is_repetitive:
        return "doubtful: too many words for its length"
    return ""


def _split_by_confidence(group: PhraseGroup) -> Iterator[ClipSegment]:
    log_probability = sum(phrase.log_probability for phrase in group)
    if log_probability >= _MIN_LOG_PROBABILITY * sum(phrase.token_count for phrase in group):
        yield join_phrases(group)
    elif len(group) == 1:
        yield join_phrases(group, "doubtful: Whisper is unsure of the words")
    else:
        for half in bisect_group(group):
            yield from _split_by_confidence(half)
