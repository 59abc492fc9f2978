"""Dates, years and decades."""

import re

from voiceloop.text.english import numbers
from voiceloop.text.english.abbreviations import COUNT_NOUNS, MONTHS
from voiceloop.text.english.times import HOUR, MERIDIEM, RANGE_DASH, verbalize_time
from voiceloop.text.rules import (
    TOKEN_END,
    Match,
    NormalizationRule,
    build_alternation,
    get_left_context,
    get_next_piece,
    get_next_word,
    get_previous_piece,
    get_right_context,
    parse_table,
    parse_word_set,
    split_date_fields,
)

_MONTH_NAMES = list(dict.fromkeys(MONTHS.values()))
_FULL_MONTH = build_alternation(
    [form for name in _MONTH_NAMES for form in (name.title(), name.upper(), name)]
)
_SHORT_MONTH = build_alternation(
    [form for name in MONTHS for form in (name, name.upper(), name.lower())]
)
_MONTH = rf"(?P<month>{_FULL_MONTH}|{_SHORT_MONTH}){TOKEN_END}"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])"
_DAY_RANGE = (
    rf"(?P<day>{_DAY})(?:st|nd|rd|th)?(?:-(?P<last>{_DAY})(?:st|nd|rd|th)?)?{TOKEN_END}(?![:.,]\d)"
)
_YEAR = rf"(?P<year>[12]\d{{3}}){TOKEN_END}"
_YEAR_CUES = parse_word_set(
    "in since until till by from year circa c. before after during of the ad"
)
_WEEKDAYS = parse_table(
    """Mon=monday, Tue=tuesday, Tues=tuesday, Wed=wednesday, Thu=thursday, Thur=thursday,
    Thurs=thursday, Fri=friday, Sat=saturday, Sun=sunday"""
)
_WEEKDAY = build_alternation([*_WEEKDAYS, *_WEEKDAYS.values()])
# A date follows the first kind of word, and a date or a fraction the second.
_DATE_CUES = parse_word_set(
    """on due until till since date dated deadline expires exp effective starting starts ends born
    today tomorrow yesterday"""
) | {name.lower() for pair in _WEEKDAYS.items() for name in pair}
_WEAK_CUES = parse_word_set("by from before after to through for and of the")
_FRACTION_UNITS = parse_word_set(
    "inch inches in. mile miles lb tsp tbsp teaspoon tablespoon acre scale speed"
)
_COMMON_DENOMINATORS = (2, 3, 4, 5, 8, 10, 16)


def _get_cue_word(match: Match) -> str:
    return get_previous_piece(match).lower().rstrip(":,.")


def _is_verb(match: Match) -> bool:
    """Return whether the month is a verb, as in "5 may go" and "we march 3 miles"."""
    parts = match.groupdict()
    if parts["month"] not in ("may", "march", "mar") or parts["year"]:
        return False
    if re.search(r"\d(?:st|nd|rd|th)", match[0]):
        return get_next_piece(match) in ("be", "have", "not")
    has_cue = _get_cue_word(match) in _DATE_CUES | _WEAK_CUES - {"to", "and", "the", "of"}
    precedes_word = (
        match[0][0].isdecimal()
        and get_next_piece(match).isalpha()
        and get_next_piece(match) != "at"
    )
    return not (has_cue or match[0] == match.string.rstrip(".")) or (
        precedes_word and _get_cue_word(match) != "on"
    )


def _verbalize_month(match: Match) -> str:
    return MONTHS[match["month"][:3].title()]


def _verbalize_days(match: Match) -> str:
    return " to ".join(numbers.verbalize_ordinal(day) for day in match.group("day", "last") if day)


def _verbalize_year(year: str | None) -> str:
    if not year:
        return ""
    return (
        numbers.verbalize_digit_pair(year) if len(year) == 2 else numbers.verbalize_in_pairs(year)
    )


def _verbalize_month_first(match: Match) -> str | None:
    if _is_verb(match):
        return None
    if match["month"].lower() in _MONTH_NAMES and match[0].startswith(match["month"] + "."):
        return None  # a sentence ends with the month, and the next starts with a number
    year = f", {_verbalize_year(match['year'])}" if match["year"] else ""
    return f"{_verbalize_month(match)} {_verbalize_days(match)}{year}"


def _verbalize_day_first(match: Match) -> str | None:
    if _is_verb(match):
        return None
    article = "" if get_previous_piece(match).lower() == "the" else "the "
    year = _verbalize_year(match["year"])
    return f"{article}{_verbalize_days(match)} of {_verbalize_month(match)} {year}"


def _verbalize_numeric_date(year: str, month: str, day: str, day_first: bool) -> str | None:
    if int(month) > 12:
        month, day = day, month
    if not (1 <= int(month) <= 12 and 1 <= int(day) <= 31):
        return None
    return _verbalize_date(year, _MONTH_NAMES[int(month) - 1], day, day_first)


