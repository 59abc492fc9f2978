"""Recovering phones, stress, words and punctuation from the symbol ids that a host passes."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from voiceloop.export.piper.spellings import DEFAULT_SYMBOLS, MAX_SPELLING_LENGTH
from voiceloop.text.inventory import PAUSE, PhoneInventory
from voiceloop.text.tokens import NO_ENDING, get_ending_id, get_stress_id
from voiceloop.text.words import STRESS_MARKS

_PUNCTUATION = ",;:.?!"
_WORD_BOUNDARIES = " ^$" + _PUNCTUATION
_PAD_ID = DEFAULT_SYMBOLS.index("_")
_MATCHING_PASSES = 4  # each settles one more spelling in a chain of overlapping ones
_SYMBOL_BITS = 12


class ParsedSymbols(NamedTuple):
    """The arguments of the same names of `compute_token_ids`."""

    phone_ids: Any
    stresses: Any
    word_indices: Any
    endings: Any


class SymbolParser:
    """Parses by the longest match among `spellings`, from `list_phone_spellings`.

    An input without phones becomes one pause.
    """

    def __init__(self, spellings: Mapping[str, Sequence[str]], inventory: PhoneInventory) -> None:
        self.symbols = list(dict.fromkeys([*DEFAULT_SYMBOLS, *"".join(spellings)]))
        self._pause_id = inventory.get_phone_id(PAUSE)
        entries = {"": (), **spellings}  # the first matches where no other does
        self._lengths = np.array(list(map(len, entries)))
        self._keys = np.array(
            [
                sum(self.symbols.index(char) << _SYMBOL_BITS * i for i, char in enumerate(spelling))
                for spelling in entries
            ]
        )
        self._max_parts = max(map(len, entries.values()))
        self._parts = np.full((len(entries), self._max_parts), -1)
        self._is_nucleus = np.zeros_like(self._parts)
        for row, phones in enumerate(entries.values()):
            for column, phone in enumerate(phones):
                self._parts[row, column] = inventory.get_phone_id(phone.lstrip(STRESS_MARKS))
                self._is_nucleus[row, column] = get_stress_id(phone) > 0

    def parse_ids(self, ids: Any) -> ParsedSymbols:
        """Parse the 1-D `ids`, which may be symbolic. Padding and unknown ids are skipped."""
        ids = ids[(ids != _PAD_ID) & (ids >= 0) & (ids < len(self.symbols))]
        ids = np.concatenate([[_PAD_ID], ids])
        entries = self._match_spellings(ids)
        parts = np.asarray(self._parts, like=ids)[entries].ravel()
        parts[0] = np.where(parts.max() < 0, self._pause_id, -1)
        slots = np.flatnonzero(parts >= 0)
        offsets = slots // self._max_parts  # of each phone's spelling in `ids`
        is_nucleus = np.asarray(self._is_nucleus, like=ids)[entries].ravel()[slots]
        stress_ids = self._look_up(ids, {mark: get_stress_id(mark) for mark in STRESS_MARKS})
        stresses = stress_ids[np.maximum(offsets - 1, 0)] * is_nucleus

        def is_followed_by(symbols: str) -> Any:
            """Return whether any of `symbols` lies between each phone and the next."""
            counts = np.cumsum(self._look_up(ids, dict.fromkeys(symbols, 1)))
            return np.diff(np.concatenate([counts[offsets], counts[-1:]])) > 0

        is_last = np.concatenate([offsets[1:] < 0, [True]])
        ends_word = is_followed_by(_WORD_BOUNDARIES) | is_last
        # A sentence without punctuation gets a full stop, as it does in our own front end.
        endings = np.where(is_followed_by("$") | is_last, get_ending_id("."), NO_ENDING)
        for symbol in _PUNCTUATION:
            endings = np.where(is_followed_by(symbol), get_ending_id(symbol), endings)
        return ParsedSymbols(
            phone_ids=parts[slots],
            stresses=stresses,
            word_indices=np.cumsum(ends_word) - ends_word,
            endings=endings[ends_word],
        )

    def _match_spellings(self, ids: Any) -> Any:
        """Return the index of the spelling that starts at each of `ids`, or 0."""
        indices = np.arange(ids.shape[0], like=ids)[:, None]
        padded = np.concatenate([ids, [_PAD_ID] * MAX_SPELLING_LENGTH])
        shifts = np.arange(MAX_SPELLING_LENGTH)
        prefix_keys = np.cumsum(padded[indices + shifts] * (1 << _SYMBOL_BITS * shifts), 1)
        is_match = prefix_keys[:, np.maximum(self._lengths - 1, 0)] == self._keys
        entries = np.argmax(is_match * self._lengths, 1)
        lengths = np.asarray(self._lengths, like=ids)[entries]
        is_start = lengths > 0
        for _ in range(_MATCHING_PASSES):
            earlier_lengths = np.concatenate([[0] * MAX_SPELLING_LENGTH, lengths * is_start])
            is_inside = earlier_lengths[indices + MAX_SPELLING_LENGTH - shifts[1:]] > shifts[1:]
            is_start = ~is_inside.any(1)
        return entries * is_start

    def _look_up(self, ids: Any, values: Mapping[str, int]) -> Any:
        """Return the value of each of `ids`' symbols in `values`, or 0."""
        return np.asarray([values.get(symbol, 0) for symbol in self.symbols], like=ids)[ids]
