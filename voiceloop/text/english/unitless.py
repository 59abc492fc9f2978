"""Numbers with no unit: counts, ordinals, ranges, labels and serial numbers."""

import re

from voiceloop.text.english import numbers
from voiceloop.text.english.abbreviations import COUNT_NOUNS
from voiceloop.text.english.numbers import AMOUNT, DECIMAL, INTEGER
from voiceloop.text.rules import (
    TOKEN_END,
    Match,
    NormalizationRule,
    get_left_context,
    get_next_piece,
    get_next_word,
    get_previous_piece,
    get_right_context,
    parse_word_set,
)

# After these a number is an identifier, not a count: "room two thirty seven".
_LABELS = parse_word_set(
    """no. room rm flight route rte highway hwy suite ste apartment apt apt. exhibit gate bus
    boeing"""
)
_VERSION_CUES = parse_word_set(
    "version versions ver v release build firmware python ios macos android"
)


def _verbalize_label(match: Match) -> str | None:
    has_label = get_previous_piece(match).lower() in _LABELS
    return numbers.verbalize_in_pairs(match[0]) if has_label else None


def _verbalize_range(match: Match) -> str | None:
    low, dash, high = match.groups()
    if dash == " – " and float(numbers.strip_group_separators(low)) >= float(
        numbers.strip_group_separators(high)
    ):
        return None
    in_serial = re.search(r"\w-$", get_left_context(match)) or re.match(
        r"-[A-Za-z]{1,2}-", get_right_context(match)
    )
    connector = "" if low == high == "50" or in_serial else "to"
    return f"{numbers.verbalize_amount(low)} {connector} {numbers.verbalize_amount(high)}"


def _verbalize_video_resolution(match: Match) -> str:
    return f"{numbers.verbalize_in_pairs(match[1])} {match[2].upper()}"


def _verbalize_screen_size(match: Match) -> str:
    return " by ".join(map(numbers.verbalize_in_pairs, match.groups()))


def _verbalize_score(match: Match) -> str | None:
    has_cue = re.search(
        r"(?i)\b(?:rat(?:ed|ing)|scored?|grade|got|gave it)\b[^.,\d]{0,9}$", get_left_context(match)
    )
    precedes_unit = get_next_word(match) in (
        "stars",
        "points",
        "marks",
        "tests",
        "correct",
    )
    if (
        (has_cue or precedes_unit or "." in match[1])
        and get_next_piece(match) != "of"
        and float(match[1]) <= int(match[2])
    ):
        return f"{numbers.verbalize_amount(match[1])} out of {numbers.verbalize_cardinal(match[2])}"
    return None


def _verbalize_slashed_numbers(match: Match) -> str:
    return " slash ".join(map(numbers.verbalize_cardinal, match[0].split("/")))


def _verbalize_serial_number(match: Match) -> str:
    return (
        numbers.spell_digits(match[0])
        if len(match[0]) > 2
        else numbers.verbalize_cardinal(match[0])
    )


def _verbalize_digit_groups(match: Match) -> str:
    groups = re.findall(r"\d+", match[0])
    if max(map(len, groups)) > 2:
        return ", ".join(map(numbers.spell_digits, groups))
    return " ".join(map(numbers.verbalize_cardinal, groups))


def _verbalize_version(match: Match) -> str:
    connector = " dot " if match[0].count(".") == 3 else " point "
    parts = match[0].split(".")
    return connector.join(
        (numbers.verbalize_in_pairs if len(part) == 4 else numbers.verbalize_cardinal)(part)
        for part in parts
    )


def _verbalize_cued_version(match: Match) -> str | None:
    """Verbalize a version, which is neither a date nor a decimal: 3.10 comes after 3.9."""
    cue = get_previous_piece(match).lower().rstrip(":.")
    is_calendar_version = re.fullmatch(r"20\d\d\.\d\d?\.\d", match[0]) and cue not in (
        "on",
        "by",
        "due",
    )
    return _verbalize_version(match) if cue in _VERSION_CUES or is_calendar_version else None