def verbalize_formatted_date(text: str, order: str) -> str | None:
    """Verbalize the date `text` with fields in `order`, such as "dmy", or return None."""
    fields = split_date_fields(text, order)
    if fields is None:
        return None
    year, month, day = fields
    is_numeric_month = re.fullmatch(r"0?[1-9]|1[0-2]", month)
    name = _MONTH_NAMES[int(month) - 1] if is_numeric_month else MONTHS.get(month[:3].title(), "")
    if (month and not name) or not re.fullmatch(rf"{_DAY}?/\d{{0,4}}", f"{day}/{year}"):
        return None
    return _verbalize_date(year, name, day, day_first=order.startswith("d"))


def _verbalize_date(year: str, month: str, day: str, day_first: bool) -> str:
    ordinal_day = numbers.verbalize_ordinal(day) if day else ""
    if ordinal_day and day_first:
        return f"the {ordinal_day} {'of' if month else ''} {month} {_verbalize_year(year)}"
    return f"{month} {ordinal_day}{',' if ordinal_day and year else ''} {_verbalize_year(year)}"


def _verbalize_yearless_date(match: Match, day_first: bool) -> str | None:
    """Verbalize a date such as 12/25, unless a fraction or a score is more likely."""
    first, second, cue = match[1], match[2], _get_cue_word(match)
    if cue in ("is", "was") and re.search(
        "day|date|deadline", get_previous_piece(match, 2).lower()
    ):
        cue = "date"
    next_word = get_next_word(match)
    if (
        next_word in COUNT_NOUNS
        or next_word in ("of", "cup", "cups", "stars")
        or next_word in _FRACTION_UNITS
    ):
        return None
    is_zero_padded = first[0] == "0" or second[0] == "0"
    is_fraction = int(first) < int(second) and int(second) in _COMMON_DENOMINATORS
    has_weak_cue = cue in _WEAK_CUES and not is_fraction and match[0] not in ("24/7", "9/11")
    if not (is_zero_padded or has_weak_cue or (cue in _DATE_CUES and match[0] != "24/7")):
        return None
    return _verbalize_numeric_date(
        "", *((second, first) if day_first else (first, second)), day_first
    )


def _verbalize_timestamp(match: Match, day_first: bool) -> str | None:
    """Verbalize an ISO 8601 timestamp, with its UTC offset unless that is zero."""
    date = _verbalize_numeric_date(match[1], match[2], match[3], day_first)
    sign, hours, minutes = match.group("sign", "offset_hours", "offset_minutes")
    offset = ""
    if sign and int(hours + (minutes or "")):
        direction = "plus" if sign == "+" else "minus"
        offset = f", U T C {direction} {numbers.verbalize_cardinal(str(int(hours)))}"
        offset += f" {numbers.verbalize_digit_pair(minutes)}" if minutes and int(minutes) else ""
    return date and f"{date} at {verbalize_time(match)}{offset}"


def _verbalize_name_range(match: Match) -> str:
    first, last = (
        _WEEKDAYS.get(name[:3].title()) or MONTHS[name[:3].title()] for name in match.group(1, 3)
    )
    return f"{first} {'and' if '/' in match[2] else 'to'} {last}"


def _expand_weekday(match: Match) -> str | None:
    day = match[0].title()
    precedes_date = re.match(
        rf",? (?:\d|(?:{_FULL_MONTH}|{_SHORT_MONTH})\.? \d)", get_right_context(match)
    )
    if day in ("Sat", "Sun", "Wed", "Mon"):  # also words
        has_cue = (
            get_previous_piece(match).lower() in ("on", "every", "next", "until") and day != "Sun"
        )
        is_in_list = re.search(
            r"\b(?:Tue|Thu|Fri|Sat)s?\b",
            get_left_context(match)[-12:] + get_right_context(match)[:12],
        )
        if get_previous_piece(match).lower() == "the" or not (
            precedes_date or has_cue or is_in_list
        ):
            return None
    return _WEEKDAYS[day]


def _verbalize_month_and_year(match: Match) -> str:
    return f"{_MONTH_NAMES[int(match[1]) - 1]} {_verbalize_year(match[2])}"


def _verbalize_quarter(match: Match) -> str:
    return f"{numbers.verbalize_ordinal(match[1])} quarter {_verbalize_year(match[2])}"


