"""Dates and times of day."""

import re
from functools import cache, partial
from typing import TYPE_CHECKING

from voiceloop.text.localized import cldr
from voiceloop.text.localized.grammar import RANGE_DASH, WORD_END, get_neighbors
from voiceloop.text.localized.quantities import verbalize_count
from voiceloop.text.localized.words import get_final_period
from voiceloop.text.rules import Match, NormalizationRule, build_alternation, get_right_context

if TYPE_CHECKING:
    from voiceloop.text.localized.language import LocalizedLanguage

DAY = r"(?:3[01]|[12]\d|0?[1-9])"
MONTH_NUMBER = r"(?:1[0-2]|0?[1-9])"
NUMBER_END = r"(?!\d|[.,:/]\d)"
_YEAR = r"[12]\d{3}"
_HOUR = r"(?P<hour>2[0-4]|[01]?\d)"


def build_rules(language: LocalizedLanguage) -> list[NormalizationRule]:
    """Build the rules for dates, abbreviated weekdays and times."""
    month = build_month_pattern(language)
    connector = f"(?:{language.date_connector}l? )?" if language.date_connector else ""
    year = rf"(?P<year>{_YEAR}){NUMBER_END}{language.year_noun_pattern}"
    day = rf"(?P<day>{DAY})(?P<ordinal>er|\.?[º°])?"
    weekday = build_alternation(cldr.get_abbreviated_names("days", language.locale))
    date_patterns = [
        rf"(?P<year>{_YEAR})([-/.])(?P<month>{MONTH_NUMBER})\2(?P<day>{DAY})(?:T(?=\d)|(?![\d-]))",
        rf"(?P<day>{DAY})([-/.])(?P<month>{MONTH_NUMBER})\2{year}",
        rf"(?P<day>{DAY})/(?P<month>{MONTH_NUMBER})/(?P<year>\d\d){NUMBER_END}",
        rf"(?=\d\d.\d\d.)(?P<day>{DAY})([-.])(?P<month>{MONTH_NUMBER})\2(?P<year>\d\d)(?!-?\d|\.\d)",
        rf"(?=0\d/|\d\d/0)(?P<day>{DAY})/(?P<month>{MONTH_NUMBER}){NUMBER_END}",
        rf"{day}(?:\. ?|[ -]){connector}(?P<month>{month})(?:(?:,? |-){connector}{year})?",
        rf"(?P<month>{month}|(?:0[1-9]|1[0-2])(?=/))[ /]{connector}{year}",
    ]
    return [
        *(
            NormalizationRule(pattern, partial(verbalize_date_match, language))
            for pattern in date_patterns
        ),
        NormalizationRule(
            rf"(?i:({weekday})\.?{RANGE_DASH}({weekday})\.?{WORD_END}"
            rf"|({weekday})\.?(?=,? {DAY}(?:\.? {connector}{month}|[./]\d\d?[./])))",
            partial(_verbalize_weekdays, language),
        ),
        NormalizationRule(
            rf"{_HOUR}(?P<separator>[:.]|[hu]| [hu] )(?P<minute>[0-5]\d)"
            rf"(?::(?P<second>[0-5]\d))?(?:min\b|(?! min\b)){NUMBER_END}"
            rf"(?P<marker> ?(?i:{language.hour_marker_pattern}){WORD_END})?"
            rf"(?P<until>{RANGE_DASH}(?=\d\d?(?:[:.]\d\d| ?[hu]\b|[hu]\d)))?",
            partial(_verbalize_time, language),
        ),
    ]


def build_month_pattern(language: LocalizedLanguage) -> str:
    """Build a pattern for a month's name. An abbreviation needs a dot, a year or a clause's end."""
    names = build_alternation(cldr.list_month_names(language.locale))
    abbreviations = build_alternation(_get_month_numbers(language))
    return rf"(?i:(?:{names}){WORD_END}|(?:{abbreviations})(?:\.|(?=[ -]{_YEAR}|[,;)]|$)))"


