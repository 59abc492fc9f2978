"""Refusing a corpus whose transcripts are all wrong, so that none of them is an outlier."""

import re

import numpy as np
import pandas as pd

from voiceloop.runtime.errors import VoiceLoopError

_MIN_AGREEMENT = 0.76  # correct transcripts have given 0.81 to 0.93, and wrong ones 0.56 to 0.72
_MAX_UNALIGNED_FRACTION = 0.5
_CANDIDATE_SHIFTS = -3, -2, -1, 1, 2, 3
_MIN_UTTERANCES_FOR_CORRELATION = 8


def validate_transcript_pairing(table: pd.DataFrame, agreement: float, language: str) -> None:
    """Raise if the transcripts as a whole do not belong to their recordings.

    Args:
        table: Each utterance's `speaker`, `id`, `seconds`, `phone_count` and `aligned`.
        agreement: As in `MismatchScores`.
        language: The expected language, for the message.
    """
    shift, are_lengths_inconsistent = _compare_lengths(table)
    has_alignment_failed = 1 - table.aligned.mean() > _MAX_UNALIGNED_FRACTION
    if not (are_lengths_inconsistent or has_alignment_failed or agreement < _MIN_AGREEMENT):
        return
    advice = (
        f"check that each text belongs to its own recording, that the speech is {language}, and "
        "that it is clear of music and noise"
    )
    if shift:
        neighbour = "the next" if shift > 0 else "the previous"
        neighbour += " one" if abs(shift) == 1 else f" but {abs(shift) - 1}"
        advice = (
            f"each recording seems to have the text of {neighbour}, so look for a missed line or "
            "file"
        )
    raise VoiceLoopError(f"the transcripts do not match the recordings: {advice}")


def _compare_lengths(table: pd.DataFrame) -> tuple[int, bool]:
    """Return the shift that best correlates text and audio lengths, and if they clearly disagree.

    An aligner trained on wrong transcripts learns to agree with them, but lengths do not.
    """
    sort_keys = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in table.id]
    table = table.assign(sort_key=sort_keys).sort_values(["speaker", "sort_key"])
    log_lengths = np.log(table[["seconds", "phone_count"]])
    centered = log_lengths - log_lengths.groupby(table.speaker).transform("mean")
    audio_lengths, text_lengths = centered.to_numpy().T
    deviation = min(audio_lengths.std(), text_lengths.std())
    if len(table) < _MIN_UTTERANCES_FOR_CORRELATION or deviation < 1e-6:
        return 0, False
    correlations = {
        shift: np.corrcoef(np.roll(audio_lengths, -shift), text_lengths)[0, 1]
        for shift in (0, *_CANDIDATE_SHIFTS)
    }
    best_shift, best_correlation = max(correlations.items(), key=lambda item: item[1])
    shift = best_shift if best_correlation > max(0.5, correlations[0] + 0.3) else 0
    chance_margin = 3 / np.sqrt(len(table))
    is_uncorrelated = correlations[0] + chance_margin < 0.5
    is_shifted = shift and best_correlation > max(0.6, chance_margin)
    # Recordings that were cut to one length are no evidence.
    return shift, bool(deviation > 0.1 and (is_uncorrelated or is_shifted))
