"""Durations, which are ambiguous with meters, decades and times of day."""

import re

from voiceloop.text.english import numbers
from voiceloop.text.english.numbers import DECIMAL
from voiceloop.text.rules import (
    TOKEN_END,
    Match,
    NormalizationRule,
    get_left_context,
    get_right_context,
    parse_table,
)

_UNITS = parse_table("y=year, w=week, d=day, h=hour, m=minute, s=second")
_COMPONENT = r"\d{1,4}(?:\.\d{1,3})?(?: ?(?:hrs?|mins?|secs?|[hms])|[ywd])(?![A-Za-z])"
_LEFT_CUE = (
    r"(?i)\b(?:wait|every|takes?|took|lasts?|lasted|timer|timeout|duration|elapsed|runtime|eta"
    r"|remaining|delay|sleep|snooze|(?:done|ready|finished|completed|back|again|retry) in)"
    r":?(?: (?:is|of|for|has|was|about|only|time:?))* $"
)
_RIGHT_CUE = r" (?:ago|later|earlier|remaining|elapsed|to go|timer|timeout)\b"


def verbalize_duration(hours: str, minutes: str, seconds: str) -> str:
    """Verbalize the digit strings `hours`, `minutes` and `seconds`, omitting empty or zero ones."""
    counts = zip((hours, minutes, seconds), "hms", strict=True)
    words = (_verbalize_component(count, unit) for count, unit in counts if count.strip("0"))
    return " ".join(words) or "zero seconds"


def _verbalize_component(number: str, unit: str) -> str:
    number = re.sub(r"^0+(?=\d)", "", number)
    return f"{numbers.verbalize_amount(number)} {_UNITS[unit]}{'s' * (number != '1')}"


def _has_duration_cue(match: Match) -> bool:
    return bool(
        re.search(_LEFT_CUE, get_left_context(match))
        or re.match(_RIGHT_CUE, get_right_context(match))
    )


def _verbalize_components(match: Match) -> str | None:
    parts = re.findall(r"([\d.]+) ?([a-z])", match[0])
    unit_indices = [list(_UNITS).index(unit) for _, unit in parts]
    if unit_indices != sorted(set(unit_indices)):
        return None  # "5m 10m"
    return " ".join(_verbalize_component(*part) for part in parts)


def _verbalize_single_component(match: Match) -> str | None:
    number, unit = match.groups()
    is_not_decade = unit == "s" and len(number) > 1 and number[-1] != "0" and len(number) < 3
    return _verbalize_component(number, unit) if is_not_decade or _has_duration_cue(match) else None


def _verbalize_hours_minutes_seconds(match: Match) -> str | None:
    is_remaining = get_right_context(match).startswith(" left") and not get_left_context(
        match
    ).endswith("at ")
    is_duration = (
        int(match[1]) > 24
        or match[1] == "0"
        or match[4]
        or is_remaining
        or _has_duration_cue(match)
    )
    return (
        verbalize_duration(match[1], match[2], match[3] + (match[4] or "")) if is_duration else None
    )


def _verbalize_minutes_seconds(match: Match) -> str | None:
    """Verbalize a pair that is too large for a time of day, unless it is a ratio such as 60:40."""
    if match[1] == "0" and _has_duration_cue(match):
        return verbalize_duration("", "", match[2])
    if int(match[1]) <= 24 or (
        int(match[1]) + int(match[2]) == 100 and not _has_duration_cue(match)
    ):
        return None
    if match[2] == "00" or _has_duration_cue(match):
        return verbalize_duration("", match[1], match[2])
    return f"{numbers.verbalize_cardinal(match[1])} {numbers.verbalize_digit_pair(match[2])}"


RULES = [
    NormalizationRule(rf"{_COMPONENT}(?: ?{_COMPONENT}){{1,5}}{TOKEN_END}", _verbalize_components),
    NormalizationRule(
        rf"(\d\d?)h([0-5]\d){TOKEN_END}",
        lambda match: (
            f"{numbers.verbalize_amount(match[1])} {numbers.verbalize_digit_pair(match[2])}"
        ),
    ),
    NormalizationRule(rf"({DECIMAL})([ywdms]){TOKEN_END}(?!/)", _verbalize_single_component),
    NormalizationRule(
        r"(\d{1,3}):([0-5]\d):([0-5]\d)(\.\d{1,3})?(?![\d:]| ?[aApP]\.?[mM]\b)",
        _verbalize_hours_minutes_seconds,
    ),
    NormalizationRule(r"(\d{1,3}):([0-5]\d)(?![\d:]|\.\d)", _verbalize_minutes_seconds),
]
