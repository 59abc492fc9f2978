"""Converting an aligner's phone times to a trimmed utterance with pause tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voiceloop.text.words import PronouncedWord

_MARGIN_SECONDS = 0.07
_MIN_PAUSE_SECONDS = 0.05  # shorter gaps are mostly the closure of the next consonant
_MIN_TOKEN_SECONDS = 0.02
_MIN_COMMA_PAUSE_SECONDS = 0.15


@dataclass(frozen=True)
class TokenTiming:
    """The trimming of an utterance, and the times of its phones and pauses."""

    frame_slice: slice  # the recording's frames that are kept
    pauses: list[bool]  # whether one follows each word
    token_end_seconds: np.ndarray  # from the first kept frame


def compute_token_timing(
    words: Sequence[PronouncedWord], phone_times: np.ndarray, frame_count: int, hop_ms: int
) -> TokenTiming:
    """Trim a recording of `frame_count` frames, `hop_ms` apart, and find the pauses in `words`.

    `phone_times` is [phones, 2]: each phone's start and end in seconds.
    """
    hop_seconds = hop_ms / 1000
    first_frame = max(round((phone_times[0, 0] - _MARGIN_SECONDS) / hop_seconds), 0)
    stop_frame = min(round((phone_times[-1, 1] + _MARGIN_SECONDS) / hop_seconds), frame_count)
    token_ends, pauses, phone_index = [phone_times[0, 0]], [], 0
    for word in words:
        token_ends += list(phone_times[phone_index : phone_index + len(word.phones), 1])
        phone_index += len(word.phones)
        pauses.append(
            phone_index < len(phone_times)
            and phone_times[phone_index, 0] - token_ends[-1] > _MIN_PAUSE_SECONDS - 1e-6
        )
        if pauses[-1]:
            token_ends.append(phone_times[phone_index, 0])
    end_seconds = np.array([*token_ends, stop_frame * hop_seconds]) - first_frame * hop_seconds
    # A clip without silent margins still starts and ends with a pause, taken from its phones.
    end_seconds[0] = max(end_seconds[0], _MIN_TOKEN_SECONDS)
    end_seconds[-2] = min(end_seconds[-2], end_seconds[-1] - _MIN_TOKEN_SECONDS)
    return TokenTiming(slice(first_frame, stop_frame), pauses, np.maximum.accumulate(end_seconds))


def insert_pause_commas(
    words: Sequence[PronouncedWord], phone_times: np.ndarray
) -> list[PronouncedWord]:
    """Add a comma to each of `words` that a long pause follows in `phone_times`.

    In synthesis, a voice pauses only at punctuation.
    """
    word_starts = np.cumsum([len(word.phones) for word in words[:-1]], dtype=int)
    gap_seconds = phone_times[word_starts, 0] - phone_times[word_starts - 1, 1]
    pauses = [*(gap_seconds >= _MIN_COMMA_PAUSE_SECONDS), False]
    return [
        replace(word, punctuation=word.punctuation or "," * int(has_pause))
        for word, has_pause in zip(words, pauses, strict=True)
    ]
