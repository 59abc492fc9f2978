"""Giving a book the levels and the silences that audiobook shops require.

Each utterance is levelled alone. So memory is bounded, all speakers are equally loud, and an edit
leaves the samples of other sentences unchanged.
"""

import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from voiceloop.audio.gain import limit_peaks
from voiceloop.audio.writers import AAC_FRAME_SAMPLES
from voiceloop.synthesis.planning import PlannedUtterance
from voiceloop.synthesis.speech import Speech

_LEAD_IN_SECONDS = 0.6
_TAIL_SECONDS = 1.3
_SHORTEST_PADDING_SECONDS = 0.5, 1.0  # for a chapter of one utterance, which is mostly silence
# Shops take -23 to -18 dB RMS, pauses included, and peaks under -3 dB.
_SPEECH_RMS_DB = -19.5  # of an utterance without its pauses
_MIN_CHAPTER_RMS_DB = -21.7
_PEAK_CEILING_DB = -5.5  # Opus overshoots by about 2 dB, and AAC by 0.5
_MAX_PEAK_CEILING_DB = -4.0  # for a chapter of a few words, which needs louder speech
_BOOST_WITHOUT_PEAKS_DB = 2  # a larger boost raises the ceiling
_SHORT_CHAPTER_SECONDS = 30  # in a longer one, the lead-in and the tail lower the RMS little
_MAX_GAIN_DB = 30
_TOLERANCE_DB = 0.3
_MAX_LIMITER_PASSES = 8


def add_chapter_silences(utterances: Iterable[PlannedUtterance]) -> Iterator[PlannedUtterance]:
    """Give each chapter of `utterances` a lead-in, at which its mark points, and a tail."""
    is_first = True
    for utterance, following in pairwise(chain(utterances, [None])):
        assert utterance is not None
        leading_seconds, trailing_seconds = utterance.padding_seconds
        is_start, is_first = is_first or _starts_chapter(utterance), False
        if is_start:
            leading_seconds = _LEAD_IN_SECONDS
            for entry in utterance.entries[:1]:
                entry.anchors = [  # the renderer clamps a time to the start of the piece
                    replace(anchor, offset_seconds=-math.inf) if anchor.is_chapter else anchor
                    for anchor in entry.anchors
                ]
        if following is None or _starts_chapter(following):
            trailing_seconds = _TAIL_SECONDS
            if is_start:
                leading_seconds, trailing_seconds = _SHORTEST_PADDING_SECONDS
        yield replace(utterance, padding_seconds=(leading_seconds, trailing_seconds))


def _starts_chapter(utterance: PlannedUtterance) -> bool:
    return any(anchor.is_chapter for entry in utterance.entries[:1] for anchor in entry.anchors)


def master_pieces(pieces: Generator[Speech], volume_db: float) -> Generator[Speech]:
    """Yield `pieces` at the shops' level plus `volume_db`."""
    pending: list[Speech] = []  # the start of a chapter that may be short
    is_long_chapter = False
    with closing(pieces):  # which stops any worker processes
        for piece in pieces:
            if piece.chapters:
                yield from _level_pieces(pending, _compute_speech_level(pending), volume_db)
                pending, is_long_chapter = [], False
            pending.append(piece)
            if is_long_chapter or sum(each.seconds for each in pending) > _SHORT_CHAPTER_SECONDS:
                yield from _level_pieces(pending, _SPEECH_RMS_DB, volume_db)
                pending, is_long_chapter = [], True
    yield from _level_pieces(pending, _compute_speech_level(pending), volume_db)


def _compute_speech_level(chapter: list[Speech]) -> float:
    """Return the RMS of speech, in dB, at which `chapter` with its pauses is loud enough."""
    speech_length = sum(len(piece.samples[_find_speech(piece.samples)]) for piece in chapter)
    if not speech_length:
        return _SPEECH_RMS_DB
    pause_loss_db = 10 * math.log10(sum(len(piece.samples) for piece in chapter) / speech_length)
    return max(_SPEECH_RMS_DB, _MIN_CHAPTER_RMS_DB + pause_loss_db)


def _find_speech(samples: np.ndarray) -> slice:
    """Return the range of `samples` inside their zero padding."""
    is_sound = samples != 0
    if not is_sound.any():
        return slice(0, 0)
    return slice(is_sound.argmax(), len(samples) - is_sound[::-1].argmax())


def _level_pieces(pieces: list[Speech], rms_db: float, volume_db: float) -> Iterator[Speech]:
    for piece in pieces:
        # With whole frames, an edit does not shift later audio against the encoder's frames.
        samples = np.pad(piece.samples, (0, -len(piece.samples) % AAC_FRAME_SAMPLES))
        if len(speech := samples[_find_speech(samples)]):
            levelled = _normalize_rms(speech, piece.sample_rate, rms_db)
            speech[:] = limit_peaks(levelled * 10 ** (volume_db / 20), piece.sample_rate)
        yield replace(piece, samples=samples)


def _normalize_rms(samples: np.ndarray, sample_rate: int, rms_db: float) -> np.ndarray:
    """Alternate gain and limiting, since the limiter lowers the RMS again."""
    extra_db = max(rms_db - _SPEECH_RMS_DB - _BOOST_WITHOUT_PEAKS_DB, 0)
    ceiling_db = min(_PEAK_CEILING_DB + extra_db, _MAX_PEAK_CEILING_DB)
    ceiling, total_gain_db = 10 ** (ceiling_db / 20), 0.0
    for pass_index in range(_MAX_LIMITER_PASSES):
        gain_db = rms_db - 10 * math.log10(float(np.square(samples).mean()) + 1e-20)
        gain_db = min(gain_db, _MAX_GAIN_DB - total_gain_db)
        if pass_index and gain_db < _TOLERANCE_DB:
            break
        total_gain_db += gain_db
        samples = ceiling * limit_peaks(samples * (10 ** (gain_db / 20) / ceiling), sample_rate)
    return samples
