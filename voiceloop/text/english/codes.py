"""Digits that are identifiers: telephone numbers, postal codes, PINs and serial numbers."""

import re

from voiceloop.text.english import capitals, numbers
from voiceloop.text.english.abbreviations import COUNT_NOUNS
from voiceloop.text.rules import (
    TOKEN_END,
    Match,
    NormalizationRule,
    get_left_context,
    get_next_word,
)

_CUE_CONNECTOR = r"(?: (?:is|was|number|no\.|code|at|on|us|me)|:| ?#)* ?$"
_POSTAL_CUE = rf"(?i:\b(?:zip|postcode|postal){_CUE_CONNECTOR})|[a-z],? [A-Z]{{2}},? $"
_CODE_CUE = (
    r"(?i)\b(?:box|code|pin|passcode|password|otp|id|extension|ext\.?|call|dial|phone|ending(?: in"
    r"| with)?|ends (?:in|with)|(?:account|card|order|ticket|serial|tracking|confirmation|reference"
    rf"|booking|invoice|policy|case|model)(?= ?#| no\.| number)){_CUE_CONNECTOR}"
)
_TELEPHONE_CUE = (
    rf"(?i)\b(?:call|dial|ring|text|phone|telephone|tel\.?|fax|mobile|cell|hotline){_CUE_CONNECTOR}"
)


def verbalize_telephone(number: str) -> str:
    """Spell the digits of `number` in their written groups, with a pause after each group."""
    words = ", ".join(map(_verbalize_digit_group, re.findall(r"\d+", number)))
    return ("plus " if number.startswith("+") else "") + words


def _verbalize_digit_group(digits: str) -> str:
    if re.fullmatch(r"1?800|1[39]00", digits):
        return f"{numbers.spell_digits(digits[:-2])} hundred"
    return numbers.spell_digits(digits)


def _precedes_count_noun(match: Match) -> bool:
    next_word = get_next_word(match)
    return next_word in COUNT_NOUNS or next_word in ("lines", "times", "characters", "bytes")


def _verbalize_local_telephone(match: Match) -> str | None:
    is_round_range = match[0][2] == "0" and match[0].endswith("00")  # "500-1000"
    return None if is_round_range else verbalize_telephone(match[0])


def _verbalize_cued_code(match: Match) -> str | None:
    left_context, is_grouped = get_left_context(match), not match[0].isdecimal()
    if _precedes_count_noun(match):
        return None
    if re.fullmatch(r"\d{5}(?:-\d{4})?", match[0]) and re.search(_POSTAL_CUE, left_context):
        return ", ".join(map(numbers.spell_digits, match[0].split("-"))).replace("zero", "oh")
    if is_grouped and len(match[0]) > 6 and re.search(_TELEPHONE_CUE, left_context):
        return verbalize_telephone(match[0])
    is_year = re.fullmatch(r"(?:19|20)\d\d", match[0]) and re.search(
        r"\bend\w+ \w+ $", left_context
    )
    if (
        len(match[0]) < 3
        or (is_grouped and len(match[0]) < 7)
        or not re.search(_CODE_CUE, left_context)
    ):
        return None
    if is_year and not re.search(r"(?i)card|account|number|visa", left_context):
        return None  # "the war ends in 1945"
    return ", ".join(map(numbers.spell_digits, re.findall(r"\d+", match[0])))


def _verbalize_vanity_number(match: Match) -> str:
    parts = re.findall(r"[A-Z]+|\d+", match[2])
    words = (
        numbers.spell_digits(part)
        or (part.lower() if _is_word(part) else capitals.spell_letters(part))
        for part in parts
    )
    return f"{verbalize_telephone(match[1])}, {' '.join(words)}"


def _is_word(part: str) -> bool:
    return len(part) > 1 and capitals.has_vowel(part)


RULES = [
    NormalizationRule(
        r"(?:\+?1[-. ])?(?:\(\d{3}\)[ -]?|\d{3}[-.])\d{3}[-. ]\d{4}(?!-?\d)"
        r"|(?<!\d )(?:(?:1 )?\d{3} \d{3}[ -]\d{4}|1[38]00 \d{3} \d{3})(?! ?\d)"
        r"|\+\d{1,3}(?:[-. ]\(?\d{1,6}\)?){2,5}(?!\d)|\+\d{9,15}(?!\d)"
        r"|(?<!\d )(?:0\d{1,4}|\(0\d{1,4}\)) \d{3,4} ?\d{3,4}(?!\d)"
        r"|(?<!\d )(?!(?:19|20)\d\d [12])\d{4}(?: \d{4}){3}(?! ?\d)",
        lambda match: verbalize_telephone(match[0]),
    ),
    NormalizationRule(
        rf"(1-\d{{3}}|8\d\d)-((?=[\d-]{{0,4}}[A-Z]{{2}})[A-Z\d-]{{6,14}}){TOKEN_END}",
        _verbalize_vanity_number,
    ),
    NormalizationRule(
        rf"\d{{1,20}}+(?:[ -]\d{{2,6}}+){{0,5}}{TOKEN_END}(?![.,:/]\d|%)", _verbalize_cued_code
    ),
    NormalizationRule(rf"\d{{3}}-\d{{4}}{TOKEN_END}(?!-\d)", _verbalize_local_telephone),
    NormalizationRule(
        r"(40[13]|457|501)(?:\(([a-z])\)|([kKb])\b)",
        lambda match: f"{numbers.verbalize_in_pairs(match[1])} {(match[2] or match[3]).upper()}",
    ),
]
