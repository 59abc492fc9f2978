"""British English: standard southern phones, and its words for numbers and dates."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from voiceloop.text import espeak
from voiceloop.text.english import respelling
from voiceloop.text.english.british_rules import adapt_number_words
from voiceloop.text.english.language import EnglishLanguage
from voiceloop.text.inventory import is_vowel
from voiceloop.text.phone_tables import BRITISH_PHONES
from voiceloop.text.rules import parse_table

_SOUTHERN_ACCENT = "en-gb-x-rp"


class BritishEnglishLanguage(EnglishLanguage):
    """English of Britain, and of the regions that follow it."""

    compound_phones = BRITISH_PHONES
    ipa_substitutions = parse_table("r=ɹ, eə=ɛə")

    def verbalize_pieces(self, pieces: list[str]) -> Iterable[tuple[int, str]]:
        start = 0
        for piece_count, words in super().verbalize_pieces(pieces):
            has_digit = re.search(r"\d", " ".join(pieces[start : start + piece_count]))
            yield piece_count, adapt_number_words(words) if has_digit else words
            start += piece_count

    def verbalize_as(self, pieces: list[str], kind: str, format: str) -> str | None:
        is_yearless_date = kind == "date" and re.fullmatch(r"\d\d?[-/.]\d\d?\W?", "".join(pieces))
        words = super().verbalize_as(pieces, kind, format or ("dm" if is_yearless_date else ""))
        return words and adapt_number_words(words)

    def get_phone_override(self, word: str) -> tuple[str, ...]:
        return self._convert_american_phones(super().get_phone_override(word))

    def parse_respelling(self, word: str) -> tuple[str, ...]:
        return self._convert_american_phones(respelling.parse_respelling(word, lot_vowel="ɒ"))

    def correct_phones(self, word: str, phones: tuple[str, ...]) -> tuple[str, ...]:
        """Give "bath" and "ask" the vowel of "palm". espeak's `en-gb` has the northern one."""
        if self.code != "en-gb" or not any(phone.endswith("a") for phone in phones):
            return phones
        return tuple(
            phone.replace("a", "ɑː") if phone.endswith("a") and southern.endswith("ɑː") else phone
            for phone, southern in zip(
                phones, _pronounce_southern(word) + ("",) * len(phones), strict=False
            )
        )

    def _convert_american_phones(self, phones: tuple[str, ...]) -> tuple[str, ...]:
        """Drop each r that no vowel follows, and replace the American vowels."""
        converted: list[str] = []
        for phone, next_phone in pairwise([*phones, ""]):
            is_before_vowel = is_vowel(next_phone)
            if phone != "ɹ" or is_before_vowel:
                converted.append(phone)
            elif converted and converted[-1].endswith(("ɪ", "ɛ", "ʊ")):
                converted.append("ə")  # "near", "square", "cure"
            if phone.endswith("ɚ") and is_before_vowel:
                converted.append("ɹ")
        return espeak.split_phones(" ".join(converted), self.code)


@lru_cache(maxsize=4096)
def _pronounce_southern(word: str) -> tuple[str, ...]:
    return espeak.pronounce_clause([word], _SOUTHERN_ACCENT)[0]