@cache
def _get_month_numbers(language: LocalizedLanguage) -> dict[str, int]:
    names = cldr.list_month_names(language.locale)
    return (
        {name[:3]: number for number, name in enumerate(names, 1) if name[:3] != "jui"}
        | cldr.get_abbreviated_names("months", language.locale)
        | {name: number for number, name in enumerate(names, 1)}
    )


def parse_month(language: LocalizedLanguage, month: str) -> int | None:
    """Return the number of a `month` that is written as a name, an abbreviation or digits."""
    if re.fullmatch(MONTH_NUMBER, month):
        return int(month)
    return _get_month_numbers(language).get(month.lower().removesuffix("."))


def verbalize_date(
    language: LocalizedLanguage, day_words: str, month: int | None, year: str, in_date: bool = True
) -> str:
    """Join `day_words`, the `month` and the digits of `year`. Each of them may be missing."""
    parts = [day_words]
    if month:
        parts.append(cldr.list_month_names(language.locale, in_date)[month - 1])
    if year:
        is_padded = year.startswith("0")
        parts.append(
            language.spell_digit_group(year) if is_padded else language.spell_year(int(year))
        )
    return f" {language.date_connector} ".join(filter(None, parts))


def verbalize_date_match(language: LocalizedLanguage, match: Match) -> str | None:
    """Verbalize a `match` with the group `month`, and any of `day`, `ordinal` and `year`."""
    fields = match.groupdict("")
    month = parse_month(language, fields["month"])
    if month is None:
        return None  # a case-insensitive pattern also matches some letters outside the language
    day_words = ""
    if fields.get("ordinal"):
        day_words = language.spell_ordinal(int(fields["day"]))
    elif fields.get("day"):
        day_words = language.spell_day(int(fields["day"]), get_neighbors(match).previous_word)
    is_declined = bool(day_words) or fields["month"].lower() in cldr.list_month_names(
        language.locale
    )
    words = verbalize_date(language, day_words, month, fields.get("year", ""), is_declined)
    return words + ("," if match[0].endswith("T") else get_final_period(language, match))


def _verbalize_weekdays(language: LocalizedLanguage, match: Match) -> str | None:
    numbers = cldr.get_abbreviated_names("days", language.locale)
    abbreviations = [name.lower() for name in match.groups() if name]
    if not numbers.keys() >= set(abbreviations):
        return None
    return f" {language.get_operator_word('to')} ".join(
        cldr.get_weekday_name(numbers[name], language.locale) for name in abbreviations
    )


def _verbalize_time(language: LocalizedLanguage, match: Match) -> str | None:
    previous_word = get_neighbors(match).previous_word
    if match["separator"] == "." and not _is_dotted_time(language, match, previous_word):
        return None
    has_marker = bool(match["marker"]) or match["separator"] not in ":."
    hour, minute, second = (int(digits or 0) for digits in match.group("hour", "minute", "second"))
    if second:
        words = (
            f"{language.spell_time(hour, 0, True, previous_word)} "
            f"{verbalize_count(language, minute, 'minute')} {language.get_operator_word('and')} "
            f"{verbalize_count(language, second, 'second')}"
        )
    else:
        words = language.spell_time(hour, minute, has_marker, previous_word)
    return f"{words} {language.get_operator_word('to')}" if match["until"] else words


def _is_dotted_time(language: LocalizedLanguage, match: Match, previous_word: str) -> bool:
    """Return whether a `match` such as 14.30 is a time, and not a decimal number."""
    if match["marker"] or re.match(r" ?[ap]\.? ?m\b", get_right_context(match)):
        return True
    if re.match(r" ?(?:[%€$£°]|euro|k?m\b|kg\b)", get_right_context(match), re.IGNORECASE):
        return False
    ends_range = re.search(rf"\d\.\d\d{RANGE_DASH}$", match.string[: match.start()][-8:])
    return bool(previous_word in language.time_cues or match["until"] or ends_range)
