"""Abbreviations, acronyms and plain words."""

import re
from functools import partial
from typing import TYPE_CHECKING

from voiceloop.text.localized.grammar import LETTER
from voiceloop.text.rules import (
    Match,
    NormalizationRule,
    get_left_context,
    get_next_piece,
    get_previous_piece,
    get_right_context,
)

if TYPE_CHECKING:
    from voiceloop.text.localized.language import LocalizedLanguage

_WORD = rf"(?:{LETTER}|[\u0300-\u036f\u0900-\u0963\u0980-\u0dff])++"  # with combining marks


def build_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rules for abbreviations and for any other word."""
    abbreviations = sorted({*language.abbreviations, *language.final_abbreviations}, key=len)
    # A space may follow each inner dot: "z. B.".
    pattern = "|".join(
        re.sub(r"\\\.(?!$)", r"\\. ?", re.escape(abbreviation))
        for abbreviation in reversed(abbreviations)
    )
    return [
        NormalizationRule(
            rf"(?i:{pattern})(?:(?<!{LETTER})|(?!{LETTER}|'{LETTER}))",
            partial(_expand_abbreviation, language),
        ),
        NormalizationRule(rf"{LETTER}\.", partial(_expand_letter_title, language)),
        NormalizationRule(_WORD, partial(_verbalize_word, language)),
    ]


def spell_letters(language: LocalizedLanguage, letters: str) -> str:
    """Return the name of each of `letters`, which for most is the capital itself."""
    return " ".join(language.letter_names.get(letter, letter) for letter in letters.upper())


def get_final_period(language: LocalizedLanguage, match: Match) -> str:
    """Return a full stop if `match` took a dot that also ends the sentence."""
    if not match[0].endswith("."):
        return ""
    next_piece = get_right_context(match).lstrip("\"')] ¿¡")
    return "." if not next_piece or language.is_sentence_start(next_piece) else ""


def _expand_abbreviation(language: LocalizedLanguage, match: Match) -> str | None:
    written = match[0].replace(". ", ".").lower()
    if match[0].isupper() and re.fullmatch(r"\w+|(?:\w\.){2,}", written):
        return None  # an acronym, or initials
    if words := language.final_abbreviations.get(written):
        return words + get_final_period(language, match)
    words = language.abbreviations.get(written)
    right_context = get_right_context(match).strip("\"')] ")
    may_be_initial = len(written) == 2 and written.endswith(".")
    if not words or (may_be_initial and not re.match(r"\d|[IVX]+\b", right_context)):
        return None
    return words if right_context or not written.endswith(".") else f"{words}."


def _expand_letter_title(language: LocalizedLanguage, match: Match) -> str | None:
    """Expand "M." before a name, unless it is a middle initial."""
    previous_piece = get_previous_piece(match)
    follows_name = previous_piece.istitle() and not (
        previous_piece.endswith(",") or language.is_function_word(previous_piece)
    )
    is_title = get_next_piece(match)[:1].isupper() and not follows_name
    return language.letter_titles.get(match[0]) if is_title else None


def _verbalize_word(language: LocalizedLanguage, match: Match) -> str:
    word = match[0].lower()
    if (
        len(word) > 1
        and match[0].isupper()
        and re.fullmatch(language.spelled_acronym_pattern, word)
    ):
        context = get_left_context(match)[-12:] + get_right_context(match)[:12]
        is_shouted = context.isupper() and len(re.findall(LETTER, context)) > 4
        if not is_shouted and not language.is_function_word(word):
            return spell_letters(language, word)
    return word