def _verbalize_scientific_notation(match: Match) -> str:
    sign = "minus " if match[2] in ("-", "−") else ""
    power = numbers.verbalize_cardinal(str(int(match[3])))
    return f"{numbers.verbalize_amount(match[1])} times ten to the power of {sign}{power}"


def _verbalize_scaled_count(match: Match) -> str | None:
    scale = {"K": "thousand", "M": "million", "B": "billion"}[match[2].upper()]
    is_count = get_next_word(match) in COUNT_NOUNS
    return f"{numbers.verbalize_amount(match[1])} {scale}" if is_count else None


def _verbalize_ordinal(match: Match) -> str:
    return numbers.verbalize_ordinal(match[1]) + match[2]


VERSION_RULES = [NormalizationRule(r"\d{1,9}+(?:\.\d{1,9}+){1,8}", _verbalize_cued_version)]
LABEL_RULES = [
    NormalizationRule(rf"\d{{3,6}}{TOKEN_END}(?![.,-]\d)", _verbalize_label),
    NormalizationRule(
        rf"(240|360|480|576|720|1080|1440|2160)([pi]){TOKEN_END}", _verbalize_video_resolution
    ),
    NormalizationRule(rf"(\d{{3,4}}) ?[x×] ?(\d{{3,4}}){TOKEN_END}(?! ?=)", _verbalize_screen_size),
    NormalizationRule(r"(?<=[A-Za-z])\d++(?!\.\d)", _verbalize_serial_number),
]
RULES = [
    NormalizationRule(r"24/7(?!\d)", lambda _: "twenty four seven"),
    NormalizationRule(r"9/11(?![\d/])", lambda _: "nine eleven"),
    NormalizationRule(r"50/50(?!\d)", lambda _: "fifty fifty"),
    NormalizationRule(
        r"(?<!\w)\.(\d\d)(?=[ -]cal)", lambda match: numbers.verbalize_cardinal(match[1])
    ),
    NormalizationRule(rf"({INTEGER})(?i:st|nd|rd|th)(s?){TOKEN_END}", _verbalize_ordinal),
    NormalizationRule(r"(\d{1,3}(?:\.\d)?)/(\d{1,3})(?![\d/]|\.\d)", _verbalize_score),
    NormalizationRule(r"\d++(?:/\d++){2,8}|\d{4,}+/\d++|\d++/\d{5,}+", _verbalize_slashed_numbers),
    NormalizationRule(
        rf"({numbers.FRACTION})(?:(?i:rd|th)s?{TOKEN_END})?",
        lambda match: numbers.verbalize_amount(match[1]),
    ),
    NormalizationRule(r"\d++(?:\.\d++){2,8}", _verbalize_version),
    NormalizationRule(r"\d++(?:-\d++){2,8}", _verbalize_digit_groups),
    NormalizationRule(
        rf"({DECIMAL})[eE]([-−+]?)(\d{{1,3}}){TOKEN_END}", _verbalize_scientific_notation
    ),
    NormalizationRule(rf"({DECIMAL})(-|:| – )({DECIMAL})(?! =)", _verbalize_range),
    NormalizationRule(
        rf"({INTEGER})'?s{TOKEN_END}",
        lambda match: numbers.pluralize_number(numbers.verbalize_cardinal(match[1])),
    ),
    NormalizationRule(
        rf"({DECIMAL})x{TOKEN_END}", lambda match: f"{numbers.verbalize_amount(match[1])} times"
    ),
    NormalizationRule(
        rf"({DECIMAL})bn{TOKEN_END}", lambda match: f"{numbers.verbalize_amount(match[1])} billion"
    ),
    NormalizationRule(rf"({DECIMAL})([kKMB]){TOKEN_END}", _verbalize_scaled_count),
    NormalizationRule(
        r"^(\d\d?)\.(?= \S)", lambda match: f"{numbers.verbalize_cardinal(match[1])},"
    ),  # a list's item
    NormalizationRule(AMOUNT, lambda match: numbers.verbalize_amount(match[0])),
]
