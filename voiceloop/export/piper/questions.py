"""Recognising a yes-or-no question from its phones, since a host passes no words."""

from typing import Any

import numpy as np

from voiceloop.export.piper.symbols import ParsedSymbols
from voiceloop.text import espeak
from voiceloop.text.inventory import PhoneInventory
from voiceloop.text.languages import get_language
from voiceloop.text.tokens import NO_ENDING, get_ending_id, get_stress_id
from voiceloop.text.words import STRESS_MARKS

_OTHER_WORD, _CLAUSE_OPENER, _QUESTION_WORD, _POLAR_WORD = range(4)
_CLITICS = "'s", "'re", "'d", "n't", "'est-ce", "'est", "'il", "'è", "-ce", ""
_HASH_MODULUS = 65_521


class QuestionDetector:
    """Applies the `QuestionRules` of the espeak code `language` to phones of `inventory`."""

    def __init__(self, language: str, inventory: PhoneInventory) -> None:
        self._kinds_by_hash: dict[int, int] = {}
        if (rules := get_language(language).question_rules) is None:
            return
        kinds = (
            dict.fromkeys(sorted(rules.polar_words), _POLAR_WORD)
            | dict.fromkeys(sorted(rules.question_words), _QUESTION_WORD)
            | dict.fromkeys(sorted(rules.clause_openers), _CLAUSE_OPENER)
        )
        for clitic in _CLITICS:  # the bare words come last, so they win over a homophone
            for word, kind in kinds.items():
                # A word is reduced before another, and not at the end of a clause.
                for phones in filter(None, espeak.pronounce_clause([word + clitic] * 2, language)):
                    ids = np.array([inventory.get_phone_id(p.lstrip(STRESS_MARKS)) for p in phones])
                    (word_hash,) = _hash_words(ids, np.zeros_like(ids))
                    self._kinds_by_hash[int(word_hash)] = kind

    def find_rise_token(self, parsed: ParsedSymbols, phone_indices: Any) -> Any:
        """Return `AcousticOutput.question_rise_token`. `phone_indices` are those of the tokens."""
        if not self._kinds_by_hash:
            return None
        hashes = _hash_words(parsed.phone_ids, parsed.word_indices)
        is_match = hashes[:, None] == np.array(list(self._kinds_by_hash))
        kinds = (is_match * np.array(list(self._kinds_by_hash.values()))).max(1)
        # A word is first in its clause if only openers lie between it and the clause's start.
        words = np.arange(kinds.shape[0], like=kinds)
        starts_clause = np.concatenate([[True], parsed.endings[:-1] != NO_ENDING])
        clause_starts = np.maximum.accumulate(words * starts_clause)
        earlier_counts = np.cumsum(kinds != _CLAUSE_OPENER) - (kinds != _CLAUSE_OPENER)
        is_deciding = (earlier_counts == earlier_counts[clause_starts]) & (kinds >= _QUESTION_WORD)
        deciding_kind = np.concatenate([[_POLAR_WORD], kinds[is_deciding]])[-1]
        is_polar = (parsed.endings[-1] == get_ending_id("?")) & (deciding_kind == _POLAR_WORD)
        last_word_start = phone_indices[parsed.word_indices == words[-1]][:1]
        stressed_indices = phone_indices[parsed.stresses == get_stress_id("ˈ")]
        return np.where(is_polar, np.concatenate([last_word_start, stressed_indices])[-1], -1)


def _hash_words(phone_ids: Any, word_indices: Any) -> Any:
    """Return a number for each word, from its `phone_ids` and their order."""
    positions = np.arange(phone_ids.shape[0], like=phone_ids)
    positions = positions - np.searchsorted(word_indices, word_indices)
    terms = ((phone_ids + 1) * (97 * positions + 31)) % _HASH_MODULUS
    terms = (terms * terms % _HASH_MODULUS).astype(np.float32)
    return np.bincount(word_indices, terms, word_indices[-1] + 1).astype(int)
