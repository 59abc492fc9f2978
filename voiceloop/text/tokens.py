"""The acoustic model's input: one row of ids for each phone and pause."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.words import STRESS_MARKS, PronouncedWord

# A mark is a categorical feature of a phone's context, and these are their cardinalities. Saved
# voices depend on their order and meaning.
_MARK_SIZES = {
    "stress": 3,
    "position in word": 4,
    "word stress": 3,
    "clause ending": 4,
    "words before in clause": 4,
    "words after in clause": 6,
    "position in utterance": 6,
}
_COLUMN_OFFSETS = np.array([0, 0, *accumulate(_MARK_SIZES.values())][:-1])
_CLAUSE_ENDING_IDS = {".": 1, "?": 2, "!": 3}
NO_ENDING = -1
MARK_COUNT = sum(_MARK_SIZES.values())


@dataclass(frozen=True)
class TokenSequence:
    """The tokens of one utterance."""

    ids: np.ndarray  # [tokens, 8]: the phone, then each mark's row in one shared table
    labels: list[str]
    word_spans: list[tuple[int, int]]  # each word's half-open range of token indices


def tokenize_words(
    words: Sequence[PronouncedWord], inventory: PhoneInventory, pauses: Sequence[bool] | None = None
) -> TokenSequence:
    """Convert `words` to tokens, with a pause at both ends of the utterance.

    Args:
        words: The utterance, with at least one word. Each has at least one phone.
        inventory: Gives the phone ids.
        pauses: Whether a pause follows each word. By default one follows each punctuation mark.
    """
    phones = [phone for word in words for phone in word.phones]
    word_lengths = [len(word.phones) for word in words]
    endings = np.array([get_ending_id(word.punctuation) for word in words], np.int64)
    has_pause = endings != NO_ENDING if pauses is None else np.array(pauses, bool)
    ids, phone_indices = compute_token_ids(
        phone_ids=np.array([inventory.get_phone_id(p.lstrip(STRESS_MARKS)) for p in phones]),
        stresses=np.array([get_stress_id(phone) for phone in phones]),
        word_indices=np.repeat(np.arange(len(words)), word_lengths),
        endings=endings,
        has_pause=has_pause,
        pause_id=inventory.get_phone_id(PAUSE),
    )
    labels = [PAUSE] * len(ids)
    for index, phone in zip(phone_indices.tolist(), phones, strict=True):
        labels[index] = phone
    starts = phone_indices[np.cumsum(word_lengths) - word_lengths].tolist()
    spans = [(start, start + length) for start, length in zip(starts, word_lengths, strict=True)]
    return TokenSequence(ids, labels, spans)


def get_stress_id(phone: str) -> int:
    """Return 0 for a `phone` without stress, 1 for secondary stress and 2 for primary."""
    return STRESS_MARKS.find(phone[0]) + 1


def get_ending_id(punctuation: str) -> int:
    """Return the mark of a clause that ends with `punctuation`, or `NO_ENDING` if it is empty."""
    return _CLAUSE_ENDING_IDS.get(punctuation, 0) if punctuation else NO_ENDING


def compute_token_ids(
    *,
    phone_ids: np.ndarray,
    stresses: np.ndarray,
    word_indices: np.ndarray,
    endings: np.ndarray,
    has_pause: np.ndarray,
    pause_id: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Return `TokenSequence.ids`, and each phone's index among them. `export piper` traces this.

    Args:
        phone_ids: Each phone's id.
        stresses: Each phone's `get_stress_id`.
        word_indices: Each phone's word. Every word has at least one phone.
        endings: Each word's `get_ending_id`.
        has_pause: Whether a pause follows each word. One always follows the last.
        pause_id: The phone id of a pause.
    """
    word_count = endings.shape[0]
    words = np.arange(word_count, like=endings)
    is_last_word = words == word_count - 1
    ends_clause = (endings != NO_ENDING) | is_last_word
    clause_ends, clauses = np.flatnonzero(ends_clause), np.cumsum(ends_clause) - ends_clause
    clause_starts = np.concatenate([[0], clause_ends + 1])
    word_marks = [
        ((word_indices == words[:, None]) * stresses).max(1),
        np.maximum(endings[clause_ends[clauses]], 0),
        np.minimum(words - clause_starts[clauses], 3),
        np.minimum(clause_ends[clauses] - words, 5),
        6 * words // word_count,
    ]
    is_boundary = np.diff(np.concatenate([[-1], word_indices, [-1]])) != 0
    positions = is_boundary[:-1] + 2 * is_boundary[1:]
    precedes_pause = is_boundary[1:] & (has_pause | is_last_word)[word_indices]
    # Each phone has a row, and one for a pause after it that only `precedes_pause` keeps.
    zeros, marks = np.zeros_like(phone_ids), np.stack(word_marks, 1)[word_indices]
    phone_columns = np.stack([phone_ids, stresses, positions], 1)
    pause_columns = np.stack([zeros + pause_id, zeros, 2 * is_last_word[word_indices]], 1)
    rows = np.concatenate([phone_columns, marks, pause_columns, marks], 1)
    is_kept = np.stack([zeros == 0, precedes_pause], 1).ravel()
    first_row = np.concatenate([[[pause_id, 0, 1]], marks[:1]], 1)
    ids = np.concatenate([first_row, rows.reshape(-1, len(_COLUMN_OFFSETS))[is_kept]])
    return ids + _COLUMN_OFFSETS, np.cumsum(is_kept)[::2]


def tokenize_without_marks(
    words: Sequence[PronouncedWord], inventory: PhoneInventory
) -> TokenSequence:
    """Convert `words` to ids in `inventory` as the original does: no marks or end pauses."""
    labels: list[str] = []
    spans = []
    for word_number, word in enumerate(words, 1):
        spans.append((len(labels), len(labels) + len(word.phones)))
        labels += word.unstressed_phones + [PAUSE] * bool(
            word.punctuation and word_number < len(words)
        )
    ids = np.tile(_COLUMN_OFFSETS, (len(labels), 1))
    ids[:, 0] = [inventory.get_phone_id(label) for label in labels]
    return TokenSequence(ids, labels, spans)
