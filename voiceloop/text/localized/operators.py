"""The symbols between numbers: arithmetic, powers, ranges and ratios."""

import re
import unicodedata
from functools import partial
from typing import TYPE_CHECKING

from voiceloop.text.rules import (
    SUPERSCRIPT,
    VULGAR_FRACTIONS,
    Match,
    NormalizationRule,
    get_left_context,
    get_right_context,
)

if TYPE_CHECKING:
    from voiceloop.text.localized.language import LocalizedLanguage

_AFTER_NUMBER = rf"(?:(?<=[\d{VULGAR_FRACTIONS}])|(?<=[\d{VULGAR_FRACTIONS}] ))"
_BEFORE_NUMBER = rf"(?= ?[-−+]?[$£€]?[\d{VULGAR_FRACTIONS}])"


def build_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rules for operators. The numbers beside them are left to other rules."""
    return [
        NormalizationRule(
            rf"(?:{_AFTER_NUMBER}|(?<=\d[h%°€])|(?<=\d [h%€]))[-–]{_BEFORE_NUMBER}",
            partial(_verbalize_dash, language),
        ),
        NormalizationRule(rf"(?<=\d){SUPERSCRIPT}", partial(_verbalize_power, language)),
        NormalizationRule(
            rf"[−+×÷=^]|{_AFTER_NUMBER}[*x·/]{_BEFORE_NUMBER}|(?<=\d):(?=\d)",
            partial(_verbalize_operator, language),
        ),
        NormalizationRule("/", lambda _: ""),
    ]


def _verbalize_dash(language: LocalizedLanguage, match: Match) -> str | None:
    left_context, right_context = get_left_context(match), get_right_context(match)
    if re.match(r"[\d .,+×*/−–-]+=", right_context):
        return language.get_operator_word("−")
    low = re.search(r"(?<![\d-])(\d+)(?:[.,]\d+)*(?: ?[h%°€])? ?$", left_context)
    high = re.match(r" ?\D?(\d++)(?!-\d)([.,]\d)?", right_context)
    if not (low and high):
        return None
    is_short_year = len(low[1]) == 4 and len(high[1]) == 2  # 1939-45
    is_ascending = int(low[1][-2:] if is_short_year else low[1]) < int(high[1])
    return language.get_operator_word("to") if is_ascending or high[2] else None


def _verbalize_power(language: LocalizedLanguage, match: Match) -> str:
    exponent = unicodedata.normalize("NFKC", match[0])
    sign = language.get_operator_word(exponent[0])
    value = int(exponent.lstrip("−+"))
    return f"{language.get_operator_word('^')} {sign} {language.spell_cardinal(value)}"


def _verbalize_operator(language: LocalizedLanguage, match: Match) -> str:
    if match[0] == ":":
        return language.ratio_word
    if match[0] == "/":
        excerpt = match.string[max(match.start() - 6, 0) : match.end() + 6]
        is_separator = re.search(r"\d/\d+/\d|(?:19|20)\d\d/\d\d", excerpt)  # a date or a season
        return "" if is_separator else language.get_operator_word("÷")
    return language.get_operator_word("×" if match[0] in "*x·" else match[0])