def build_date_rules(day_first: bool) -> list[NormalizationRule]:
    """Build the rules for dates. With `day_first`, 3/4/2021 is in April."""
    order = ("year", "second", "first") if day_first else ("year", "first", "second")
    return [
        NormalizationRule(
            rf"([12]\d{{3}})-(\d\d)-(\d\d)[T ]{HOUR}:(?P<minute>[0-5]\d)"
            rf"(?::(?P<second>[0-5]\d)(?:\.\d{{1,9}})?)?{MERIDIEM}?"
            rf"(?:Z|(?P<sign>\+|(?<=:\d\d:\d\d)-|(?<=\.\d{{3}})-)"
            rf"(?P<offset_hours>[01]\d):?(?P<offset_minutes>\d\d)?)?(?!\d){RANGE_DASH}",
            lambda match: _verbalize_timestamp(match, day_first),
        ),
        NormalizationRule(
            rf"{_MONTH}(?:\.? |-){_DAY_RANGE}(?:(?:,? |[,-]){_YEAR})?", _verbalize_month_first
        ),
        NormalizationRule(
            rf"{_DAY_RANGE}(?: of |[ -]){_MONTH}(?:\.?(?:,?[ -]|,){_YEAR})?(?! \d)",
            _verbalize_day_first,
        ),
        NormalizationRule(
            rf"{_MONTH}\.? {_YEAR}",
            lambda match: f"{_verbalize_month(match)} {_verbalize_year(match['year'])}",
        ),
        NormalizationRule(
            r"([12]\d{3})([-/.])(\d\d?)\2(\d\d?)(?!\d)",
            lambda match: _verbalize_numeric_date(match[1], match[3], match[4], day_first),
        ),
        NormalizationRule(
            r"(?P<first>\d\d?)([-/.])(?P<second>\d\d?)\2(?P<year>[12]\d{3}|(?<=/)\d\d)(?![\d/])",
            lambda match: _verbalize_numeric_date(
                match[order[0]], match[order[1]], match[order[2]], day_first
            ),
        ),
        NormalizationRule(
            r"(\d\d?)/(\d\d?)(?![\w/%\"]|[.,]\d)",
            lambda match: _verbalize_yearless_date(match, day_first),
        ),
        NormalizationRule(
            r"(0?[1-9]|1[0-2])/((?:19|20)(?!00|48)\d\d)(?![\d/])", _verbalize_month_and_year
        ),
        NormalizationRule(rf"([1-4])Q(\d\d|20\d\d){TOKEN_END}", _verbalize_quarter),
    ]


def _verbalize_decade(match: Match) -> str:
    return numbers.pluralize_number(numbers.verbalize_in_pairs(match[1])) + (
        " to" if match[2] else ""
    )


def _verbalize_year_range(match: Match) -> str | None:
    first, last = match.groups()
    if int(last) <= int(first[-len(last) :]):
        return None
    return f"{_verbalize_year(first)} to {_verbalize_year(last)}"


def _verbalize_isolated_year(match: Match) -> str | None:
    """Verbalize four digits as a year, unless they seem to be a count: "1234 people"."""
    next_word = get_next_word(match)
    precedes_plural = (
        next_word.islower() and len(next_word) > 3 and next_word.endswith(("s", "people", "men"))
    )
    has_cue = get_previous_piece(match).lower() in _YEAR_CUES
    return (
        _verbalize_year(match[0])
        if has_cue or (int(match[0]) >= 1100 and not precedes_plural)
        else None
    )


NAME_RULES = [
    NormalizationRule(
        rf"(?i:({_WEEKDAY})\.?([-/]| – )({_WEEKDAY})){TOKEN_END}", _verbalize_name_range
    ),
    NormalizationRule(
        rf"(?=[A-Z])({_FULL_MONTH}|{_SHORT_MONTH})\.?(-| – )"
        rf"({_FULL_MONTH}|{_SHORT_MONTH}){TOKEN_END}",
        _verbalize_name_range,
    ),
    NormalizationRule(rf"(?:{build_alternation(_WEEKDAYS)}){TOKEN_END}(?![.'])", _expand_weekday),
]
YEAR_RULES = [
    NormalizationRule(rf"'?(\d{{1,3}}0)'?s{TOKEN_END}(-(?='?\d{{1,3}}0'?s))?", _verbalize_decade),
    NormalizationRule(
        rf"(?<!\w)'(\d\d){TOKEN_END}(?!')", lambda match: numbers.verbalize_digit_pair(match[1])
    ),
    NormalizationRule(
        rf"(1[1-9]\d\d|20\d\d)(?:[-/]| – )(\d{{4}}|\d\d){TOKEN_END}(?![-/])", _verbalize_year_range
    ),
    NormalizationRule(
        r"\d{3,4}(?= ?(?:B\.?C|A\.?D|C\.?E)\.?E?\b)", lambda match: _verbalize_year(match[0])
    ),
    NormalizationRule(
        r"(?<=\b[Ii]n )\d{3}(?=[,.;](?!\d)|$)", lambda match: _verbalize_year(match[0])
    ),
    NormalizationRule(rf"(?:1\d|20)\d\d{TOKEN_END}(?![.,]\d|-\d)", _verbalize_isolated_year),
]
# For text known to be a date, where "3/4" is not a fraction.
PARTIAL_DATE_RULES = [
    NormalizationRule(r"\d{3,4}", lambda match: _verbalize_year(match[0])),
    NormalizationRule(
        r"(\d\d?)[-/.](\d\d?)", lambda match: _verbalize_numeric_date("", match[1], match[2], False)
    ),
    NormalizationRule(
        r"(\d{4})(\d\d)(\d\d)",
        lambda match: _verbalize_numeric_date(match[1], match[2], match[3], False),
    ),
    NormalizationRule(r"(0?[1-9]|1[0-2])[-/.](\d{4})", _verbalize_month_and_year),
]
