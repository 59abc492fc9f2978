"""The readings that SSML's `say-as` element can request."""

import re
import unicodedata
from collections.abc import Callable

from voiceloop.text.english import (
    addresses,
    capitals,
    characters,
    codes,
    dates,
    durations,
    numbers,
    quantities,
    times,
)
from voiceloop.text.roman_numerals import NUMERAL, parse_numeral
from voiceloop.text.rules import NormalizationRule, parse_table

# Returns the words for a text, or None if the default reading applies.
SayAsVerbalizer = Callable[[str], str | None]

_CHARACTER_NAMES = parse_table(
    """[=open square bracket, ]=close square bracket, {=open brace, }=close brace, <=less than,
    >=greater than, ^=caret, `=backtick, |=bar, …=ellipsis, &=ampersand"""
) | {"\n": "new line", "\t": "tab"}
_KEYPAD = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "22233344455566677778889999")


def get_character_name(character: str) -> str | None:
    """Return the name of a letter, digit or symbol, or else the Unicode name of `character`."""
    if character.isascii() and character.isalnum():
        return _spell_characters(character)
    if name := _CHARACTER_NAMES.get(character) or addresses.SYMBOL_NAMES.get(character):
        return name
    name = unicodedata.name(character, "")
    if not re.fullmatch("[A-Z -]+", name):  # ideographs have only a number
        return None
    words = re.findall("[A-Z]+", re.sub(r"\b(?:LATIN|SMALL|CAPITAL|LETTER)\b", "", name))
    return " ".join(word if len(word) == 1 else word.lower() for word in words)


def _spell_characters(text: str) -> str:
    def spell_character(character: str) -> str:
        if character in characters.LETTERS:
            return capitals.spell_letters(character)
        return numbers.spell_digits(character) or addresses.SYMBOL_NAMES.get(character, character)

    return " ".join(map(spell_character, text))


def _spell_digits(text: str) -> str | None:
    return _spell_characters(text.replace(",", "")) if re.search(r"\d", text) else None


def _verbalize_telephone(text: str) -> str | None:
    return (
        codes.verbalize_telephone(text.upper().translate(_KEYPAD))
        if re.search(r"\d", text)
        else None
    )


def _combine_rules(*rules: NormalizationRule) -> SayAsVerbalizer:
    """Build a verbalizer that applies the first of `rules` that matches the whole text."""

    def apply_rules(text: str) -> str | None:
        body = text.rstrip(",.;:!?")
        for rule in rules:
            match = rule.pattern.fullmatch(body)
            if match and (words := rule.verbalize(match)) is not None:
                return words + text[len(body) :]
        return None

    return apply_rules


def _use_default_reading(_: str) -> None:
    """Defer to the default rules, which recognize prices without a hint."""


_verbalize_cardinal = _combine_rules(
    NormalizationRule(
        rf"([-−]?)(?:0(?=\d))*+({numbers.DECIMAL})",
        lambda match: ("minus " if match[1] else "") + numbers.verbalize_amount(match[2]),
    ),
    NormalizationRule(
        NUMERAL, lambda match: numbers.verbalize_cardinal(str(parse_numeral(match[0])))
    ),
)
_MINUTES_SECONDS = NormalizationRule(
    r"(\d{1,4}):(\d\d)", lambda match: durations.verbalize_duration("", match[1], match[2])
)
_HOURS_MINUTES = NormalizationRule(
    r"(\d{1,4}):(\d\d)(?::(\d\d))?", lambda match: durations.verbalize_duration(*match.groups(""))
)

SAY_AS_KINDS: dict[str, SayAsVerbalizer] = {
    "characters": _spell_characters,
    "spell-out": _spell_characters,
    "digits": _spell_digits,
    "cardinal": _verbalize_cardinal,
    "number": _verbalize_cardinal,
    "ordinal": _combine_rules(
        NormalizationRule(
            rf"({numbers.INTEGER})(?:st|nd|rd|th)?",
            lambda match: numbers.verbalize_ordinal(match[1]),
        ),
        NormalizationRule(
            NUMERAL,
            lambda match: numbers.verbalize_ordinal(str(parse_numeral(match[0]))),
        ),
    ),
    "date": _combine_rules(*dates.PARTIAL_DATE_RULES),
    "time": _combine_rules(*times.BARE_TIME_RULES),
    "duration": _combine_rules(_HOURS_MINUTES),
    "telephone": _verbalize_telephone,
    "fraction": _combine_rules(
        NormalizationRule(
            r"(?:\d{1,9}[ +-])?\d{1,9}/\d{1,9}",
            lambda match: numbers.verbalize_fraction(*re.findall(r"\d+", match[0])),
        )
    ),
    "unit": _combine_rules(*quantities.BARE_MEASURE_RULES),
    "currency": _use_default_reading,
}


def verbalize_as(text: str, kind: str, format: str) -> str | None:
    """Return the words for `text` as the say-as `kind`, or None if the default reading applies.

    As SSML specifies, a `format` that is unknown or does not fit is ignored.
    """
    verbalize_formatted: SayAsVerbalizer = _use_default_reading
    if kind == "date" and format and sorted(format) == sorted(set(format) & set("dmy")):
        verbalize_formatted = _combine_rules(
            NormalizationRule(
                ".{1,40}", lambda match: dates.verbalize_formatted_date(match[0], format)
            )
        )
    elif kind in ("time", "duration") and format == "ms":
        verbalize_formatted = _combine_rules(_MINUTES_SECONDS)
    return verbalize_formatted(text) or SAY_AS_KINDS[kind](text)
