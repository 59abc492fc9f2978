"""Roman numerals: of centuries, monarchs, chapters and sequels."""

import re
from functools import partial
from typing import TYPE_CHECKING

from voiceloop.text.localized.grammar import (
    FEMININE,
    MASCULINE,
    RANGE_DASH,
    Inflection,
    Neighbors,
    get_neighbors,
)
from voiceloop.text.localized.words import get_final_period
from voiceloop.text.roman_numerals import NUMERAL, parse_numeral
from voiceloop.text.rules import Match, NormalizationRule, build_alternation, get_left_context

if TYPE_CHECKING:
    from voiceloop.text.localized.language import LocalizedLanguage

_SMALL_NUMERAL = re.compile("[IVX]+")
# With an ordinal's suffix, these are words: "Le", "Ve", "Io".
_WORD_PATTERN = re.compile(r"[LCDM]\w*|V(?!e$|ème$)[a-zè]+|[IX][oa]s?|VI[a-z]*[oa]|Ide|Ies")


def build_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rule for upper-case Roman numerals."""
    suffixes = build_alternation(language.ordinal_suffixes) or "(?!)"
    dot = r"\.?" if language.primary_code == "de" else ""  # the mark of a German ordinal
    return [
        NormalizationRule(
            rf"(?P<numeral>{NUMERAL})(?<=[IVXLCDM])(?P<suffix>{suffixes})?(?![\w']){dot}"
            rf"(?:{RANGE_DASH}(?P<last>[IVX]{{1,6}})(?!\w))?",
            partial(_verbalize_numeral, language),
        )
    ]


def _verbalize_numeral(language: LocalizedLanguage, match: Match) -> str | None:
    if not match["numeral"] or (match["suffix"] and _WORD_PATTERN.fullmatch(match[0])):
        return None
    neighbors = get_neighbors(match)
    readings = [
        _spell_numeral(language, numeral, match, neighbors)
        for numeral in match.group("numeral", "last")
        if numeral
    ]
    if not all(readings):
        return None
    return f" {language.get_operator_word('to')} ".join(readings) + get_final_period(
        language, match
    )


def _spell_numeral(
    language: LocalizedLanguage, numeral: str, match: Match, neighbors: Neighbors
) -> str:
    """Return the words for `numeral`, or an empty string if it is more likely letters."""
    value, (previous_word, next_word) = parse_numeral(numeral), neighbors
    if previous_word in language.labels and not match["suffix"]:
        is_number = len(numeral) > 1 or _SMALL_NUMERAL.fullmatch(numeral)
        return language.spell_cardinal(value) if is_number else ""
    if not _SMALL_NUMERAL.fullmatch(numeral):
        return language.spell_cardinal(value) if len(numeral) > 4 else ""
    if match["suffix"]:
        return language.spell_ordinal(value, Inflection(language.ordinal_suffixes[match["suffix"]]))
    if re.fullmatch(language.century_pattern, next_word.lower()):
        return language.spell_ordinal(value, language.infer_ordinal_inflection(neighbors))
    if re.fullmatch(language.century_pattern, previous_word):
        return language.spell_regnal_number(value, "", "")
    is_initial = len(numeral) == 1 and _precedes_surname(language, match)
    follows_name = bool(re.search(r"\b[^\W\d]\w+ $", get_left_context(match))) and not is_initial
    if follows_name and re.fullmatch(language.queen_pattern, previous_word):
        return language.spell_regnal_number(value, previous_word, FEMININE)
    if follows_name and re.fullmatch(language.king_pattern, previous_word):
        return language.spell_regnal_number(value, previous_word, MASCULINE)
    if len(numeral) == 1 or (match.string.isupper() and numeral == "VI"):
        return ""
    precedes_noun = next_word and not language.is_function_word(next_word)
    if precedes_noun and (not previous_word or language.is_function_word(previous_word)):
        return language.spell_ordinal(value, language.infer_ordinal_inflection(neighbors))
    return language.spell_cardinal(value)


def _precedes_surname(language: LocalizedLanguage, match: Match) -> bool:
    """Return whether a dot and a capitalized word follow the numeral, as in "Karl V. Meier"."""
    next_match = re.match(r"\. (\w+)", match.string[match.end("numeral") :][:40])
    return bool(
        next_match and next_match[1].istitle() and not language.is_function_word(next_match[1])
    )
