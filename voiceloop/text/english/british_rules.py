"""British readings: pence, stones, times and dates with dots, and "one hundred and five"."""

import re

from voiceloop.text.english import dates, numbers, times
from voiceloop.text.english.abbreviations import MONTHS
from voiceloop.text.rules import TOKEN_END, Match, NormalizationRule, get_previous_piece

_BELOW_HUNDRED = (
    r"(?:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|first|second"
    r"|third|(?!hundredth|thousandth|month)\w+th)\b"
)
_SCALE = r"(?:hundred|thousand|[mb]illion|trillion)"
_INSERTIONS = (
    (rf"\bhundred (?={_BELOW_HUNDRED})", r"\g<0>and "),
    (rf"\b(?:thousand|\w+illion) (?=(?:{_BELOW_HUNDRED} ?){{1,2}}+(?!{_SCALE}))", r"\g<0>and "),
    (
        rf"(?<!of )\b(?:{'|'.join(sorted(set(MONTHS.values())))}) "
        r"(?=(?:twenty |thirty )?(?:first|second|third|\w+th)\b)",
        r"\g<0>the ",
    ),
    (r"\bzero(?= point\b)(?<!point zero)", "nought"),
)
_TIME_CUES = "at", "until", "till"


def adapt_number_words(words: str) -> str:
    """Rewrite the American `words` for a number or a date as they are said in Britain."""
    for pattern, replacement in _INSERTIONS:
        words = re.sub(pattern, replacement, words)
    return words


def _verbalize_pence(match: Match) -> str:
    return f"{numbers.verbalize_amount(match[1])} {'penny' if match[1] == '1' else 'pence'}"


def _verbalize_dotted_time(match: Match) -> str | None:
    is_time = get_previous_piece(match).lower() in _TIME_CUES
    return times.verbalize_time(match) if is_time else None


RULES = [
    NormalizationRule(rf"([1-9]\d?(?:\.\d)?)p{TOKEN_END}(?!\.m\b)", _verbalize_pence),
    NormalizationRule(
        r"([1-9]\d?) ?st(?= \d\d? ?lbs?\b)",
        lambda match: f"{numbers.verbalize_cardinal(match[1])} stone",
    ),
    NormalizationRule(
        rf"{times.HOUR}\.(?P<minute>[0-5][05]){times.MERIDIEM}?"
        rf"(?=[,.;!?]?$|[,;] | (?:on|in|at|and|today|tomorrow|tonight|this|sharp)\b)"
        rf"{times.RANGE_DASH}",
        _verbalize_dotted_time,
    ),
    NormalizationRule(
        r"[0-3]\d\.[01]\d\.\d\d(?!\.?\d)",
        lambda match: dates.verbalize_formatted_date(match[0], "dmy"),
    ),
]
