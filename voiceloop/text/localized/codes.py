"""Identifiers: telephone numbers, version numbers, and web and email addresses."""

import re
from functools import partial
from typing import TYPE_CHECKING

from voiceloop.text.localized.quantities import GROUPED_INTEGER
from voiceloop.text.localized.words import spell_letters
from voiceloop.text.rules import Match, NormalizationRule, get_left_context

if TYPE_CHECKING:
    from voiceloop.text.localized.language import LocalizedLanguage

_TELEPHONE_CUE = re.compile(
    r"\b(?:t[eé]l(?:[eé](?:f|ph)o+n\w*)?|tfno|fax|handy|m[oó][bv]ie?l|celular|cell|cellulare|portable"
    r"|ll[aá]m\w+|lig[au]\w*|chiam\w+|appel\w+|bel|тел(?:ефон\w*)?|звоните)"
    r"(?:[.:]{0,2}| (?:al?|au|le|il|es|est|è|é|is|ist|para|o|по)) $",
    re.IGNORECASE,
)
_TELEPHONE_DIGIT_RANGE = range(7, 16)
_HOST = r"(?:[a-zA-Z\d-]{1,63}+\.){1,5}"


def build_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rules for identifiers that are made of digits."""
    return [
        NormalizationRule(
            r"(?<!\w)[+(]?\d{1,15}+(?:(?:[ ./-]| [/–] | ?\(|\)[ -]?)\d{1,10}+){0,6}+"
            r"(?![,%]\d| ?[%€])",
            partial(_verbalize_possible_telephone, language),
        ),
        NormalizationRule(
            rf"(?!{GROUPED_INTEGER}(?!\.\d))\d{{1,4}}+(?:\.\d{{1,5}}+){{2,5}}",
            lambda match: f" {language.punctuation_names['.']} ".join(
                map(language.spell_digit_group, match[0].split("."))
            ),
        ),
        NormalizationRule(
            r"(?:\d{1,2},){2,40}\d{1,2}(?!\d)",  # a list, since a number has one decimal comma
            lambda match: ", ".join(map(language.spell_digit_group, match[0].split(","))),
        ),
    ]


def build_address_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rule for web and email addresses."""
    return [
        NormalizationRule(
            rf"(?:https?://)?(?P<address>(?:[\w.+-]{{1,64}}+@{_HOST}[a-zA-Z]{{2,12}}"
            rf"|(?:(?<=//)|(?=www\.)){_HOST}[a-z]{{2,12}}"
            rf"|{_HOST}(?:com|org|net|edu|gov|info|io|eu|de|at|ch|es|mx|fr|it|pt|br|nl|be|ru))"
            r"(?!\w)(?:/[\w/.-]{0,200}\w)?)",
            partial(_verbalize_address, language),
        )
    ]


def verbalize_telephone(language: LocalizedLanguage, number: str) -> str:
    """Verbalize `number` in its written groups, with a pause after each."""
    groups = re.findall(r"\d+", number)
    if language.reads_telephone_groups and len(groups) == 1:
        groups = re.findall(r"\d\d\d$|\d\d?" if len(groups[0]) % 2 else r"\d\d", groups[0])
    spell = language.spell_digit_group if language.reads_telephone_groups else language.spell_digits
    prefix = language.get_operator_word("+") if number.startswith("+") else ""
    return f"{prefix} {', '.join(map(spell, groups))}"


def _verbalize_possible_telephone(language: LocalizedLanguage, match: Match) -> str | None:
    number = match[0]
    if sum(map(str.isdecimal, number)) not in _TELEPHONE_DIGIT_RANGE:
        return None
    has_prefix = re.match(r"\(?0\d|\+", number) and not re.fullmatch(
        rf"\+{GROUPED_INTEGER}", number
    )
    has_shape = re.search(
        r"\(\d{2,5}\)|\d-\d+-\d|\.\d{3}-\d\d$|^\d{5}-\d{4}$|^\d{3}-\d\d(?!00)\d\d$", number
    )
    if number.startswith("(") and ")" not in number:
        return None  # the bracket is punctuation
    if has_prefix or has_shape or _TELEPHONE_CUE.search(get_left_context(match)):
        return verbalize_telephone(language, number)
    return None


def _verbalize_address(language: LocalizedLanguage, match: Match) -> str:
    def verbalize_part(part: str) -> str:
        if part.isdecimal():
            return language.spell_digits(part)
        if part.isalpha():
            is_spelled = len(part) <= 2 or part == "www"
            return spell_letters(language, part) if is_spelled else part
        return language.punctuation_names.get(part) or language.get_operator_word(part)

    return " ".join(map(verbalize_part, re.findall(r"\d+|[^\W\d_]+|.", match["address"].lower())))
