"""Telling American from British English by rhoticity: whether `r` is spoken after a vowel.

Each clip is aligned with its American phones. In "first", "far" and "water", the bundled aligner
then finds r-coloured frames for an American, and plain vowels for most speakers from England.
`benchmarks/accent.py` measures this, and must be run again when the aligner changes.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from voiceloop.align.ctc import HOP_MS, CtcAligner
from voiceloop.align.pretrained import load_pretrained_aligner
from voiceloop.align.search import search_monotonic_path
from voiceloop.text.frontend import phonemize_text
from voiceloop.text.inventory import PAUSE, is_vowel

AMERICAN_ENGLISH, BRITISH_ENGLISH = "en-us", "en-gb"

_RHOTIC_PHONES = "ɹ", "ɚ", "ɜː"
_MIN_CODA_COUNT = 4
_SUFFICIENT_CODA_COUNT = 50  # about two minutes of speech
# Bounds on the mean probability of a rhotic phone in codas. Between them the accent is undecided.
_MAX_BRITISH_PROBABILITY, _MIN_AMERICAN_PROBABILITY = 0.26, 0.32
# Both accents have `r` before a vowel. If the aligner misses that too, the recording is the cause.
_MAX_BRITISH_CODA_RATIO = 0.55


def detect_english_accent(clips: Iterable[tuple[np.ndarray, str]]) -> str | None:
    """Return `en-us`, `en-gb`, or None if `clips` do not decide it.

    Each clip is int16 samples at the aligner's rate, and their English text. They are read only
    until there is enough evidence.
    """
    aligner = load_pretrained_aligner()
    codas: list[float] = []
    onsets: list[float] = []
    for samples, text in clips:
        for is_onset, probability in _score_rhotic_phones(aligner, samples, text):
            (onsets if is_onset else codas).append(probability)
        if len(codas) >= _SUFFICIENT_CODA_COUNT:
            break
    if len(codas) < _MIN_CODA_COUNT:
        return None
    if (coda_mean := np.mean(codas)) > _MIN_AMERICAN_PROBABILITY:
        return AMERICAN_ENGLISH
    onset_mean = np.mean(onsets) if onsets else 0
    is_british = coda_mean < min(_MAX_BRITISH_PROBABILITY, _MAX_BRITISH_CODA_RATIO * onset_mean)
    return BRITISH_ENGLISH if is_british else None


def _score_rhotic_phones(
    aligner: CtcAligner, samples: np.ndarray, text: str
) -> Iterator[tuple[bool, float]]:
    """Yield whether each rhotic phone precedes a vowel, and its frames' probability of an `r`."""
    words = phonemize_text(text, AMERICAN_ENGLISH)
    if not words or not (alignment := aligner.align_phones(samples, words, search_monotonic_path)):
        return
    class_ids = sorted({aligner.inventory.get_phone_id(phone) for phone in _RHOTIC_PHONES})
    probabilities = np.exp(alignment.class_scores[:, class_ids]).sum(1)
    frame_spans = np.rint(alignment.times * 1000 / HOP_MS).astype(int).clip(min=0)
    phones = [phone for word in words for phone in word.unstressed_phones]
    for (phone, next_phone), span in zip(pairwise([*phones, PAUSE]), frame_spans, strict=True):
        is_onset = is_vowel(next_phone) or next_phone == "ɹ"
        frames = probabilities[slice(*span)]
        # Before a vowel, an r-coloured vowel has a linking `r` in both accents.
        if phone in _RHOTIC_PHONES and len(frames) and (phone == "ɹ" or not is_onset):
            yield is_onset, float(frames.mean())
