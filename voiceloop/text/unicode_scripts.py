"""The scripts that espeak reads as words. It names the letters of others: "Cyrillic P"."""

import unicodedata
from functools import cache

from voiceloop.runtime.errors import VoiceLoopError
from voiceloop.text import espeak
from voiceloop.text.languages import get_language
from voiceloop.text.rules import parse_table, parse_word_set

# A script is identified by the first word of its letters' Unicode names. For these, espeak switches
# language automatically. The last few are accents and ordinal marks.
_UNIVERSAL_SCRIPTS = parse_word_set(
    """LATIN GREEK ARMENIAN DEVANAGARI BENGALI GURMUKHI GUJARATI TAMIL KANNADA MALAYALAM SINHALA
    GEORGIAN HANGUL COMBINING MODIFIER MASCULINE FEMININE MICRO"""
)
_LANGUAGES_BY_SCRIPT = parse_table(
    """CYRILLIC=ba be bg bs cv hr ka kk ky lfn ltg lv mk nog ru sr tt uk uz, ARABIC=ar fa sd ug ur,
    HEBREW=he, CJK=cmn yue, IDEOGRAPHIC=cmn yue, HIRAGANA=ja, KATAKANA=ja, KATAKANA-HIRAGANA=ja,
    THAI=th, MYANMAR=my shn, ETHIOPIC=am ti, CHEROKEE=chr, ORIYA=or, TELUGU=te"""
)
_HAN_SCRIPTS = ("CJK", "IDEOGRAPHIC")
_HAN_ALTERNATIVES = parse_table(
    "ja=kana, ko=hangul, cmn=a commoner character, yue=a commoner character"
)
_MAX_SYLLABLE_PHONES = 5  # phones


@cache
def is_readable(letter: str, language: str) -> bool:
    """Return whether espeak reads `letter` as part of a word in the code `language`."""
    script, code = _get_script_name(letter), get_language(language).primary_code
    if (
        script not in _UNIVERSAL_SCRIPTS
        and code not in _LANGUAGES_BY_SCRIPT.get(script, "").split()
    ):
        return False
    # For a character that its dictionary lacks, espeak reads out the code point.
    return (
        script not in _HAN_SCRIPTS
        or len(espeak.pronounce_clause([letter], language)[0]) <= _MAX_SYLLABLE_PHONES
    )


def check_readable(text: str, language: str) -> None:
    """Reject `text` if it has Han characters that belong to `language` but that espeak lacks."""
    alternative = _HAN_ALTERNATIVES.get(get_language(language).primary_code)
    for character in text if alternative else "":
        if (
            character.isalpha()
            and _get_script_name(character) in _HAN_SCRIPTS
            and not is_readable(character, language)
        ):
            raise VoiceLoopError(
                f"cannot read {character!r} in {language}: write it with {alternative}"
            )


def _get_script_name(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
