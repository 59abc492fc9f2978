"""Shaping the F0 of generated WORLD frames."""

from collections.abc import Sequence

import numpy as np

from voiceloop.text.languages import get_language
from voiceloop.text.tokens import TokenSequence
from voiceloop.text.words import PronouncedWord
from voiceloop.voicefile.world_columns import LOG_F0, VOICING

LOG_SEMITONE = np.log(2) / 12

_RISE_SEMITONES = 6  # above the utterance's median
_RISE_SECONDS_RANGE = 0.15, 0.5
_CROSSFADE_SECONDS = 0.06
_PEAK_SEMITONES = 7  # above the utterance's median
_TAIL_SEMITONES = -3  # after the peak
_PEAK_FALL_SECONDS = 0.18


def find_question_rise_token(
    words: Sequence[PronouncedWord], tokens: TokenSequence, language: str
) -> int | None:
    """Return the index in `tokens` of a yes-or-no question's accented vowel, or None.

    Few corpora have enough questions for a model to learn the rise. In a `language` that marks
    questions in other ways, `words` keep the intonation that the model gives them.
    """
    rules = get_language(language).question_rules
    if rules is None or not rules.is_polar_question(words):
        return None
    start, end = tokens.word_spans[rules.find_focus_index(words)]
    stressed_indices = [
        index for index, label in enumerate(tokens.labels[:end]) if label.startswith("ˈ")
    ]
    return stressed_indices[-1] if stressed_indices else start


def has_question_peak(language: str) -> bool:
    """Return whether `language` takes `apply_question_peak` in place of `apply_question_rise`."""
    rules = get_language(language).question_rules
    return rules is not None and rules.has_peak


def compute_pitch_centre(frames: np.ndarray) -> float:
    """Return a speaker's value of `pitch_centres` from their `frames`: 0 if none is voiced."""
    log_f0 = frames[frames[:, VOICING] >= 0.5, LOG_F0]
    return round(float(log_f0.mean().clip(0, 10)), 3) if len(log_f0) else 0.0


def scale_f0_range(frames: np.ndarray, gain: float, centre: float | None = None) -> None:
    """Scale log F0's deviation from `centre` by `gain`, in place. None is the mean of `frames`."""
    if centre is not None:
        frames[:, LOG_F0] = centre + gain * (frames[:, LOG_F0] - centre)
        return
    is_voiced = frames[:, VOICING] >= 0.5
    mean = (frames[:, LOG_F0] * is_voiced).sum() / np.maximum(is_voiced.sum(), 1)
    scaled = mean + gain * (frames[:, LOG_F0] - mean)
    frames[:, LOG_F0] = np.where(is_voiced.any(), scaled, frames[:, LOG_F0])


def apply_question_rise(frames: np.ndarray, times: np.ndarray, start: float, stop: float) -> None:
    """Raise F0 in place, from time `start` to the last voiced frame before `stop`."""
    is_voiced = (frames[:, VOICING] >= 0.5) & (times <= stop)
    is_measured = _select_measured_frames(is_voiced)
    end, centre = times[is_measured][-1], np.median(frames[is_measured, LOG_F0])
    start = end - np.clip(end - start, *_RISE_SECONDS_RANGE)
    target_log_f0 = centre + _RISE_SEMITONES * LOG_SEMITONE * (
        (times - start) / (end - start)
    ).clip(0, 1)
    _crossfade_to_target(frames, target_log_f0, times - start, is_voiced)


def apply_question_peak(frames: np.ndarray, times: np.ndarray, start: float, end: float) -> None:
    """Raise F0 in place over the vowel from time `start` to `end`, and keep it low after that."""
    is_voiced = frames[:, VOICING] >= 0.5
    centre = np.median(frames[_select_measured_frames(is_voiced), LOG_F0])
    start = start - _CROSSFADE_SECONDS  # the rise begins in the consonant before the vowel
    rise = ((times - start) / (end - start)).clip(0, 1) * _PEAK_SEMITONES
    fall = ((times - end) / _PEAK_FALL_SECONDS).clip(0, 1) * (_PEAK_SEMITONES - _TAIL_SEMITONES)
    _crossfade_to_target(frames, centre + (rise - fall) * LOG_SEMITONE, times - start, is_voiced)


def _select_measured_frames(is_voiced: np.ndarray) -> np.ndarray:
    """Return `is_voiced`, or all frames if none is voiced, since a graph cannot return early."""
    return is_voiced | ~is_voiced.any()


def _crossfade_to_target(
    frames: np.ndarray, target_log_f0: np.ndarray, offsets: np.ndarray, is_voiced: np.ndarray
) -> None:
    """Replace log F0 with `target_log_f0` where the time `offsets` are positive."""
    crossfade = (offsets / _CROSSFADE_SECONDS + 1).clip(0, 1) * is_voiced.any()
    frames[:, LOG_F0] += crossfade * (target_log_f0 - frames[:, LOG_F0])
