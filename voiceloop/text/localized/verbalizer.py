"""Apply a language's rules to a text, from left to right."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import TYPE_CHECKING

from voiceloop.text.localized import cldr, codes, dates, operators, quantities, roman, words
from voiceloop.text.rules import NormalizationRule, apply_rules

if TYPE_CHECKING:
    from voiceloop.text.localized.language import LocalizedLanguage

_SUPERSCRIPT_LETTERS = str.maketrans("ᵃᵈᵉᵍⁱˡᵐⁿᵒʳˢᵗ", "adegilmnorst")


def verbalize_pieces(language: LocalizedLanguage, pieces: list[str]) -> Iterator[tuple[int, str]]:
    """Yield the length and the words of each run of `pieces` that is read as a unit."""
    if not pieces:
        return
    text = " ".join(pieces).translate(_SUPERSCRIPT_LETTERS)
    # Rules pad their words with spaces, but an elided word stays joined to the next: "l'otto".
    joined_words = re.compile(r"\S+(?: ['-] \S+)+" if language.keeps_hyphens else r"\S+(?: ' \S+)+")
    for piece_count, reading in apply_rules(text, partial(_list_rules, language)):
        if "'" in reading or "-" in reading:
            reading = joined_words.sub(lambda match: match[0].replace(" ", "").lower(), reading)
        yield piece_count, reading


def is_final_abbreviation(language: LocalizedLanguage, previous_piece: str, written: str) -> bool:
    """Return whether the lower-case `written` is an abbreviation that may end a sentence."""
    if previous_piece[:1].isdecimal():
        tables = language.unit_ids, language.scales, language.currencies
        is_unit = any(written in map(str.lower, table) for table in tables)
        is_unit |= len(written) == 2 and written[0] in {*cldr.UNIT_IDS, *language.unit_ids}
        if is_unit or written[:-1] in cldr.get_abbreviated_names("months", language.locale):
            return True
    final_abbreviations = language.final_abbreviations
    return written in final_abbreviations or previous_piece.lower() + written in final_abbreviations


@cache
def _list_rules(language: LocalizedLanguage, is_near_digit: bool) -> list[NormalizationRule]:
    """List the rules in the order in which they are tried: the most specific first."""
    number_rules = (
        [
            *language.build_number_rules(),
            *dates.build_rules(language),
            *codes.build_rules(language),
            *quantities.build_rules(language),
        ]
        if is_near_digit
        else []
    )
    return [
        *codes.build_address_rules(language),
        *language.build_word_rules(),
        *number_rules,
        *operators.build_rules(language),
        *roman.build_rules(language),
        *words.build_rules(language),
    ]
