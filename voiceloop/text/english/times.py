"""Times of day."""

from voiceloop.text.english import durations, numbers
from voiceloop.text.english.abbreviations import get_final_period
from voiceloop.text.rules import TOKEN_END, Match, NormalizationRule, get_next_piece

HOUR = r"(?P<hour>2[0-4]|[01]?\d)"
MERIDIEM = rf"(?: ?(?P<meridiem>[aApP])(?:\. ?[mM]{TOKEN_END}(?P<dot>\.)?|[mM]{TOKEN_END}))"
RANGE_DASH = r"(?P<until>(?:-| – )(?=\d\d?(?::\d\d|(?:\.\d\d)? ?[aApP]\.?[mM])))?"


def verbalize_time(match: Match) -> str:
    """Verbalize a `match` of `HOUR`, `MERIDIEM`, `RANGE_DASH` and optional minute and second."""
    groups = match.groupdict()
    hour, minute, second = groups["hour"], groups.get("minute") or "00", groups.get("second")
    words = numbers.verbalize_cardinal(str(int(hour)))
    if minute != "00":
        words += f" {numbers.verbalize_digit_pair(minute)}"
    elif not match["meridiem"] and not get_next_piece(match).startswith("o'clock"):
        words += " o'clock" if 1 <= int(hour) <= 12 else " hundred"
    if second and second != "00":
        words += f" and {durations.verbalize_duration('', '', second)}"
    if match["meridiem"]:
        words += f" {match['meridiem'].upper()} M{get_final_period(match) if match['dot'] else ''}"
    return words + (" to" if match["until"] else "")


def _verbalize_start_hour(match: Match) -> str:
    return f"{numbers.verbalize_cardinal(match[1])} to"


RULES = [
    NormalizationRule(
        rf"{HOUR}:(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?!\d){MERIDIEM}?{RANGE_DASH}",
        verbalize_time,
    ),
    NormalizationRule(rf"{HOUR}(?:\.(?P<minute>[0-5]\d))?{MERIDIEM}{RANGE_DASH}", verbalize_time),
    NormalizationRule(
        r"(1[0-2]|[1-9])-(?=\d\d?(?::\d\d| ?[aApP]\.?[mM]\b))", _verbalize_start_hour
    ),
]
# For text known to be a time, where "1430" is not a year.
BARE_TIME_RULES = [
    NormalizationRule(rf"{HOUR}[.h]?(?P<minute>[0-5]\d){MERIDIEM}?{RANGE_DASH}", verbalize_time)
]
